package io.headrace.internal.net;

import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Region;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** The bytes that follow a frame, read from front to back. They stay in the socket until they have a place. Reusable. */
public final class Payload implements AutoCloseable {
    private static final long FILE_STEP_BYTES = 1 << 20;
    /** A longer buffer is not kept for the next. */
    private static final long LONGEST_KEPT_BYTES = 16 << 20;

    private final Link link;
    private @Nullable Mapping buffer;
    private boolean isAside;
    private long bytes;
    private long position;

    public Payload(Link link) {
        this.link = link;
    }

    public void begin(long totalBytes) {
        bytes = totalBytes;
        position = 0;
        isAside = false;
    }

    public long bytes() {
        return bytes;
    }

    /** Whether the next byte on the link is the next frame's. */
    public boolean isRead() {
        return isAside || position == bytes;
    }

    /** Reads it all into private memory, and returns that. Call before any has been moved. */
    public Region setAside() throws IOException {
        if (!isAside) {
            link.read(bufferOf(bytes), 0, bytes);
            isAside = true;
        }
        return Objects.requireNonNull(buffer).region();
    }

    public void moveTo(Region target, long offset, long count) throws IOException {
        Objects.checkFromIndexSize(position, count, bytes);
        if (isAside) {
            target.copyFrom(offset, setAside(), position, count);
        } else {
            link.read(target, offset, count);
        }
        position += count;
    }

    /** Returns the file's failure, if it has one, so that it is not taken for the link's. */
    public @Nullable IOException moveTo(Path path) throws IOException {
        Region step = bufferOf(FILE_STEP_BYTES);
        boolean isReading = false;
        try (FileChannel file = FileChannel.open(
                path, StandardOpenOption.CREATE, StandardOpenOption.WRITE, StandardOpenOption.TRUNCATE_EXISTING)) {
            while (position < bytes) {
                long count = Math.min(FILE_STEP_BYTES, bytes - position);
                isReading = true;
                moveTo(step, 0, count);
                isReading = false;
                for (ByteBuffer left = step.asSegment().asSlice(0, count).asByteBuffer(); left.hasRemaining(); ) {
                    file.write(left);
                }
            }
            return null;
        } catch (IOException e) {
            if (isReading) {
                throw e;
            }
            return e;
        }
    }

    /** Passes over whatever is left, so that the next frame can be read. */
    public void end() throws IOException {
        link.skip(isAside ? 0 : bytes - position);
        begin(0);
        if (buffer != null && buffer.region().size() > LONGEST_KEPT_BYTES) {
            close();
        }
    }

    private Region bufferOf(long leastBytes) {
        if (buffer != null && buffer.region().size() >= leastBytes) {
            return buffer.region();
        }
        close();
        buffer = Mapping.anonymous(Math.max(leastBytes, LONGEST_KEPT_BYTES));
        return buffer.region();
    }

    @Override
    public void close() {
        if (buffer != null) {
            buffer.close();
            buffer = null;
        }
    }
}
