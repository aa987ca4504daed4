package io.headrace.simulation;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.Lineup;
import io.headrace.model.Call;
import io.headrace.model.Forms;
import io.headrace.model.Reply;
import io.headrace.model.Row;
import io.headrace.model.Status;
import io.headrace.spec.Field;
import io.headrace.spec.SpecText;
import io.headrace.spec.StoreSpec;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** The model's calls, in the terms of {@link CommandLayout}. */
final class Wire {
    /** A column of a write. One that lacks room makes the write a rehearsal. */
    record Placed(int field, int grant, long offset, Forms.Column column) {
        boolean lacksRoom() {
            return grant == CommandLayout.NO_HOLD && column.bytes() > 0;
        }
    }

    private final Supplier<Lineup> lineup;
    private final Replies replies;

    private final long rewindsAtFirst;

    /** For a store whose consumers stay as they are. */
    Wire(StoreSpec spec, ByteBuffer slab) {
        this(() -> Lineup.of(spec), 0, slab);
    }

    Wire(Supplier<Lineup> lineup, long rewinds, ByteBuffer slab) {
        this.lineup = lineup;
        replies = new Replies(lineup, slab);
        rewindsAtFirst = rewinds;
    }

    static void define(Map<String, Field> fields, Encoder out) {
        out.putInt(CommandLayout.DEFINE).putInt(fields.size());
        fields.forEach((name, type) -> out.putText(name).putType(type));
    }

