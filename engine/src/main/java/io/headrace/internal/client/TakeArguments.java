package io.headrace.internal.client;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.RepeatedName;
import java.util.OptionalInt;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One take's arguments. Reusable. */
final class TakeArguments implements Consumer<Encoder> {
    private final RepeatedName partitionName = new RepeatedName();
    private int consumer;
    private OptionalInt rank = OptionalInt.empty();
    private @Nullable String partition;

    /** Returns the flags that go with them. */
    int set(int consumer, OptionalInt rank, @Nullable String partition) {
        this.consumer = consumer;
        this.rank = rank;
        this.partition = partition;
        return (rank.isEmpty() ? 0 : CommandLayout.HAS_RANK) | (partition == null ? 0 : CommandLayout.HAS_PARTITION);
    }

    @Override
    public void accept(Encoder out) {
        out.putInt(consumer);
        if (rank.isPresent()) {
            out.putInt(rank.getAsInt());
        }
        if (partition != null) {
            partitionName.encode(out, partition);
        }
    }
}
