package io.headrace.internal.command;

import static io.headrace.internal.layout.CatalogLayout.KEY_FIELD;

import io.headrace.internal.flow.UpstreamWatch;
import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.DropCause;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.os.GrowingMemory;
import io.headrace.internal.os.Region;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Ledger;
import io.headrace.internal.samples.LiveRuns;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.slab.Bitset;
import io.headrace.internal.slab.Pages;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.FieldTable;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.spec.Field;
import io.headrace.spec.Limits;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The columns that a put, amend or ack carries: checked, then entered in the tables. The values are not touched. */
public final class Write {
    private static final int MAX_COLUMNS = Limits.FIELDS + 1;

    private final FieldRules rules;
    /** By field, so that a write like the last allocates nothing. */
    private final @Nullable Field[] lastWritten = new Field[MAX_COLUMNS];

    private final TableRoom room;
    private final Rehearsal rehearsal;
    private final Slots slots;
    private final Fields fieldTables;
    private final Pages pages;
    private final Region slab;
    private final Catalog catalog;

    private final Ledger ledger;
    private final Holds holds;
    private final UpstreamWatch upstream;
    private final WrittenVersion version;
    private final LiveRuns written;
    /** Every ragged column's offsets, and then one column's offsets and sizes in another order. */
    private final GrowingMemory scratchMemory = new GrowingMemory();

    private final List<WrittenColumn> columns = new ArrayList<>();
    private final FieldSet fields = new FieldSet();
    private final SpentGrants spent;
    private @Nullable WrittenColumn keyColumn;
    private Region scratch = scratchMemory.atLeast(0);
    private Region command = scratch;
    private boolean isRehearsal;
    private boolean leavesValues;
    /** Where the keys of a rehearsal lie, in the command. */
    private long keysAt;

    private long scratchUsed;
    private int columnCount;

    private int rows;

    public Write(
            Tables tables,
            VoidVersions voidVersions,
            Ledger ledger,
            UpstreamWatch upstream,
            TableRoom room,
            Rehearsal rehearsal) {
        this.rehearsal = rehearsal;
        this.room = room;
        this.ledger = ledger;
        this.upstream = upstream;
        rules = new FieldRules(tables);
        slots = tables.slots();
        written = new LiveRuns(slots);
        fieldTables = tables.fields();
        pages = tables.pages();
        slab = tables.slab();
        catalog = tables.catalog();
        holds = tables.holds();
        spent = new SpentGrants(holds);
        version = new WrittenVersion(tables.versions(), voidVersions, ledger, room);
    }

    /** Reads to the end of the command. */
    void decode(Session session, Decoder in, int rows, boolean mayHaveKeys) {
        this.rows = rows;
        command = in.memory();
        fields.clear();
        keyColumn = null;
        scratchUsed = 0;
        isRehearsal = session.has(CommandLayout.REHEARSAL);
        leavesValues = session.opcode() == CommandLayout.AMEND && session.has(CommandLayout.ONLY_MISSING);
        rehearsal.begin();
        version.decode(session, in);
        columnCount = in.getCount(MAX_COLUMNS);
        for (int i = 0; i < columnCount; i++) {
            decodeColumn(session, in, i, mayHaveKeys);
        }
        version.giveTo(fields);
        spent.decode(session, in);
        in.expectEnd();
    }

