package io.headrace.internal.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.HostLostException;
import io.headrace.internal.host.Host;
import io.headrace.internal.layout.GatewayLayout;
import io.headrace.internal.net.Entrance;
import io.headrace.internal.os.LockFile;
import io.headrace.internal.os.Socket;
import io.headrace.internal.os.Threads;
import io.headrace.internal.rings.ControlFile;
import java.io.IOException;
import java.io.InputStream;
import java.lang.System.Logger.Level;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.agrona.UnsafeApi;

/** In the host's process: starts the store's gateway, or adopts the one that the last host had, and replaces it if it dies. */
public final class GatewayKeeper {
    private static final System.Logger LOG = System.getLogger("io.headrace");
    private static final long POLL_MS = 250;
    private static final long LONGEST_POLL_MS = 10_000;
    private static final List<String> OPTIONS = List.of(
            "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
            "--enable-native-access=ALL-UNNAMED",
            "-XX:+UseSerialGC",
            "-XX:-UsePerfData",
            "-XX:CompressedClassSpaceSize=64m",
            "-XX:CompileThresholdScaling=0.1",
            "-Xms16m",
            "-Xmx2g",
            "-XX:+DisplayVMOutputToStderr",
            "-Xlog:disable");

    private final Path directory;
    private final LockFile locks;
    private final Entrance.Request request;
    private final CountDownLatch stopped = new CountDownLatch(1);
    private volatile Entrance entrance;

    private GatewayKeeper(Path directory, LockFile locks, Entrance.Request request) throws IOException {
        this.directory = directory;
        this.locks = locks;
        this.request = request;
        locks.tryLock(ControlFile.LISTENER_LOCK);
        Entrance last = Entrance.read(locks);
        if (last == null || !last.request().equals(request)) {
            entrance = launchAfresh();
        } else {
            entrance = locks.isHeldElsewhere(ControlFile.GATEWAY_LOCK) ? last : launchAsBefore();
        }
    }

    public static GatewayKeeper start(Host host, Entrance.Request request) throws IOException {
        LockFile locks = LockFile.open(host.directory().resolve(ControlFile.LOCK_NAME));
        try {
            GatewayKeeper keeper = new GatewayKeeper(host.directory(), locks, request);
            Thread thread =
                    Thread.ofPlatform().name("headrace-gateway").daemon().unstarted(keeper::keep);
            host.startHelper(thread, () -> {
                keeper.stopped.countDown();
                Threads.joinUninterruptibly(thread);
            });
            if (thread.getState() == Thread.State.NEW) {
                throw new HostLostException("the store " + host.directory() + " has been closed");
            }
            return keeper;
        } catch (IOException | RuntimeException e) {
            locks.close();
            throw e;
        }
    }

    public Entrance entrance() {
        return entrance;
    }

    private void keep() {
        try (locks) {
            for (long pollMs = POLL_MS; !stopped.await(pollMs, TimeUnit.MILLISECONDS) && !locks.isUnlinked(); ) {
                try {
                    if (!locks.isHeldElsewhere(ControlFile.GATEWAY_LOCK)) {
                        LOG.log(Level.WARNING, directory.getFileName() + ": the gateway has died; starting another");
                        entrance = launch();
                    }
                    pollMs = POLL_MS;
                } catch (IOException e) {
                    LOG.log(Level.WARNING, directory.getFileName() + ": " + e.getMessage());
                    pollMs = Math.min(2 * pollMs, LONGEST_POLL_MS);
                }
            }
        } catch (InterruptedException _) {
            Thread.currentThread().interrupt();
        }
    }

    /** The port that was free for the last host may have been taken since. */
    private Entrance launchAsBefore() throws IOException {
        try {
            return launch();
        } catch (IOException e) {
            if (request.where().port() != 0) {
                throw e;
            }
            return launchAfresh();
        }
    }

    /** A gateway whose file has gone makes way. */
    private Entrance launchAfresh() throws IOException {
        Files.deleteIfExists(locks.ownDirectory().resolve(GatewayLayout.NAME));
        return launch();
    }

    private Entrance launch() throws IOException {
        ProcessBuilder builder = new ProcessBuilder(command()).redirectError(ProcessBuilder.Redirect.INHERIT);
        // These are meant for the host's JVM, and may open a port of their own.
        builder.environment().keySet().removeAll(Set.of("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"));
        Process gateway = builder.start();
        gateway.getOutputStream().close();
        String answer;
        try (InputStream output = gateway.getInputStream()) {
            answer = new String(output.readAllBytes(), UTF_8);
        }
        Entrance opened = answer.equals(GatewayMain.READY) ? Entrance.read(locks) : null;
        if (opened == null) {
            throw new IOException("cannot listen on " + request.where() + ": "
                    + (answer.isEmpty() ? "the gateway did not start" : answer.replace("cannot listen: ", "")));
        }
        return opened;
    }

    private List<String> command() {
        List<String> command = new ArrayList<>();
        command.add(Path.of(System.getProperty("java.home"), "bin", "java").toString());
        command.addAll(OPTIONS);
        if (!request.isTls()) {
            // Its time goes to the kernel, so only the ciphers repay the second compiler and the profiling before it.
            command.add("-XX:TieredStopAtLevel=1");
        }
        Arrays.stream(ProcessHandle.current().info().arguments().orElse(new String[0]))
                .filter(option -> option.startsWith("-XX:SharedArchiveFile="))
                .forEach(command::add);
        command.add("-Djava.io.tmpdir=" + System.getenv().getOrDefault("TMPDIR", System.getProperty("java.io.tmpdir")));
        command.addAll(List.of("-cp", classPath(), GatewayMain.class.getName(), directory.toString()));
        command.addAll(List.of(request.where().toString(), "" + request.isTls(), "" + request.allowsPaths()));
        return command;
    }

    /** This JVM's comes first, since a class archive suits only that. A loader of the program's own may know of more. */
    private static String classPath() {
        Stream<String> needed = Stream.of(GatewayMain.class, Socket.class, UnsafeApi.class)
                .map(type -> type.getProtectionDomain().getCodeSource().getLocation())
                .filter(location -> location.getProtocol().equals("file"))
                .map(location -> Path.of(URI.create(location.toString())).toString());
        return Stream.concat(Stream.of(System.getProperty("java.class.path").split(":", -1)), needed)
                .distinct()
                .collect(Collectors.joining(":"));
    }
}
