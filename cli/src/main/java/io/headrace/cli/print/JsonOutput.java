package io.headrace.cli.print;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonFactoryBuilder;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import io.headrace.cli.page.FieldTree;
import io.headrace.cli.page.Page;
import java.io.ByteArrayOutputStream;
import java.io.IOException;

/** The JSON that samples are written in. */
public final class JsonOutput {
    static final JsonFactory FACTORY = new JsonFactoryBuilder()
            .rootValueSeparator("")
            .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
            // NaN and Infinity go out bare, as Python's json module and `load` read them.
            .disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
            .build();

    private JsonOutput() {}

    /** One value in UTF-8, as a line would have it. */
    public static byte[] of(Page page, FieldTree field, int row) throws IOException {
        var text = new ByteArrayOutputStream();
        try (JsonGenerator json = FACTORY.createGenerator(text)) {
            new ColumnPrinter(json, page, field, false, false).printValue(row);
        }
        return text.toByteArray();
    }
}
