package io.headrace.internal.gateway;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.nio.file.LinkOption.NOFOLLOW_LINKS;

import io.headrace.error.BadInputException;
import io.headrace.error.HeadraceException;
import io.headrace.internal.client.Attachment;
import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.net.Link;
import io.headrace.internal.net.Payload;
import io.headrace.internal.os.IoErrors;
import io.headrace.internal.os.Mapping;
import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.UUID;
import java.util.function.Consumer;
import org.agrona.CloseHelper;
import org.agrona.IoUtil;
import org.jspecify.annotations.Nullable;

/** A remote client's snapshots, which pass through a temporary file on their way to or from its own. */
final class SnapshotFiles implements AutoCloseable {
    private final Attachment attachment;
    private final Path store;
    private final boolean allowsPaths;
    private @Nullable Mapping written;

    SnapshotFiles(Attachment attachment, Path store, boolean allowsPaths) {
        this.attachment = attachment;
        this.store = store;
        this.allowsPaths = allowsPaths;
    }

    void snapshot(Decoder in) {
        Path named = pathIn(in);
        byte[] meta = Arguments.meta(in);
        if (named != null) {
            attachment.snapshot(named, meta);
            return;
        }
        try (Scratch scratch = new Scratch(store)) {
            scratch.use(file -> attachment.snapshot(file, meta));
            written = Mapping.openReadOnly(scratch.file);
        } catch (IOException e) {
            throw failure(e);
        }
    }

    void restore(Decoder in, Payload payload) throws IOException {
        Path named = pathIn(in);
        if (named != null) {
            attachment.restore(named);
            return;
        }
        try (Scratch scratch = new Scratch(store)) {
            IOException fault = payload.moveTo(scratch.file);
            if (fault != null) {
                throw failure(fault);
            }
            scratch.use(attachment::restore);
        }
    }

    /** Null for the caller's own file. */
    private @Nullable Path pathIn(Decoder in) {
        if (in.peekInt() == 0) {
            in.skip(Integer.BYTES);
            return null;
        }
        if (!allowsPaths) {
            throw new BadInputException("a remote client cannot name a file on the store's machine");
        }
        return Arguments.path(in);
    }

    /** Of the snapshot that has just been taken, until this is closed. */
    long bytes() {
        return written == null ? 0 : written.region().size();
    }

    void write(Link link) throws IOException {
        if (written != null) {
            link.write(written.region(), 0, bytes());
        }
    }

    @Override
    public void close() {
        CloseHelper.close(written);
        written = null;
    }

    /** Removes the copies that the store's last gateway had when it died. Other users can write there too. */
    static void removeLeftovers(Path store) {
        Path temporary = Path.of(System.getProperty("java.io.tmpdir"));
        try (DirectoryStream<Path> found = Files.newDirectoryStream(temporary, prefixFor(store) + "*")) {
            for (Path each : found) {
                if (Files.isDirectory(each, NOFOLLOW_LINKS)
                        && Files.getOwner(each, NOFOLLOW_LINKS).equals(Files.getOwner(store))) {
                    IoUtil.delete(each.toFile(), true);
                }
            }
        } catch (IOException _) {
            // A snapshot will say what is wrong with the directory.
        }
    }

    private static String prefixFor(Path store) {
        return "headrace-" + UUID.nameUUIDFromBytes(store.toString().getBytes(UTF_8)) + "-";
    }

    private static HeadraceException failure(IOException cause) {
        return new HeadraceException(
                "the store's machine cannot hold a copy of the snapshot: " + IoErrors.describe(cause));
    }

    private static final class Scratch implements AutoCloseable {
        final Path directory;
        final Path file;

        Scratch(Path store) {
            try {
                directory = Files.createTempDirectory(prefixFor(store)).toAbsolutePath();
            } catch (IOException e) {
                throw failure(e);
            }
            file = directory.resolve("snapshot");
        }

        /** The caller does not know the file by this name. */
        void use(Consumer<Path> call) {
            try {
                call.accept(file);
            } catch (BadInputException e) {
                throw new BadInputException(String.valueOf(e.getMessage()).replace(file.toString(), "the file"));
            }
        }

        @Override
        public void close() {
            IoUtil.delete(directory.toFile(), true);
        }
    }
}
