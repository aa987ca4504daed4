package io.headrace;

import static io.headrace.spec.DataType.INT32;
import static io.headrace.spec.Field.VARIES;
import static io.headrace.testing.Numbers.NUMBER;
import static io.headrace.testing.Numbers.amend;
import static io.headrace.testing.Numbers.poll;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.read;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Field;
import io.headrace.testing.OnBothLanes;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Nulls, optional inputs and nested fields. */
class NullsTest extends OnBothLanes {
    private static final int[] DENSE = {};

    @Test
    void aNullMakesItsSampleReadyAndNeverPassesForANumber() {
        Client client = host(small().consumer("train", 3, "reward", "answer"));
        put(
                client,
                draft -> {
                    draft.column("reward", NUMBER, DENSE, new boolean[] {true, false, true})
                            .copyFrom(new long[] {7, 9});
                    draft.text("answer", Arrays.asList(null, "", "c"));
                },
                0,
                1,
                2);

        Batch batch =
                restoreAs(small().consumer("train", 3, "reward", "answer")).take("train");

        assertThat(numbers(batch, "reward")).containsExactly(7L, null, 9L);
        assertThat(batch.column("answer").texts()).containsExactly(null, "", "c");
        assertBadInput(batch.column("reward")::values, "`reward` has nulls", "isPresent");
    }

    @Test
    void aBatchWithoutTheFieldsNullsIsStillOneView() {
        Client client = host(small().consumer("train", 2, "reward"));
        put(client, draft -> draft.nulls("reward"), 0, 1);
        put(client, draft -> draft.column("reward", NUMBER).copyFrom(new long[] {3, 4}), 2, 3);
        assertThat(numbers(client.take("train"), "reward")).containsExactly(null, null);

        Batch batch = client.take("train");

        assertThat(batch.column("reward").isPacked()).isTrue();
        assertThat(read(batch, "reward")).containsExactly(3, 4);
    }

    @Test
    void aNullCannotHaveASize() {
        Client client = host(small(train(1)));
        try (Draft draft = client.draft(2)) {
            boolean[] present = {true, false};
            assertBadInput(
                    () -> draft.column("t", Field.of(INT32, VARIES), new int[] {1, 1}, present), "row 1 is null");
            assertBadInput(() -> draft.column("t", NUMBER, DENSE, new boolean[1]), "1 flags for 2 samples");
        }
    }

    @Test
    void anOptionalInputIsNeverWaitedFor() {
        Client client = host(small(train(2).optional("hint", "unwritten")));
        long[] ids = put(client, 0, 1);
        amend(client, new long[] {ids[1]}, "hint", 5);

        Batch batch = client.take("train");

        assertThat(batch.fields()).containsExactly("x", "hint", "unwritten");
        assertThat(numbers(batch, "hint")).containsExactly(null, 5L);
        assertThat(batch.column("unwritten").texts()).containsExactly(null, null);
        assertThat(warnings).isEmpty();
        assertBadInput(() -> train(1).optional("x").build(), "`x` cannot be both");
    }

    @Test
    void aNestedFieldBringsTheLeavesThatTheBatchHas() {
        Client client = host(small().consumer("whole", 2, "obs").consumer("leaf", 1, "obs.pos"));
        putNested(client, "obs.pos", 1);
        putNested(client, "obs.speed", 2);
        putNested(client, "obs.pos", 3);
        putNested(client, "obs.pos", 4);

        Batch mixed = client.take("whole");
        Batch even = client.take("whole");

        assertThat(mixed.fields()).containsExactly("obs", "obs.pos", "obs.speed");
        assertThat(numbers(mixed, "obs.speed")).containsExactly(null, 2L);
        assertThat(even.fields()).containsExactly("obs", "obs.pos");
        assertThat(read(even, "obs.pos")).containsExactly(3, 4);
        assertThat(client.take("leaf").fields()).containsExactly("obs.pos");
        assertThat(client.get(even.ids(), "obs").fields()).containsExactly("obs", "obs.pos");
    }

    @Test
    void aDotAloneNestsNothing() {
        Client client = host(small().consumer("train", 1, "reward"));
        long[] ids = put(client, draft -> draft.column("reward.format", NUMBER), 0);
        assertThat(client.stats().consumers().get("train").ready()).isZero();
        amend(client, ids, "reward", 1);

        assertThat(client.take("train").fields()).containsExactly("reward");
    }

    @Test
    void theReaderOfANestedFieldWaitsForAStageThatDeclaresALeaf() {
        Client client = host(small(ConsumerSpec.builder("stage", 1, "obs").outputs("obs.speed"))
                .consumer("train", 1, "obs"));
        putNested(client, "obs.pos", 1);
        assertThat(poll(client, "train")).isEqualTo(TakeResult.TIMED_OUT);

        Batch staged = client.take("stage");
        staged.results().column("obs.speed", NUMBER).copyFrom(new long[] {8});
        staged.ack();

        assertThat(read(client.take("train"), "obs.speed")).containsExactly(8);
    }

    @Test
    void aNullChunkFieldLeavesTheOthersTheirWindow() {
        Client client = host(small(ConsumerSpec.builder("train", 1, "a", "b").chunk(2, "a", "b")));
        try (Draft draft = client.draft(1)) {
            draft.column("a", Field.of(INT32, 2)).copyFrom(new int[] {4, 5});
            draft.nulls("b");
            draft.put();
        }

        Batch batch = client.take("train");

        assertThat(batch.column("a").values().toArray(JAVA_INT)).containsExactly(4, 5);
        assertThat(batch.column("b").isPresent(0)).isFalse();
    }

    private static void putNested(Client client, String leaf, long number) {
        try (Draft draft = client.draft(1)) {
            draft.nested("obs");
            draft.column(leaf, NUMBER).copyFrom(new long[] {number});
            draft.put();
        }
    }

    private static List<Long> numbers(Samples samples, String field) {
        Column column = samples.column(field);
        return IntStream.range(0, samples.size())
                .mapToObj(row -> column.isPresent(row) ? column.value(row).get(JAVA_LONG, 0) : null)
                .toList();
    }
}
