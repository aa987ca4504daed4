package io.headrace;

import io.headrace.internal.client.Errors;
import io.headrace.internal.host.HostLock;
import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.net.Address;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;

/** The stores on this machine. */
public final class Stores {
    private Stores() {}

    /** Where stores with bare names are: {@code $HEADRACE_HOME}, or else {@code /dev/shm/headrace-UID}. */
    public static Path home() {
        return StoreDirectory.home();
    }

    /** The directory that a store's name stands for, whether or not it exists. */
    public static Path directoryOf(String name) {
        return StoreDirectory.of(name);
    }

    /** Whether this is {@code HOST:PORT}, and not the name of a store here. */
    public static boolean isAddress(String name) {
        return Address.isOne(name) && !StoreDirectory.isStore(directoryOf(name));
    }

    /** The names of the stores under {@link #home}, live or not, in order. */
    public static List<String> list() {
        try {
            return !Files.isDirectory(home())
                    ? List.of()
                    : StoreDirectory.entries(home()).stream()
                            .filter(StoreDirectory::isStore)
                            .map(directory -> directory.getFileName().toString())
                            .toList();
        } catch (IOException e) {
            throw Errors.of(e);
        }
    }

    /**
     * Removes a store's files, and no others.
     *
     * @throws io.headrace.error.BadInputException if the store is live, or has outlived its creator and still has
     *     clients, or the name is not a store's
     */
    public static void remove(String name) {
        try {
            HostLock.removeStore(StoreDirectory.of(name));
        } catch (IOException e) {
            throw Errors.of(e);
        }
    }
}
