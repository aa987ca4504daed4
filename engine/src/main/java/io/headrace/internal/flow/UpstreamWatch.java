package io.headrace.internal.flow;

import static io.headrace.internal.flow.Suppliers.PUTS;

import io.headrace.internal.delivery.RankWorkers;
import io.headrace.internal.delivery.Takers;
import io.headrace.internal.diagnose.Explanations;
import io.headrace.internal.env.Clock;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.ProcessIds;
import io.headrace.internal.samples.Changes;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.session.Crews;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.ClientRow;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Limits;
import org.jspecify.annotations.Nullable;

/**
 * Turns a wait that can never end into an error, after the grace period: when a writer, a producer or a consumer's only
 * worker is lost and nobody has taken its place, or when sealed samples lack a field that nobody will write.
 */
public final class UpstreamWatch {
    private final Catalog catalog;
    private final Fields fields;
    private final Consumers consumers;
    private final Crews crews;
    private final RankWorkers ranks;
    private final Changes changes;
    private final Clock clock;
    private final Explanations explanations;
    private final Suppliers suppliers;
    private final long graceNs;
    /** By field. */
    private final Absences writers;
    /** By consumer. */
    private final Absences workers;

    private long lastChanges = -1;
    private long lastBusyNs;
    private long lostCreator;

    public UpstreamWatch(
            Tables tables,
            Consumers consumers,
            Sessions sessions,
            Crews crews,
            Takers takers,
            RankWorkers ranks,
            Changes changes,
            Clock clock,
            Explanations explanations) {
        this.consumers = consumers;
        this.crews = crews;
        this.ranks = ranks;
        this.changes = changes;
        this.clock = clock;
        this.explanations = explanations;
        fields = tables.fields();
        catalog = tables.catalog();
        suppliers = new Suppliers(fields, consumers, sessions, crews, takers);
        graceNs = tables.spec().grace().toNanos();
        writers = new Absences(PUTS + 1, clock, graceNs);
        workers = new Absences(Limits.CONSUMERS, clock, graceNs);
    }

    public void onPut(Session session) {
        session.row.notePut();
        fields.setLostWriter(PUTS, lostCreator);
        writers.set(PUTS, false);
    }

    public void onWrite(Session session, int field, @Nullable ConsumerState stage) {
        if (session.row.noteWritten(field)) {
            fields.setLostWriter(field, 0);
        }
        writers.set(field, false);
        if (stage != null && !stage.spec.lossy()) {
            stage.table.noteOutput(field);
        }
    }

    /** Whatever else it did, a creator may have been the one to put or to seal, and no later put makes up for that. */
    public void onCreatorLost(long pid) {
        lostCreator = pid;
        fields.setLostWriter(PUTS, pid);
        writers.setFate(PUTS, "died");
    }

    public void onNewWorker(ConsumerState consumer) {
        if (!ranks.hasVacancy(consumer)) {
            consumer.table.words().set(ConsumerLayout.LOST_WORKER, 0);
        }
        review();
    }

    void onLost(int place, ClientRow client, String fault) {
        suppliers.onLost(client.pid());
        String fate = fault + explanations.heldBy(place);
        for (int field : suppliers.needed) {
            if (suppliers.wasSupplying(client, field)) {
                fields.setLostWriter(field, client.pid());
                writers.setFate(field, fate);
            }
        }
        for (ConsumerState consumer : consumers.all()) {
            if (client.worksFor(consumer.index)) {
                consumer.table.words().set(ConsumerLayout.LOST_WORKER, client.pid());
                workers.setFate(consumer.index, fate);
            }
        }
    }

