package io.headrace;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import io.headrace.internal.layout.ColumnName;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.GroupTextLayout;
import io.headrace.internal.snapshot.Snapshot;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.IntToLongFunction;
import org.jspecify.annotations.Nullable;

/** One page of a {@link SnapshotScan}. Each method is as in {@link Samples}; a snapshot keeps no ids. */
public final class SavedSamples {
    private final Snapshot snapshot;
    private final List<String> partitions;
    private final int first;
    private final int size;
    private final Map<String, SavedColumn> columns;

    SavedSamples(Snapshot snapshot, List<String> partitions, int first, int size, Map<String, SavedColumn> columns) {
        this.snapshot = snapshot;
        this.partitions = partitions;
        this.first = first;
        this.size = size;
        this.columns = columns;
    }

    public int size() {
        return size;
    }

    public @Nullable String key(int row) {
        SavedColumn keys = columns.get(CommandLayout.KEYS);
        return keys == null || !keys.isPresent(row)
                ? null
                : new String(
                        keys.memory()
                                .asSlice(keys.offset(row), keys.byteSize(row))
                                .toArray(JAVA_BYTE),
                        UTF_8);
    }

    public long group(int row) {
        return fact(Fact.GROUP, row);
    }

    public @Nullable String groupText(int row) {
        long group = group(row);
        List<String> texts = snapshot.groupTexts();
        String text = GroupTextLayout.isReserved(group) && group - GroupTextLayout.FIRST_NUMBER < texts.size()
                ? texts.get((int) (group - GroupTextLayout.FIRST_NUMBER))
                : "";
        return text.isEmpty() ? null : text;
    }

    public long version(int row) {
        return fact(Fact.VERSION, row);
    }

    public @Nullable String partition(int row) {
        int number = (int) fact(Fact.PARTITION, row);
        return number == 0 ? null : partitions.get(number - 1);
    }

    public SavedColumn column(String field) {
        SavedColumn column = columns.get(field);
        if (column == null || field.equals(CommandLayout.KEYS)) {
            throw new BadInputException("the snapshot has no field `" + field + "`");
        }
        return column;
    }

    private long fact(Fact fact, int row) {
        int sample = first + Objects.checkIndex(row, size);
        IntToLongFunction column = snapshot.columns().get(ColumnName.of(fact));
        return column == null ? fact.absent() : column.applyAsLong(sample);
    }
}
