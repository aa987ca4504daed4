package io.headrace.value;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.BadInputException;
import io.headrace.spec.Limits;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

class ObjectCodecTest {
    record Vector(String digits, String relation, String text) {
        byte[] bytes() {
            return HexFormat.of().parseHex(digits.replace(" ", ""));
        }
    }

    static List<Vector> vectors() throws IOException {
        Path file = Path.of(System.getProperty("headrace.root"), "engine/src/test/resources/vectors/objects.csv");
        return Files.readAllLines(file).stream()
                .filter(line -> !line.startsWith("#"))
                .map(line -> line.splitWithDelimiters(" [=<!] ", 2))
                .map(parts -> new Vector(parts[0], parts[1].strip(), parts[2]))
                .toList();
    }

    @ParameterizedTest
    @MethodSource("vectors")
    void followsTheVector(Vector vector) {
        if (vector.relation().equals("!")) {
            assertRefused(() -> ObjectCodec.decode(vector.bytes()), vector.text());
            return;
        }
        Object value = ObjectCodec.decode(vector.bytes());
        assertThat(shown(value)).isEqualTo(vector.text());
        if (vector.relation().equals("=")) {
            assertThat(ObjectCodec.encode(value)).isEqualTo(vector.bytes());
        }
    }

    @Test
    void narrowNumbersAreWidened() {
        assertThat(ObjectCodec.decode(ObjectCodec.encode(List.of((byte) 1, (short) 2, 3, 0.5f))))
                .isEqualTo(List.of(1L, 2L, 3L, 0.5));
    }

    @Test
    void aValueThatIsVastOnlyByRepeatingItsPartsIsRefused() {
        Object vast = Stream.<Object>iterate(1L, x -> List.of(x, Map.of("a", x)))
                .skip(31)
                .findFirst()
                .orElseThrow();
        assertRefused(() -> ObjectCodec.encode(vast), "past the limit of 1 GiB");
        List<String> large = Collections.nCopies(3000, "x".repeat(1000));
        assertThat(ObjectCodec.decode(ObjectCodec.encode(large))).isEqualTo(large);
    }

    @Test
    void nestsUpToTheLimit() {
        for (UnaryOperator<Object> wrap : List.<UnaryOperator<Object>>of(List::of, Tuple::of, x -> Map.of("a", x))) {
            Object deepest =
                    Stream.iterate(1L, wrap).skip(Limits.NESTING).findFirst().orElseThrow();
            byte[] bytes = ObjectCodec.encode(deepest);
            assertThat(ObjectCodec.decode(bytes)).isEqualTo(deepest);
            assertRefused(() -> ObjectCodec.encode(wrap.apply(deepest)), "at most 64 deep");
            byte[] deeper = HexFormat.of().parseHex("91" + HexFormat.of().formatHex(bytes));
            assertRefused(() -> ObjectCodec.decode(deeper), "at most 64 deep");
        }
        List<Object> cycle = new ArrayList<>();
        cycle.add(Map.of("a", cycle));
        assertRefused(() -> ObjectCodec.encode(cycle), "cannot hold itself");
    }

    @Test
    void aRefusalGivesTheReasonAndThePlace() {
        Map.of(
                        "of type int[]", new int[1],
                        "cannot be stored", Set.of(),
                        "unpaired surrogate", "a" + (char) 0xd83d,
                        "a key cannot", Map.of(List.of(), 1),
                        "for an earlier one", Map.of(Tuple.of(1), 1, Tuple.of(1.0), 2))
                .forEach((reason, value) -> assertRefused(
                        () -> ObjectCodec.encode(Map.of("turns", List.of(0, value))), reason, "(at [turns][1])"));
    }

    @Test
    void readsJsonAsTheSameKindsOfValue() {
        String json = "{\"b\": [1, 1.0, 18446744073709551616, null, NaN], \"a\": {\"é\": true, \"\": [{}]}}";
        assertThat(shown(ObjectCodec.fromJson(json.getBytes(UTF_8))))
                .isEqualTo("{'b': [1, 1.0, 18446744073709551616, None, nan], 'a': {'é': True, '': [{}]}}");
        assertThat(ObjectCodec.fromJson("7".getBytes(UTF_8))).isEqualTo(7L);
    }

    @Test
    void storedJsonOfAnyDepthIsRead() {
        Object value = ObjectCodec.fromJson(("[".repeat(50_000) + "1" + "]".repeat(50_000)).getBytes(UTF_8));
        for (int depth = 0; depth < 50_000; depth++) {
            value = ((List<?>) value).getFirst();
        }
        assertThat(value).isEqualTo(1L);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "1 2", "[1", "]", "{\"a\"}", "nul"})
    void whatIsNotOneJsonValueIsRefused(String text) {
        assertRefused(() -> ObjectCodec.fromJson(text.getBytes(UTF_8)), "JSON");
    }

    private static void assertRefused(ThrowingCallable call, String... words) {
        assertThatThrownBy(call).isInstanceOf(BadInputException.class).hasMessageContainingAll(words);
    }

    /** In the notation of the vectors. */
    private static String shown(Object value) {
        return switch (value) {
            case null -> "None";
            case Boolean flag -> flag ? "True" : "False";
            case Double real -> real.toString().replace("Infinity", "inf").replace("NaN", "nan");
            case String text -> "'" + text + "'";
            case byte[] bytes ->
                shown("bytes(", IntStream.range(0, bytes.length).mapToObj(at -> bytes[at] & 0xff), ")");
            case List<?> list -> shown("[", list.stream(), "]");
            case Tuple tuple -> shown("tuple(", tuple.items().stream(), ")");
            case Map<?, ?> map ->
                map.entrySet().stream()
                        .map(entry -> shown(entry.getKey()) + ": " + shown(entry.getValue()))
                        .collect(joining(", ", "{", "}"));
            case ArrayValue array -> {
                List<Object> elements = IntStream.range(0, array.size())
                        .mapToObj(array::element)
                        .toList();
                String kind = array.kind().name().toLowerCase(Locale.ROOT);
                yield shown(kind + "(", Stream.of(array.type().toString(), array.shape(), elements), ")");
            }
            default -> value.toString();
        };
    }

    private static String shown(String before, Stream<?> items, String after) {
        return items.map(ObjectCodecTest::shown).collect(joining(", ", before, after));
    }
}
