package io.headrace.internal.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Region;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Field;
import io.headrace.spec.SpecText;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import org.jspecify.annotations.Nullable;

/** The catalog's descriptions: the spec, the fields and the columns. The fields that the spec names have the first ids. */
public final class CatalogCodec {
    private static final int FACT_SPACE = CatalogLayout.COLUMN_BYTES - CatalogLayout.COLUMN_NAME;

    private CatalogCodec() {}

    public static long bytesFor(StoreSpec spec) {
        return (long) CatalogLayout.BYTES + Integer.BYTES + SpecText.write(spec).getBytes(UTF_8).length;
    }

    /** Makes {@link #bytesFor so many} zeroes the catalog of an empty store, all but its stamp. */
    public static void format(Region catalog, StoreSpec spec) {
        Encoder out = new Encoder(catalog);
        catalog.putLong(CatalogLayout.SPEC_AT, CatalogLayout.BYTES);
        out.skip(CatalogLayout.BYTES);
        out.putText(SpecText.write(spec));
        List<String> names = spec.fieldNames();
        catalog.putLong(CatalogLayout.FIELD_COUNT, names.size());
        for (int id = 0; id < names.size(); id++) {
            writeFieldName(catalog, id, names.get(id));
        }
        for (int row = 0; row < spec.consumers().size(); row++) {
            formatConsumer(catalog, row, spec.consumers().get(row));
        }
    }

    /** For a row that no consumer has. */
    public static void formatConsumer(Region catalog, int row, ConsumerSpec consumer) {
        catalog.zero(CatalogLayout.consumer(row), ConsumerLayout.BYTES);
        catalog.putLong(
                CatalogLayout.consumer(row) + ConsumerLayout.RANDOM_SEED,
                consumer.seed().orElseGet(ThreadLocalRandom.current()::nextLong));
    }

    public static StoreSpec readSpec(Region catalog) {
        long at = catalog.getLongVolatile(CatalogLayout.SPEC_AT);
        return SpecText.read(catalog.getText(at, (int) (catalog.size() - at)));
    }

    /** Writes a spec past the catalog's end, and only then makes it the store's. */
    public static void replaceSpec(Path catalogFile, StoreSpec spec) throws IOException {
        long moreBytes = bytesFor(spec) - CatalogLayout.BYTES;
        long at = Files.size(catalogFile);
        try (Mapping file = Mapping.open(catalogFile, at + moreBytes)) {
            file.grow(at + moreBytes);
            file.region().putText(at, (int) moreBytes, SpecText.write(spec));
            file.region().putLongRelease(CatalogLayout.SPEC_AT, at);
        }
    }

    public static void writeFieldName(Region catalog, int id, String name) {
        catalog.putText(CatalogLayout.field(id) + CatalogLayout.FIELD_NAME, CatalogLayout.NAME_SPACE, name);
    }

    public static String readFieldName(Region catalog, int id) {
        return catalog.getText(CatalogLayout.field(id) + CatalogLayout.FIELD_NAME, CatalogLayout.NAME_SPACE);
    }

    /** 0 while it has no file. */
    public static int fieldCode(Region catalog, int id) {
        return (int) catalog.getLongVolatile(CatalogLayout.field(id) + CatalogLayout.FIELD_TYPE);
    }

    /** Null while it has no file. */
    public static @Nullable Field readField(Region catalog, int id) {
        int row = CatalogLayout.field(id);
        int code = fieldCode(catalog, id);
        if (code == 0) {
            return null;
        }
        int[] shape = new int[(int) catalog.getLong(row + CatalogLayout.FIELD_RANK)];
        catalog.getInts(row + CatalogLayout.FIELD_SHAPE, shape, shape.length);
        return FieldTypes.of(code, shape);
    }

    /** Nobody reads the row until the count of columns includes it. */
    public static void writeColumn(Region catalog, int row, ColumnName name) {
        catalog.putLong(CatalogLayout.column(row) + CatalogLayout.COLUMN_OWNER, name.owner());
        catalog.putText(
                CatalogLayout.column(row) + CatalogLayout.COLUMN_NAME,
                FACT_SPACE,
                name.fact().toString());
    }

    public static ColumnName readColumn(Region catalog, int row) {
        return new ColumnName(
                Fact.named(catalog.getText(CatalogLayout.column(row) + CatalogLayout.COLUMN_NAME, FACT_SPACE)),
                (int) catalog.getLong(CatalogLayout.column(row) + CatalogLayout.COLUMN_OWNER));
    }
}
