package io.headrace;

import io.headrace.internal.client.SavedValues;
import io.headrace.internal.env.OpenSnapshot;
import io.headrace.internal.host.Snapshots;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.os.JvmFlags;
import io.headrace.internal.snapshot.Snapshot;
import io.headrace.spec.Field;
import java.lang.foreign.MemorySegment;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NoSuchElementException;

/**
 * The samples in a snapshot of any release, oldest first, in pages. It needs no store and no spec: the values are read
 * where they lie in the file, until this is closed.
 *
 * {@snippet :
 * try (SnapshotScan scan = SnapshotScan.open(path)) {
 *     for (SavedSamples page : scan) {
 *         System.out.println(page.key(0));
 *     }
 * }
 * }
 */
public final class SnapshotScan implements Iterable<SavedSamples>, AutoCloseable {
    /** Few, since a page copies the values of a field whose type has widened. */
    private static final int PAGE_ROWS = 256;

    private final OpenSnapshot file;
    private final Snapshot snapshot;

    private SnapshotScan(OpenSnapshot file) {
        this.file = file;
        snapshot = file.snapshot();
    }

    /** Checks the whole file, and throws {@link io.headrace.error.BadInputException} for anything but a whole snapshot. */
    public static SnapshotScan open(Path path) {
        JvmFlags.requireAgrona();
        return new SnapshotScan(Snapshots.open(path));
    }

    /** As {@link StoreMonitor#writtenFields}. */
    public Map<String, Field> fields() {
        Map<String, Field> fields = new LinkedHashMap<>();
        snapshot.fields()
                .forEach((name, values) -> fields.put(name, values.field().firm()));
        fields.remove(CommandLayout.KEYS);
        return Collections.unmodifiableMap(fields);
    }

    @Override
    public Iterator<SavedSamples> iterator() {
        MemorySegment memory = snapshot.file().asSegment().asReadOnly();
        List<String> partitions = List.copyOf(snapshot.sealedByPartition().keySet());
        Map<String, SavedValues> cursors = new HashMap<>();
        snapshot.fields().forEach((name, values) -> cursors.put(name, new SavedValues(snapshot.file(), values)));
        return new Iterator<>() {
            private int passed;

            @Override
            public boolean hasNext() {
                return passed < snapshot.samples();
            }

            @Override
            public SavedSamples next() {
                if (!hasNext()) {
                    throw new NoSuchElementException("the scan has ended");
                }
                int first = passed;
                int rows = Math.min(PAGE_ROWS, snapshot.samples() - first);
                Map<String, SavedColumn> columns = new HashMap<>();
                cursors.forEach((name, cursor) -> columns.put(name, new SavedColumn(cursor.next(rows), memory)));
                passed += rows;
                return new SavedSamples(snapshot, partitions, first, rows, columns);
            }
        };
    }

    @Override
    public void close() {
        file.close();
    }
}
