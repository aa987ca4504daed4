package io.headrace.internal.table;

import static io.headrace.internal.layout.JournalLayout.COUNT;
import static io.headrace.internal.layout.JournalLayout.ENTRIES;
import static io.headrace.internal.layout.JournalLayout.ENTRY_BYTES;
import static io.headrace.internal.layout.JournalLayout.TABLE_SHIFT;

import io.headrace.internal.layout.JournalLayout;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Region;
import java.io.IOException;
import java.lang.invoke.VarHandle;

/**
 * Makes a command all or nothing, by logging each word before it changes. A killed process loses none of its stores to
 * shared memory, so the order of those stores is all that matters, and nothing is flushed.
 */
public final class Journal {
    /** More than any command logs apart from its rows. */
    private static final int SPARE_WORDS = 8192;

    /** Finds a table by its number. */
    public interface TableFinder {
        Region find(int table) throws IOException;
    }

    private final Storage storage;
    private final Mapping mapping;
    private Region log;
    private long count;
    private long commits;
    private boolean isLocked;

    Journal(Storage storage, Mapping mapping) {
        this.storage = storage;
        this.mapping = mapping;
        log = mapping.region();
    }

    /** The size of a journal that can take a command whose rows change this many words. */
    public static long bytesFor(long words) {
        return ENTRIES + (words + SPARE_WORDS) * ENTRY_BYTES;
    }

    public Mapping mapping() {
        return mapping;
    }

    public boolean fits(long words) {
        if (bytesFor(words) > log.size()) {
            log = mapping.region();
        }
        return bytesFor(words) <= log.size();
    }

    /** For a store that is not serving yet. */
    void grow(long words) throws IOException {
        mapping.grow(bytesFor(words));
        log = mapping.region();
    }

    public boolean isOpen() {
        return count != 0;
    }

    public long commits() {
        return commits;
    }

    /** While it is locked, any change of a table is a fault. */
    public void setLocked(boolean locked) {
        isLocked = locked;
    }

    void save(int table, long offset, long oldWord) {
        if (isLocked) {
            throw new IllegalStateException(
                    "a command changed " + JournalLayout.fileName(table) + " while it was checking");
        }
        storage.crashPoint();
        long entry = ENTRIES + count * ENTRY_BYTES;
        log.putLong(entry, (long) table << TABLE_SHIFT | offset);
        log.putLong(entry + Long.BYTES, oldWord);
        log.putLongRelease(COUNT, ++count);
        VarHandle.storeStoreFence();
        storage.crashPoint();
    }

    public void commit() {
        storage.crashPoint();
        count = 0;
        commits++;
        log.putLongRelease(COUNT, 0);
        VarHandle.storeStoreFence();
        storage.crashPoint();
    }

    /** Takes back a command that a dead host left open. If this is killed too, doing it all again is harmless. */
    void undo(TableFinder tables) throws IOException {
        undo(log, tables, storage::crashPoint);
    }

    public static void undo(Region log, TableFinder tables, Runnable crashPoint) throws IOException {
        JournalLayout.STAMP.check(log, bytesFor(0), JournalLayout.NAME);
        for (long i = log.getLong(COUNT) - 1; i >= 0; i--) {
            crashPoint.run();
            long entry = ENTRIES + i * ENTRY_BYTES;
            long place = log.getLong(entry);
            tables.find((int) (place >>> TABLE_SHIFT))
                    .putLong(place & ((1L << TABLE_SHIFT) - 1), log.getLong(entry + Long.BYTES));
        }
        crashPoint.run();
        log.putLongRelease(COUNT, 0);
        VarHandle.storeStoreFence();
        crashPoint.run();
    }
}
