package io.headrace.cli.jsonl;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.JsonEOFException;
import io.headrace.cli.console.Inputs;
import io.headrace.error.BadInputException;
import java.io.ByteArrayOutputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;

/** A JSON array of objects, rewritten as JSON Lines while it is read. */
final class ArrayLines extends BlockStream {
    private final String name;
    private final JsonParser parser;
    private final ByteArrayOutputStream written = new ByteArrayOutputStream();
    private final JsonGenerator generator;
    private ByteBuffer line = ByteBuffer.allocate(0);
    private long item;
    private long itemBytes;

    /** The input must be at the array's bracket. */
    ArrayLines(String name, InputStream input) throws IOException {
        this.name = name;
        parser = JsonLines.JSON.createParser(new InputStreamReader(limited(input), UTF_8.newDecoder()));
        generator = JsonLines.JSON.createGenerator(written).setRootValueSeparator(null);
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
        if (!line.hasRemaining() && !nextLine()) {
            return -1;
        }
        int count = Math.min(length, line.remaining());
        line.get(target, offset, count);
        return count;
    }

    @Override
    public void close() throws IOException {
        parser.close();
    }

    private boolean nextLine() throws IOException {
        itemBytes = 0;
        try {
            if (item++ == 0) {
                parser.nextToken();
            }
            JsonToken token = parser.nextToken();
            if (token == JsonToken.START_OBJECT) {
                copyObject();
                return true;
            }
            if (token != null && token != JsonToken.END_ARRAY) {
                throw refusal("each item of the array must be one JSON object");
            }
            if (parser.nextToken() != null) {
                throw new BadInputException(name + ": the file goes on after its array. In JSON Lines, each line"
                        + " must be one JSON object");
            }
            return false;
        } catch (JsonEOFException _) {
            throw refusal("the file ends before its array does");
        } catch (StreamConstraintsException e) {
            throw refusal(JsonLines.excess(e));
        } catch (JsonProcessingException e) {
            throw refusal("not JSON: " + Inputs.syntaxError(e));
        } catch (CharacterCodingException _) {
            throw refusal("this item or a later one is not UTF-8 text");
        }
    }

    private void copyObject() throws IOException {
        written.reset();
        generator.writeStartObject();
        while (!generator.getOutputContext().inRoot()) {
            if (parser.nextToken().isNumeric()) {
                generator.writeNumber(parser.getTextCharacters(), parser.getTextOffset(), parser.getTextLength());
            } else {
                generator.copyCurrentEvent(parser);
            }
        }
        generator.writeRaw('\n');
        generator.flush();
        line = ByteBuffer.wrap(written.toByteArray());
    }

    /** The parser has no limit of its own on an item's size. */
    private InputStream limited(InputStream input) {
        return new FilterInputStream(input) {
            @Override
            public int read(byte[] target, int offset, int length) throws IOException {
                if (itemBytes > JsonLines.MAX_LINE_BYTES + length) {
                    throw refusal("the item is longer than the limit of 64 MiB");
                }
                int count = super.read(target, offset, length);
                itemBytes += count;
                return count;
            }
        };
    }

    private BadInputException refusal(String cause) {
        return new BadInputException(
                name + ", item " + item + " (line " + parser.currentLocation().getLineNr() + "): " + cause);
    }
}