    private void decodeColumn(Session session, Decoder in, int index, boolean mayHaveKeys) {
        int head = in.getInt();
        int id = head & ~CommandLayout.HAS_NULLS;
        FieldTable table = fieldTables.table(id);
        if (table == null
                || (id == KEY_FIELD ? keyColumn != null || !mayHaveKeys || head != id : fields.contains(id))) {
            throw new MalformedException("a column of field " + id + ", which is unknown or repeated");
        }
        if (index == columns.size()) {
            columns.add(new WrittenColumn(table, command));
        }
        WrittenColumn column = columns.get(index);
        column.table = table;
        if (id == KEY_FIELD) {
            keyColumn = column;
        } else {
            fields.add(id);
        }
        column.written = lastWritten[id] = in.getType(lastWritten[id]);
        if (id == KEY_FIELD && !column.written.equals(Field.TEXT)) {
            throw new MalformedException("keys that are not text");
        }
        column.typeAfter = rules.typeAfter(fieldTables.name(id), table.type(), column.written);
        column.decode(in, rows, head != id);
        int grant = column.grant;
        column.isInPieces =
                grant != CommandLayout.NO_HOLD && holds.rangeCount(holds.requireGrantOf(grant, session.place)) > 1;
        if (column.hasOffsets()) {
            addUpSizes(column);
        }
        if (isRehearsal) {
            rehearse(column, grant, in);
        } else if (column.isInPieces) {
            layOutInPieces(column, grant);
        } else {
            requireInside(session, column, grant);
        }
    }

    private void rehearse(WrittenColumn column, int grant, Decoder in) {
        long bytes = offsetOf(column, rows) - column.offset;
        if (column.table.id() == KEY_FIELD) {
            keysAt = in.skip(bytes);
        }
        if (grant == CommandLayout.NO_HOLD && bytes > 0) {
            int sizesPerValue = column.written.sizesPerValue();
            int values = sizesPerValue == 0 ? (int) (bytes / column.written.unitBytes()) : rows;
            rehearsal.addUnplaced(values, bytes, command, column.sizesAt, sizesPerValue);
        }
    }

    /** Each piece has as many of the next values as fit in it. */
    private void layOutInPieces(WrittenColumn column, int grant) {
        long offset = 0;
        long end = 0;
        for (int row = 0, piece = 0; row < rows; row++) {
            long bytes = column.bytesOf(row);
            while (bytes > end - offset) {
                if (piece == holds.rangeCount(grant)) {
                    throw new MalformedException("a column that is longer than the pieces of its grant");
                }
                offset = pages.bytes(holds.firstPage(grant, piece));
                end = pages.bytes(holds.endPage(grant, piece++));
            }
            scratch.putLong(column.offsetsAt + (long) row * Long.BYTES, offset);
            offset += bytes;
        }
    }

    private void addUpSizes(WrittenColumn column) {
        column.offsetsAt = scratchUsed;
        scratchUsed += (rows + 1L) * Long.BYTES;
        scratch = scratchMemory.atLeast(scratchUsed);
        long offset = column.offset;
        for (int row = 0; row < rows; row++) {
            scratch.putLong(column.offsetsAt + (long) row * Long.BYTES, offset);
            long bytes = column.bytesOf(row);
            if (bytes > Limits.VALUE_BYTES) {
                throw new MalformedException("a value of " + bytes + " bytes");
            }
            offset += bytes;
        }
        scratch.putLong(column.offsetsAt + (long) rows * Long.BYTES, offset);
    }

    private void requireInside(Session session, WrittenColumn column, int grant) {
        long bytes = offsetOf(column, rows) - column.offset;
        long from = 0;
        long to = 0;
        if (bytes != 0) {
            from = pages.bytes(holds.firstPage(holds.requireGrantOf(grant, session.place), 0));
            to = pages.bytes(holds.endPage(grant, 0));
        }
        int alignment = column.written.type().elementBytes();
        if (column.offset < from || column.offset > to - bytes || (column.offset & (alignment - 1)) != 0) {
            throw new MalformedException("a column of " + bytes + " bytes at " + column.offset + ", outside its grant");
        }
    }

    /** Not counting the keys. */
    FieldSet fields() {
        return fields;
    }

    WrittenVersion version() {
        return version;
    }

    /** Keeps the evictions that follow a rehearsal from the samples that it amends. Call after {@link #makeRoom}. */
    void spare(Session session, IdRuns amended) {
        if (isRehearsal) {
            session.room.setAmended(amended);
        }
    }

