package io.headrace.internal.client;

import io.headrace.internal.layout.BatchFact;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.ManifestLayout;
import io.headrace.internal.layout.RepeatedName;
import io.headrace.spec.DataType;
import io.headrace.spec.Limits;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** The columns that end a manifest. A number of the whole batch is read as row 0. Reusable. */
public final class BatchFacts {
    private static final class Column {
        private final RepeatedName lastText = new RepeatedName();
        private long[] words = {};
        private String text = "";

        void decode(DataType type, Decoder in) {
            if (type == DataType.TEXT) {
                text = lastText.decode(in);
                return;
            }
            int count = in.getCount(Limits.BATCH * Long.BYTES) / Long.BYTES;
            if (words.length < count) {
                words = new long[count];
            }
            in.getLongs(words, count);
        }
    }

    private final Set<BatchFact> present = EnumSet.noneOf(BatchFact.class);
    private final Column[] columns = new Column[BatchFact.values().length];

    private final List<String> groupTexts = new ArrayList<>();
    private final List<String> rowPartitions = new ArrayList<>();

    BatchFacts() {
        Arrays.setAll(columns, _ -> new Column());
    }

    void decode(Decoder in, int rows) {
        present.clear();
        groupTexts.clear();
        rowPartitions.clear();
        while (!in.isAtEnd()) {
            BatchFact fact = BatchFact.ofTag(in.getInt() & ManifestLayout.TAG_MASK);
            if (fact == null) {
                in.skip(in.getCount(Integer.MAX_VALUE));
            } else if (fact == BatchFact.GROUP_TEXT || fact == BatchFact.ROW_PARTITION) {
                in.getInt();
                for (int row = 0; row < rows; row++) {
                    (fact == BatchFact.GROUP_TEXT ? groupTexts : rowPartitions).add(in.getText(Limits.NAME_BYTES));
                }
            } else {
                column(fact).decode(fact.type(), in);
                present.add(fact);
            }
        }
    }

    /** Fills a new one with what {@link io.headrace.Samples} reads of these rows of a batch. */
    void select(BatchFacts batch, int[] rows) {
        for (BatchFact fact : batch.present) {
            if (fact.stored() != null) {
                column(fact).words = Arrays.stream(rows)
                        .mapToLong(row -> batch.getLong(fact, row))
                        .toArray();
                present.add(fact);
            } else if (fact == BatchFact.PARTITION) {
                column(fact).text = batch.column(fact).text;
                present.add(fact);
            }
        }
        if (!batch.rowPartitions.isEmpty()) {
            Arrays.stream(rows).mapToObj(batch.rowPartitions::get).forEach(rowPartitions::add);
        }
        if (!batch.groupTexts.isEmpty()) {
            Arrays.stream(rows).mapToObj(batch.groupTexts::get).forEach(groupTexts::add);
        }
    }

    public long getLong(BatchFact fact, int row) {
        return present.contains(fact) ? column(fact).words[row] : fact.absent();
    }

    public double getDouble(BatchFact fact, int row) {
        return present.contains(fact) ? Double.longBitsToDouble(column(fact).words[row]) : (double) fact.absent();
    }

    public @Nullable String getText(BatchFact fact) {
        return present.contains(fact) ? column(fact).text : null;
    }

    public boolean has(BatchFact fact) {
        return present.contains(fact);
    }

    /** Null for the default one. */
    public @Nullable String partition(int row) {
        if (rowPartitions.isEmpty()) {
            return getText(BatchFact.PARTITION);
        }
        return rowPartitions.get(row).isEmpty() ? null : rowPartitions.get(row);
    }

    public @Nullable String groupText(int row) {
        return groupTexts.isEmpty() || groupTexts.get(row).isEmpty() ? null : groupTexts.get(row);
    }

    @SuppressWarnings("EnumOrdinal") // The order is never stored or sent.
    private Column column(BatchFact fact) {
        return columns[fact.ordinal()];
    }
}
