package io.headrace.cli.export;

import static java.nio.file.StandardOpenOption.CREATE_NEW;
import static java.nio.file.StandardOpenOption.READ;
import static java.nio.file.StandardOpenOption.WRITE;

import io.headrace.error.BadInputException;
import java.io.Closeable;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Objects;
import java.util.UUID;

/** A file that is written under another name, and takes its own only once it is whole and on the disk. */
final class WholeFile implements Closeable {
    private final Path path;
    private final Path draft;
    private final FileChannel channel;

    WholeFile(Path path) throws IOException {
        this.path = path;
        Path directory = Objects.requireNonNull(path.toAbsolutePath().getParent());
        if (!Files.isDirectory(directory)) {
            throw new BadInputException("cannot write " + path + ": there is no directory " + directory);
        }
        if (Files.exists(path) && !Files.isRegularFile(path)) {
            throw new BadInputException("cannot write " + path + ": it is not a regular file");
        }
        draft = directory.resolve(".headrace-" + UUID.randomUUID() + ".tmp");
        try {
            channel = FileChannel.open(draft, CREATE_NEW, READ, WRITE);
        } catch (AccessDeniedException _) {
            throw new BadInputException("cannot write " + path + ": permission denied");
        }
    }

    FileChannel channel() {
        return channel;
    }

    void commit() throws IOException {
        channel.force(true);
        Files.move(draft, path, StandardCopyOption.ATOMIC_MOVE);
    }

    /** Without a commit, it leaves nothing behind. */
    @Override
    public void close() throws IOException {
        try (channel) {
            Files.deleteIfExists(draft);
        }
    }
}
