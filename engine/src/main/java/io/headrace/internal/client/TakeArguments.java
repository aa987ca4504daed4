package io.headrace.internal.client;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.RepeatedName;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One take's arguments. Reusable. */
public final class TakeArguments implements Consumer<Encoder> {
    /** What a take asks for, beside its consumer. */
    public record Wanted(
            OptionalInt rank,
            OptionalInt replica,
            OptionalInt batch,
            @Nullable String partition) {
        public static final Wanted ANY =
                new Wanted(OptionalInt.empty(), OptionalInt.empty(), OptionalInt.empty(), null);
    }

    private final RepeatedName partitionName = new RepeatedName();
    private int consumer;
    private Wanted wanted = Wanted.ANY;

    /** Returns the flags that go with them. */
    int set(int consumer, Wanted wanted) {
        this.consumer = consumer;
        this.wanted = wanted;
        return (wanted.rank.isEmpty() ? 0 : CommandLayout.HAS_RANK)
                | (wanted.replica.isEmpty() ? 0 : CommandLayout.HAS_REPLICA)
                | (wanted.batch.isEmpty() ? 0 : CommandLayout.HAS_BATCH)
                | (wanted.partition == null ? 0 : CommandLayout.HAS_PARTITION);
    }

    @Override
    public void accept(Encoder out) {
        out.putInt(consumer);
        putIfAny(out, wanted.rank);
        putIfAny(out, wanted.replica);
        putIfAny(out, wanted.batch);
        if (wanted.partition != null) {
            partitionName.encode(out, wanted.partition);
        }
    }

    private static void putIfAny(Encoder out, OptionalInt number) {
        if (number.isPresent()) {
            out.putInt(number.getAsInt());
        }
    }
}
