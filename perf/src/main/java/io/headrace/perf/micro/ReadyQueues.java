package io.headrace.perf.micro;

import io.headrace.internal.host.FileStorage;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.select.ReadyQueue;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.SplittableRandom;
import org.openjdk.jmh.annotations.Benchmark;

/** Each queues 256 samples, and takes them oldest first. */
public class ReadyQueues extends Micro {
    private static final int ROWS = 256;
    /** Too many orders for a branch predictor to learn. */
    private static final int ORDERS = 256;

    private final IdRuns taken = new IdRuns();
    private final ReadyQueue queue;
    private int order;

    /** The first 256 slots are born together, and the rest at random. */
    public ReadyQueues() {
        try {
            int capacity = ROWS + ORDERS * ROWS;
            FileStorage storage = resources.add(new FileStorage(newDirectory()));
            Tables tables = Tables.create(
                    storage,
                    StoreSpec.builder()
                            .capacity(capacity)
                            .memory("64KiB")
                            .consumer("train", ROWS)
                            .build());

            Slots slots = tables.slots();
            SplittableRandom random = new SplittableRandom(1);
            for (int slot = 0; slot < capacity; slot++) {
                slots.stageBirth(slot, 1, slot < ROWS ? 0 : random.nextLong(1L << 40));
                slots.occupy(slot, 1);
                tables.journal().commit();
            }
            queue = new ReadyQueue(slots, slots.live());
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Benchmark
    public long oneRun() {
        queue.add(0, ROWS, 0);
        return takeAll();
    }

    @Benchmark
    public long shuffled() {
        order = order % ORDERS + 1;
        for (int row = 0; row < ROWS; row++) {
            queue.add(order * ROWS + row, order * ROWS + row + 1, row);
        }
        return takeAll();
    }

    private long takeAll() {
        taken.clear();
        queue.take(ROWS, taken);
        return taken.rows();
    }
}