    /** What must happen before the command can change the tables, logging so many words; null if nothing. A rehearsal ends here. */
    @Nullable
    Outcome makeRoom(Session session, long journalWords) {
        if (isRehearsal) {
            return rehearsal.check(session, fields);
        }
        Outcome obstacle = room.inJournal(session, journalWords + (long) columnCount * Fields.JOURNAL_WORDS_TO_ADMIT);
        for (int i = 0; obstacle == null && i < columnCount; i++) {
            WrittenColumn column = columns.get(i);
            if (!column.typeAfter.equals(column.table.type())) {
                obstacle = room.inField(session, column.table.id(), column.typeAfter);
            }
        }
        return obstacle != null ? obstacle : version.makeRoom(session);
    }

    boolean isEmpty() {
        return columnCount == 0;
    }

    /** Whether it gives a field only to the samples that lack it. */
    boolean leavesValues() {
        return leavesValues;
    }

    /** For the check of a write to so many samples. */
    long journalWordsIfVoid(int samples) {
        return version.isVoid() ? ledger.journalWordsToDrop(samples) : 0;
    }

    /** Call last, for the samples that it has been written to. */
    void dropIfVoid(IdRuns ids) {
        for (written.of(ids); version.isVoid() && written.next(); ) {
            ledger.drop(written.from(), written.to(), DropCause.REWOUND);
        }
    }

    boolean hasKeys() {
        return keyColumn != null;
    }

    /** Of a field that it writes. */
    WrittenColumn column(int field) {
        int index = 0;
        while (columns.get(index).table.id() != field) {
            index++;
        }
        return columns.get(index);
    }

    /** One for each row, or none. */
    byte[][] keys() {
        byte[][] keys = new byte[keyColumn == null ? 0 : rows][];
        for (int row = 0; keyColumn != null && row < rows; row++) {
            long offset = offsetOf(keyColumn, row);
            int length = (int) keyColumn.bytesOf(row);
            keys[row] = isRehearsal
                    ? Arguments.key(command, keysAt + offset - keyColumn.offset, length)
                    : Arguments.key(slab, offset, length);
        }
        return keys;
    }

    /** The most words that {@link #amend} can log for one row. */
    int journalWordsPerRow() {
        int words = version.journalWordsPerRow();
        for (int i = 0; i < columnCount; i++) {
            words += 3 + columns.get(i).typeAfter.rank() / 2;
        }
        return words;
    }

    /** Gives the fields their new types. Call before any row is entered. */
    void begin() {
        for (int i = 0; i < columnCount; i++) {
            WrittenColumn column = columns.get(i);
            fieldTables.admit(column.table, column.typeAfter, column.bringsMarks());
        }
    }

    /**
     * Gives rows to free slots, and marks the fields that the put lacks.
     *
     * @param order the row that goes in each of the slots; null if all go, in row order
     */
    void stage(IdRuns ids, int @Nullable [] order) {
        for (int i = 0; i < columnCount; i++) {
            WrittenColumn column = columns.get(i);
            if (order != null && column.isPlain()) {
                reorder(column, order, ids.rows());
            }
            for (int run = 0, row = 0; run < ids.runs(); row += ids.count(run++)) {
                int slot = slots.slotOf(ids.firstId(run));
                if (order == null) {
                    enter(column, row, slot, ids.count(run));
                } else {
                    enterReordered(column, order, row, slot, ids.count(run));
                }
            }
            if (order == null || ids.rows() == rows) {
                weigh(column, 0, rows);
            } else {
                for (int place = 0; place < ids.rows(); place++) {
                    weigh(column, order[place], 1);
                }
            }
        }
        for (FieldTable table : fieldTables.tables()) {
            if (table.id() == KEY_FIELD ? keyColumn == null : !fields.contains(table.id())) {
                for (int run = 0; run < ids.runs(); run++) {
                    int slot = slots.slotOf(ids.firstId(run));
                    table.stageAbsent(slot, slot + ids.count(run));
                }
            }
        }
    }

