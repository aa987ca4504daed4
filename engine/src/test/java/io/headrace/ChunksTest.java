package io.headrace;

import static io.headrace.TakeResult.TIMED_OUT;
import static io.headrace.spec.Select.UNIFORM;
import static io.headrace.spec.WhenFull.EVICT;
import static io.headrace.testing.Numbers.poll;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.read;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.testing.OnBothLanes;
import java.util.ArrayDeque;
import java.util.Arrays;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Step s of episode e has the value 1000 e + s in {@code actions}, and that and its negative in {@code frames}. */
class ChunksTest extends OnBothLanes {
    private static final Field ACTIONS = Field.of(DataType.INT32, Field.VARIES);
    private static final Field FRAMES = Field.of(DataType.INT32, Field.VARIES, 2);

    private static ConsumerSpec.Builder chunked(int batch) {
        return ConsumerSpec.builder("train", batch, "x", "actions", "frames")
                .chunk(8, "actions", "frames")
                .seed(4);
    }

    private static int[] steps(long episode, int from, int count) {
        return IntStream.range(from, from + count)
                .map(step -> (int) (1000 * episode + step))
                .toArray();
    }

    private static int[] frames(int[] steps) {
        return Arrays.stream(steps).flatMap(step -> IntStream.of(step, -step)).toArray();
    }

    private static int lengthOf(long episode) {
        return (int) (episode * 37 % 101);
    }

    private static void putEpisode(Client client, long episode, int length) {
        put(
                client,
                draft -> {
                    draft.column("actions", ACTIONS, new int[] {length}).copyFrom(steps(episode, 0, length));
                    draft.column("frames", FRAMES, new int[] {length}).copyFrom(frames(steps(episode, 0, length)));
                },
                episode);
    }

    private static void assertIsWindow(Batch batch, int row, int length) {
        int[] expected = steps(read(batch, "x")[row], batch.start(row), Math.min(8, length));
        assertThat(batch.start(row)).isBetween(0, length - expected.length);
        assertThat(batch.column("actions").value(row).toArray(JAVA_INT)).isEqualTo(expected);
        assertThat(batch.column("frames").value(row).toArray(JAVA_INT)).isEqualTo(frames(expected));
        assertThat(batch.column("frames").shape(row)).containsExactly(expected.length, 2);
    }

    @Test
    void noChunkCrossesAnEpisodeOrReadsAnEvictedOneWhileTheStoreWraps() {
        Client client = host(small(chunked(4).select(UNIFORM).reuseUntilEvicted())
                .memory("128KiB")
                .whenFull(EVICT));
        Deque<Batch> held = new ArrayDeque<>();
        for (long episode = 0; episode < 1500; episode++) {
            putEpisode(client, episode, lengthOf(episode));
            if (episode % 50 == 0) {
                held.add(client.take("train", ZERO));
                try (Samples live = client.get(held.getLast().ids(), "x")) {
                    assertThat(read(live, "x")).isEqualTo(read(held.getLast(), "x"));
                }
            }
            if (episode % 50 == 0 && held.size() > 2) {
                Batch oldest = held.remove();
                for (int row = 0; row < oldest.size(); row++) {
                    assertIsWindow(oldest, row, lengthOf(read(oldest, "x")[row]));
                }
                oldest.ack();
            }
        }

        assertThat(client.stats().consumer("train").evicted()).isGreaterThan(1000);
    }

    @Test
    void everyStartIsDrawnAndAShorterEpisodeComesWhole() {
        Client client = host(small(chunked(3).reuse(200)));
        int[] lengths = {12, 5, 0};
        IntStream.range(0, 3).forEach(episode -> putEpisode(client, episode, lengths[episode]));
        client.seal();

        Set<Integer> starts = new HashSet<>();
        for (Batch batch : client.batches("train")) {
            IntStream.range(0, 3).forEach(row -> assertIsWindow(batch, row, lengths[row]));
            starts.add(batch.start(0));
        }

        assertThat(starts).containsExactlyInAnyOrder(0, 1, 2, 3, 4);
    }

    @Test
    void episodesOfOneFixedLengthAreCutToo() {
        Client client = host(small(chunked(1)).consumer("whole", 1, "frames"));
        put(
                client,
                draft -> {
                    draft.column("actions", Field.of(DataType.INT32, 20)).copyFrom(steps(3, 0, 20));
                    draft.column("frames", Field.of(DataType.INT32, 20, Field.VARIES), new int[] {2})
                            .copyFrom(frames(steps(3, 0, 20)));
                },
                3);

        Batch batch = client.take("train");

        assertIsWindow(batch, 0, 20);
        assertThat(batch.column("actions").field()).isEqualTo(ACTIONS);
        assertThat(client.take("whole").column("frames").shape(0)).containsExactly(20, 2);
    }

    @Test
    void aWriteThatWouldMakeTheLengthsDifferIsRefused() {
        Client client = host(small(chunked(1)).consumer("label", 1, "actions"));
        assertBadInput(
                () -> put(
                        client,
                        draft -> {
                            draft.column("actions", ACTIONS, new int[] {3}).copyFrom(new int[3]);
                            draft.column("frames", FRAMES, new int[] {4}).copyFrom(new int[8]);
                        },
                        0),
                "equal in length",
                "`actions` has 3",
                "`frames` has 4");
        long[] ids = put(
                client, draft -> draft.column("actions", ACTIONS, new int[] {3}).copyFrom(new int[3]), 0);

        try (Amendment amendment = client.amend(ids)) {
            amendment.column("frames", FRAMES, new int[] {2}).copyFrom(new int[4]);
            assertBadInput(amendment::apply, "`frames` has 2");
        }
        try (Batch batch = client.take("label")) {
            batch.results().column("frames", FRAMES, new int[] {1}).copyFrom(new int[2]);
            assertBadInput(batch::ack, "`frames` has 1");
        }
        assertThat(poll(client, "train")).isEqualTo(TIMED_OUT);
    }

    @Test
    void onlyArraysAmongTheInputsCanBeCut() {
        assertBadInput(() -> train(1).chunk(8), "chunk_fields");
        assertBadInput(() -> train(1).chunk(8, "y"), "its inputs");
        assertBadInput(() -> train(1).chunk(0, "x"), "chunk must be from 1");
        assertBadInput(() -> put(host(small(train(1).chunk(8, "x"))), 1), "chunk_fields", "int64");
    }
}
