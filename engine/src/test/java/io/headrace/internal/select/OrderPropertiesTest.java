package io.headrace.internal.select;

import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.internal.host.FileStorage;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.os.Region;
import io.headrace.internal.os.Resources;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.model.ScratchDirectory;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.util.Arrays;
import java.util.Comparator;
import java.util.NavigableSet;
import java.util.SplittableRandom;
import java.util.TreeSet;
import java.util.random.RandomGenerator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;

/** Against sorted collections, over lives long enough for rings to double and dead runs to be swept out. */
class OrderPropertiesTest {
    private static final int STEPS = 3000;

    private record Entry(long birth, long id) {}

    private static NavigableSet<Entry> oldestFirst() {
        return new TreeSet<>(Comparator.comparingLong(Entry::birth).thenComparingLong(Entry::id));
    }

    /** A disorder of 1 keeps to the ring; more uses the heap. */
    @Property(tries = 50, seed = "1")
    void runQueue(@ForAll long seed, @ForAll @IntRange(min = 1, max = 300) int disorder) {
        RandomGenerator random = new SplittableRandom(seed);
        RunQueue queue = new RunQueue();
        NavigableSet<Entry> plain = oldestFirst();
        for (int step = 0; step < STEPS; step++) {
            int roll = random.nextInt(200);
            if (roll == 0) {
                int gone = random.nextInt(3);
                queue.retain((id, _) -> id % 3 != gone);
                plain.removeIf(run -> run.id % 3 == gone);
            } else if (roll < 120 || plain.isEmpty()) {
                long birth = roll < 10 ? -step : step + random.nextInt(disorder);
                queue.push(birth, step, step + 1);
                plain.add(new Entry(birth, step));
            } else {
                Entry head = plain.removeFirst();
                assertThat(new Entry(queue.headBirth(), queue.headId())).isEqualTo(head);
                assertThat(queue.headCount()).isEqualTo(head.id + 1);
                queue.removeHead();
            }
            assertThat(queue.size()).isEqualTo(plain.size());
        }
    }

    /** With no takes for long, dropped samples would fill the queue if it did not sweep. */
    @Property(tries = 60, seed = "1")
    void readyQueue(
            @ForAll long seed,
            @ForAll @IntRange(min = 1, max = 300) int capacity,
            @ForAll @IntRange(min = 2, max = 1000) int stepsPerTake)
            throws IOException {
        RandomGenerator random = new SplittableRandom(seed);
        try (ScratchDirectory directory = new ScratchDirectory();
                FileStorage storage = new FileStorage(directory.path())) {
            Tables tables = Tables.create(
                    storage,
                    StoreSpec.builder()
                            .capacity(capacity)
                            .memory("64KiB")
                            .consumer("train", 1)
                            .build());

            Slots slots = tables.slots();
            ReadyQueue queue = new ReadyQueue(slots, slots.live());
            NavigableSet<Entry> plain = oldestFirst();
            for (int step = 0; step < STEPS; step++) {
                int from = random.nextInt(capacity);
                int most = Math.min(capacity, from + random.nextInt(1, 20));
                if (random.nextInt(stepsPerTake) == 0) {
                    take(random.nextInt(plain.size() + 1), queue, plain, slots);
                } else if (slots.live().get(from)) {
                    int to = slots.live().nextClear(from, most);
                    IntStream.range(from, to).forEach(slot -> plain.remove(entry(slots, slot)));
                    slots.vacate(from, to);
                } else {
                    int to = slots.live().nextSet(from, most);
                    long[] births = random.longs(to - from, 0, 30).sorted().toArray();
                    slots.stageBirths(from, to - from, births, 0);
                    slots.occupy(step * slots.idsPerPut() + from, to - from);
                    queue.add(from, to, plain.size());
                    IntStream.range(from, to).forEach(slot -> plain.add(entry(slots, slot)));
                }
                tables.journal().commit();
                if (!plain.isEmpty() && random.nextInt(stepsPerTake) == 0) {
                    assertThat(queue.oldestId()).isEqualTo(plain.first().id);
                }
            }
            take(plain.size(), queue, plain, slots);
        }
    }

    @Property(tries = 200, seed = "1")
    void birthOrderIsAStableSort(@ForAll long seed, @ForAll @IntRange(max = 5000) int rows) {
        RandomGenerator random = new SplittableRandom(seed);
        int leastShift = random.nextInt(Long.SIZE);
        long[] births = LongStream.generate(() -> random.nextLong() >> random.nextInt(leastShift, Long.SIZE))
                .limit(rows)
                .toArray();
        int[] expected = IntStream.range(0, rows)
                .boxed()
                .sorted(Comparator.comparingLong(row -> births[row]))
                .mapToInt(Integer::intValue)
                .toArray();
        try (Resources resources = new Resources()) {
            Region source = resources.memory((long) rows * Long.BYTES);
            source.putLongs(0, births, rows);
            BirthOrder order = new BirthOrder();
            int[] sorted = order.sort(source, 0, rows)
                    ? Arrays.copyOf(order.rows(), rows)
                    : IntStream.range(0, rows).toArray();
            assertThat(sorted).isEqualTo(expected);
            assertThat(Arrays.copyOf(order.births(), rows))
                    .isEqualTo(Arrays.stream(births).sorted().toArray());
        }
    }

    private static void take(int count, ReadyQueue queue, NavigableSet<Entry> plain, Slots slots) {
        IdRuns taken = new IdRuns();
        queue.take(count, taken);
        long[] ids = new long[taken.rows()];
        taken.expand(ids);
        assertThat(ids).hasSize(count);
        for (long id : ids) {
            assertThat(id).isEqualTo(plain.removeFirst().id);
            slots.vacate(slots.slotOf(id), slots.slotOf(id) + 1);
        }
    }

    private static Entry entry(Slots slots, int slot) {
        return new Entry(slots.birth(slot), slots.id(slot));
    }
}
