package io.headrace.cli.jsonl;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamReadConstraints;
import com.fasterxml.jackson.core.StreamReadFeature;
import com.fasterxml.jackson.core.exc.StreamConstraintsException;
import com.fasterxml.jackson.core.io.JsonEOFException;
import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.databind.JsonNode;
import io.headrace.cli.console.Inputs;
import io.headrace.error.BadInputException;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.CharBuffer;
import java.nio.charset.CharsetDecoder;
import org.jspecify.annotations.Nullable;

/**
 * Streams the lines of a JSON Lines file, each of which is one object in UTF-8. Byte-order marks, carriage returns and
 * blank lines are passed over. Whatever is wrong with a line is a {@link BadInputException} that says where it is.
 */
public final class JsonLines implements Rows {
    public static final int MAX_LINE_BYTES = 64 << 20;

    /** What may come before a line's object. Files that were joined have a byte-order mark in the middle. */
    private static final String PADDING = " \t\r\ufeff";

    public static final JsonFactory JSON = JsonFactory.builder()
            .enable(StreamReadFeature.USE_FAST_DOUBLE_PARSER)
            // Python's json module writes NaN and Infinity.
            .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
            .streamReadConstraints(StreamReadConstraints.builder()
                    .maxStringLength(MAX_LINE_BYTES)
                    .build())
            .build();

    /** What a stream of lines was made from. */
    public interface Origin {
        Origin PLAIN = new Origin() {};

        /** What messages call a line. */
        default String unit() {
            return "line";
        }

        /** The bytes of the file that have given this many of the stream. */
        default long fileBytes(long streamBytes) {
            return streamBytes;
        }
    }

    private final String name;
    private final InputStream input;
    private final Origin origin;
    private final LineBuffer buffer;
    private final CharsetDecoder decoder = UTF_8.newDecoder();
    private CharBuffer line = CharBuffer.allocate(0);
    private long lineNumber;
    private long markedLineNumber;
    private long reportedBytes;

    /**
     * @param name what messages call the input
     * @param linesBefore how many of its lines lie before the stream's start
     */
    public JsonLines(String name, InputStream input, long linesBefore) {
        this(name, input, Origin.PLAIN, linesBefore);
    }

    public JsonLines(String name, InputStream input, Origin origin, long linesBefore) {
        this.name = name;
        this.origin = origin;
        this.input = input;
        buffer = new LineBuffer(input, MAX_LINE_BYTES);
        lineNumber = linesBefore;
    }

    /** Opens a file, or standard input for {@code -}. */
    public static JsonLines open(String file) {
        return new JsonLines(Inputs.nameOf(file), Inputs.open(file), 0);
    }

    @Override
    public boolean next() throws IOException {
        while (buffer.next()) {
            lineNumber++;
            decode(buffer.line());
            while (line.hasRemaining() && PADDING.indexOf(line.charAt(0)) >= 0) {
                line.get();
            }
            if (line.hasRemaining()) {
                return true;
            }
        }
        return false;
    }

    /** The current line, as a tree. */
    public JsonNode object() throws IOException {
        return parse(Trees.MAPPER::readTree);
    }

    @Override
    public <T> T parse(ObjectReader<T> reader) throws IOException {
        try (JsonParser parser = JSON.createParser(line.array(), line.position(), line.remaining())) {
            if (parser.nextToken() != JsonToken.START_OBJECT) {
                throw new BadInputException("each line must be one JSON object");
            }
            T result = reader.read(parser);
            if (parser.nextToken() != null) {
                throw new BadInputException("the line goes on after its object");
            }
            return result;
        } catch (BadInputException e) {
            throw refusal(String.valueOf(e.getMessage()));
        } catch (JsonEOFException _) {
            throw refusal("the line ends before its JSON object does");
        } catch (StreamConstraintsException e) {
            throw refusal(excess(e));
        } catch (JsonProcessingException e) {
            throw refusal("not JSON: " + Inputs.syntaxError(e));
        }
    }

    @Override
    public @Nullable CharBuffer source(JsonParser parser) throws IOException {
        long from = parser.currentTokenLocation().getCharOffset();
        if (!Notation.skipPlain(parser, 0)) {
            return null;
        }
        parser.finishToken();
        long to = parser.currentLocation().getCharOffset();
        return line.subSequence((int) from, (int) to);
    }

    /** Keeps this line and the following ones in memory, until {@link #reset}. */
    public void mark() {
        buffer.mark();
        markedLineNumber = lineNumber;
    }

    /** Makes the marked line the next one. */
    public void reset() {
        buffer.reset();
        lineNumber = markedLineNumber - 1;
    }

    @Override
    public long number() {
        return lineNumber;
    }

    @Override
    public long position() {
        return buffer.position();
    }

    @Override
    public long rowBytes() {
        return buffer.line().remaining();
    }

    @Override
    public long newFileBytes() {
        long before = reportedBytes;
        reportedBytes = origin.fileBytes(position());
        return reportedBytes - before;
    }

    @Override
    public String place(long number) {
        return name + ", " + origin.unit() + " " + number;
    }

    @Override
    public void close() throws IOException {
        input.close();
    }

    static String excess(StreamConstraintsException error) {
        return error.getOriginalMessage().contains("nesting depth") ? Notation.TOO_DEEP : Inputs.syntaxError(error);
    }

    private void decode(ByteBuffer bytes) {
        if (bytes.remaining() > MAX_LINE_BYTES) {
            throw refusal("the line is longer than the limit of 64 MiB");
        }
        if (line.capacity() < bytes.remaining()) {
            line = CharBuffer.allocate(Math.min(2 * bytes.remaining(), MAX_LINE_BYTES));
        }
        if (decoder.reset().decode(bytes, line.clear(), true).isError()) {
            throw refusal("the line is not UTF-8 text");
        }
        line.flip();
    }
}
