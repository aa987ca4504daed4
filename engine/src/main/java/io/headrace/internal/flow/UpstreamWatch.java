package io.headrace.internal.flow;

import static io.headrace.internal.env.Clock.NEVER;

import io.headrace.internal.diagnose.Explanations;
import io.headrace.internal.env.Clock;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.samples.Changes;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.ClientRow;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Limits;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * Turns a wait that can never end into an error, after the grace period: when a field's writer is lost and nobody has
 * taken its place, or when a sealed store or partition has samples that lack a field and nothing is happening.
 */
public final class UpstreamWatch {
    private final Consumers consumers;
    private final Changes changes;
    private final Catalog catalog;
    private final Fields fields;
    private final Sessions sessions;
    private final Clock clock;
    private final Explanations explanations;
    private final long graceNs;
    private final long[] unmannedSinceNs = new long[Limits.FIELDS];
    private final String[] faults = new String[Limits.FIELDS];
    private long quietSinceNs = NEVER;
    private long changesWhenQuiet;

    public UpstreamWatch(
            Tables tables,
            Consumers consumers,
            Sessions sessions,
            Changes changes,
            Clock clock,
            Explanations explanations) {
        this.consumers = consumers;
        this.changes = changes;
        this.sessions = sessions;
        this.clock = clock;
        this.explanations = explanations;
        fields = tables.fields();
        catalog = tables.catalog();
        graceNs = tables.spec().grace().toNanos();
        Arrays.fill(unmannedSinceNs, NEVER);
        Arrays.fill(faults, "was lost");
    }

    public void onWrite(Session session, int field, @Nullable ConsumerState stage) {
        if (session.row.noteWritten(field)) {
            fields.setLostWriter(field, 0);
            unmannedSinceNs[field] = NEVER;
        }
        if (stage != null) {
            stage.table.noteOutput(field);
        }
    }

    public void onLost(ClientRow client, String fault) {
        for (int field : consumers.neededFields()) {
            if (supplies(client, field)) {
                fields.setLostWriter(field, client.pid());
                faults[field] = fault;
            }
        }
    }

    /** Starts and stops the grace periods. */
    public void review() {
        for (int field : consumers.neededFields()) {
            boolean unmanned = fields.lostWriter(field) != 0 && !hasSupplier(field);
            unmannedSinceNs[field] = unmanned ? Math.min(unmannedSinceNs[field], clock.nowNs()) : NEVER;
        }
        if (!isQuiet()) {
            quietSinceNs = NEVER;
        } else if (quietSinceNs == NEVER || changesWhenQuiet != changes.count()) {
            quietSinceNs = clock.nowNs();
            changesWhenQuiet = changes.count();
        }
    }

    /** Refuses a call that is about to wait for this consumer's samples in vain. */
    public void requireHope(ConsumerState consumer, boolean sealed) {
        for (int input : consumer.inputs) {
            if (clock.hasPassed(graceNs, unmannedSinceNs[input]) && (!sealed || consumer.lacking(input) > 0)) {
                throw lost(
                        "process " + fields.lostWriter(input) + ", which wrote `" + fields.name(input) + "`, "
                                + faults[input] + ", and no other has taken its place",
                        consumer);
            }
        }
        if (sealed
                && consumer.lacking() > 0
                && clock.hasPassed(graceNs, quietSinceNs)
                && changesWhenQuiet == changes.count()) {
            String ended = catalog.isSealed() ? "the store" : "the partition";
            throw lost(ended + " is sealed, and nothing has been written or lent", consumer);
        }
    }

    private RefusalException lost(String cause, ConsumerState consumer) {
        return new RefusalException(
                CommandLayout.UPSTREAM_LOST,
                cause + " in " + graceNs / 1e9 + " s (`grace`): " + explanations.progressOf(consumer));
    }

    private boolean isQuiet() {
        return !consumers.any(ConsumerState::hasBatch) && !consumers.anyHasLent();
    }

    private boolean hasSupplier(int field) {
        for (int i = 0; i < sessions.count(); i++) {
            if (supplies(sessions.get(i).row, field)) {
                return true;
            }
        }
        return false;
    }

    private boolean supplies(ClientRow client, int field) {
        for (ConsumerState stage : consumers.all()) {
            if (client.worksFor(stage.index) && stage.outputs(field)) {
                return true;
            }
        }
        return client.hasWritten(field);
    }
}
