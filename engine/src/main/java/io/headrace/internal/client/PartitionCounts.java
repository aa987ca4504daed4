package io.headrace.internal.client;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.PartitionLayout;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Region;
import java.io.IOException;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.stream.IntStream;

/** One partition's counts, which can be read from a store's files while it runs. */
public record PartitionCounts(long size, long put, boolean isSealed) {
    /** Oldest first, with the default one only if it has had a sample. None for a store that has been removed. */
    static Map<String, PartitionCounts> read(StoreView view) {
        Map<String, PartitionCounts> byName = new LinkedHashMap<>();
        try (Mapping mapping = Mapping.openReadOnly(view.ownDirectory().resolve(PartitionLayout.NAME))) {
            Region file = mapping.region();
            boolean isSealed = view.word(CatalogLayout.SEALED) != 0;
            long[] rows = IntStream.range(0, new PartitionLayout(view.spec().capacity()).partitionRows())
                    .mapToLong(PartitionLayout::partition)
                    .filter(row -> isShown(file, row))
                    .boxed()
                    .sorted(Comparator.comparingLong(row -> file.getLong(row + PartitionLayout.PARTITION_SERIAL)))
                    .mapToLong(Long::longValue)
                    .toArray();
            for (long row : rows) {
                String name = file.getText(row + PartitionLayout.PARTITION_NAME, CatalogLayout.NAME_SPACE);
                byName.put(
                        name,
                        new PartitionCounts(
                                file.getLong(row + PartitionLayout.PARTITION_SIZE),
                                file.getLong(row + PartitionLayout.PARTITION_PUT),
                                isSealed
                                        || file.getLong(row + PartitionLayout.PARTITION_STATE)
                                                == PartitionLayout.SEALED));
            }
        } catch (IOException _) {
            // It has been removed, or is of a release that had no partitions.
        }
        return Collections.unmodifiableMap(byName);
    }

    private static boolean isShown(Region file, long row) {
        long state = file.getLong(row + PartitionLayout.PARTITION_STATE);
        return row == PartitionLayout.FIRST_PARTITION
                ? file.getLong(row + PartitionLayout.PARTITION_PUT) + file.getLong(row + PartitionLayout.PARTITION_SIZE)
                        > 0
                : state == PartitionLayout.OPEN || state == PartitionLayout.SEALED;
    }
}
