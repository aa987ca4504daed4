package io.headrace.internal.command;

import static io.headrace.internal.layout.CommandLayout.NO_HOLD;

import io.headrace.error.StoreFullException;
import io.headrace.internal.env.Environment;
import io.headrace.internal.env.OpenSnapshot;
import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.ColumnName;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.samples.Episodes;
import io.headrace.internal.samples.Occupancy;
import io.headrace.internal.select.Groups;
import io.headrace.internal.select.Partition;
import io.headrace.internal.session.Chores;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.snapshot.Restorer;
import io.headrace.internal.snapshot.ValuePlaces;
import io.headrace.internal.table.Publications;
import io.headrace.internal.table.Tables;
import io.headrace.spec.ByteSize;
import io.headrace.spec.Field;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.Callable;
import org.agrona.CloseHelper;
import org.jspecify.annotations.Nullable;

/**
 * Fills a store that is serving, and has no samples, from a snapshot. Chores read the file and copy its values into
 * pages that the host holds. The samples then come to life in one commit, unless some have been put meanwhile.
 */
public final class RestoreCommand implements Command {
    /** One call's progress. Only this host knows of it, so the next begins again. */
    private static final class Work {
        final Session session;
        final long number;

        @Nullable
        OpenSnapshot file;

        @Nullable
        Restorer restorer;

        @Nullable
        ValuePlaces places;

        int pin = NO_HOLD;

        Work(Session session) {
            this.session = session;
            number = session.number();
        }
    }

    private final Tables tables;
    private final Occupancy occupancy;
    private final Consumers consumers;
    private final LineupCommands lineup;
    private final DefineCommand define;
    private final PartitionCommands partitions;
    private final JobCommands job;
    private final Episodes episodes;
    private final Groups groups;
    private final Partition unnamed;
    private final FieldRules rules;
    private final TableRoom room;
    private final Chores chores;
    private final Environment environment;
    private final Runnable rebuild;
    private @Nullable Work work;

    /** @param rebuild works out all that derives from the samples, and commits nothing */
    public RestoreCommand(
            Tables tables,
            Occupancy occupancy,
            Consumers consumers,
            Partition unnamed,
            Groups groups,
            LineupCommands lineup,
            DefineCommand define,
            PartitionCommands partitions,
            JobCommands job,
            Episodes episodes,
            TableRoom room,
            Chores chores,
            Environment environment,
            Runnable rebuild) {
        this.tables = tables;
        this.occupancy = occupancy;
        this.consumers = consumers;
        this.unnamed = unnamed;
        this.groups = groups;
        this.lineup = lineup;
        this.define = define;
        this.partitions = partitions;
        this.job = job;
        this.episodes = episodes;
        this.room = room;
        this.chores = chores;
        this.environment = environment;
        this.rebuild = rebuild;
        rules = new FieldRules(tables);
    }

    @Override
    public Step check(Session session, Decoder in, Encoder reply) {
        Path path = Arguments.path(in);
        in.expectEnd();
        requireEmpty();
        try {
            return nextStep(session, path);
        } catch (StoreFullException tooMuch) {
            throw new RefusalException(CommandLayout.STORE_FULL, String.valueOf(tooMuch.getMessage()));
        }
    }

    private Step nextStep(Session session, Path path) {
        Work current = work;
        if (chores.isRunning(Chores.Kind.SNAPSHOT)
                || (current != null && !isOf(current, session) && isWanted(current))) {
            return Outcome.AWAIT_CHORE;
        }
        if (current == null || !isOf(current, session) || current.file == null) {
            return (_, _) -> open(session, path);
        }
        if (current.restorer == null) {
            current.restorer = Restorer.into(current.file.snapshot(), tables.made(), tables.spec());
        }
        Restorer restorer = current.restorer;
        restorer.types().forEach(this::typeAfter);
        ValuePlaces places = current.places == null ? requireRoom(restorer) : current.places;
        Step first = lineup.toward(session, restorer.spec());
        first = first == null ? makeRoom(session, restorer, places) : first;
        if (first != null) {
            return first;
        }
        // A client may have changed the consumers while the values were being copied.
        Restorer last = current.places == null ? restorer : new Restorer(restorer.snapshot(), tables.spec());
        return (_, _) -> current.places == null ? copy(current, places) : finish(session, last, places);
    }

    /** Lets go of what a call that has been refused or given up had begun. Call between commands. */
    public void tidy() {
        if (work != null && !isWanted(work) && !chores.isRunning(Chores.Kind.SNAPSHOT)) {
            end();
            tables.journal().commit();
        }
    }

