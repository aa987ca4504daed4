package io.headrace.internal.cuda;

import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandles;
import java.nio.file.Files;
import java.util.Objects;
import jcuda.driver.JCudaDriver;

/**
 * Loads JCuda's native library. JCuda unpacks it under a fixed name in {@code java.io.tmpdir}, and loads any file that
 * it finds there already, even one that another user has made or another process is still writing.
 */
final class NativeLibrary {
    private static final String TEMPORARY_DIRECTORY = "java.io.tmpdir";

    private static boolean isLoaded;

    private NativeLibrary() {}

    /** Throws a {@link LinkageError} if the library, or the driver that it needs, cannot be loaded. */
    static synchronized void load() {
        if (isLoaded) {
            return;
        }
        File directory = newPrivateDirectory();
        // The JDK itself keeps the value that it started with.
        String shared = System.setProperty(TEMPORARY_DIRECTORY, directory.getPath());
        try {
            MethodHandles.lookup().ensureInitialized(JCudaDriver.class);
            isLoaded = true;
        } catch (IllegalAccessException e) {
            throw new LinkageError("this version of JCuda is not supported", e);
        } finally {
            System.setProperty(TEMPORARY_DIRECTORY, shared);
            // A library that is loaded needs no name.
            for (File library : Objects.requireNonNull(directory.listFiles((_, name) -> name.contains("JCuda")))) {
                library.delete();
            }
            directory.delete();
        }
    }

    private static File newPrivateDirectory() {
        try {
            return Files.createTempDirectory("headrace-jcuda").toFile();
        } catch (IOException e) {
            throw new UncheckedIOException("cannot make a temporary directory for JCuda's native library", e);
        }
    }
}
