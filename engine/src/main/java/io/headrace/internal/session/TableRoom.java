package io.headrace.internal.session;

import io.headrace.internal.os.Mapping;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.GroupTexts;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Journal;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.SlotColumns;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Field;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;

/** Makes room in the tables, as chores. Each method returns null if there is room now, and otherwise the wait for it. */
public final class TableRoom {
    private final Tables tables;
    private final Journal journal;
    private final Holds holds;
    private final SlotColumns columns;
    private final Fields fields;
    private final Chores chores;

    public TableRoom(Tables tables, Chores chores) {
        this.chores = chores;
        this.tables = tables;
        journal = tables.journal();
        holds = tables.holds();
        columns = tables.columns();
        fields = tables.fields();
    }

    /** For a step whose rows change so many words. */
    public @Nullable Outcome inJournal(Session session, long words) {
        return journal.fits(words) ? null : grow(session, journal.mapping(), Journal.bytesFor(words));
    }

    /** For a hold of so many id runs and page ranges. */
    public @Nullable Outcome inHolds(Session session, long runs, long ranges) {
        return holds.fits(runs, ranges) ? null : grow(session, holds.mapping(), holds.bytesFor(runs, ranges));
    }

    /** For a step that gives a field this type. */
    public @Nullable Outcome inField(Session session, int id, Field type) {
        long bytes = fields.fileBytes(type);
        return fields.file(id).region().size() >= bytes ? null : grow(session, fields.file(id), bytes);
    }

    /** For a step that writes this fact. */
    public @Nullable Outcome inColumn(Session session, SlotColumn column) {
        return column.isInUse()
                ? null
                : chores.start(Chores.Kind.FILE, session, columns::createFile, file -> {
                    if (file != null) {
                        columns.use(column, file);
                    }
                });
    }

    /** For a put that names episodes. */
    public @Nullable Outcome inEpisodes(Session session) {
        return tables.openEpisodes().isInUse()
                ? null
                : chores.start(Chores.Kind.FILE, session, tables::createEpisodesFile, file -> {
                    if (file != null) {
                        tables.keepEpisodesIn(file);
                    }
                });
    }

    /** For so many rows of group texts. */
    public @Nullable Outcome inGroupTexts(Session session, int rows) {
        GroupTexts texts = tables.groupTexts();
        return texts.rows() >= rows
                ? null
                : chores.start(Chores.Kind.FILE, session, () -> tables.grow(texts, rows), grown -> {
                    if (grown != null) {
                        tables.keep(grown);
                    }
                });
    }

    private Outcome grow(Session session, Mapping file, long sizeBytes) {
        Callable<Mapping> growth = () -> {
            file.grow(sizeBytes);
            return file;
        };
        return chores.start(Chores.Kind.FILE, session, growth, _ -> {});
    }
}
