package io.headrace.internal.table;

import io.headrace.internal.os.Region;
import java.util.Arrays;

/** A row of the catalog's words, by their offsets in it. One command may change a word many times: it is logged once. */
public final class Words {
    private final Table table;
    private final Region memory;
    private final int row;
    private final long[] savedInCommand;

    Words(Table table, int row, int lengthBytes) {
        this.table = table;
        this.row = row;
        memory = table.memory();
        savedInCommand = new long[lengthBytes / Long.BYTES];
        Arrays.fill(savedInCommand, -1);
    }

    public long get(int word) {
        return memory.getLong(row + word);
    }

    public void set(int word, long value) {
        if (savedInCommand[word / Long.BYTES] != table.commandNumber()) {
            if (value == get(word)) {
                return;
            }
            savedInCommand[word / Long.BYTES] = table.commandNumber();
            table.saveWord(row + word);
        }
        memory.putLong(row + word, value);
    }

    public void add(int word, long amount) {
        set(word, get(word) + amount);
    }

    public double getReal(int word) {
        return Double.longBitsToDouble(get(word));
    }

    public void setReal(int word, double value) {
        set(word, Double.doubleToLongBits(value));
    }

    /** Sets a word without logging it: a gauge, or any word of a private copy. */
    public void show(int word, long value) {
        memory.putLong(row + word, value);
    }
}