    /** Gives the rows from {@code row} on to a run of live samples. */
    void amend(int row, int from, int to) {
        for (int i = 0; i < columnCount; i++) {
            WrittenColumn column = columns.get(i);
            if (leavesValues) {
                Bitset has = column.table.has();
                for (int start = has.nextClear(from, to), end; start < to; start = has.nextClear(end, to)) {
                    end = has.nextSet(start, to);
                    amend(column, row + start - from, start, end);
                }
            } else if (column.table.id() != KEY_FIELD) {
                amend(column, row, from, to);
            }
        }
        version.finish(!fields.isEmpty(), from, to);
        if (columnCount > 0) {
            ledger.admit(from, to);
        }
    }

    private void amend(WrittenColumn column, int row, int from, int to) {
        ledger.releaseValues(column.table, from, to);
        column.table.prepareToAmend(from, to);
        enter(column, row, from, to - from);
        weigh(column, row, to - from);
        ledger.onAmended(column.table, from, to);
        version.amend(column.table.id(), from, to);
    }

    /** Like {@link #finish}, for a put. */
    void finishPut(Session session) {
        upstream.onPut(session);
        finish(session, null);
    }

    /** Like {@link #finish}, for an amend or an ack. */
    void finishLater(Session session, @Nullable ConsumerState stage) {
        if (!isEmpty()) {
            catalog.noteLaterStage();
        }
        finish(session, stage);
    }

    /** Notes who wrote the fields, and gives up the grants that the client has finished with. */
    private void finish(Session session, @Nullable ConsumerState stage) {
        for (int i = 0; i < columnCount; i++) {
            int field = columns.get(i).table.id();
            if (field != KEY_FIELD) {
                upstream.onWrite(session, field, stage);
            }
        }
        spent.release();
    }

    private void enter(WrittenColumn column, int row, int slot, int count) {
        if (!column.isPlain()) {
            for (int i = 0; i < count; i++) {
                column.enterOne(row + i, slot + i, offsetOf(column, row + i));
            }
        } else if (!column.hasOffsets()) {
            column.table.writeDense(slot, count, offsetOf(column, row));
        } else {
            long offsetsFrom = column.offsetsAt + (long) row * Long.BYTES;
            column.table.write(slot, count, scratch, offsetsFrom, command, column.sizesAt(row));
        }
    }

    private void reorder(WrittenColumn column, int[] order, int count) {
        scratch = scratchMemory.atLeast(scratchUsed + (long) rows * (Long.BYTES + column.sizeRowBytes()));
        for (int i = 0; i < count; i++) {
            scratch.putLong(scratchUsed + (long) i * Long.BYTES, offsetOf(column, order[i]));
        }
        long target = scratchUsed + (long) rows * Long.BYTES;
        int rowBytes = column.sizeRowBytes();
        for (int i = 0; rowBytes != 0 && i < count; i++) {
            for (int size = 0; size < rowBytes; size += Integer.BYTES, target += Integer.BYTES) {
                scratch.putInt(target, command.getInt(column.sizesAt(order[i]) + size));
            }
        }
    }

    private void enterReordered(WrittenColumn column, int[] order, int row, int slot, int count) {
        if (!column.isPlain()) {
            for (int i = 0; i < count; i++) {
                column.enterOne(order[row + i], slot + i, offsetOf(column, order[row + i]));
            }
            return;
        }
        long sizesFrom = scratchUsed + (long) rows * Long.BYTES + (long) row * column.sizeRowBytes();
        column.table.write(slot, count, scratch, scratchUsed + (long) row * Long.BYTES, scratch, sizesFrom);
    }

    private void weigh(WrittenColumn column, int row, int count) {
        if (!column.isInPieces) {
            weigh(offsetOf(column, row), offsetOf(column, row + count) - offsetOf(column, row));
        }
        for (int each = row; column.isInPieces && each < row + count; each++) {
            weigh(offsetOf(column, each), column.bytesOf(each));
        }
    }

    private void weigh(long start, long bytes) {
        if (bytes > 0) {
            pages.addValues(start, bytes);
        }
    }

    private long offsetOf(WrittenColumn column, int row) {
        return column.hasOffsets()
                ? scratch.getLong(column.offsetsAt + (long) row * Long.BYTES)
                : column.offset + row * column.written.unitBytes();
    }
}
