package io.headrace.cli.jsonl;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.BadInputException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.constraints.IntRange;
import net.jqwik.api.constraints.Size;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class JsonLinesTest {
    @Test
    void marksCarriageReturnsAndBlankLinesChangeNothingButLineNumbers() throws IOException {
        assertThat(read("\ufeff{\"a\":1}\r\n\r\n \t\n\ufeff {\"a\":\"é\"} \r\n{}".getBytes(UTF_8)))
                .containsExactly("1 {\"a\":1}", "4 {\"a\":\"é\"}", "5 {}");
        assertThat(read("\ufeff".getBytes(UTF_8))).isEmpty();
        assertThat(read(new byte[0])).isEmpty();
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            [1]             | each line must be one JSON object
            {"a":1}{"a":2}  | the line goes on after its object
            {"a":[1         | the line ends before its JSON object does
            {"a":"b         | the line ends before its JSON object does
            {"a":1,"a":2}   | not JSON: Duplicate field 'a'
            {"a":[1}        | not JSON: Unexpected close marker '}': expected ']'
            {"a":1} // note | not JSON: Unexpected character ('/' (code 47)): maybe a (non-standard) comment?
            """)
    void aBadLineIsNamedWithItsCause(String line, String cause) {
        assertRefused(("{}\n\n" + line + "\n{}\n").getBytes(UTF_8), "in, line 3: " + cause);
    }

    @Test
    void otherEncodingsAreRefused() {
        assertRefused("{\"a\":\"é\"}".getBytes(ISO_8859_1), "in, line 1: the line is not UTF-8 text");
        assertRefused("\ufeff{}".getBytes(UTF_16LE), "in, line 1: the line is not UTF-8 text");
    }

    @Test
    void aLineMayReachTheLimitButAnEndlessOneIsRefused() throws IOException {
        assertThat(read((" ".repeat(JsonLines.MAX_LINE_BYTES - 2) + "{}\n").getBytes(UTF_8)))
                .containsExactly("1 {}");
        var endless = new ByteArrayInputStream(new byte[0]) {
            @Override
            public synchronized int read(byte[] target, int offset, int length) {
                Arrays.fill(target, offset, offset + length, (byte) 'x');
                return length;
            }
        };
        assertThatThrownBy(() -> new JsonLines("in", endless, 0).next())
                .hasMessage("in, line 1: the line is longer than the limit of 64 MiB");
    }

    @Property(seed = "1", tries = 30)
    void linesComeAgainAfterAResetHoweverTheStreamIsCut(
            @ForAll @Size(min = 2, max = 12) List<@IntRange(max = 300_000) Integer> lengths,
            @ForAll @IntRange(min = 1, max = 100_000) int readBytes)
            throws IOException {
        var text = new StringBuilder();
        lengths.forEach(length -> text.append("{\"a\":\"" + "x".repeat(length) + "\"}\n"));
        InputStream input = new ByteArrayInputStream(text.toString().getBytes(UTF_8)) {
            @Override
            public synchronized int read(byte[] target, int offset, int length) {
                return super.read(target, offset, Math.min(length, readBytes));
            }
        };
        var lines = new JsonLines("in", input, 0);
        lines.next();
        lines.next();
        lines.mark();
        for (int pass = 0; pass < 2; pass++) {
            for (int i = 1; i < lengths.size(); i++) {
                assertThat(lines.number()).isEqualTo(i + 1);
                assertThat(lines.object().get("a").asText()).hasSize(lengths.get(i));
                assertThat(lines.next()).isEqualTo(i + 1 < lengths.size());
            }
            assertThat(lines.position()).isEqualTo(text.length());
            if (pass == 0) {
                lines.reset();
                lines.next();
            }
        }
    }

    private static void assertRefused(byte[] bytes, String message) {
        assertThatThrownBy(() -> read(bytes))
                .isInstanceOf(BadInputException.class)
                .hasMessage(message);
    }

    private static List<String> read(byte[] bytes) throws IOException {
        List<String> found = new ArrayList<>();
        try (var lines = new JsonLines("in", new ByteArrayInputStream(bytes), 0)) {
            while (lines.next()) {
                found.add(lines.number() + " " + lines.object());
            }
        }
        return found;
    }
}
