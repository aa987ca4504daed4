package io.headrace;

import static io.headrace.testing.Numbers.amend;
import static io.headrace.testing.Numbers.keys;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.putTo;
import static io.headrace.testing.Numbers.read;
import static io.headrace.testing.Numbers.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.StoreFullException;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.WhenFull;
import io.headrace.testing.Background;
import io.headrace.testing.Eventually;
import io.headrace.testing.StoreFixture;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

/** A store as a table: retained samples, upserts, and amends that leave what is there. */
class KeyedTableTest extends StoreFixture {
    private static long[] upsert(Client client, long[] keyNumbers, long... values) {
        try (Draft draft = client.draft(values.length)) {
            write(draft, "x", values);
            draft.keys(keys(keyNumbers));
            return draft.upsert();
        }
    }

    private static long[] valuesOf(Client client, String field, long... ids) {
        try (Samples samples = client.get(ids, field)) {
            return read(samples, field);
        }
    }

    @Test
    void retainedSamplesOutliveTheirConsumersAndAJoinDoesNotWaitForThem() {
        Client client = host(small(train(2)).retain("demos"));
        putTo(client, "demos", 1, 2);
        putTo(client, "online", 3, 4);
        next(client, "train");
        var join = Background.run(client()::join).parked();

        next(client, "train");

        Eventually.holds("the join is over", join::isDone);
        assertThat(client.partitions())
                .containsExactly(
                        Map.entry("demos", new PartitionStats(2, 2, false)),
                        Map.entry("online", new PartitionStats(0, 2, false)));
        client.clear("demos");
        assertThat(client.stats().size()).isZero();
    }

    @Test
    void evictionPassesOverThemForSlotsAndForMemory() {
        Client client = host(small(train(1))
                .capacity(40)
                .memory("1MiB")
                .whenFull(WhenFull.EVICT)
                .retain("demos"));
        try (Draft draft = client.draft(10)) {
            draft.bytes("demo", Collections.nCopies(10, new byte[50_000]));
            draft.partition("demos");
            draft.put();
        }

        for (int i = 0; i < 100; i++) {
            int bytes = i < 50 ? 10 : 90_000;
            put(client, draft -> draft.bytes("blob", List.of(new byte[bytes])), i);
        }

        assertThat(client.partitions().get("demos").size()).isEqualTo(10);
        assertThat(client.stats().consumer("train").evicted()).isGreaterThan(90);
        assertThatThrownBy(() -> client.draft(31, Duration.ZERO).put())
                .isInstanceOf(StoreFullException.class)
                .hasMessageContaining("10 samples are retained");
    }

    @Test
    void aSnapshotOfThemIsRefusedByASpecThatWouldFreeThem() {
        Client client = host(small(train(2)).retain("*"));
        put(client, 1, 2);
        next(client, "train");

        assertThat(restoreAs(small(train(2)).retain("*")).stats().size()).isEqualTo(2);
        assertBadInput(() -> restoreAs(small(train(2))), "same `retain`");
    }

    @Test
    void anUpsertPutsTheNewKeysAndAmendsTheLiveOnes() {
        Client client = host(small().retain("*"));
        long[] first = upsert(client, new long[] {1, 2}, 10, 20);

        long[] second = upsert(client, new long[] {3, 2, 4, 1}, 30, 21, 40, 11);

        assertThat(second).isEqualTo(client.find(keys(3, 2, 4, 1)));
        assertThat(new long[] {second[3], second[1]}).isEqualTo(first);
        assertThat(valuesOf(client, "x", second)).containsExactly(30, 21, 40, 11);
        assertThat(client.stats().put()).isEqualTo(4);
    }

    @Test
    void anUpsertNeedsNoSlotForALiveKeyAndRefusesOneInAnotherPartition() {
        Client client = host(small().capacity(2).retain("*"));
        long[] ids = upsert(client, new long[] {1, 2}, 10, 20);

        assertThat(upsert(client, new long[] {1, 2}, 11, 21)).isEqualTo(ids);

        try (Draft draft = client.draft(1)) {
            draft.keys(keys(1));
            draft.partition("other");
            assertBadInput(draft::upsert, "`k1` is live in the default partition");
        }
        assertBadInput(() -> upsert(client, new long[] {1, 1}, 0, 0), "twice");
    }

