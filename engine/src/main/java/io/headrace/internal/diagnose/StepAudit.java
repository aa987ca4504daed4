package io.headrace.internal.diagnose;

import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.select.Dependencies;
import io.headrace.internal.select.Partitions;
import io.headrace.internal.select.StepWindows;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.OpenEpisodes;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.StepLinks;
import io.headrace.internal.table.Tables;
import java.util.Arrays;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;

/** What an {@link Audit} asks of steps, worked out one at a time from the tables. */
record StepAudit(Tables tables, Partitions partitions, Consumers consumers) {
    boolean hasWholeWindow(ConsumerState consumer, int slot) {
        StepWindows windows = consumer.selector.windows();
        return windows == null
                || around(slot, windows.before, windows.after)
                        .allMatch(step -> step == StepLinks.EDGE || (step >= 0 && hasFields(consumer, step)));
    }

    /** That of a step which is unfinished, or has yet to be put. */
    boolean isInAWindow(int slot) {
        return Arrays.stream(consumers.all()).anyMatch(consumer -> {
            StepWindows windows = consumer.selector.windows();
            return windows != null
                    && partitions.of(slot).isReadBy(consumer.index)
                    && around(slot, windows.after, windows.before)
                            .anyMatch(step -> step == StepLinks.OPEN
                                    || (step >= 0 && !consumer.table.done().get(step)));
        });
    }

    boolean areOpenAsListed() {
        OpenEpisodes open = tables.openEpisodes();
        Slots slots = tables.slots();
        return IntStream.iterate(open.next(0), row -> row != OpenEpisodes.NO_ROW, row -> open.next(row + 1))
                .allMatch(row -> tables.client(open.producer(row)).isConnected()
                        && (!slots.isLive(open.latestStep(row))
                                || tables.stepLinks().next(slots.slotOf(open.latestStep(row))) == StepLinks.OPEN));
    }

    /** The links on both sides of a step. The last on each side is repeated. */
    private IntStream around(int slot, int back, int ahead) {
        StepLinks links = tables.stepLinks();
        return IntStream.concat(hops(slot, back, links::previous), hops(slot, ahead, links::next));
    }

    private static IntStream hops(int slot, int count, IntUnaryOperator hop) {
        return IntStream.iterate(slot, step -> step < 0 ? step : hop.applyAsInt(step))
                .skip(1)
                .limit(count);
    }

    private boolean hasFields(ConsumerState consumer, int slot) {
        return consumer.spec.windows().keySet().stream().allMatch(name -> {
            FieldTable field = tables.fields().table(tables.fields().idOf(name));
            return field != null
                    && field.has().get(slot)
                    && Dependencies.stagesAwaited(tables, consumer.table, name).stream()
                            .allMatch(stage -> stage.passed(slot >>> 6, 1L << slot) != 0);
        });
    }
}
