package io.headrace.internal.os;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.Objects;

/** The JDK's commonest file errors carry only a path as their message. */
public final class IoErrors {
    private IoErrors() {}

    /** For messages: the name that a user knows a file by, if the path is from {@link LockFile#ownDirectory}. */
    static Path nameOf(Path file) {
        try {
            return file.startsWith("/proc/self/fd")
                    ? file.resolveSibling(".").toRealPath().resolve(file.getFileName())
                    : file;
        } catch (IOException _) {
            return file;
        }
    }

    public static String describe(IOException error) {
        return switch (error) {
            case NoSuchFileException missing -> missing.getFile() + ": no such file or directory";
            case AccessDeniedException denied -> denied.getFile() + ": permission denied";
            default -> Objects.requireNonNullElse(error.getMessage(), error.toString());
        };
    }
}
