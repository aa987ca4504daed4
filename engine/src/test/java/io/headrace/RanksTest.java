package io.headrace;

import static io.headrace.TakeResult.ENDED;
import static io.headrace.TakeResult.TIMED_OUT;
import static io.headrace.testing.Eventually.PATIENCE;
import static io.headrace.testing.Numbers.ackWith;
import static io.headrace.testing.Numbers.batchesToTheEnd;
import static io.headrace.testing.Numbers.concat;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.poll;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.putGrouped;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.testing.Background;
import io.headrace.testing.Eventually;
import io.headrace.testing.Lane;
import io.headrace.testing.Peer;
import io.headrace.testing.StoreFixture;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class RanksTest extends StoreFixture {
    private static Source rank(int rank) {
        return Source.of("train").rank(rank);
    }

    @Test
    void aStepsSharesAreFixedWhenTheFirstRankAsks() {
        Client client = host(small(train(4).ranks(2)));
        put(client, range(0, 8));

        assertThat(step(client, 1)).isEqualTo("0: [2, 3]");
        put(client, draft -> draft.births(new long[] {0}), 99);

        assertThat(step(client, 1)).isEqualTo("1: [5, 6]");
        assertThat(step(client, 0)).isEqualTo("0: [0, 1]");
        assertThat(step(client, 0)).isEqualTo("1: [99, 4]");
        assertThat(poll(client, rank(0))).isEqualTo(TIMED_OUT);
    }

    @Test
    void aTakeNeedsARankThatExists() {
        Client client = host(small(train(4).ranks(2)).consumer("log", 1, "x"));
        put(client, 0, 1);

        assertBadInput(() -> client.take("train"), "needs a `rank` from 0 to 1");
        assertBadInput(() -> client.take(rank(2)), "not 2");
        assertBadInput(() -> client.take(rank(-1)), "from 0 to 1, not -1");
        assertThat(client.take("log").step()).isEqualTo(-1);
        assertThat(client.take(Source.of("log").rank(0)).step()).isZero();
    }

    @ParameterizedTest
    @CsvSource({
        "THREAD, 10, false, '[[2, 1], [2, 1], [2, 0], [2, 0]]'",
        "RING, 13, false, '[[2, 2], [2, 1], [2, 1], [2, 1]]'",
        "RING, 1, false, '[[1], [0], [0], [0]]'",
        "THREAD, 0, false, '[[], [], [], []]'",
        "RING, 15, true, '[[2], [2], [2], [2]]'"
    })
    void everyRankGetsTheSameNumberOfSteps(Lane lane, int samples, boolean dropLast, String sizes) throws Exception {
        Client client = host(small(train(8).ranks(4).dropLast(dropLast)));
        var ranks = new Background<>(() -> Background.together(
                4,
                rank -> batchesToTheEnd(closeLater(lane.connect(store)), rank(rank)).stream()
                        .map(share -> share.length)
                        .toList()));

        put(client, range(0, samples));
        client.seal();

        assertThat(ranks.result()).hasToString(sizes);
        assertThat(client.stats().size()).isZero();
    }

    @Test
    void ranksThatAckOnlyAfterABarrierAllReachTheEnd() throws Exception {
        Client client = host(small(train(2).ranks(2)));
        put(client, 0, 1);
        client.seal();
        List<Client> ranks = List.of(client, client());
        List<Batch> held = List.of(ranks.get(0).take(rank(0)), ranks.get(1).take(rank(1)));

        assertThat(Background.together(2, rank -> ranks.get(rank).take(rank(rank), PATIENCE)))
                .containsOnlyNulls();

        held.forEach(Batch::ack);
        assertThat(client.stats().size()).isZero();
    }

    @Test
    void anEmptyShareIsReadAndAckedLikeAnyOther() {
        Client client = host(small(train(2).ranks(2).outputs("reward")).consumer("log", 1, "reward"));
        put(client, 1);
        client.seal();

        for (int rank : new int[] {0, 1}) {
            client.batches(rank(rank)).forEach(share -> ackWith(share, "reward"));
        }

        assertThat(read(client.take("log"), "reward")).containsExactly(10);
    }

    @Test
    void groupsAreNeverSplitEvenInTheLastStep() {
        Client client = host(small(train(8).ranks(2).groupSize(2)));
        putGrouped(client, 10, 20, 30, 31, 21, 11);
        client.seal();

        assertThat(step(client, 0)).isEqualTo("0: [10, 11, 20, 21]");
        assertThat(step(client, 1)).isEqualTo("0: [30, 31]");
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 4})
    void sharesAreBalancedToWithinTwoPercentOfTheirMeanLength(int groupSize) {
        Client client = host(small(train(256).ranks(8).groupSize(groupSize).lengthField("x")));
        Random random = new Random(groupSize);
        for (int step = 0; step < 20; step++) {
            long[] lengths = LongStream.generate(() -> (long) Math.exp(5.5 + 0.5 * random.nextGaussian()))
                    .limit(256)
                    .toArray();
            put(
                    client,
                    draft -> draft.groups(
                            LongStream.range(0, 256).map(row -> row / groupSize).toArray()),
                    lengths);

            List<long[]> shares = IntStream.range(0, 8)
                    .mapToObj(rank -> next(client, rank(rank)))
                    .toList();

            assertThat(concat(shares)).containsExactlyInAnyOrder(lengths);
            assertThat(shares).allSatisfy(share -> {
                assertThat(share).hasSize(32);
                assertThat(8.0 * LongStream.of(share).sum())
                        .isLessThan(1.02 * LongStream.of(lengths).sum());
            });
        }
    }

    @Test
    void aDeadRanksShareGoesToItsReplacementAndToNoOtherRank() throws Exception {
        Client client = host(small(train(4).ranks(2)));
        put(client, range(0, 8));
        client.seal();
        String name = name();
        Peer doomed = spawn(() -> Client.attach(name).take(rank(1))).finished();
        var survivor = new Background<>(() -> batchesToTheEnd(client, rank(0)));
        Eventually.holds(
                "rank 0 has had its shares",
                () -> client.stats().consumer("train").acked() == 4);

        doomed.kill();

        assertThat(survivor.result()).containsExactly(range(0, 2), range(4, 6));
        spawn(() -> {
                    Client replacement = Client.attach(name);
                    assertThat(step(replacement, 1)).isEqualTo("0: [2, 3]");
                    assertThat(step(replacement, 1)).isEqualTo("1: [6, 7]");
                    assertThat(replacement.take(rank(1))).isNull();
                })
                .finished();
        assertThat(client.stats().size()).isZero();
    }

    @Test
    void sharesAndStepsOutliveTheHost() throws Exception {
        String name = name();
        Peer host = spawn(
                () -> Store.create(name, small(train(4).ranks(2)).keep(true).build()));
        Client client = attach();
        put(client, range(0, 12));
        step(client, 0);
        Batch held = client.take(rank(0));

        host.kill();
        host(small(train(4).ranks(2)).keep(true));

        held.release();
        assertThat(IntStream.of(1, 1, 1, 0, 0).mapToObj(rank -> step(client, rank)))
                .containsExactly("0: [2, 3]", "1: [6, 7]", "2: [10, 11]", "1: [4, 5]", "2: [8, 9]");
    }

    @Test
    void aSnapshotRestoresUnderAnotherNumberOfRanksAtTheFirstUnfinishedStep() {
        Client before = host(small(train(4).ranks(2)));
        put(before, range(0, 12));
        step(before, 0);
        step(before, 1);
        step(before, 0);
        before.take(rank(1));

        Client client = restoreAs(small(train(6).ranks(3)));

        assertThat(IntStream.range(0, 3).mapToObj(rank -> step(client, rank)))
                .containsExactly("1: [6, 7]", "1: [8, 9]", "1: [10, 11]");
    }

    @Test
    void aRetriedRowMakesAFurtherStepForEveryRank() throws Exception {
        Client client = host(small(train(2).ranks(2)));
        put(client, 0, 1);
        client.seal();
        Batch share = client.take(rank(0));
        Client other = client();
        var others = new Background<>(() -> batchesToTheEnd(other, rank(1)));
        Eventually.holds(
                "rank 1 has had its share",
                () -> client.stats().consumer("train").acked() == 1);

        share.retry(0);
        share.ack();

        assertThat(step(client, 0)).isEqualTo("1: [0]");
        assertThat(others.result()).containsExactly(new long[] {1}, new long[0]);
    }

    @Test
    void noRowCanBeRetriedOnceAnotherRankHasEnded() {
        Client client = host(small(train(2).ranks(2)));
        put(client, 0, 1);
        client.seal();
        assertThat(batchesToTheEnd(client, rank(1))).hasSize(1);
        Batch share = client.take(rank(0));

        share.retry(0);

        assertBadInput(share::ack, "no row can be retried now");
        share.release();
        assertThat(step(client, 0)).isEqualTo("0: [0]");
    }

    @Test
    void aPoisonSampleIsDroppedAloneWhileTheRanksKeepInStep() {
        Client client = host(small(train(4).ranks(2).maxDeliveries(2)));
        put(client, range(0, 4));
        client.seal();
        client.take(rank(0)).release();

        assertThat(step(client, 0)).isEqualTo("0: []");
        assertThat(step(client, 1)).isEqualTo("0: [2, 3]");
        client.take(rank(0)).release();

        assertThat(step(client, 0)).isEqualTo("1: []");
        assertThat(step(client, 1)).isEqualTo("1: [1]");
        assertThat(List.of(poll(client, rank(0)), poll(client, rank(1)))).containsOnly(ENDED);
        assertThat(client.stats().consumer("train").dropped()).isOne();
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void replacementsStartAtTheEarliestStepThatAnyRankHasOpen(boolean hostDiesToo) {
        Client first = host(small(train(4).ranks(2)).keep(true));
        Client second = client();
        put(first, range(0, 12));
        assertThat(List.of(step(first, 0), step(first, 0))).containsExactly("0: [0, 1]", "1: [4, 5]");
        assertThat(step(second, 1)).isEqualTo("0: [2, 3]");
        second.take(rank(1));
        first.abort("preempted");
        second.abort("preempted too");
        awaitWarning("(preempted)");
        awaitWarning("preempted too");
        if (hostDiesToo) {
            store.close();
            host(small(train(4).ranks(2)).keep(true));
        }

        Client newFirst = client();
        Client newSecond = client();
        assertThat(List.of(step(newFirst, 0), step(newSecond, 1))).containsExactly("1: []", "1: [6, 7]");
        assertThat(List.of(step(newFirst, 0), step(newSecond, 1))).containsExactly("2: [8, 9]", "2: [10, 11]");
    }

    @Test
    void anotherClientOfTheSameProcessGoesOnWhereTheRankWas() {
        Client client = host(small(train(2).ranks(2)));
        put(client, range(0, 6));
        assertThat(step(client, 0)).isEqualTo("0: [0]");
        try (Client beside = client()) {
            assertThat(step(beside, 0)).isEqualTo("1: [2]");
        }
        Eventually.holds("it has gone", () -> client.stats().clients() == 1);

        assertThat(step(client(), 0)).isEqualTo("2: [4]");
    }

    /** Takes and acks a share. */
    private static String step(Client client, int rank) {
        Batch share = client.take(rank(rank), PATIENCE);
        String text = share.step() + ": " + Arrays.toString(read(share, "x"));
        share.ack();
        return text;
    }
}
