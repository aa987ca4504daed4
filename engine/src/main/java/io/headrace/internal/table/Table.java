package io.headrace.internal.table;

import io.headrace.internal.os.Region;

/** A mapped file whose changes are journalled. */
final class Table {
    private final int number;
    private final Journal journal;
    private Region memory;

    Table(int number, Region memory, Journal journal) {
        this.number = number;
        this.memory = memory;
        this.journal = journal;
    }

    /** For reading, for bytes just {@link #save saved}, and for bytes that nothing committed refers to yet. */
    Region memory() {
        return memory;
    }

    void grewTo(Region grown) {
        memory = grown;
    }

    /** Changes at every commit. */
    long commandNumber() {
        return journal.commits();
    }

    long get(long offset) {
        return memory.getLong(offset);
    }

    void set(long offset, long word) {
        long old = memory.getLong(offset);
        if (old != word) {
            journal.save(number, offset, old);
            memory.putLong(offset, word);
        }
    }

    void add(long offset, long amount) {
        set(offset, get(offset) + amount);
    }

    /** Logs every word that a range touches, so that it may be written directly. */
    void save(long offset, long lengthBytes) {
        for (long word = offset & -Long.BYTES; word < offset + lengthBytes; word += Long.BYTES) {
            saveWord(word);
        }
    }

    void saveWord(long offset) {
        journal.save(number, offset, memory.getLong(offset));
    }

    boolean getBit(long bitset, int bit) {
        return (get(wordOf(bitset, bit)) & (1L << bit)) != 0;
    }

    /** Returns whether the bit was clear. */
    boolean setBit(long bitset, int bit) {
        long old = get(wordOf(bitset, bit));
        set(wordOf(bitset, bit), old | 1L << bit);
        return (old & (1L << bit)) == 0;
    }

    void clearBit(long bitset, int bit) {
        set(wordOf(bitset, bit), get(wordOf(bitset, bit)) & ~(1L << bit));
    }

    /** Logs the words of a bitset that hold a range of bits. */
    void saveBits(long bitset, int from, int to) {
        if (from >>> 6 == (to - 1) >>> 6) {
            saveWord(wordOf(bitset, from));
            return;
        }
        save(wordOf(bitset, from), wordOf(bitset, to - 1) + Long.BYTES - wordOf(bitset, from));
    }

    private static long wordOf(long bitset, int bit) {
        return bitset + (long) (bit >>> 6) * Long.BYTES;
    }
}
