package io.headrace;

import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import io.headrace.internal.client.Conversion;
import io.headrace.internal.client.Extents;
import io.headrace.internal.client.Manifest;
import io.headrace.internal.layout.Mark;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.value.ArrayValue;
import io.headrace.value.ObjectCodec;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * One field of some {@link Samples}, read where it lies. Its views are read-only, and throw once those are let go.
 *
 * <p>If the field has a window, each step of it is a row here: step {@code i} of sample {@code n} is row
 * {@code n * windowSteps() + i}.
 */
public final class Column {
    private static final int GATHER_ALIGNMENT = 64;

    private final Manifest manifest;
    private final int index;
    private MemorySegment gathered = MemorySegment.NULL;
    private MemorySegment gatheredView = MemorySegment.NULL;
    private long gatheredFor;
    private @Nullable Conversion conversion;
    private long convertedFor;

    Column(Manifest manifest, int index) {
        this.manifest = manifest;
        this.index = index;
    }

    /** {@link Field#NULL} if the field has had no values yet. */
    public Field field() {
        return stored().field();
    }

    /** One for each sample, or for each step of each sample's window. */
    public int rows() {
        return stored().rows();
    }

    /** 1 for a field that has no window. */
    public int windowSteps() {
        return Math.max(1, stored().windowSteps());
    }

    /** False for a step of a window that lies past an end of its episode. It repeats the nearest step. */
    public boolean isInEpisode(int row) {
        return stored().isInside(row);
    }

    /** False for a null, and for a sample that lacks an optional input or a leaf. Such a row has no bytes. */
    public boolean isPresent(int row) {
        return stored().mark(row) != Mark.ABSENT && stored().mark(row) != Mark.NULL;
    }

    /** Whether the sample lacks the field, as against having a null. */
    public boolean isAbsent(int row) {
        return stored().mark(row) == Mark.ABSENT;
    }

    /** Whether any row is not {@linkplain #isPresent present}. */
    public boolean hasNulls() {
        return stored().has(Mark.ABSENT) || stored().has(Mark.NULL);
    }

    /** Whether some values were written before the field had this type, so that all are read from a private copy. */
    public boolean isConverted() {
        return Conversion.isNeededFor(stored());
    }

    /** Whether {@link #memory} is the store's own. That of a converted column, or of a remote client's, is a copy. */
    public boolean isShared() {
        return !isConverted() && !manifest.attachment().isRemote();
    }

    /** Whether the values lie end to end in row order, as those written together and taken in that order do. */
    public boolean isPacked() {
        return stored().isPacked();
    }

    /**
     * All the values, end to end in row order: a view if the column is packed, and otherwise gathered once. A
     * dense column with nulls is refused, since its values would pass for those of other rows.
     */
    public MemorySegment values() {
        Extents extents = stored();
        if (extents.isPacked()) {
            return manifest.view(extents.firstOffset(), extents.totalBytes());
        }
        if (field().type().isArray() && field().sizesPerValue() == 0 && hasNulls()) {
            throw new BadInputException(
                    "field `" + name() + "` has nulls here: read it with isPresent(row) and value(row)");
        }
        return gather(extents());
    }

    /** One row's value. It is a copy only if the column {@linkplain #isConverted is converted}. */
    public MemorySegment value(int row) {
        return isInPlace() ? manifest.view(offset(row), byteSize(row)) : memory().asSlice(offset(row), byteSize(row));
    }

    /**
     * The store's whole memory, unless the column is not {@linkplain #isShared shared}. With {@link #offset}, it reads values without making a view for each. Unlike a view, it
     * outlives the hold, and then shows whatever has reused the pages.
     */
    public MemorySegment memory() {
        MemorySegment slab = manifest.memory();
        Conversion converted = conversion();
        return converted == null ? slab : converted.memory();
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

    /** Where each row starts along the first dimension of {@link #values}, and the end: the offsets of packed attention. */
    public long[] packedOffsets() {
        requireArrays();
        long[] offsets = new long[rows() + 1];
        for (int row = 0; row < rows(); row++) {
            offsets[row + 1] = offsets[row] + (isPresent(row) ? shape(row)[0] : 0);
        }
        return offsets;
    }

    /** A new array with a row for each, all of one shape. A row that is not present is all padding. */
    public ArrayValue padded(Padding padding) {
        requireArrays();
        return new PaddedRows(this, rows(), padding).values();
    }

    /** True where {@link #padded} has a row's own values. It leaves out the dimensions after the last that varies. */
    public ArrayValue mask(Padding padding) {
        requireArrays();
        return new PaddedRows(this, rows(), padding).mask();
    }

    /** A copy of one row's value, whatever its type; null unless it is present. */
    public byte @Nullable [] bytes(int row) {
        return isPresent(row) ? memory().asSlice(offset(row), byteSize(row)).toArray(JAVA_BYTE) : null;
    }

    /** One row of a text or JSON field; null unless it is present. */
    public @Nullable String text(int row) {
        require(DataType.TEXT, DataType.JSON);
        byte[] bytes = bytes(row);
        return bytes == null ? null : new String(bytes, UTF_8);
    }

    /** Every row of a text or JSON field. */
    public List<@Nullable String> texts() {
        return IntStream.range(0, rows()).<@Nullable String>mapToObj(this::text).toList();
    }

    /** One row of a field of objects or JSON, as {@link ObjectCodec} decodes it; null unless it is present. */
    public @Nullable Object object(int row) {
        require(DataType.OBJECT, DataType.JSON);
        Extents extents = stored();
        byte mark = extents.mark(row);
        if (!Mark.hasBytes(mark) || field().type() == DataType.NULL) {
            return isPresent(row) ? new ArrayList<>() : null;
        }
        byte[] bytes = manifest.memory()
                .asSlice(extents.offset(row), extents.byteSize(row))
                .toArray(JAVA_BYTE);
        return mark == Mark.EARLIER || field().type() == DataType.JSON
                ? ObjectCodec.fromJson(bytes)
                : ObjectCodec.decode(bytes);
    }

    private void requireArrays() {
        if (field().rank() == 0) {
            throw new BadInputException("field `" + name() + "` is " + field() + ", whose rows are not arrays");
        }
    }

    private void require(DataType wanted, DataType other) {
        DataType type = field().type();
        if (type != wanted
                && type != other
                && (type != DataType.NULL || (wanted == DataType.TEXT && field().rank() > 0))) {
            throw new BadInputException("field `" + name() + "` is " + field() + ", not " + wanted);
        }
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

    private boolean isInPlace() {
        return conversion() == null;
    }

    private Extents extents() {
        Conversion converted = conversion();
        return converted == null ? stored() : converted.extents();
    }

    private @Nullable Conversion conversion() {
        return stored().isMarked() ? convertOnce() : null;
    }

    private synchronized @Nullable Conversion convertOnce() {
        if (convertedFor != manifest.generation()) {
            conversion = isConverted() ? Conversion.of(stored(), manifest.memory()) : null;
            convertedFor = manifest.generation();
        }
        return conversion;
    }

    private Extents stored() {
        return manifest.column(index);
    }

    private String name() {
        return manifest.names().get(index);
    }
}
