package io.headrace.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** Reads {@code /proc}, {@code /sys} and their like, where any file may be missing, hidden or just gone. */
final class SystemFiles {
    private SystemFiles() {}

    /** Tests stand in for the machine by naming another root. */
    static Path path(String absolute) {
        return Path.of(System.getProperty("headrace.systemRoot", "/"), absolute);
    }

    /** Empty if it cannot be read, here and below. */
    static String text(Path file) {
        try {
            return new String(Files.readAllBytes(file), UTF_8).strip();
        } catch (IOException _) {
            return "";
        }
    }

    static List<String> lines(Path file) {
        return text(file).lines().toList();
    }

    static List<Path> entries(Path directory) {
        try (Stream<Path> entries = Files.list(directory)) {
            return entries.toList();
        } catch (IOException _) {
            return List.of();
        }
    }

    static long number(String text, long otherwise) {
        try {
            return Long.parseLong(text.strip());
        } catch (NumberFormatException _) {
            return otherwise;
        }
    }

    /** What follows the prefix in the last of these that starts with it; empty if none does. */
    static String valueAfter(String prefix, List<String> lines) {
        for (String line : lines.reversed()) {
            if (line.startsWith(prefix)) {
                return line.substring(prefix.length());
            }
        }
        return "";
    }
}
