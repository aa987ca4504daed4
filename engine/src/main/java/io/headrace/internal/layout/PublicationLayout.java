package io.headrace.internal.layout;

import io.headrace.spec.DataType;
import io.headrace.spec.Field;

/**
 * A published value, in the notation of {@link CommandLayout}. Only clients read it. It is a column of values that each
 * fill whole blocks: first the index, and then each array.
 *
 * <pre>
 * index  list of (name: text, whether it was a tensor i32, type code i32, list of dimension i32)
 * </pre>
 *
 * The manifest that LATEST gives has one column, of chunks of blocks. Its rows are the stretches of the slab that the
 * values fill in turn, and no value lies across two.
 */
public final class PublicationLayout {
    public static final int BLOCK_BYTES = 64;

    /** In place of a field's id, in PUBLISH and in the manifest. */
    public static final int FIELD = CatalogLayout.KEY_FIELD + 1;

    public static final Field TYPE = Field.of(DataType.UINT8, Field.VARIES, BLOCK_BYTES);

    private PublicationLayout() {}
}