    private static boolean isOf(Work work, Session session) {
        return work.session.equals(session) && work.number == session.number();
    }

    private static boolean isWanted(Work work) {
        return work.session.number() == work.number && work.session.waiting() != null;
    }

    private void requireEmpty() {
        if (occupancy.size() > 0) {
            throw RefusalException.badInput("a restore needs a store with no samples, and this one has "
                    + occupancy.size() + ": drop or clear them first");
        }
        for (ConsumerState consumer : consumers.all()) {
            if (!consumer.shares.isEmpty()) {
                throw RefusalException.badInput(
                        "a restore must wait until every rank of " + consumer.spec.name() + " has acked its last step");
            }
        }
    }

    private Outcome open(Session session, Path path) {
        end();
        Work next = new Work(session);
        work = next;
        return chores.start(
                Chores.Kind.SNAPSHOT, session, () -> environment.openSnapshot(path), file -> next.file = file);
    }

    private Field typeAfter(String name, Field saved) {
        Field current = tables.fields().typeOf(tables.fields().idOf(name));
        return saved.equals(Field.NULL) ? current : rules.typeAfter(name, current, saved);
    }

    private ValuePlaces requireRoom(Restorer restorer) {
        ValuePlaces places = ValuePlaces.find(restorer.snapshot(), tables.pages());
        if (places == null) {
            throw new RefusalException(
                    CommandLayout.STORE_FULL,
                    "the snapshot's values do not fit beside the "
                            + ByteSize.format(
                                    tables.pages().bytes(tables.pages().usedCount()))
                            + " that published values and clients' views keep; raise `memory`, or restore into a new store");
        }
        return places;
    }

    private @Nullable Outcome makeRoom(Session session, Restorer restorer, ValuePlaces places) {
        Map<String, Field> types = restorer.types();
        types.replaceAll(this::typeAfter);
        Outcome obstacle = define.makeRoom(session, types, _ -> {});
        for (Map.Entry<String, Field> field : types.entrySet()) {
            obstacle = obstacle != null
                    ? obstacle
                    : room.inField(session, tables.fields().idOf(field.getKey()), field.getValue());
        }
        for (ColumnName column : obstacle == null ? restorer.columnsIn(tables) : List.<ColumnName>of()) {
            obstacle = obstacle != null
                    ? obstacle
                    : room.inColumn(session, tables.columns().named(column));
        }
        obstacle = obstacle != null
                ? obstacle
                : room.inGroupTexts(session, restorer.snapshot().groupTexts().size());
        obstacle = obstacle != null
                ? obstacle
                : room.inJournal(
                        session,
                        restorer.journalWords() + tables.droppedGroups().usedRows().length);
        return obstacle != null
                ? obstacle
                : room.inHolds(session, restorer.holdRuns(), places.ranges().size());
    }

    private Outcome copy(Work current, ValuePlaces places) {
        current.pin = tables.holds().add(CatalogLayout.HOST_PLACE, HoldLayout.GRANT, 0, new IdRuns(), places.ranges());
        Restorer restorer = Objects.requireNonNull(current.restorer);
        Callable<ValuePlaces> copying = () -> {
            places.copyTo(tables.slab());
            restorer.writeMeta(tables.storage());
            return places;
        };
        return chores.start(Chores.Kind.SNAPSHOT, current.session, copying, copied -> current.places = copied);
    }

    /** To the clients that stay, it is a rewind to the snapshot's version. */
    private Outcome finish(Session session, Restorer restorer, ValuePlaces places) {
        episodes.endAll();
        partitions.forgetAll(session);
        groups.closeAll(unnamed);
        tables.journal().commit();
        restorer.stage(tables, places);

        List<Publications.Value> before = tables.publications().all();
        long version = restorer.snapshot().words().getOrDefault(CatalogLayout.VERSION, 0L);
        job.rewindTo(
                version,
                before.stream().mapToLong(Publications.Value::version).max().orElse(0));
        List<Publications.Value> replaced = restorer.bringToLife(tables, places);
        before.stream()
                .filter(value -> replaced.contains(value) || value.version() > version)
                .forEach(tables.publications()::remove);
        rebuild.run();
        end();
        return Outcome.DONE;
    }

    private void end() {
        if (work != null) {
            if (work.pin != NO_HOLD) {
                tables.holds().remove(work.pin);
            }
            CloseHelper.close(work.file);
            work = null;
            chores.announce();
        }
    }
}
