package io.headrace.internal.command;

import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.samples.Ledger;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.Versions;
import io.headrace.spec.Limits;
import org.jspecify.annotations.Nullable;

/** The version that a put, amend or ack gives to its values. */
final class WrittenVersion {
    private final Versions versions;
    private final Ledger ledger;
    private final TableRoom room;
    private final SlotColumn[] targets;
    private final VoidVersions voidVersions;
    private boolean isVoid;
    private int targetCount;
    private long version = Fact.NONE;

    WrittenVersion(Versions versions, VoidVersions voidVersions, Ledger ledger, TableRoom room) {
        this.versions = versions;
        this.voidVersions = voidVersions;
        this.ledger = ledger;
        this.room = room;
        targets = new SlotColumn[Limits.FIELDS];
    }

    void decode(Session session, Decoder in) {
        version = session.has(CommandLayout.HAS_VERSION) ? Arguments.version(in) : Fact.NONE;
        targetCount = 0;
        isVoid = version != Fact.NONE && voidVersions.isVoid(session, version);
    }

    /** Whether it has been rolled back, so that the samples which it is written to must be dropped. */
    boolean isVoid() {
        return isVoid;
    }

    @Nullable
    Outcome makeRoomForTurn(Session session) {
        return targetCount == 0 ? null : room.inColumn(session, versions.firstTurn());
    }

    /** For live samples that will have another turn. Call before they are amended. */
    void noteTurn(int from, int to) {
        for (int slot = from; targetCount > 0 && slot < to; slot++) {
            versions.firstTurn()
                    .set(slot, Versions.lower(version, versions.firstTurn().get(slot)));
        }
    }

    /** Call once the write's fields are known. */
    void giveTo(FieldSet fields) {
        if (version == Fact.NONE) {
            return;
        }
        for (int field = fields.next(0); field < Limits.FIELDS; field = fields.next(field + 1)) {
            targets[targetCount++] = versions.ofField(field);
        }
        if (targetCount == 0) {
            targets[targetCount++] = versions.bare();
        }
    }

    @Nullable
    Outcome makeRoom(Session session) {
        Outcome obstacle = targetCount == 0 ? null : room.inColumn(session, versions.lowest());
        for (int i = 0; obstacle == null && i < targetCount; i++) {
            obstacle = room.inColumn(session, targets[i]);
        }
        return obstacle;
    }

    int journalWordsPerRow() {
        return targetCount == 0 ? 0 : targetCount + 2;
    }

    /** For free slots, once their columns have been cleared. */
    void stage(int from, int to) {
        for (int i = 0; i < targetCount; i++) {
            targets[i].stage(from, to, version);
        }
        if (targetCount > 0) {
            versions.lowest().stage(from, to, version);
        }
    }

    /** For a run of live samples that have been given this field. Follow with {@link #finish}. */
    void amend(int field, int from, int to) {
        if (targetCount > 0) {
            versions.ofField(field).set(from, to, version);
        }
    }

    void finish(boolean hasValues, int from, int to) {
        if (targetCount > 0) {
            if (!hasValues) {
                versions.bare().set(from, to, version);
            }
            ledger.refreshVersions(from, to);
        }
    }
}
