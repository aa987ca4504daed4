package io.headrace.cli.load;

import io.headrace.cli.console.Inputs;
import io.headrace.cli.jsonl.BlockStream;
import io.headrace.cli.jsonl.JsonLines;
import io.headrace.cli.jsonl.TextInput;
import io.headrace.error.WaitInterruptedException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/** A stream that can be read only once. A thread of its own reads it as JSON Lines, so that a wait can time out or be interrupted. */
final class Pipe extends BlockStream implements JsonLines.Origin {
    private static final int BLOCK_BYTES = 64 << 10;
    private static final int BLOCKS_AHEAD = 16;

    /** The time allowed for waiting is spent. The read can be tried again. */
    static final class SlowException extends IOException {}

    /** The bytes of one read; none at the end. */
    private record Block(ByteBuffer bytes, @Nullable Exception failure) {}

    private final BlockingQueue<Block> blocks = new ArrayBlockingQueue<>(BLOCKS_AHEAD);
    private ByteBuffer current = ByteBuffer.allocate(0);
    private @Nullable Block last;
    private volatile String unit = JsonLines.Origin.PLAIN.unit();
    private long patienceNs = Long.MAX_VALUE;

    Pipe(String file) {
        Thread.ofPlatform().name("headrace-input").daemon().start(() -> pump(file));
    }

    /** Reads from now on may wait this long in all. */
    void allowWaiting(Duration time) {
        patienceNs = TimeUnit.NANOSECONDS.convert(time);
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
        if (!current.hasRemaining()) {
            current = nextBlock();
        }
        int count = Math.min(length, current.remaining());
        current.get(target, offset, count);
        return current.limit() == 0 ? -1 : count;
    }

    @Override
    public String unit() {
        return unit;
    }

    private ByteBuffer nextBlock() throws IOException {
        long startNs = System.nanoTime();
        try {
            Block block = last != null ? last : blocks.poll(patienceNs, TimeUnit.NANOSECONDS);
            patienceNs -= System.nanoTime() - startNs;
            if (block == null) {
                throw new SlowException();
            }
            // A failure that was met while looking ahead is met again.
            last = block.bytes.limit() == 0 ? block : null;
            return switch (block.failure) {
                case null -> block.bytes;
                case RuntimeException e -> throw e;
                default -> throw new IOException(block.failure.getMessage(), block.failure);
            };
        } catch (InterruptedException _) {
            throw new WaitInterruptedException("interrupted");
        }
    }

    private void pump(String file) {
        try {
            blocks.put(new Block(ByteBuffer.allocate(0), copy(file)));
        } catch (InterruptedException _) {
            // Nobody interrupts this thread.
        }
    }

    /** Opens the file too, since a named pipe makes that wait. Returns what stopped it short of the end. */
    private @Nullable Exception copy(String file) throws InterruptedException {
        try (InputStream input = Inputs.open(file)) {
            TextInput text = new TextInput(Inputs.nameOf(file), input);
            unit = text.unit();
            byte[] bytes = new byte[BLOCK_BYTES];
            while (true) {
                int count = text.lines().read(bytes);
                if (count < 0) {
                    return null;
                }
                blocks.put(new Block(ByteBuffer.wrap(Arrays.copyOf(bytes, count)), null));
            }
        } catch (IOException | RuntimeException e) {
            return e;
        }
    }
}
