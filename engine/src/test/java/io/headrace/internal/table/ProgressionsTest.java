package io.headrace.internal.table;

import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.internal.os.Region;
import java.lang.foreign.Arena;
import java.util.SplittableRandom;
import org.junit.jupiter.api.Test;

class ProgressionsTest {
    private static final int SLOTS = 256;
    private static final long STEP = 4;

    @Test
    void whatItRemembersNeverDiffersFromTheWords() {
        try (Arena arena = Arena.ofConfined()) {
            Region memory = Region.of(arena.allocate(SLOTS * Long.BYTES, Long.BYTES));
            Progressions runs = new Progressions(0, SLOTS, bytes -> Region.of(arena.allocate(bytes, Long.BYTES)));
            SplittableRandom random = new SplittableRandom(1);
            for (int round = 0; round < 20_000; round++) {
                int slot = random.nextInt(SLOTS);
                int count = random.nextInt(1, SLOTS - slot + 1);
                long at = (long) slot * Long.BYTES;
                switch (random.nextInt(4)) {
                    case 0 -> runs.put(memory, slot, count, slot * STEP + random.nextInt(2), STEP);
                    case 1 -> {
                        memory.putLong(at, -1);
                        runs.forget(slot, 1);
                    }
                    default ->
                        assertThat(runs.match(memory, slot, count, STEP))
                                .isEqualTo(memory.matchProgression(at, count, memory.getLong(at), STEP));
                }
            }
        }
    }
}
