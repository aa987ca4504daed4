package io.headrace.cli.load;

import com.fasterxml.jackson.databind.JsonNode;
import io.headrace.cli.jsonl.Notation;
import io.headrace.cli.jsonl.Rows;
import io.headrace.cli.page.Labels;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/**
 * The options that say where a line's sample goes. Each wins over what the line itself says.
 *
 * @param keyField the field whose value is the sample's key
 */
record Placement(@Nullable String partition, @Nullable String keyField, boolean upserts) {
    /** Refuses a line that lacks a key which it needs. */
    Labels labelsOf(Rows lines, Labels own) throws IOException {
        String key = keyField == null ? own.key() : keyIn(keyField, lines);
        if (upserts && key == null) {
            throw lines.refusal(
                    "--upsert needs a key, and this line has no `" + Notation.KEY + "`: name a field with --key");
        }
        return new Labels(null, key, own.group(), own.version(), partition == null ? own.partition() : partition);
    }

    private static String keyIn(String field, Rows lines) throws IOException {
        JsonNode value = lines.value(field);
        if (value.isNull()) {
            throw lines.refusal("--key names `" + field + "`, which this line lacks");
        }
        if (!value.isIntegralNumber() && !(value.isTextual() && RowNotes.isName(value.asText()))) {
            throw lines.refusal("--key names `" + field + "`, which must be an integer, or " + RowNotes.NAME_RULE);
        }
        return value.asText();
    }
}