    /** The columns and spent grants matter only to a call that writes. */
    void encode(Call call, List<Placed> columns, List<Integer> spent, Encoder out) {
        switch (call) {
            case Call.Put put -> {
                boolean areTexts = Forms.areTexts(put.groups());
                out.putInt(CommandLayout.PUT
                                | flag(put.isUpsert(), CommandLayout.UPSERT)
                                | flag(!put.births().isEmpty(), CommandLayout.HAS_BIRTHS)
                                | flag(
                                        !put.groups().isEmpty(),
                                        areTexts ? CommandLayout.HAS_GROUP_TEXTS : CommandLayout.HAS_GROUPS)
                                | flag(!put.episodes().isEmpty(), CommandLayout.HAS_EPISODES)
                                | flag(!put.priorities().isEmpty(), CommandLayout.HAS_PRIORITIES))
                        .putInt(put.size());
                put.births().forEach(out::putLong);
                put.groups().forEach(areTexts ? group -> out.putText(Forms.textOf(group)) : out::putLong);
                put.priorities().forEach(out::putDouble);
                put.episodes().forEach(step -> out.putLong(step.episode()));
                put.episodes().forEach(step -> out.putByte((byte) (step.isLast() ? 1 : 0)));
                putPartition(put.partition(), out);
                putWrite(call, columns, spent, out);
            }
            case Call.Amend amend ->
                putWrite(
                        call,
                        columns,
                        spent,
                        out.putInt(CommandLayout.AMEND | flag(amend.onlyMissing(), CommandLayout.ONLY_MISSING))
                                .putIds(runs(amend.ids())));
            case Call.Take take -> {
                out.putInt(CommandLayout.TAKE).putInt(numberOf(take.consumer()));
                putIfGiven(take.rank(), CommandLayout.HAS_RANK, out);
                putIfGiven(take.replica(), CommandLayout.HAS_REPLICA, out);
                putIfGiven(take.batch(), CommandLayout.HAS_BATCH, out);
                putPartition(take.partition(), out);
            }
            case Call.Ack ack -> {
                out.putInt(CommandLayout.ACK
                                | flag(!ack.verdicts().isEmpty(), CommandLayout.HAS_VERDICTS)
                                | flag(!ack.priorities().isEmpty(), CommandLayout.HAS_PRIORITIES)
                                | flag(!ack.sawRetries(), CommandLayout.UNSEEN)
                                | flag(ack.then() != null, CommandLayout.THEN_TAKE))
                        .putInt(ack.hold());
                putKept(ack.kept(), out);
                putPartition(ack.then() == null ? null : ack.then().partition(), out);
                ack.verdicts().forEach(verdict -> out.putByte(codeOf(verdict)));
                if (ack.delayNs() != Row.NONE) {
                    addFlag(CommandLayout.HAS_DELAY, out.putLong(ack.delayNs()));
                }
                ack.priorities().forEach(out::putDouble);
                putWrite(call, columns, spent, out);
            }
            case Call.Release release ->
                putKept(
                        release.kept(),
                        out.putInt(CommandLayout.RELEASE | flag(!release.seen(), CommandLayout.UNSEEN))
                                .putInt(release.hold()));
            case Call.Renew renew -> out.putInt(CommandLayout.RENEW).putInt(renew.hold());
            case Call.Abort _ -> out.putInt(CommandLayout.ABORT).putText("on purpose");
            case Call.Drop drop -> out.putInt(CommandLayout.DROP).putIds(runs(drop.ids()));
            case Call.Find find -> putTexts(find.keys(), out.putInt(CommandLayout.FIND));
            case Call.Get get ->
                putTexts(get.fields(), out.putInt(CommandLayout.GET).putIds(runs(get.ids())));
            case Call.Seal seal -> putPartition(seal.partition(), out.putInt(CommandLayout.SEAL));
            case Call.Clear clear -> out.putInt(CommandLayout.CLEAR).putText(clear.partition());
            case Call.Advance advance -> out.putInt(CommandLayout.ADVANCE).putLong(advance.version());
            case Call.Rewind rewind ->
                out.putInt(CommandLayout.ADVANCE | CommandLayout.REWIND).putLong(rewind.version());
            case Call.AwaitVersion wanted -> out.putInt(CommandLayout.AWAIT).putLong(wanted.version());
            case Call.AwaitChange wanted ->
                out.putInt(CommandLayout.AWAIT | CommandLayout.FOR_CHANGE).putLong(wanted.seen());
            case Call.Present present -> out.putInt(CommandLayout.PRESENT).putIds(runs(present.ids()));
            case Call.Publish publish -> {
                Placed value = columns.getFirst();
                out.putInt(CommandLayout.PUBLISH).putText(publish.name()).putLong(publish.version());
                out.putInt(value.column.values().size())
                        .putInt(1)
                        .putInt(value.field)
                        .putInt(value.grant)
                        .putLong(value.offset);
                value.column.sizes().forEach(out::putInt);
                out.putInt(spent.size());
                spent.forEach(out::putInt);
            }
            case Call.Latest latest ->
                out.putInt(CommandLayout.LATEST)
                        .putText(latest.name())
                        .putLong(latest.newerThan())
                        .putLong(replies.rewindsKnown(latest.name(), rewindsAtFirst));
            case Call.AddConsumer add -> out.putInt(CommandLayout.ENLIST).putText(SpecText.write(add.spec()));
            case Call.RemoveConsumer remove -> out.putInt(CommandLayout.RETIRE).putText(remove.name());
            case Call.Finish finish -> out.putInt(CommandLayout.FINISH).putInt(finish.producer());
            case Call.Listing listing -> {
                putPartition(listing.partition(), out.putInt(CommandLayout.LIST).putInt(0));
                putTexts(listing.lacking(), out);
            }
            case Call.Page page -> {
                putTexts(
                        page.fields(),
                        out.putInt(CommandLayout.GET | CommandLayout.PAGE).putIds(runs(page.ids())));
                putTexts(page.lacking(), out);
            }
            case Call.Scan _ -> throw new UnsupportedOperationException("on the wire, a scan is a listing and pages");
            case Call.Restore _ -> out.putInt(CommandLayout.RESTORE).putText("/snapshot");
            case Call.Prioritize change -> {
                out.putInt(CommandLayout.PRIORITIZE).putInt(change.ids().size());
                change.ids().forEach(out::putLong);
                change.priorities().forEach(out::putDouble);
            }
            case Call.Pace plan ->
                out.putInt(CommandLayout.PACE)
                        .putInt(numberOf(plan.consumer()))
                        .putLong(plan.budget())
                        .putLong(plan.hardLimit())
                        .putDouble(plan.drawsPerSecond())
                        .putLong(plan.mostHeld())
                        .putLong(plan.refill())
                        .putLong(0);
            case Call.PaceByItself range ->
                out.putInt(CommandLayout.PACE | CommandLayout.BY_ITSELF)
                        .putInt(numberOf(range.consumer()))
                        .putLong(range.least())
                        .putLong(range.most());
            case Call.Refill refill -> out.putInt(CommandLayout.REFILL).putInt(numberOf(refill.consumer()));
            case Call.Describe _ -> out.putInt(CommandLayout.DESCRIBE);
            case Call.Join _ -> out.putInt(CommandLayout.JOIN);
            case Call.Fail _ -> out.putInt(CommandLayout.FAIL).putText("on purpose");
            case Call.Snapshot _ ->
                out.putInt(CommandLayout.SNAPSHOT).putText("/snapshot").putText("meta");
        }
    }

