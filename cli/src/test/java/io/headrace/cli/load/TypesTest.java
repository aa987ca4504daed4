package io.headrace.cli.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.Batch;
import io.headrace.cli.testing.CommandTest;
import io.headrace.error.BadInputException;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import java.io.IOException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvFileSource;
import org.junit.jupiter.params.provider.CsvSource;

/** Which type a column gets, and what a declared type accepts. */
class TypesTest extends CommandTest {
    @ParameterizedTest
    @CsvFileSource(files = "../engine/src/test/resources/vectors/types.csv", delimiter = '|', quoteCharacter = '~')
    void aColumnGetsTheNarrowestTypeThatHoldsAllItsValues(String values, String type) throws IOException {
        host(spec().consumer("c", 1, "x"));
        load(values.split(" "));
        try (Batch batch = client.take("c")) {
            assertThat(batch.column("x").field()).hasToString(type);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            int8     |       | -128                 | 80
            uint8    |       | 255                  | ff
            int16    |       | 3.0                  | 0300
            int32    |       | 1e6                  | 40420f00
            uint32   |       | -0.0                 | 00000000
            int64    |       | 9007199254740993.0   | 0100000000002000
            uint64   |       | 18446744073709551615 | ffffffffffffffff
            float16  |       | 65504                | ff7b
            bfloat16 |       | 1.00390625           | 803f
            bfloat16 |       | 1.01171875           | 823f
            bfloat16 |       | NaN                  | c07f
            float32  |       | -Infinity            | 000080ff
            float64  |       | 18446744073709551616 | 000000000000f043
            bool     | 2     | [true,false]         | 0100
            uint8    | -1 -1 | [[1,2],[3,4],[5,6]]  | 010203040506
            bytes    |       | "AP8="               | 00ff
            json     |       | "a"                  | 226122
            """)
    void aDeclaredTypeWins(String type, String shape, String value, String hex) throws IOException {
        declare(type, shape);
        load(value);
        try (Batch batch = client.take("c")) {
            assertThat(HexFormat.of().formatHex(batch.column("x").bytes(0))).isEqualTo(hex);
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            int8     |       | 128                  | 128
            uint8    |       | -1                   | -1
            uint64   |       | 18446744073709551616 | 18446744073709551616
            int64    |       | 9223372036854775808  | 9223372036854775808
            int64    |       | 0.5                  | 0.5
            int64    |       | 1e-999999999         | 1e-999999999
            int64    |       | 1e999999999          | 1e999999999
            int64    |       | NaN                  | NaN
            int64    |       | true                 | true
            float64  |       | 9007199254740993     | 9007199254740993
            float32  |       | 16777217             | 16777217
            float16  |       | 70000.5              | 70000.5
            float16  |       | 70000                | 70000
            float64  |       | "1"                  | the string "1"
            bool     |       | 1                    | 1
            text     |       | {}                   | an object
            text     |       | "\\udc00"            | an unpaired surrogate
            bytes    |       | "a b"                | a string that is not base64
            int32    | -1    | 1                    | 1
            int32    | -1    | [null]               | null
            int32    | 2     | [1,2,3]              | an array of 3 where one of 2 belongs
            int32    | -1 -1 | [[1,2],[3]]          | an array of 1 where one of 2 belongs
            """)
    void nothingIsCastInSilence(String type, String shape, String value, String misfit) {
        declare(type, shape);
        assertThatThrownBy(() -> load("null", value))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining("line 2: field `x` is " + type)
                .hasMessageContaining("which cannot hold " + misfit + ";");
        assertThat(client.stats().put()).isZero();
    }

    /** Python has no such values: it reads the first as infinite, and takes a boolean for a number. */
    @ParameterizedTest
    @CsvSource({"1e999, json", "1 true, json", "true null false, bool"})
    void whatOnlyJsonCanSayKeepsItsMeaning(String values, String type) throws IOException {
        aColumnGetsTheNarrowestTypeThatHoldsAllItsValues(values, type);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            0 1     | 0.5                | float64
            [1]     | [2] [0.5]          | float64[?]
            null    | "a"                | text
            [] null | [0.5]              | float64[?]
            []      | 1                  | json
            [[1,2]] | [[1,2,3]]          | int64[?, ?]
            {}      | {"$hr.bytes":"AA"} | object
            """)
    void aLaterLoadWidensAType(String first, String second, String type) throws IOException {
        host(spec().consumer("c", 1, "x"));
        load(first.split(" "));
        load(second.split(" "));
        assertThat(client.fields().get("x")).hasToString(type);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            9007199254740993 | 1 0.5                       | line 2: field `x` is int64, which cannot hold 0.5
            1                | 9007199254740993 0.5        | line 1: field `x` is float64, which cannot hold 9007
            {}               | "\\udc00" {"$hr.tuple":[]}   | line 1: text has an unpaired surrogate
            null             | 1 {"$hr.bytes":"?"}         | line 2: `$hr.bytes` must have a string of base64
            null             | 1 {"$hr.map":[[1,2],[1,3]]} | line 2: the key `1` comes twice
            null             | 1 {"$hr.set":[]}            | line 2: the key `$hr.set` is unknown
            null             | 1 {"$hr.array":["int8",[2],[1]]} | line 2: an array of int8 and shape [2] cannot have 1
            """)
    void aFileThatNoTypeHoldsLoadsNothing(String first, String second, String cause) throws IOException {
        host(spec().consumer("c", 1, "x"));
        load(first);
        assertThatThrownBy(() -> load(second.split(" "))).hasMessageContaining(cause);
        assertThat(client.stats().put()).isEqualTo(1);
    }

    @Test
    void aValueMayNestToTheLimit() throws IOException {
        host(spec().consumer("c", 1, "x"));
        for (int depth : new int[] {65, 100_000}) {
            assertThatThrownBy(() -> load("[".repeat(depth) + "]".repeat(depth)))
                    .hasMessageEndingWith("line 1: a value is nested deeper than the limit of 64");
        }
        load("[".repeat(64) + "]".repeat(64), "{\"$hr.tuple\":[".repeat(64) + "]}".repeat(64));
        assertThat(client.stats().put()).isEqualTo(2);
    }

    @Test
    void anObjectGoesToANestedFieldLeafByLeaf() throws IOException {
        declare("nested", null);
        assertThatThrownBy(() -> load("{}", "null"))
                .hasMessageContaining("line 2: field `x` is nested, which cannot hold null");
        assertThatThrownBy(() -> load("{\"a.b\":1}")).hasMessageContaining("cannot be empty or have a dot");
        load("{\"pos\":[1],\"cam\":{\"id\":\"a\"}}", "{\"pos\":null,\"raw\":{\"$hr.tuple\":[]}}");
        assertThat(client.fields().entrySet().stream().map(Object::toString))
                .containsExactlyInAnyOrder(
                        "x=nested", "x.cam=nested", "x.pos=int64[?]", "x.cam.id=text", "x.raw=object");
    }

    @Test
    void keysMustSuitAStore() {
        host(spec().consumer("c", 1, "x"));
        assertThatThrownBy(() -> load("1,\"x\":2")).hasMessageEndingWith("line 1: the key `x` comes twice");
        assertThatThrownBy(() -> load("1,\"\":2")).hasMessageEndingWith("line 1: a field's name cannot be empty");
        assertThatThrownBy(() -> load(lines(300, i -> "1,\"k" + i + "\":2").split("\n")))
                .hasMessageEndingWith("line 256: a store can have at most 256 fields, and `k255` would be one more");
    }

    private void declare(String type, String shape) {
        int[] sizes = shape == null
                ? new int[0]
                : Arrays.stream(shape.split(" ")).mapToInt(Integer::parseInt).toArray();
        host(spec().consumer("c", 1, "x").field("x", Field.of(DataType.named(type), sizes)));
    }

    private void load(String... values) throws IOException {
        String name = file("in.jsonl", lines(values.length, i -> "{\"x\":" + values[i] + "}"));
        new Loader(client, new Placement(null, null, false), null).loadAll(List.of(Source.of(name)));
    }
}