    /** Starts and stops the grace periods. */
    public void review() {
        if (lastChanges != changes.count() || isAnyAtWork()) {
            lastChanges = changes.count();
            lastBusyNs = clock.nowNs();
        }
        boolean needsSurvey = !isAnyAtWork() && consumers.any(consumer -> consumer.lacking() > 0);
        for (int field : suppliers.needed) {
            needsSurvey |= fields.lostWriter(field) != 0;
        }
        if (needsSurvey) {
            suppliers.survey();
        }
        for (int field : suppliers.needed) {
            writers.set(field, needsSurvey && !suppliers.mayCome(field));
        }
        for (ConsumerState consumer : consumers.all()) {
            boolean hasNone = crews.workersOf(consumer.index).members() == 0 || ranks.hasVacancy(consumer);
            workers.set(consumer.index, hasNone && lostWorker(consumer) != 0);
        }
    }

    /** Refuses a call that is about to wait for this consumer's samples in vain. */
    public void requireHope(ConsumerState consumer, boolean sealed) {
        if (isAnyWriterOverdue() && suppliers.hasNewcomer()) {
            return;
        }
        boolean missesAWriter = false;
        for (int input : consumer.inputs) {
            if (fields.lostWriter(input) != 0 && writers.isOverdue(input) && (!sealed || consumer.anyLacks(input))) {
                throw unreplaced(
                        fields.lostWriter(input), "wrote `" + fields.name(input) + "`", writers.fate(input), consumer);
            }
            missesAWriter |= fields.lostWriter(input) != 0 && writers.isAbsent(input);
        }
        if (!isStill() || consumers.anyEssential(ConsumerState::hasBatch)) {
            return;
        }
        if (!sealed && !missesAWriter && fields.lostWriter(PUTS) != 0 && writers.isOverdue(PUTS)) {
            throw unreplaced(
                    fields.lostWriter(PUTS),
                    "may have had samples to put or the store to seal",
                    writers.fate(PUTS),
                    consumer);
        }
        for (int input : consumer.inputs) {
            if (sealed && writers.isOverdue(input) && consumer.anyLacks(input)) {
                String ended = catalog.isSealed() ? "the store" : "the partition";
                throw lost(ended + " is sealed, and nothing has been written or lent", consumer);
            }
        }
    }

    /** Refuses a call that is about to wait for this consumer to finish its samples, if it has nobody to do that. */
    public void requireWorker(ConsumerState consumer) {
        if (consumer.remaining() > 0 && workers.isOverdue(consumer.index)) {
            throw unreplaced(
                    lostWorker(consumer), "worked for " + consumer.spec.name(), workers.fate(consumer.index), consumer);
        }
    }

    /** The same, for a write that waits for any of the consumers: only once none of them gets anywhere. */
    public void requireWorkers() {
        for (ConsumerState consumer : consumers.essential()) {
            if (workers.isOverdue(consumer.index) && isStill()) {
                requireWorker(consumer);
            }
        }
    }

    private boolean isAnyWriterOverdue() {
        for (int field : suppliers.needed) {
            if (fields.lostWriter(field) != 0 && writers.isOverdue(field)) {
                return true;
            }
        }
        return false;
    }

    /** Whether nothing has been written or lent for the grace period. */
    private boolean isStill() {
        return lastChanges == changes.count() && clock.hasPassed(graceNs, lastBusyNs) && !isAnyAtWork();
    }

    private boolean isAnyAtWork() {
        return consumers.anyEssential(ConsumerState::isAtWork);
    }

    private static long lostWorker(ConsumerState consumer) {
        return consumer.table.words().get(ConsumerLayout.LOST_WORKER);
    }

    private RefusalException unreplaced(long pid, String role, String fate, ConsumerState consumer) {
        return lost(
                ProcessIds.describe(pid) + ", which " + role + ", " + fate + ", and no other has taken its place",
                consumer);
    }

    private RefusalException lost(String cause, ConsumerState consumer) {
        return new RefusalException(
                CommandLayout.UPSTREAM_LOST,
                cause + " in " + graceNs / 1e9 + " s (`grace`): " + explanations.progressOf(consumer));
    }
}
