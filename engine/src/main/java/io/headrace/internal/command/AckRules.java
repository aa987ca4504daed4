package io.headrace.internal.command;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.samples.LiveRuns;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Tables;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** What an ack must write, and what it may not. */
final class AckRules {
    private final Fields fields;
    private final Consumers consumers;
    private final Write write;
    private final LiveRuns live;

    AckRules(Tables tables, Consumers consumers, Write write) {
        this.consumers = consumers;
        this.write = write;
        fields = tables.fields();
        live = new LiveRuns(tables.slots());
    }

    /** With replicas, it is enough that one of them has written each output. */
    void requireOutputs(ConsumerState consumer, IdRuns ids, Verdicts verdicts) {
        if (write.fields().containsAll(consumer.declaredOutputs)) {
            return;
        }
        List<String> missing = consumer.spec.outputs().stream()
                .filter(name -> !write.fields().contains(fields.idOf(name)))
                .filter(name ->
                        consumer.spec.replicas() == 1 || anyLacks(fields.table(fields.idOf(name)), ids, verdicts))
                .toList();
        if (!missing.isEmpty()) {
            throw RefusalException.badInput("an ack of " + consumer.spec.name()
                    + " must write its outputs, and this one lacks `" + String.join("`, `", missing) + "`");
        }
    }

    private boolean anyLacks(@Nullable FieldTable field, IdRuns ids, Verdicts verdicts) {
        for (live.of(ids); live.next(); ) {
            for (int slot = live.from(); slot < live.to(); slot++) {
                if (verdicts.of(live.row() + slot - live.from()) == CommandLayout.VERDICT_DONE
                        && (field == null || !field.has().get(slot))) {
                    return true;
                }
            }
        }
        return false;
    }

    /** Refuses another turn if a later stage would take what this one has written for finished. */
    void requireTurns(ConsumerState stage) {
        if (stage.selector.sharesSamples()) {
            throw RefusalException.badInput(
                    "`again` needs select=oldest, and " + stage.spec.name() + " draws at random");
        }
        for (ConsumerState other : consumers.all()) {
            for (int input : other.inputs) {
                if (write.fields().contains(input)
                        && other.index != stage.index
                        && !other.awaits(stage)
                        && !stage.awaits(other)
                        && meet(stage, other)) {
                    throw RefusalException.badInput(other.spec.name() + " would read `" + fields.name(input)
                            + "` before the last turn: to use `again`, "
                            + (stage.declaredOutputs.contains(input)
                                    ? "write the turns to a field that " + other.spec.name() + " does not also write"
                                    : "name it among the `outputs` of " + stage.spec.name()));
                }
            }
        }
    }

    private static boolean meet(ConsumerState stage, ConsumerState other) {
        return stage.selector.backlogs().stream()
                .anyMatch(backlog -> backlog.lent() > 0 && backlog.partition().isReadBy(other.index));
    }
}
