package io.headrace.internal.select;

import io.headrace.internal.table.ConsumerTable;
import io.headrace.internal.table.Tables;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/** Whose acks a consumer waits for, so that a column which was put does not stand in for a stage's output. */
public final class Dependencies {
    private Dependencies() {}

    /**
     * The stages that declare this input of the consumer as an output. Left out are those that could never be waited
     * for: one that draws at random, and one that itself needs the consumer, directly or through others.
     */
    public static int[] stagesAwaited(StoreSpec spec, int consumer, String input) {
        List<ConsumerSpec> all = spec.consumers();
        return IntStream.range(0, all.size())
                .filter(stage -> all.get(stage).supplies(input))
                .filter(stage -> !all.get(stage).select().isRandom())
                .filter(stage -> !reaches(all, consumer, stage, new BitSet()))
                .toArray();
    }

    /** The same, for a consumer that the tables have. */
    public static List<ConsumerTable> stagesAwaited(Tables tables, ConsumerTable consumer, String input) {
        return IntStream.of(stagesAwaited(tables.spec(), tables.consumers().indexOf(consumer), input))
                .mapToObj(tables.consumers()::get)
                .toList();
    }

    /** For all of its inputs. */
    public static List<ConsumerTable> stagesAwaited(Tables tables, ConsumerTable consumer) {
        return consumer.spec().inputs().stream()
                .flatMap(input -> stagesAwaited(tables, consumer, input).stream())
                .distinct()
                .toList();
    }

    private static boolean reaches(List<ConsumerSpec> all, int from, int target, BitSet seen) {
        seen.set(from);
        for (int next = seen.nextClearBit(0);
                !seen.get(target) && next < all.size();
                next = seen.nextClearBit(next + 1)) {
            if (all.get(next).inputs().stream().anyMatch(all.get(from)::supplies)) {
                reaches(all, next, target, seen);
            }
        }
        return seen.get(target);
    }
}
