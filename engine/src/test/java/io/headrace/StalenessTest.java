package io.headrace;

import static io.headrace.TakeResult.ENDED;
import static io.headrace.TakeResult.TIMED_OUT;
import static io.headrace.testing.Eventually.PATIENCE;
import static io.headrace.testing.Numbers.ackWith;
import static io.headrace.testing.Numbers.amend;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.poll;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.putGrouped;
import static io.headrace.testing.Numbers.read;
import static io.headrace.testing.Numbers.tens;
import static io.headrace.testing.Numbers.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.StoreFullException;
import io.headrace.spec.ConsumerSpec;
import io.headrace.testing.Background;
import io.headrace.testing.OnBothLanes;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class StalenessTest extends OnBothLanes {
    @Test
    void advanceDropsCountsAndFreesWhatIsTooOld() {
        Client client = host(small(train(3).maxStaleness(1)));
        for (int version : new int[] {5, 3, 4, 0}) {
            putAt(client, version, version);
        }
        put(client, 99);

        client.advance(5);
        client.advance(2);
        putAt(client, 3, 3);

        assertThat(client.stats().size()).isEqualTo(3);
        assertThat(client.stats().consumer("train").dropped()).isEqualTo(3);
        Batch batch = client.take("train");
        assertThat(read(batch, "x")).containsExactly(5, 4, 99);
        assertThat(IntStream.range(0, 3).mapToLong(batch::version)).containsExactly(5L, 4L, -1L);
        assertBadInput(() -> client.advance(-1), "version");
        try (Draft draft = client.draft(1)) {
            draft.version(-1);
            assertBadInput(draft::put, "version");
        }
    }

    @Test
    void aStaleSampleIsDroppedForThatConsumerAlone() {
        Client client = host(small(train(1).maxStaleness(0)).consumer("log", 1, "x"));
        putAt(client, 0, 7);

        client.advance(1);

        assertThat(poll(client, "train")).isEqualTo(TIMED_OUT);
        assertThat(next(client, "log")).containsExactly(7);
        assertThat(client.stats().size()).isZero();
    }

    @Test
    void aWriteSetsTheVersionOrLeavesItAlone() {
        Client client =
                host(small(ConsumerSpec.builder("train", 1, "x", "reward").maxStaleness(0))
                        .consumer("rollout", 2, "x"));
        long[] ids = put(client, 0, 1);
        client.advance(3);
        Batch batch = client.take("rollout");
        batch.results().version(3);
        ackWith(batch, "response");
        amend(client, ids, "reward", 0, 0);
        assertThat(client.get(ids).version(1)).isEqualTo(3);

        try (Amendment amendment = client.amend(ids[1])) {
            amendment.version(4);
            write(amendment, "response", 0);
            amendment.apply();
        }
        client.advance(4);

        assertThat(next(client, "train")).containsExactly(1);
        assertThat(client.stats().size()).isZero();
    }

    @Test
    void aSampleHasTheLowestVersionOfTheWritesWhoseValuesItHolds() {
        Client client = host(small(train(9)));
        long[] ids = putAt(client, 3, 0, 1);
        assertThat(versionAfter(client, ids, "logp", 9)).isEqualTo(3);
        assertThat(versionAfter(client, ids, null, 12))
                .as("a write with no values")
                .isEqualTo(3);
        amend(client, ids, "x", 5, 6);
        assertThat(client.get(ids).version(0)).as("a write with no version").isEqualTo(3);

        client = restoreAs(small(train(9)));
        client.seal();
        ids = client.take("train").ids();
        assertThat(versionAfter(client, ids, "x", 10)).isEqualTo(9);
        assertThat(versionAfter(client, ids, "logp", 11)).isEqualTo(10);
    }

    private static long versionAfter(Client client, long[] ids, String field, long version) {
        try (Amendment amendment = client.amend(ids)) {
            amendment.version(version);
            if (field != null) {
                write(amendment, field, new long[ids.length]);
            }
            amendment.apply();
        }
        try (Samples samples = client.get(ids)) {
            assertThat(samples.version(1)).isEqualTo(samples.version(0));
            return samples.version(0);
        }
    }

    @Test
    void anIncompleteGroupGoesStaleAndFreesItsNumberWhileOthersStillGetItsMembers() {
        Client client = host(small(train(4).groupSize(4).maxStaleness(1)).consumer("log", 7, "x"));
        putAt(client, 0, 70, 71);
        client.advance(50);
        putAt(client, 0, 72);
        assertThat(client.stats().consumer("train").incompleteGroups()).isZero();

        client = restoreAs(small(train(4).groupSize(4).maxStaleness(1)).consumer("log", 7, "x"));
        for (long member = 74; member < 78; member++) {
            putAt(client, 50, member);
        }

        assertThat(next(client, "train")).containsExactly(74, 75, 76, 77);
        assertThat(client.stats().consumer("train").dropped()).isEqualTo(3);
        assertThat(next(client, "log")).containsExactly(70, 71, 72, 74, 75, 76, 77);
    }

    @Test
    void aGroupThatAStageFindsStaleSwallowsNoFreshMember() {
        Client client = host(small(train(2).groupSize(2))
                .consumer(ConsumerSpec.builder("score", 9)
                        .outputs("x")
                        .maxStaleness(0)
                        .build()));
        putAt(client, 0, 70);
        client.advance(1);
        putAt(client, 1, 71, 72);

        assertThat(client.stats().size()).isEqualTo(2);
    }

    @Test
    void aReusedDraftForgetsItsVersionGroupsAndPartition() {
        Client client = host(small(train(1)));
        Draft draft = client.draft(1, new Draft(), PATIENCE);
        draft.version(5);
        draft.groups(new long[] {5});
        draft.partition("val");
        client.drop(draft.put());

        write(client.draft(1, draft, PATIENCE), "x", 1);
        draft.put();

        Batch batch = client.take("train");
        assertThat(List.of(batch.version(0), batch.group(0))).containsOnly(-1L);
        assertThat(batch.partition()).isNull();
    }

    @Test
    void aLentBatchCanBeAckedButDoesNotComeAgainOnceStale() {
        Client client = host(small(train(1).maxStaleness(0)));
        putAt(client, 0, 1, 2);
        Batch acked = client.take("train");
        Batch released = client.take("train");

        client.advance(1);
        acked.ack();
        released.release();

        assertThat(client.stats().consumer("train"))
                .returns(1L, ConsumerStats::acked)
                .returns(1L, ConsumerStats::dropped);
        assertThat(poll(client, "train")).isEqualTo(TIMED_OUT);
    }

    @Test
    void aGroupHasItsLowestVersion() {
        Client client = host(small(train(2).groupSize(2).maxStaleness(1)));
        putAt(client, 0, 10, 30);
        putAt(client, 1, 20);
        putAt(client, 2, 11, 21);

        client.advance(2);
        putAt(client, 2, 31);

        assertThat(client.stats().consumer("train").dropped()).isEqualTo(3);
        assertThat(client.stats().consumer("train").incompleteGroups())
                .as("31 has begun a new group")
                .isOne();
        assertThat(next(client, "train")).containsExactly(20, 21);
    }

    @Test
    void aShareThatWaitsForItsRankLosesItsStaleSamplesAndKeepsItsStep() {
        Client client = host(small(train(4).ranks(2).maxStaleness(0)));
        putAt(client, 0, 0, 1, 2);
        putAt(client, 1, 3);
        next(client, Source.of("train").rank(0));

        client.advance(1);

        Batch share = client.take(Source.of("train").rank(1));
        assertThat(read(share, "x")).containsExactly(3);
        assertThat(share.step()).isZero();
    }

    @Test
    void aSampleThatIsStaleForAStageHoldsUpNoLaterOne() {
        Client client = host(
                small(ConsumerSpec.builder("score", 1, "x").outputs("reward").maxStaleness(0))
                        .consumer("train", 1, "x", "reward"));
        putAt(client, 0, 1);
        client.seal();

        client.advance(1);

        assertThat(poll(client, "train")).isEqualTo(ENDED);
    }

    @Test
    void versionsAreRestoredAndJudgedByTheNewLimit() {
        Client before = host(small(train(1).maxStaleness(5)));
        putAt(before, 6, 6);
        putAt(before, 8, 8);
        putAt(before, 9, 9);
        before.advance(10);

        Client client = restoreAs(small(train(1).maxStaleness(2)));

        assertThat(client.stats().size()).isEqualTo(2);
        client.advance(11);
        assertThat(next(client, "train")).containsExactly(9);
    }

    @Test
    void putsWaitAtMaxPendingUntilASampleIsAckedOrDropped() throws Exception {
        Client client = host(small(train(1).maxPending(2).maxStaleness(0)).consumer("log", 100, "x"));
        Client producer = client();
        putAt(producer, 0, 0, 1);
        Batch lent = client.take("train");
        assertThatThrownBy(() -> client.draft(1, Duration.ZERO).put())
                .isInstanceOf(StoreFullException.class)
                .hasMessageContainingAll("train has 2 samples pending", "`max_pending`");

        var first = new Background<>(() -> putAt(producer, 1, 2)).parked();
        lent.ack();
        first.result();
        var second = new Background<>(() -> putAt(producer, 1, 3)).parked();
        client.advance(1);

        second.result();
        assertThat(client.stats().consumer("train").ready()).isEqualTo(2);
    }

    @Test
    void aPutThatOnlyAddsToBegunGroupsPassesMaxPending() {
        Client client = host(small(train(2).groupSize(2).maxPending(2)));
        putGrouped(client, 10, 20);
        Draft another = client.draft(1, Duration.ZERO);
        another.groups(new long[] {3});

        assertThatThrownBy(another::put).hasMessageContaining("`max_pending`");

        putGrouped(client, 21, 11);
        assertThat(next(client, "train")).containsExactly(10, 11);
    }

    @Test
    void aVersionMayBeWrittenWhereAGroupedConsumerDoesNotRead() {
        Client client = host(small(train(2).groupSize(2).maxStaleness(0).partitions("rollouts"))
                .consumer("log", 1, "x"));

        try (Amendment amendment = client.amend(put(client, 1))) {
            amendment.version(7);
            amendment.apply();
        }

        assertThat(client.take("log").version(0)).isEqualTo(7);
    }

    @Test
    void aLongStaleRunIsFreedInHoweverManyPieces() {
        int samples = 20_000;
        Client client =
                host(small(train(1).maxStaleness(0)).consumer("log", 100, "y").capacity(samples));
        long[] ids = put(client, draft -> draft.version(0), new long[samples]);
        for (int first = 0; first < samples; first += 200) {
            long[] everyOther = IntStream.iterate(first, row -> row + 2)
                    .limit(100)
                    .mapToLong(row -> ids[row])
                    .toArray();
            amend(client, everyOther, "y", everyOther);
            client.take("log").ack();
        }

        client.advance(1);

        assertThat(client.stats().size()).isEqualTo(samples / 2);
    }

    private static long[] putAt(Client client, long version, long... numbers) {
        return put(
                client,
                draft -> {
                    draft.version(version);
                    draft.groups(tens(numbers));
                },
                numbers);
    }
}
