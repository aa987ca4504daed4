package io.headrace;

import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.range;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.headrace.internal.client.Packing;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.testing.StoreFixture;
import io.headrace.value.ArrayValue;
import java.io.IOException;
import java.io.InputStream;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class MinibatchesTest extends StoreFixture {
    private static final Field TOKENS = Field.of(DataType.INT64, Field.VARIES);

    @Test
    void packsAsTheVectorsSay() throws IOException {
        ObjectMapper json = new ObjectMapper();
        try (InputStream in = getClass().getResourceAsStream("/vectors/minibatches.jsonl")) {
            for (String line : new String(in.readAllBytes(), UTF_8).lines().toList()) {
                JsonNode vector = json.readTree(line);
                long[] lengths = json.treeToValue(vector.get("lengths"), long[].class);
                int[] order = vector.has("order")
                        ? json.treeToValue(vector.get("order"), int[].class)
                        : IntStream.range(0, lengths.length).toArray();
                Packing packing = new Packing(
                        vector.path("size").asInt(99),
                        vector.path("max_tokens").asInt(99),
                        vector.has("bounds") ? json.treeToValue(vector.get("bounds"), long[].class) : null);

                assertThat(json.<JsonNode>valueToTree(packing.cut(order, lengths)))
                        .as(line)
                        .isEqualTo(vector.get("parts"));
            }
        }
    }

    @Test
    void aPartReadsLikeItsRowsOfTheBatchWhileThatIsHeld() {
        Client client = host(small(ConsumerSpec.builder("train", 3, "tokens", "text")));
        for (int i = 0; i < 2; i++) {
            try (Draft draft = client.draft(3)) {
                draft.column("tokens", TOKENS, new int[] {1, 0, 2}).copyFrom(new long[] {5, 6, 7});
                draft.text("text", Arrays.asList("a", null, "c"));
                draft.keys(List.of("x" + i, "y" + i, "z" + i));
                draft.groups(List.of("p", "q", "r"));
                draft.partition("val");
                draft.version(4);
                draft.put();
            }
        }
        Batch batch = client.take("train");
        List<Minibatch> parts =
                batch.minibatches(Minibatching.ofSize(2).epochs(3).shuffle(1));

        assertThat(parts).extracting(Minibatch::size).containsExactly(2, 1, 2, 1, 2, 1);
        for (Minibatch part : parts) {
            for (int row = 0; row < part.size(); row++) {
                assertThat(describe(part, row)).isEqualTo(describe(batch, part.batchRow(row)));
            }
            part.close();
        }
        Minibatch last = batch.minibatches(Minibatching.ofTokens(2)).getLast();
        assertThat(last.column("tokens").values().toArray(JAVA_LONG)).containsExactly(6, 7);
        batch.ack();
        assertThatIllegalStateException().isThrownBy(() -> last.column("text").text(0));
        assertThat(client.take("train", batch, Duration.ZERO)).isEqualTo(TakeResult.READY);
        assertThatIllegalStateException().isThrownBy(() -> last.column("text").text(0));
    }

    @Test
    void everyRankGetsAsManyParts() {
        Client client = host(small(train(24).ranks(3).lengthField("x")));
        Random random = new Random(5);
        put(client, random.longs(24 * 20 + 2, 0, 30).toArray());
        client.seal();

        for (int step = 0; step <= 20; step++) {
            List<Integer> counts = new ArrayList<>();
            for (int rank = 0; rank < 3; rank++) {
                Batch share = client.take(Source.of("train").rank(rank));
                List<Minibatch> parts =
                        share.minibatches(Minibatching.ofTokens(40).size(3).shuffle(random.nextLong()));
                counts.add(parts.size());
                assertThat(parts.stream()
                                .flatMapToLong(part -> Arrays.stream(part.ids()))
                                .toArray())
                        .containsExactlyInAnyOrder(share.ids());
                assertThat(parts)
                        .allMatch(part -> part.size() <= 3
                                && Arrays.stream(part.column("x").values().toArray(JAVA_LONG))
                                                .sum()
                                        <= 40);
                share.ack();
            }
            assertThat(counts).containsOnly(counts.getFirst());
        }
    }

    @Test
    void aBudgetNeedsLengths() {
        Client client = host(small(train(2).ranks(2)).consumer("log", 2, "x"));
        put(client, range(0, 2));
        Minibatching budget = Minibatching.ofTokens(5);

        assertBadInput(
                () -> client.take(Source.of("train").rank(0)).minibatches(budget), "under ranks", "length_field");
        assertBadInput(() -> client.take("log").minibatches(budget), "needs a ragged input");
        assertBadInput(() -> Minibatching.ofSize(0), "size must be at least 1");
    }

    @Test
    void padsOnEitherSideToAnyLength() {
        Client client = host(small(ConsumerSpec.builder("train", 2, "tokens", "image", "steps", "text")));
        try (Draft draft = client.draft(2)) {
            draft.column("tokens", TOKENS, new int[] {2, 1}).copyFrom(new long[] {5, 6, 7});
            draft.column("image", Field.of(DataType.INT8, Field.VARIES, Field.VARIES), new int[] {1, 2, 2, 1})
                    .copyFrom(new byte[] {1, 2, 3, 4});
            draft.column("steps", Field.of(DataType.FLOAT32, Field.VARIES, 2), new int[] {0, 1}, new boolean[] {
                        false, true
                    })
                    .copyFrom(new float[] {1, 2});
            draft.text("text", List.of("a", "b"));
            draft.put();
        }
        Batch batch = client.take("train");
        Column tokens = batch.column("tokens");

        assertThat(shown(tokens.padded(Padding.RIGHT))).isEqualTo("[2, 2]: [5, 6, 7, 0]");
        assertThat(shown(tokens.padded(Padding.LEFT.fill(-1).length(3)))).isEqualTo("[2, 3]: [-1, 5, 6, -1, -1, 7]");
        assertThat(shown(tokens.mask(Padding.LEFT))).isEqualTo("[2, 2]: [true, true, false, true]");
        assertThat(tokens.packedOffsets()).containsExactly(0, 2, 3);
        assertThat(shown(batch.column("image").padded(Padding.LEFT))).isEqualTo("[2, 2, 2]: [0, 0, 1, 2, 3, 0, 4, 0]");
        assertThat(shown(batch.column("steps").padded(Padding.RIGHT.fill(0.5))))
                .isEqualTo("[2, 1, 2]: [0.5, 0.5, 1.0, 2.0]");
        assertThat(shown(batch.column("steps").mask(Padding.RIGHT))).isEqualTo("[2, 1]: [false, true]");
        assertBadInput(() -> tokens.padded(Padding.RIGHT.length(1)), "row 0 has a length of 2");
        assertBadInput(() -> tokens.padded(Padding.RIGHT.fill(0.5)), "int64 cannot hold the fill 0.5");
        assertBadInput(() -> batch.column("image").padded(Padding.RIGHT.fill(128)), "int8 cannot hold");
        assertBadInput(() -> batch.column("text").mask(Padding.RIGHT), "`text`", "not arrays");
    }

    private static List<Object> describe(Samples samples, int row) {
        return Arrays.asList(
                samples.id(row),
                samples.key(row),
                samples.groupText(row),
                samples.version(row),
                samples.partition(row),
                samples.column("text").text(row),
                Arrays.toString(samples.column("tokens").value(row).toArray(JAVA_LONG)));
    }

    private static String shown(ArrayValue array) {
        return array.shape() + ": "
                + IntStream.range(0, array.size()).mapToObj(array::element).toList();
    }
}