    @Test
    void anUpsertEvictsOtherSamplesThanItsOwn() {
        Client client = host(small(train(1)).capacity(2).whenFull(WhenFull.EVICT));
        long[] first = upsert(client, new long[] {1, 2}, 10, 20);

        long[] ids = upsert(client, new long[] {1, 3}, 11, 30);

        assertThat(ids[0]).isEqualTo(first[0]);

        assertThat(valuesOf(client, "x", ids)).containsExactly(11, 30);
    }

    @Test
    void racingUpsertsMakeEachKeyOnce() throws Exception {
        Client client = host(small().retain("*"));

        List<long[]> ids = Background.together(4, _ -> {
            Client writer = client();
            return LongStream.range(0, 200)
                    .map(key -> upsert(writer, new long[] {key}, key)[0])
                    .toArray();
        });

        assertThat(ids).allSatisfy(each -> assertThat(each).isEqualTo(ids.getFirst()));
        assertThat(client.stats().put()).isEqualTo(200);
    }

    @Test
    void anAmendCanLeaveTheValuesThatAreThere() {
        Client client = host(small().retain("*"));
        long[] ids = put(client, 0, 1, 2, 3);
        amend(client, new long[] {ids[1]}, "reward", 7);

        try (Amendment amendment = client.amend(ids)) {
            write(amendment, "reward", 10, 11, 12, 13);
            amendment.applyOnlyMissing();
        }

        assertThat(valuesOf(client, "reward", ids)).containsExactly(10, 7, 12, 13);
    }

    @Test
    void samplesAgeUnlessTheyAreRetainedAndSoFreeAFullStore() {
        Client client =
                host(small(train(4)).capacity(3).maxAge(Duration.ofMillis(100)).retain("demos"));
        putTo(client, "demos", 0);
        put(client, 1, 2);

        put(client, 3, 4);

        assertThat(client.stats().consumer("train").droppedBy().get("aged")).isGreaterThanOrEqualTo(2);
        Eventually.holds("only the retained one is left", () -> client.stats().size() == 1);
    }

    @Test
    void dropsAreCountedByCause() {
        Client client = host(small(train(4).maxStaleness(0).dropLast(true)));
        client.drop(put(client, 0));
        putTo(client, "a", 1, 2);
        client.clear("a");
        put(client, draft -> draft.version(0), 3, 4, 5);
        client.advance(1);
        put(client, 6);
        client.seal();

        assertThat(client.stats().consumer("train").droppedBy())
                .containsAllEntriesOf(
                        Map.of("by_caller", 1L, "cleared", 2L, "stale", 3L, "short_batch", 1L, "evicted", 0L));
    }

    @Test
    void likelyMisspellingsArePointedOut() {
        Client client = host(small().consumer("all", 1, "x", "reward")
                .consumer(train(1).partitions("train").build()));
        putTo(client, "step-1", 0);
        putTo(client, "step-2", 0);

        amend(client, putTo(client, "trian", 1), "rewards", 1);

        assertThat(client.stats().misspellings())
                .containsExactly(
                        "only a wildcard reads partition `trian`; did you mean `train`?",
                        "nobody has written the field `reward`, and nobody reads `rewards`");
        awaitWarning("did you mean `train`");
        assertThatThrownBy(() -> client.take("all", Duration.ZERO))
                .hasMessageContaining("which nobody has written (but `rewards` has been)");
    }

    @Test
    void anInputThatIsNearAWrittenFieldIsPointedOut() {
        Client client = host(small().consumer("all", 1, "reward"));
        amend(client, put(client, 1), "reward", 1);

        client.addConsumer(ConsumerSpec.builder("log", 1, "rewad").build());

        assertThat(client.stats().misspellings())
                .containsExactly("nobody has written the field `rewad`; did you mean `reward`?");
    }
}
