package io.headrace;

import static io.headrace.spec.Select.UNIFORM;
import static io.headrace.spec.WhenFull.EVICT;
import static io.headrace.testing.Eventually.PATIENCE;
import static io.headrace.testing.Numbers.ackWith;
import static io.headrace.testing.Numbers.amend;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.putGrouped;
import static io.headrace.testing.Numbers.read;
import static io.headrace.testing.Numbers.write;
import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.StoreFullException;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.testing.Background;
import io.headrace.testing.Blobs;
import io.headrace.testing.OnBothLanes;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class EvictionTest extends OnBothLanes {
    private static final Field PAGE = Field.of(DataType.INT32, 1024);

    private static void putPages(Client client, int from, int count, Duration timeout) {
        try (Draft draft = client.draft(count, timeout)) {
            draft.column("x", PAGE)
                    .copyFrom(IntStream.range(0, count * 1024)
                            .map(i -> from + i / 1024)
                            .toArray());
            draft.put();
        }
    }

    private static int[] pagesOf(Batch batch) {
        return IntStream.range(0, batch.size())
                .flatMap(row -> Arrays.stream(batch.column("x").value(row).toArray(JAVA_INT))
                        .distinct())
                .toArray();
    }

    @Test
    void theOldestGoAndCountForEachConsumerThatHadNotFinishedThem() {
        Client client = host(small(train(4)).consumer("log", 1, "x").capacity(4).whenFull(EVICT));
        put(client, draft -> draft.births(new long[] {4, 1, 3, 2}), 4, 1, 3, 2);
        assertThat(next(client, "log")).containsExactly(1);

        put(client, 5, 6);

        assertThat(next(client, "train")).containsExactly(3, 4, 5, 6);
        ConsumerStats train = client.stats().consumer("train");
        ConsumerStats log = client.stats().consumer("log");
        assertThat(List.of(train.dropped(), train.evicted(), log.dropped(), log.evicted()))
                .containsExactly(2L, 2L, 1L, 1L);
        assertThat(warnings).isEmpty();
    }

    @Test
    void aStageThatLagsStillLandsItsResults() {
        Client client = host(small(ConsumerSpec.builder("train", 2, "x", "y"))
                .consumer("score", 2, "x")
                .capacity(4)
                .whenFull(EVICT));
        put(client, 0, 1, 2, 3);
        Batch held = client.take("score");

        for (int x = 4; x < 20; x++) {
            put(client, x);
        }
        ackWith(held, "y");

        assertThat(next(client, "train")).containsExactly(0, 1);
        assertThat(next(client, "score")).containsExactly(18, 19);
    }

    @Test
    void aPutThatNeedsEverySlotLeavesAHeldBatchItsValues() {
        Client client = host(small(train(2)).capacity(4).whenFull(EVICT));
        put(client, 0, 1, 2, 3);
        Batch held = client.take("train");

        put(client, 4, 5, 6, 7);

        assertThat(read(held, "x")).containsExactly(0, 1);
        held.ack();
        assertThat(next(client, "train")).containsExactly(4, 5);
    }

    @Test
    void aGroupGoesWholeAndTakesNoOtherWithIt() {
        Client client = host(small(train(4).groupSize(2)).capacity(4).whenFull(EVICT));
        putGrouped(client, 10, 20, 11, 21);

        putGrouped(client, 30, 31);

        assertThat(next(client, "train")).containsExactly(20, 21, 30, 31);
    }

    @Test
    void aRefusedPutEvictsNoSlot() {
        Client client = host(small(train(2).groupSize(2)).capacity(2).whenFull(EVICT));
        putGrouped(client, 10, 11);

        assertBadInput(() -> putGrouped(client, 12), "group 1");
        assertThatThrownBy(() -> putGrouped(client, 20, 21, 30)).hasMessageContaining("can never fit");

        assertThat(next(client, "train")).containsExactly(10, 11);
    }

    @Test
    void memoryWrapsAroundAHeldBatchAndStaysNearlyFull() {
        Client client = host(small(train(8).select(UNIFORM).reuseUntilEvicted().seed(3))
                .memory("1MiB")
                .whenFull(EVICT));
        putPages(client, 0, 200, ZERO);
        Batch held = client.take("train");
        int[] before = pagesOf(held);

        for (int from = 200; from < 2000; from += 2) {
            putPages(client, from, 2, ZERO);
            assertThat(client.stats().size()).isGreaterThan(200);
        }

        assertThat(pagesOf(held)).hasSize(8).isEqualTo(before);
        held.ack();
        assertThat(client.stats().consumer("train").acked()).isEqualTo(8);
        assertThat(Arrays.stream(pagesOf(client.take("train")))).hasSize(8).allMatch(x -> x >= 2000 - 256);
    }

    @Test
    void nothingIsEvictedForAWriteThatHoldsLeaveNoRoomFor() throws Exception {
        Client client = host(small(train(64).select(UNIFORM).reuseUntilEvicted().seed(3))
                .memory("1MiB")
                .whenFull(EVICT));
        putPages(client, 0, 256, ZERO);
        Batch held = client.take("train");

        assertThatThrownBy(() -> putPages(client, 256, 220, ZERO)).isInstanceOf(StoreFullException.class);
        assertThat(client.stats().size()).isEqualTo(256);

        Background<Void> putting =
                Background.run(() -> putPages(client(), 256, 220, PATIENCE)).parked();
        held.ack();
        putting.result();
        assertThat(client.stats().size()).isEqualTo(256);
    }

    @Test
    void aLongValueTakesNeighboursWhenTheOldestAreScattered() {
        Client client = host(small(train(1)).memory("1MiB").whenFull(EVICT));
        for (int page = 0; page < 256; page++) {
            try (Draft draft = client.draft(1, ZERO)) {
                draft.column("x", PAGE);
                draft.births(new long[] {page % 8 * 1000L + page});
                draft.put();
            }
        }

        try (Draft draft = client.draft(1, ZERO)) {
            draft.column("long", Field.of(DataType.INT32, 16 * 1024));
            draft.put();
        }

        assertThat(client.stats().consumer("train").evicted()).isEqualTo(16);
    }

    @Test
    void aColumnGoesAroundAHeldBatchAndEvictsAboutItsOwnSize() {
        Client client = host(small(train(64).select(UNIFORM).reuseUntilEvicted().seed(3))
                .memory("1MiB")
                .whenFull(EVICT));
        putPages(client, 0, 256, ZERO);
        Batch held = client.take("train");
        int[] before = pagesOf(held);

        putPages(client, 256, 60, ZERO);

        assertThat(client.stats().consumer("train").evicted()).isBetween(60L, 90L);
        assertThat(pagesOf(held)).isEqualTo(before);
    }

    @Test
    void aPutThatIsRefusedForWhatItSaysAfterItsColumnsEvictsNoMemory() {
        Client client = host(small(train(1).partitions("a")).memory("1MiB").whenFull(EVICT));
        put(
                client,
                draft -> {
                    Blobs.write(draft, "blob", 1_000_000, 0);
                    draft.partition("a");
                    draft.keys(List.of("taken"));
                },
                0);

        try (Draft draft = client.draft(1, ZERO)) {
            write(draft, "x", 1);
            Blobs.write(draft, "blob", 1_000_000, 1);
            assertBadInput(draft::put, "no consumer reads");
            draft.partition("a");
            draft.keys(List.of("taken"));
            assertBadInput(draft::put, "already live");
        }

        assertThat(client.stats().consumer("train").evicted()).isZero();
    }

    @Test
    void aWriteWhoseColumnsOnlyFitApartEvictsNothing() {
        Client client = host(small(train(100)).memory("1MiB").whenFull(EVICT));
        putPages(client, 0, 256, ZERO);
        client.take("train");

        try (Draft draft = client.draft(100, ZERO)) {
            draft.column("x", PAGE);
            draft.column("y", PAGE);
            assertThatThrownBy(draft::put).isInstanceOf(StoreFullException.class);
        }

        assertThat(client.stats().size()).isEqualTo(256);
    }

    @Test
    void anAmendIsNotGivenTheRoomOfItsOwnSamples() {
        Client client = host(small(train(1)).memory("1MiB").whenFull(EVICT));
        putPages(client, 0, 256, ZERO);
        Batch oldest = client.take("train");
        long[] ids = oldest.ids();
        oldest.release();

        amend(client, ids, "y", 7);

        assertThat(read(client.get(ids, "y"), "y")).containsExactly(7);
        assertThat(client.stats().size()).isEqualTo(255);
    }

    @Test
    void aLaterStageMakesRoomToo() {
        Client client = host(small(ConsumerSpec.builder("train", 1, "x", "y"))
                .consumer("score", 8, "x")
                .memory("1MiB")
                .whenFull(EVICT));
        putPages(client, 0, 256, ZERO);

        Batch batch = client.take("score");
        batch.results(ZERO).column("y", PAGE).copyFrom(new int[8 * 1024]);
        batch.ack();

        assertThat(pagesOf(client.take("train", ZERO))).containsExactly(0);
        assertThat(client.stats().consumer("train").evicted()).isEqualTo(8);
    }
}
