package io.headrace.internal.layout;

import static io.headrace.spec.DataType.FLOAT64;
import static io.headrace.spec.DataType.INT64;
import static io.headrace.spec.DataType.TEXT;

import io.headrace.spec.DataType;
import org.jspecify.annotations.Nullable;

/**
 * What a {@linkplain ManifestLayout manifest} can say beside its fields. A fact's column has a number for each row,
 * or one number or text for the whole batch, as users read it. Numbers take eight bytes. No tag is a field's id.
 */
public enum BatchFact {
    /** Of the batch, if it is a share. */
    STEP(512, INT64, CommandLayout.NO_STEP),
    /** Of the batch, unless its partition is the default. */
    PARTITION(513, TEXT, 0),
    GROUP(514, Fact.GROUP),
    VERSION(515, Fact.VERSION),
    /** For a random order. */
    PROBABILITY(516, FLOAT64, 1),
    /** For chunks. */
    START(517, INT64, 0),
    /** A text for each row, which is empty unless its group was given as one. Only if some row's was. */
    GROUP_TEXT(518, TEXT, 0),
    /** In place of {@link #PARTITION}, for a mix, or a page of a scan whose rows are of several: a text for each. */
    ROW_PARTITION(519, TEXT, 0),
    /** Of a page of a scan: how many of the ids that were asked for it has dealt with. */
    PASSED(520, INT64, 0),
    /** Of a share: the most rows that any share of its step has. */
    MOST_ROWS(521, INT64, 0),
    /** Of a share, with a length field: so many lengths. The nth is the greatest that any share's nth longest row has. */
    STEP_LENGTHS(522, INT64, 0),
    /** Of a published value: its version. */
    PUBLISHED_VERSION(523, INT64, 0),
    /** Of a published value: how many times the store had been rewound by the time of the reply. */
    REWINDS(524, INT64, 0),
    /** For draws by priority: the row's importance weight, with a beta of 1. */
    WEIGHT(525, FLOAT64, 1);

    private static final BatchFact[] ALL = values();

    private final int tag;
    private final DataType type;
    private final long absent;
    private final @Nullable Fact stored;

    BatchFact(int tag, DataType type, long absent) {
        this.tag = tag;
        this.type = type;
        this.absent = absent;
        stored = null;
    }

    BatchFact(int tag, Fact stored) {
        this.tag = tag;
        this.stored = stored;
        type = INT64;
        absent = stored.absent();
    }

    public static @Nullable BatchFact ofTag(int tag) {
        for (BatchFact fact : ALL) {
            if (fact.tag == tag) {
                return fact;
            }
        }
        return null;
    }

    public int tag() {
        return tag;
    }

    /** The column that it is copied from, if it is no more than that. */
    public @Nullable Fact stored() {
        return stored;
    }

    public DataType type() {
        return type;
    }

    /** Every row's number, if the manifest has no such column. An absent text is null. */
    public long absent() {
        return absent;
    }
}
