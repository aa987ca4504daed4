package io.headrace.perf;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Comparator;
import java.util.stream.Stream;

/** Directories that must not outlive a benchmark, even one that is stopped with Ctrl-C. */
public final class Scratch {
    private Scratch() {}

    public static Path deletedAtExit(Path directory) {
        Runtime.getRuntime().addShutdownHook(new Thread(() -> delete(directory)));
        return directory;
    }

    /** It follows no link, as Agrona's {@code IoUtil.delete} would: a built tree has one to the user's JDK. */
    public static void delete(Path directory) {
        try (Stream<Path> files = Files.walk(directory)) {
            for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
                Files.deleteIfExists(file);
            }
        } catch (IOException _) {
            // It is gone already, or stays among the temporary files.
        }
    }
}
