package io.headrace.cli.testing;

import io.headrace.testing.PackedClassPath;
import io.headrace.testing.Programs;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A JVM that maps a class archive as the launcher's does, to start sooner. */
final class ArchivedJava {
    /** The command up to the main class. */
    static final List<String> COMMAND =
            make(Path.of("target", "command-archive").toAbsolutePath());

    private ArchivedJava() {}

    private static List<String> make(Path directory) {
        String archive = directory + "/classes.jsa";
        List<String> java = new ArrayList<>(List.of(
                System.getProperty("java.home") + "/bin/java",
                "@" + System.getProperty("headrace.root") + "/jvm.options",
                "-XX:+UseSerialGC",
                "-XX:-UsePerfData",
                "-XX:TieredStopAtLevel=1",
                "-Dheadrace.warmUp=false",
                "-cp",
                PackedClassPath.in(directory)));
        List<String> script = new ArrayList<>(
                List.of(System.getProperty("headrace.root") + "/scripts/archive-classes", archive, "commands"));
        script.addAll(java);
        Programs.run(script, "");
        java.add("-XX:SharedArchiveFile=" + archive);
        return List.copyOf(java);
    }
}
