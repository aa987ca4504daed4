package io.headrace.cli.take;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import io.headrace.Batch;
import io.headrace.cli.jsonl.Notation;
import io.headrace.spec.DataType;
import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;

/** Writes batches as JSON Lines. */
final class BatchPrinter {
    private static final int BUFFER_BYTES = 64 << 10;
    private static final JsonFactory JSON = new JsonFactoryBuilder()
            .rootValueSeparator("")
            .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
            // NaN and Infinity go out bare, as Python's json module and `load` read them.
            .disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
            .build();

    private final JsonGenerator json;
    private final boolean isExact;

    /** @param isExact whether each line also has its types and its group */
    BatchPrinter(OutputStream out, boolean isExact) throws IOException {
        this.isExact = isExact;
        json = JSON.createGenerator(new BufferedOutputStream(out, BUFFER_BYTES));
    }

    /** Returns once the batch's first rows are flushed. */
    void print(Batch batch, int rows) throws IOException {
        List<ColumnPrinter> columns = printersOf(batch);
        for (int row = 0; row < rows; row++) {
            json.writeStartObject();
            if (isExact) {
                printTypes(batch);
            }
            printGroup(batch, row);
            for (ColumnPrinter column : columns) {
                column.print(row);
            }
            json.writeEndObject();
            json.writeRaw('\n');
        }
        json.flush();
    }

    /** Those of the fields that are not leaves of another in the batch. */
    private List<ColumnPrinter> printersOf(Batch batch) {
        Map<String, ColumnPrinter> printers = new LinkedHashMap<>();
        for (String name : batch.fields()) {
            String parent = parentOf(name, batch);
            String key = parent.isEmpty() ? name : name.substring(parent.length() + 1);
            printers.put(name, new ColumnPrinter(json, key, batch.column(name), isExact, !parent.isEmpty()));
        }
        List<ColumnPrinter> outermost = new ArrayList<>();
        printers.forEach((name, printer) -> {
            ColumnPrinter parent = printers.get(parentOf(name, batch));
            if (parent == null) {
                outermost.add(printer);
            } else {
                parent.addLeaf(printer);
            }
        });
        return outermost;
    }

    /** The nested field that this is a leaf of: empty if the batch has none. */
    private static String parentOf(String name, Batch batch) {
        for (int dot = name.lastIndexOf('.'); dot > 0; dot = name.lastIndexOf('.', dot - 1)) {
            String prefix = name.substring(0, dot);
            if (batch.fields().contains(prefix) && batch.column(prefix).field().type() == DataType.NESTED) {
                return prefix;
            }
        }
        return "";
    }

    private void printTypes(Batch batch) throws IOException {
        json.writeObjectFieldStart(Notation.TYPES);
        for (String name : batch.fields()) {
            json.writeStringField(name, batch.column(name).field().toString());
        }
        json.writeEndObject();
    }

    private void printGroup(Batch batch, int row) throws IOException {
        String text = batch.groupText(row);
        if (text != null) {
            json.writeStringField(Notation.GROUP, text);
        } else if (isExact && batch.group(row) >= 0) {
            json.writeNumberField(Notation.GROUP, batch.group(row));
        }
    }
}
