package io.headrace.internal.layout;

import static io.headrace.internal.layout.CatalogLayout.FIELD_SET_WORDS;

import io.headrace.spec.Limits;
import java.util.Arrays;

/** A set of field ids, or of a manifest's columns, as the 256 bits that commands carry. The keys are not a field. */
public final class FieldSet {
    private final long[] words = new long[FIELD_SET_WORDS];

    public boolean contains(int field) {
        return (words[field >>> 6] & (1L << field)) != 0;
    }

    /** The first field from this one on, or {@link Limits#FIELDS}. */
    public int next(int from) {
        for (int word = from >>> 6; word < FIELD_SET_WORDS; word++) {
            long bits = word == from >>> 6 ? words[word] & (-1L << from) : words[word];
            if (bits != 0) {
                return (word << 6) + Long.numberOfTrailingZeros(bits);
            }
        }
        return Limits.FIELDS;
    }

    public void add(int field) {
        words[field >>> 6] |= 1L << field;
    }

    public void addAll(FieldSet other) {
        for (int i = 0; i < FIELD_SET_WORDS; i++) {
            words[i] |= other.words[i];
        }
    }

    public boolean containsAll(FieldSet other) {
        long missing = 0;
        for (int i = 0; i < FIELD_SET_WORDS; i++) {
            missing |= other.words[i] & ~words[i];
        }
        return missing == 0;
    }

    public boolean isEmpty() {
        long any = 0;
        for (long word : words) {
            any |= word;
        }
        return any == 0;
    }

    public long word(int index) {
        return words[index];
    }

    public void clear() {
        Arrays.fill(words, 0);
    }

    public void encode(Encoder out) {
        out.putLongs(words, FIELD_SET_WORDS);
    }

    /** Reads the set if the command has one, and is otherwise empty. */
    public void decodeIf(boolean isGiven, Decoder in) {
        if (isGiven) {
            decode(in);
        } else {
            clear();
        }
    }

    public void decode(Decoder in) {
        in.getLongs(words, FIELD_SET_WORDS);
    }
}
