package io.headrace.internal.flow;

import static io.headrace.internal.layout.CatalogLayout.KEY_FIELD;

import io.headrace.internal.delivery.Takers;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.session.Crews;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.table.ClientRow;
import io.headrace.internal.table.Fields;
import java.util.Arrays;
import java.util.stream.IntStream;
import org.agrona.collections.LongHashSet;

/**
 * Finds the fields that may yet be written: those with a living writer that is not itself waiting for what cannot come.
 * New samples count as one more field, {@link #PUTS}.
 */
final class Suppliers {
    static final int PUTS = KEY_FIELD;

    /** The fields that some consumer needs, and {@link #PUTS}. Read only. */
    int[] needed = {};

    private final Fields fields;
    private final Consumers consumers;
    private final Sessions sessions;
    private final Crews crews;
    private final Takers takers;
    private final boolean[] mayCome = new boolean[PUTS + 1];
    /** The processes that were attached at the latest loss that this host saw. */
    private final LongHashSet presentAtLoss = new LongHashSet();

    Suppliers(Fields fields, Consumers consumers, Sessions sessions, Crews crews, Takers takers) {
        this.fields = fields;
        this.consumers = consumers;
        this.sessions = sessions;
        this.crews = crews;
        this.takers = takers;
        consumers.onChange(() -> needed = IntStream.concat(IntStream.of(consumers.awaitedFields()), IntStream.of(PUTS))
                .toArray());
    }

    /** As of the last {@link #survey}. */
    boolean mayCome(int field) {
        return mayCome[field];
    }

    /** A client that has done nothing yet is taken for a producer: a worker would have asked for a batch. */
    boolean wasSupplying(ClientRow client, int field) {
        return hasSupplied(client, field) || (field == PUTS && !client.worksForAny() && !client.hasWrittenAny());
    }

    void onLost(long pid) {
        presentAtLoss.clear();
        presentAtLoss.add(pid);
        for (int i = 0; i < sessions.count(); i++) {
            presentAtLoss.add(sessions.get(i).row.pid());
        }
    }

    /** Hope spreads from the clients that are free to act, through the stages that wait for them. */
    void survey() {
        Arrays.fill(mayCome, false);
        boolean anySealedTakeWaits = false;
        for (int i = 0; i < sessions.count(); i++) {
            anySealedTakeWaits |= sessions.get(i).waiting() == Outcome.AWAIT_BATCH && takers.isSealed(sessions.get(i));
        }
        for (boolean hasSpread = true; hasSpread; ) {
            long hopefulIfOpen = hopefulConsumers(false);
            long hopefulIfSealed = anySealedTakeWaits ? hopefulConsumers(true) : 0;
            hasSpread = false;
            for (int i = 0; i < sessions.count(); i++) {
                Session client = sessions.get(i);
                if (!client.isBlocked() || mayBeAnswered(client, hopefulIfOpen, hopefulIfSealed)) {
                    hasSpread |= addSupplies(client);
                }
            }
        }
    }

    /** A process that has attached since the loss, and has yet to show what it does, may be a slow replacement. */
    boolean hasNewcomer() {
        for (int i = 0; !presentAtLoss.isEmpty() && i < sessions.count(); i++) {
            long pid = sessions.get(i).row.pid();
            if (!presentAtLoss.contains(pid) && !hasBegun(pid)) {
                return true;
            }
        }
        return false;
    }

    private boolean hasBegun(long pid) {
        for (int i = 0; i < sessions.count(); i++) {
            Session client = sessions.get(i);
            ClientRow row = client.row;
            if (row.pid() == pid
                    && (client.waiting() == Outcome.AWAIT_EMPTY
                            || row.hasPut()
                            || row.worksForAny()
                            || row.hasWrittenAny())) {
                return true;
            }
        }
        return false;
    }

    /** A join waits for everybody else. A write that waits for room is the business of {@link StallWatch}. */
    private boolean mayBeAnswered(Session client, long hopefulIfOpen, long hopefulIfSealed) {
        if (client.waiting() != Outcome.AWAIT_BATCH) {
            return client.waiting() != Outcome.AWAIT_EMPTY;
        }
        return ((takers.isSealed(client) ? hopefulIfSealed : hopefulIfOpen) & 1L << client.take.consumer()) != 0;
    }

    /** A bit for each consumer that may yet have a batch. */
    private long hopefulConsumers(boolean areSealed) {
        long hopeful = 0;
        for (ConsumerState consumer : consumers.all()) {
            boolean mayGetAll = areSealed || !isLost(PUTS);
            for (int input : consumer.inputs) {
                mayGetAll &= areSealed ? mayCome[input] || !consumer.anyLacks(input) : !isLost(input);
            }
            hopeful |= mayGetAll || consumer.hasBatch() || consumer.delayed() > 0 ? 1L << consumer.index : 0;
        }
        return hopeful;
    }

    private boolean isLost(int field) {
        return !mayCome[field] && fields.lostWriter(field) != 0;
    }

    private boolean addSupplies(Session client) {
        boolean hasAdded = false;
        for (int field : needed) {
            if (!mayCome[field] && (hasSupplied(client.row, field) || isAboutToSupply(client, field))) {
                mayCome[field] = true;
                hasAdded = true;
            }
        }
        return hasAdded;
    }

    private boolean hasSupplied(ClientRow client, int field) {
        if (field == PUTS) {
            return client.hasPut();
        }
        for (ConsumerState stage : consumers.all()) {
            if (client.worksFor(stage.index) && stage.outputs(field)) {
                return true;
            }
        }
        return client.hasWritten(field);
    }

    /** Until a producer's first put has landed, it may bring any field that no stage does. */
    private boolean isAboutToSupply(Session client, int field) {
        if (crews.isProducer(client) && !client.row.hasPut()) {
            return field == PUTS || !consumers.output(field);
        }
        return field != PUTS
                && client.waiting() == Outcome.AWAIT_ROOM
                && client.room.writesLater()
                && client.room.writes(field);
    }
}
