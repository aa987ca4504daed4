package io.headrace.internal.snapshot;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.internal.layout.SnapshotLayout;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.FileChannel;
import java.util.zip.CRC32C;

/** Streams a snapshot's body to a file, and then puts the header in front of it. */
final class ChecksummedOutput {
    /** Bytes to copy from. */
    interface Source {
        void read(long offset, MemorySegment target, long targetOffset, long lengthBytes);
    }

    private final FileChannel file;
    private final ByteBuffer buffer = ByteBuffer.allocateDirect(1 << 18).order(ByteOrder.LITTLE_ENDIAN);
    private final MemorySegment bufferMemory = MemorySegment.ofBuffer(buffer);
    private final CRC32C checksum = new CRC32C();

    ChecksummedOutput(FileChannel file) throws IOException {
        this.file = file.position(SnapshotLayout.BODY);
    }

    void putByte(int value) throws IOException {
        withRoom().put((byte) value);
    }

    void putInt(int value) throws IOException {
        withRoom().putInt(value);
    }

    void putLong(long value) throws IOException {
        withRoom().putLong(value);
    }

    void putText(String text) throws IOException {
        putBytes(text.getBytes(UTF_8));
    }

    void putBytes(byte[] bytes) throws IOException {
        putInt(bytes.length);
        copy(MemorySegment.ofArray(bytes), 0, bytes.length);
    }

    void copy(MemorySegment source, long offset, long lengthBytes) throws IOException {
        copy((from, target, to, bytes) -> MemorySegment.copy(source, from, target, to, bytes), offset, lengthBytes);
    }

    void copy(Source source, long offset, long lengthBytes) throws IOException {
        for (long done = 0; done < lengthBytes; ) {
            int step = (int) Math.min(lengthBytes - done, withRoom().remaining());
            source.read(offset + done, bufferMemory, buffer.position(), step);
            buffer.position(buffer.position() + step);
            done += step;
        }
    }

    void finish() throws IOException {
        flush();
        buffer.putLong(SnapshotLayout.STAMP.word()).putLong(file.position()).putLong(checksum.getValue());
        file.position(0);
        flush();
    }

    private ByteBuffer withRoom() throws IOException {
        if (buffer.remaining() < Long.BYTES) {
            flush();
        }
        return buffer;
    }

    private void flush() throws IOException {
        checksum.update(buffer.flip());
        buffer.rewind();
        while (buffer.hasRemaining()) {
            file.write(buffer);
        }
        buffer.clear();
    }
}
