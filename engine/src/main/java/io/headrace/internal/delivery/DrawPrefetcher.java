package io.headrace.internal.delivery;

import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Fields;
import org.jspecify.annotations.Nullable;

/**
 * A random batch costs mostly cache misses. While a worker reads one, the sequencer has nothing to do, and so takes the
 * misses of the next. It changes nothing, so a wrong guess costs only idle time.
 */
public final class DrawPrefetcher {
    /** The rows of more would not stay in the cache, and would keep the next call waiting. */
    private static final int MOST_ROWS = 1024;

    private final Fields fields;
    private @Nullable ConsumerState lastTaker;

    public DrawPrefetcher(Fields fields, Consumers consumers) {
        consumers.onChange(() -> lastTaker = null);
        this.fields = fields;
    }

    public void onTake(ConsumerState consumer) {
        if (consumer.selector.sharesSamples() && consumer.spec.batch() <= MOST_ROWS) {
            lastTaker = consumer;
        }
    }

    public void prefetch() {
        ConsumerState consumer = lastTaker;
        if (consumer == null) {
            return;
        }
        lastTaker = null;
        int[] slots = consumer.selector.foresee();
        for (int field : consumer.columns()) {
            FieldTable table = fields.table(field);
            if (slots != null && table != null) {
                table.prefetch(slots, consumer.spec.batch());
            }
        }
    }
}
