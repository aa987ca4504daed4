package io.headrace.internal.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import io.headrace.error.HeadraceException;
import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.os.IoErrors;
import io.headrace.internal.os.Mapping;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.NotDirectoryException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** A remote client's snapshots, which are files on its own machine and cross the network whole. */
final class RemoteSnapshots {
    private final RemoteCalls calls;
    private @Nullable IOException fault;

    RemoteSnapshots(RemoteCalls calls) {
        this.calls = calls;
    }

    /** Whatever is at the path stays whole until the new file is on the disk. */
    void snapshot(Path path, byte[] meta) {
        String failure = "cannot write the snapshot " + requireShort(path) + ": ";
        if (Files.exists(path) && !Files.isRegularFile(path)) {
            throw new BadInputException(failure + "it must be a regular file");
        }
        try {
            Path folder = path.resolveSibling(".").toRealPath();
            Path partial = Files.createTempFile(folder, ".headrace-", ".partial");
            try {
                fetch(partial, meta);
                force(partial);
                Files.move(partial, path, StandardCopyOption.ATOMIC_MOVE);
            } finally {
                Files.deleteIfExists(partial);
            }
            force(folder);
        } catch (NoSuchFileException | NotDirectoryException | AccessDeniedException e) {
            throw new BadInputException(failure + IoErrors.describe(e));
        } catch (IOException e) {
            throw new HeadraceException(failure + IoErrors.describe(e), e);
        }
    }

    private void fetch(Path file, byte[] meta) throws IOException {
        calls.call(
                CommandLayout.SNAPSHOT,
                out -> {
                    out.putText("").putBytes(meta);
                    calls.receiveWith(payload -> fault = payload.moveTo(file));
                },
                Function.identity());
        if (fault != null) {
            throw fault;
        }
    }

    private static void force(Path path) throws IOException {
        try (FileChannel file = FileChannel.open(path)) {
            file.force(true);
        }
    }

    void restore(Path path) {
        if (Files.exists(requireShort(path)) && !Files.isRegularFile(path)) {
            throw new BadInputException(path + " is not a regular file");
        }
        try (Mapping file = Mapping.openReadOnly(path)) {
            calls.call(
                    CommandLayout.RESTORE,
                    out -> {
                        out.putText("");
                        calls.attach(file.region().asSegment());
                    },
                    Function.identity());
        } catch (IOException e) {
            throw new BadInputException(IoErrors.describe(e));
        }
    }

    private static Path requireShort(Path path) {
        Arguments.requirePathBytes(path.toString().getBytes(UTF_8).length);
        return path;
    }
}
