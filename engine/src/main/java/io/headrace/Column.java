package io.headrace;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import io.headrace.internal.client.Extents;
import io.headrace.internal.client.Manifest;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.List;
import java.util.stream.IntStream;

/** One field of some {@link Samples}, read where it lies. Its views are read-only, and throw once those are let go. */
public final class Column {
    private static final int GATHER_ALIGNMENT = 64;

    private final Manifest manifest;
    private final int index;
    private MemorySegment gathered = MemorySegment.NULL;
    private MemorySegment gatheredView = MemorySegment.NULL;
    private long gatheredFor;

    Column(Manifest manifest, int index) {
        this.manifest = manifest;
        this.index = index;
    }

    public Field field() {
        return extents().field();
    }

    /** Whether the values lie end to end in row order, as those written together and taken in that order do. */
    public boolean isPacked() {
        return extents().isPacked();
    }

    /** All the values, end to end in row order: a view if the column is packed, and otherwise gathered once. */
    public MemorySegment values() {
        Extents extents = extents();
        return extents.isPacked() ? manifest.view(extents.firstOffset(), extents.totalBytes()) : gather(extents);
    }

    /** One row's value. Never a copy. */
    public MemorySegment value(int row) {
        return manifest.view(offset(row), byteSize(row));
    }

    /**
     * The store's whole memory. With {@link #offset}, it reads values without making a view for each. Unlike a view, it
     * outlives the hold, and then shows whatever has reused the pages.
     */
    public MemorySegment memory() {
        return manifest.attachment().readOnlySlab();
    }

    /** Where a row's value starts in {@link #memory}. */
    public long offset(int row) {
        return extents().offset(row);
    }

    public long byteSize(int row) {
        return extents().byteSize(row);
    }

    /** The field's shape, with this row's size for each dimension that varies. */
    public int[] shape(int row) {
        return extents().shape(row);
    }

    /** A copy of one row's value, whatever its type. */
    public byte[] bytes(int row) {
        return memory().asSlice(offset(row), byteSize(row)).toArray(JAVA_BYTE);
    }

    /** One row of a text or JSON field. */
    public String text(int row) {
        if (field().type() != DataType.TEXT && field().type() != DataType.JSON) {
            throw new BadInputException("field `" + manifest.names().get(index) + "` is " + field() + ", not text");
        }
        return new String(bytes(row), UTF_8);
    }

    /** Every row of a text or JSON field. */
    public List<String> texts() {
        return IntStream.range(0, manifest.rows()).mapToObj(this::text).toList();
    }

    private synchronized MemorySegment gather(Extents extents) {
        MemorySegment slab = memory();
        if (gatheredFor != manifest.generation()) {
            if (gathered.byteSize() < extents.totalBytes()) {
                gathered = Arena.ofAuto().allocate(extents.totalBytes() + extents.totalBytes() / 4, GATHER_ALIGNMENT);
            }
            extents.gather(slab, gathered);
            gatheredView = manifest.viewOf(gathered.asSlice(0, extents.totalBytes()));
            gatheredFor = manifest.generation();
        }
        return gatheredView;
    }

    private Extents extents() {
        return manifest.column(index);
    }
}
