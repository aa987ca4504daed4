package io.headrace;

import static io.headrace.spec.DataType.FLOAT32;
import static io.headrace.spec.DataType.FLOAT64;
import static io.headrace.spec.DataType.NULL;
import static io.headrace.spec.DataType.UINT8;
import static io.headrace.spec.Field.VARIES;
import static io.headrace.testing.Numbers.NUMBER;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.read;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_DOUBLE;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.entry;

import io.headrace.spec.Field;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.StoreFixture;
import io.headrace.value.ObjectCodec;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Types that wait for evidence. */
class WideningTest extends StoreFixture {
    private static final Field REAL = Field.of(FLOAT64);
    private static final Field EMPTY_LISTS = Field.of(NULL, VARIES);

    private static StoreSpec.Builder reading(int batch) {
        return small().consumer("train", batch, "v");
    }

    @Test
    void untypedIntegersBecomeFloatsAtTheFirstFraction() {
        Client client = host(reading(4));
        long[] early = putWhole(client, NUMBER.withLooseNumbers(), -1, 1L << 53);
        Samples held = client.get(early, "v");
        putReal(client(), 0.5);
        putWhole(client, NUMBER.withLooseNumbers(), 3);
        assertThat(read(held, "v")).containsExactly(-1, 1L << 53);
        assertBadInput(() -> putWhole(client, NUMBER, 4), "is float64, and this write is int64");

        Column column = restoreAs(reading(4)).take("train").column("v");

        assertThat(column.field()).isEqualTo(REAL);
        assertThat(column.values().toArray(JAVA_DOUBLE)).containsExactly(-1, 0x1p53, 0.5, 3);
        assertThat(column.value(3).get(JAVA_DOUBLE, 0)).isEqualTo(3);
        assertThat(column.memory().get(JAVA_DOUBLE, column.offset(0))).isEqualTo(-1);
    }

    @Test
    void oneTypedWriteOrADeclarationKeepsThemIntegers() {
        Client client = host(reading(4).field("declared", NUMBER));
        putWhole(client, NUMBER.withLooseNumbers(), 1);
        putWhole(client, NUMBER, (1L << 53) + 1);
        putWhole(client, NUMBER.withLooseNumbers(), 1);
        put(client, draft -> draft.column("declared", NUMBER.withLooseNumbers()), 0);

        assertBadInput(() -> putReal(client, 0.5), "is int64, and this write is float64");
        assertBadInput(() -> put(client, draft -> draft.column("declared", REAL), 0), "is int64");
    }

    @Test
    void aRefusedWriteWidensNothing() {
        Client client = host(reading(4));
        put(client, draft -> draft.keys(List.of("taken")), 0);
        putWhole(client, NUMBER.withLooseNumbers(), 1);

        assertBadInput(
                () -> put(
                        client,
                        draft -> {
                            draft.column("v", REAL);
                            draft.keys(List.of("taken"));
                        },
                        0),
                "taken");

        assertThat(client.fields()).contains(entry("v", NUMBER));
    }

    @Test
    void aLooseShapeComesToVaryAndAnEmptyBatchKeepsTheRest() {
        Client client = host(reading(3));
        put(client, draft -> draft.column("v", EMPTY_LISTS, new int[1]), 0);
        putImage(client, 1, 2);
        assertThat(client.fields()).contains(entry("v", Field.of(UINT8, VARIES, 2, 3)));
        putImage(client, 2, 1);

        Client restored = restoreAs(reading(3));
        Column column = restored.take("train").column("v");

        assertThat(restored.get(new long[0], "v").column("v").field()).isEqualTo(Field.of(UINT8, VARIES, VARIES, 3));
        assertThat(IntStream.range(0, 3).mapToObj(column::shape))
                .containsExactly(new int[] {0, 0, 3}, new int[] {1, 2, 3}, new int[] {2, 1, 3});
        assertThat(column.values().toArray(JAVA_BYTE)).containsExactly(1, 2, 3, 4, 5, 6, 1, 2, 3, 4, 5, 6);
    }

    @Test
    void emptyListsGoOnlyWithWhatCanBeAList() {
        Client client = host(reading(3));
        put(client, draft -> draft.column("v", EMPTY_LISTS, new int[1]), 0);

        assertBadInput(() -> putReal(client, 0.5), "empty lists go only with");
        assertThat(client.fields()).doesNotContainKey("v");
    }

    @Test
    void jsonBecomesObjectsUnlessItIsDeclared() {
        Client client = host(reading(3).field("declared", Field.JSON));
        long[] first = put(client, draft -> draft.column("v", EMPTY_LISTS, new int[1]), 0);
        put(client, draft -> draft.json("v", List.of("{\"a\": [1]}")), 0);
        assertThat(client.get(first, "v").column("v").texts()).containsExactly("[]");
        put(client, draft -> draft.objects("v", List.of(Map.of(7L, Double.POSITIVE_INFINITY))), 0);
        assertBadInput(() -> put(client, draft -> draft.objects("declared", List.of(1L)), 0), "is json");
        List<Object> expected = List.of(List.of(), Map.of("a", List.of(1L)), Map.of(7L, Double.POSITIVE_INFINITY));

        Column column = restoreAs(reading(3).field("declared", Field.JSON))
                .take("train")
                .column("v");

        assertThat(IntStream.range(0, 3).mapToObj(column::object)).isEqualTo(expected);
        assertThat(IntStream.range(0, 3).mapToObj(row -> ObjectCodec.decode(column.bytes(row))))
                .isEqualTo(expected);
    }

    @Test
    void aRestoreMayDeclareWhatTheFieldCouldHaveBecome() {
        putWhole(host(reading(1)), NUMBER.withLooseNumbers(), 2);

        Client restored = restoreAs(reading(1).field("v", REAL));

        assertThat(restored.take("train").column("v").values().toArray(JAVA_DOUBLE))
                .containsExactly(2);
        assertBadInput(() -> restoreAs(reading(1).field("v", Field.of(FLOAT32))), "declared as float32");
        assertBadInput(() -> reading(1).field("v", Field.NULL).build(), "cannot be declared as null");
    }

    private static long[] putWhole(Client client, Field type, long... numbers) {
        return put(client, draft -> draft.column("v", type).copyFrom(numbers), numbers);
    }

    private static void putReal(Client client, double number) {
        put(client, draft -> draft.column("v", REAL).copyFrom(new double[] {number}), 0);
    }

    private static void putImage(Client client, int height, int width) {
        Field type = Field.of(UINT8, VARIES, width, 3).withLooseShape();
        put(client, draft -> draft.column("v", type, new int[] {height}).copyFrom(new byte[] {1, 2, 3, 4, 5, 6}), 0);
    }
}
