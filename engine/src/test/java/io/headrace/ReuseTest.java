package io.headrace;

import static io.headrace.TakeResult.ENDED;
import static io.headrace.TakeResult.READY;
import static io.headrace.TakeResult.TIMED_OUT;
import static io.headrace.spec.Select.PRIORITY;
import static io.headrace.spec.Select.UNIFORM;
import static io.headrace.spec.WhenFull.EVICT;
import static io.headrace.testing.Eventually.PATIENCE;
import static io.headrace.testing.Numbers.amend;
import static io.headrace.testing.Numbers.batchesToTheEnd;
import static io.headrace.testing.Numbers.concat;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.poll;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.putGrouped;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.read;
import static io.headrace.testing.Numbers.toTheEnd;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.TimedOutException;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.OnBothLanes;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ReuseTest extends OnBothLanes {
    private static Map<Long, Long> timesEach(long[] numbers) {
        return Arrays.stream(numbers).boxed().collect(Collectors.groupingBy(x -> x, Collectors.counting()));
    }

    @Test
    void oldestFirstDeliversEachSampleSoManyTimes() {
        Client client = host(small(train(2).reuse(2)));
        put(client, 0, 1, 2);
        client.seal();

        assertThat(batchesToTheEnd(client, "train"))
                .containsExactly(new long[] {0, 1}, new long[] {0, 1}, new long[] {2}, new long[] {2});
        assertThat(client.stats().consumer("train").acked()).isEqualTo(6);
        assertThat(client.stats().consumer("train").redelivered()).isZero();
        client.join(ZERO);
    }

    @Test
    void everyRankGetsEveryReuseOfItsGroups() {
        Client client = host(small(train(4).groupSize(2).ranks(2).reuse(2)));
        putGrouped(client, 10, 11, 20, 21);
        client.seal();
        Source first = Source.of("train").rank(0);
        Source second = Source.of("train").rank(1);

        assertThat(next(client, first)).containsExactly(10, 11);
        assertThat(poll(client, first)).isEqualTo(TIMED_OUT);
        assertThat(next(client, second)).containsExactly(20, 21);
        assertThat(concat(List.of(next(client, first), next(client, second)))).containsExactly(10, 11, 20, 21);
        assertThat(List.of(poll(client, first), poll(client, second))).containsOnly(ENDED);
    }

    @Test
    void theHolderOfSamplesThatWillComeAgainIsNotToldTheEnd() {
        Client client = host(small(train(2).reuse(2)));
        put(client, 0, 1);
        client.seal();

        Batch first = client.take("train");
        assertBadInput(() -> client.take("train"), "ack the batch that you hold");
        first.ack();
        client.take("train");
        assertThat(client.take("train")).isNull();
    }

    @ParameterizedTest
    @EnumSource(names = {"UNIFORM", "PRIORITY"})
    void aRandomOrderEndsWhenTheQuotaCannotFillABatch(Select order) {
        Client client = host(small(train(8).select(order).reuse(3)));
        put(client, range(0, 10));
        client.seal();

        List<long[]> batches = batchesToTheEnd(client, "train");

        assertThat(batches).hasSize(3).allMatch(batch -> batch.length == 8);
        Map<Long, Long> times = timesEach(concat(batches));
        assertThat(times.values()).allMatch(count -> count <= 3);
        assertThat(client.stats().consumer("train").acked()).isEqualTo(24);
        assertThat(client.stats().consumer("train").dropped())
                .isEqualTo(
                        10 - times.values().stream().filter(count -> count == 3).count());
        client.join(ZERO);
    }

    @Test
    void aDrawGivenBackReturnsToTheQuota() {
        Client client = host(small(train(4).select(UNIFORM).reuse(2)));
        put(client, 0, 1);
        Client dying = client();

        dying.take("train");
        assertThatThrownBy(() -> client.take("train", ZERO))
                .isInstanceOf(TimedOutException.class)
                .hasMessageContainingAll("0 of 4 draws", "quota of 2", "`reuse`", "4 lent");
        dying.close();
        client.take("train", PATIENCE).release();
        Batch batch = client.take("train", ZERO);
        assertThat(read(batch, "x")).containsExactlyInAnyOrder(0, 0, 1, 1);
        long retried = read(batch, "x")[3];
        batch.retry(3);
        batch.ack();

        assertThat(client.stats().size()).isEqualTo(1);
        assertThat(client.stats().consumer("train").redelivered()).isEqualTo(9);
        put(client, 5, 6);
        assertThat(timesEach(next(client, "train")).keySet()).isSubsetOf(retried, 5L, 6L);
    }

    @Test
    void withNoLimitTheStreamOutlastsTheSeal() {
        Client client = host(
                small(train(8).select(UNIFORM).reuseUntilEvicted().minSize(5).samplesPerInsert(1))
                        .whenFull(EVICT));
        long[] ids = put(client, 7);
        client.seal();

        for (int i = 0; i < 20; i++) {
            assertThat(next(client, "train")).hasSize(8).containsOnly(7);
        }
        client.drop(ids);
        assertThat(poll(client, "train")).isEqualTo(ENDED);
    }

    @Test
    void samplesThatCouldNeverBeFinishedAreNotMournedAtTheClose() {
        put(host(small(train(8).reuseUntilEvicted()).whenFull(EVICT)), 7);

        store.close();

        assertThat(warnings).isEmpty();
    }

    @ParameterizedTest
    @EnumSource
    void minSizeHoldsTakesBack(Select order) {
        Client client = host(small(ConsumerSpec.builder("train", 1, "x", "y")
                .select(order)
                .reuse(2)
                .minSize(3)));
        long[] ids = put(client, 0, 1, 2);
        amend(client, Arrays.copyOf(ids, 2), "y", 0, 0);

        assertThatThrownBy(() -> client.take("train", ZERO))
                .hasMessageContaining("2 samples are ready, and `min_size` is 3");
        amend(client, ids, "y", 0, 0, 0);
        assertThat(poll(client, "train")).isEqualTo(READY);
    }

    @Test
    void aSampleThatGoesStaleWhileDrawnIsDrawnNoMore() {
        Client client =
                host(small(train(2).select(UNIFORM).reuse(9).maxStaleness(0)).consumer("log", 1, "x"));
        put(client, draft -> draft.version(0), 0);
        Batch held = client.take("train");

        client.advance(1);
        put(client, draft -> draft.version(1), 1);
        held.release();

        assertThat(next(client, "train")).containsExactly(1, 1);
        assertThat(client.stats().consumer("train").dropped()).isEqualTo(1);
        assertThat(next(client, "log")).containsExactly(0);
    }

    @Test
    void aSnapshotKeepsEachSamplesDraws() {
        StoreSpec.Builder spec = small(train(5).select(UNIFORM).reuse(4));
        Client client = host(spec);
        put(client, range(0, 10));
        long[] before = concat(List.of(next(client, "train"), next(client, "train"), next(client, "train")));
        client.take("train");

        Client restored = restoreAs(spec);
        restored.seal();

        assertThat(timesEach(concat(List.of(before, toTheEnd(restored, "train")))))
                .hasSize(10)
                .allSatisfy((_, times) -> assertThat(times).isEqualTo(4));
    }

    @Test
    void settingsThatCannotWorkAreRefused() {
        assertBadInput(() -> train(4).select(UNIFORM).build(), "needs `reuse`");
        assertBadInput(() -> small(train(4).reuseUntilEvicted()).build(), "when_full=evict");
        assertBadInput(() -> train(4).reuse(0), "reuse must be from 1");
        assertBadInput(() -> train(4).alpha(-1), "alpha");
        assertBadInput(() -> train(4).maxRate(Double.NaN), "max_rate");
        assertBadInput(() -> train(4).select(UNIFORM).reuse(1).ranks(2).build(), "ranks", "select=uniform");
        assertBadInput(() -> train(4).select(PRIORITY).reuse(1).groupSize(2).build(), "group_size", "select=priority");
        assertBadInput(() -> train(4).minSize(9).maxPending(8).build(), "less than min_size");
        assertBadInput(() -> small(train(4).minSize(9)).capacity(8).build(), "more than capacity");
        assertBadInput(
                () -> small(train(9).select(UNIFORM).reuse(2)).capacity(4).build(), "cannot fill a batch of 9");
    }

    @Test
    void aClientReadsBackEverySetting() {
        StoreSpec.Builder spec = small(ConsumerSpec.builder("train", 4, "x", "y", "z")
                        .select(PRIORITY)
                        .reuse(7)
                        .minSize(5)
                        .alpha(0)
                        .seed(-1)
                        .chunk(3, "z", "x")
                        .samplesPerInsert(0.5, 40)
                        .maxRate(2.5))
                .whenFull(EVICT);

        assertThat(host(spec).spec().differences(spec.build())).isEmpty();
    }
}