    Reply decode(Call call, Status status, Decoder in) {
        return replies.decode(call, status, in);
    }

    private static void putKept(Set<Integer> columns, Encoder out) {
        if (!columns.isEmpty()) {
            FieldSet kept = new FieldSet();
            columns.forEach(kept::add);
            kept.encode(out);
            addFlag(CommandLayout.KEEP_VIEW, out);
        }
    }

    /** The command must start at the start of the encoder's memory. */
    static void addFlag(int flag, Encoder out) {
        out.memory().putInt(0, out.memory().getInt(0) | flag);
    }

    private static void putIfGiven(int number, int flag, Encoder out) {
        if (number != Row.NONE) {
            addFlag(flag, out.putInt(number));
        }
    }

    private static void putPartition(String name, Encoder out) {
        if (name != null && !name.isEmpty()) {
            addFlag(CommandLayout.HAS_PARTITION, out.putText(name));
        }
    }

    private static void putWrite(Call call, List<Placed> columns, List<Integer> spent, Encoder out) {
        addFlag(flag(columns.stream().anyMatch(Placed::lacksRoom), CommandLayout.REHEARSAL), out);
        if (call.version() != Row.NONE) {
            addFlag(CommandLayout.HAS_VERSION, out.putLong(call.version()));
        }
        out.putInt(columns.size());
        for (Placed placed : columns) {
            Forms.Column column = placed.column;
            out.putInt(placed.field | flag(column.hasNulls(), CommandLayout.HAS_NULLS))
                    .putType(column.type());
            if (column.hasNulls()) {
                column.values().forEach(value -> out.putByte((byte) (value.isNull() ? 0 : 1)));
            }
            out.putInt(placed.grant).putLong(placed.offset);
            column.sizes().forEach(out::putInt);
            if ((out.memory().getInt(0) & CommandLayout.REHEARSAL) != 0 && placed.field == CatalogLayout.KEY_FIELD) {
                column.values()
                        .forEach(key -> IntStream.range(0, key.length())
                                .forEach(i -> out.putByte(key.bytes().get(i))));
            }
        }
        out.putInt(spent.size());
        spent.forEach(out::putInt);
    }

    private static void putTexts(List<String> texts, Encoder out) {
        out.putInt(texts.size());
        texts.forEach(out::putText);
    }

    private static IdRuns runs(List<Long> ids) {
        IdRuns runs = new IdRuns();
        ids.forEach(id -> runs.add(id, 1));
        return runs;
    }

    private int numberOf(String consumer) {
        return lineup.get().numbers().get(lineup.get().placeOf(consumer));
    }

    private static byte codeOf(Call.Verdict verdict) {
        return switch (verdict) {
            case DONE -> CommandLayout.VERDICT_DONE;
            case AGAIN -> CommandLayout.VERDICT_AGAIN;
            case RETRY -> CommandLayout.VERDICT_RETRY;
            case DROP -> CommandLayout.VERDICT_DROP;
        };
    }

    private static int flag(boolean isSet, int flag) {
        return isSet ? flag : 0;
    }
}
