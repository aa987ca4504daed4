package io.headrace;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import io.headrace.internal.client.Extents;
import io.headrace.internal.client.Manifest;
import io.headrace.internal.layout.BatchFact;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Samples that are being read in place. While they are held, any thread may read them, and they do not change. */
public sealed class Samples implements AutoCloseable permits Batch, Minibatch {
    final Manifest manifest;
    private final List<Column> columns = new ArrayList<>();

    Samples(Manifest manifest) {
        this.manifest = manifest;
        onHeld();
    }

    final void onHeld() {
        while (columns.size() < manifest.names().size()) {
            columns.add(new Column(manifest, columns.size()));
        }
    }

    public final int size() {
        return manifest.rows();
    }

    public final long id(int row) {
        return manifest.id(row);
    }

    public final long[] ids() {
        long[] ids = new long[size()];
        Arrays.setAll(ids, manifest::id);
        return ids;
    }

    /** Null for a sample that was put without one. */
    public final @Nullable String key(int row) {
        Extents keys = manifest.keys();
        Objects.checkIndex(row, size());
        if (keys == null || keys.byteSize(row) == 0) {
            return null;
        }
        return new String(
                manifest.memory().asSlice(keys.offset(row), keys.byteSize(row)).toArray(JAVA_BYTE), UTF_8);
    }

    /** -1 for a sample that was put without one. A group that was given as text has a number of the store's choosing. */
    public final long group(int row) {
        return manifest.facts().getLong(BatchFact.GROUP, Objects.checkIndex(row, size()));
    }

    /** Null unless its group was given as text. */
    public final @Nullable String groupText(int row) {
        return manifest.facts().groupText(Objects.checkIndex(row, size()));
    }

    /** -1 for a sample that no write has given one. */
    public final long version(int row) {
        return manifest.facts().getLong(BatchFact.VERSION, Objects.checkIndex(row, size()));
    }

    /** Null for the default partition. Only a mix, or a page of a scan, has several. */
    public final @Nullable String partition(int row) {
        return manifest.facts().partition(Objects.checkIndex(row, size()));
    }

    /** The fields that can be read: those asked for, and then the leaves of any that are nested. */
    public final List<String> fields() {
        return List.copyOf(manifest.names());
    }

    public final Column column(String field) {
        int index = manifest.names().indexOf(field);
        if (index < 0) {
            throw new BadInputException("`" + field + "` is not among the fields that were asked for: " + fields());
        }
        return columns.get(index);
    }

    /** Ends the hold. Views of the values throw from then on. */
    @Override
    public void close() {
        manifest.release();
    }
}
