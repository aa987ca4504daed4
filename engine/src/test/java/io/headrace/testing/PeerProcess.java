package io.headrace.testing;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.File;
import java.io.IOException;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** A child JVM that the test talks to in lines. */
public final class PeerProcess implements AutoCloseable {
    public static final String ALL_FLAGS = "@" + System.getProperty("headrace.root") + "/jvm.options";

    private final Process process;
    private final BufferedReader output;
    private final PrintStream input;

    public PeerProcess(Class<?> main, Object... arguments) throws IOException {
        this(java(ALL_FLAGS), main, arguments);
    }

    /** {@code launcher} is the command up to the class path: {@link #java}, perhaps under another program. */
    public PeerProcess(List<String> launcher, Class<?> main, Object... arguments) throws IOException {
        List<String> command = new ArrayList<>(launcher);
        command.addAll(
                launcher.contains(ALL_FLAGS)
                        ? PeerArchive.FLAGS
                        : List.of("-cp", System.getProperty("java.class.path")));
        command.add(main.getName());
        for (Object argument : arguments) {
            command.add(argument.toString());
        }
        process = new ProcessBuilder(command)
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        output = process.inputReader(UTF_8);
        input = new PrintStream(process.getOutputStream(), true, UTF_8);
    }

    public static List<String> java(String... flags) {
        String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
        return Stream.concat(
                        Stream.of(java, "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-Dheadrace.warmUp=false"),
                        Stream.of(flags))
                .toList();
    }

    public static List<String> withHome(Path home, List<String> launcher) {
        return Stream.concat(Stream.of("env", "HEADRACE_HOME=" + home), launcher.stream())
                .toList();
    }

    public long pid() {
        return process.pid();
    }

    public int awaitExit() throws InterruptedException {
        return process.waitFor();
    }

    public String readLine() throws IOException {
        return output.readLine();
    }

    public void writeLine(String line) {
        input.println(line);
    }

    public void pause() throws Exception {
        new ProcessBuilder("sh", "-c", "kill -STOP " + process.pid()).start().waitFor();
        File[] threads = new File("/proc/" + process.pid() + "/task").listFiles();
        Eventually.holds("every thread has stopped", () -> Stream.of(threads).allMatch(PeerProcess::isStopped));
    }

    public void resume() throws Exception {
        new ProcessBuilder("sh", "-c", "kill -CONT " + process.pid()).start().waitFor();
    }

    public void kill() {
        process.destroyForcibly().onExit().join();
    }

    @Override
    public void close() {
        kill();
    }

    private static boolean isStopped(File thread) {
        try {
            return Files.readString(thread.toPath().resolve("status")).contains("(stopped)");
        } catch (IOException _) {
            return !thread.exists();
        }
    }
}
