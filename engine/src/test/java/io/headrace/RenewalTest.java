package io.headrace;

import static io.headrace.TakeResult.TIMED_OUT;
import static io.headrace.testing.Numbers.poll;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.putTo;
import static io.headrace.testing.Numbers.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.spec.WhenFull;
import io.headrace.testing.StoreFixture;
import org.junit.jupiter.api.Test;

class RenewalTest extends StoreFixture {
    private static final Source TRAIN = Source.of("train");

    @Test
    void aRankWhoseShareHasGoneStaleGetsTheRestOfItUnderTheSameStep() {
        Client client = host(small(train(4).ranks(2).maxStaleness(0).maxDeliveries(1)));
        put(client, draft -> draft.version(0), 0);
        put(client, draft -> draft.version(1), 1, 2, 3, 4, 5, 6, 7);
        try (Batch first = client.take(TRAIN.rank(0));
                Batch second = client.take(TRAIN.rank(1))) {
            client.advance(1);

            assertThat(second.renew()).isTrue();
            assertThat(first.renew()).isFalse();
            first.releaseUnused();
            try (Batch again = client.take(TRAIN.rank(0))) {
                assertThat(read(again, "x")).containsExactly(1);
                assertThat(again.step()).isEqualTo(second.step());
            }
        }
    }

    @Test
    void aClearedStepGoesOnceNoRankHoldsAShareOfIt() {
        Client client = host(small(train(2).ranks(2)));
        putTo(client, "val", 1);
        client.seal("val");
        try (Batch first = client.take(TRAIN.rank(0));
                Batch empty = client.take(TRAIN.rank(1))) {
            assertThat(empty.size()).isZero();
            client.clear("val");

            assertThat(first.renew()).isFalse();
            assertThat(empty.renew()).isTrue();
        }
        assertThat(poll(client, TRAIN.rank(1))).isEqualTo(TIMED_OUT);
    }

    @Test
    void aClearedStepThatOneRankHoldsReachesTheOthersEmptyBeforeTheEnd() {
        Client client = host(small(train(2).ranks(2)));
        Client other = client();
        putTo(client, "val", 1, 2);
        client.seal("val");
        try (Batch held = client.take(TRAIN.rank(0).partition("val"))) {
            client.clear("val");
            putTo(client, "val", 3, 4);

            Batch empty = other.take(TRAIN.rank(1).partition("val"));
            assertThat(empty.size()).isZero();
            assertThat(empty.step()).isEqualTo(held.step());
            empty.ack();
        }
        assertThat(other.take(TRAIN.rank(1).partition("val"))).isNull();
        assertThat(other.take(TRAIN.rank(1).partition("val")).size()).isOne();
    }

    @Test
    void aTakeAheadLeavesTheEndOfAPartitionThatIsThenCleared() {
        Client client = host(small(train(2)));
        putTo(client, "val", 1, 2);
        client.seal("val");
        try (Batch last = new Batch()) {
            assertThat(client.takeAhead(TRAIN.partition("val"), last)).isTrue();
            assertThat(client.takeAhead(TRAIN.partition("val"), new Batch())).isFalse();
            last.ack();
        }
        client.clear("val");
        assertThat(poll(client, TRAIN.partition("val"))).isEqualTo(TakeResult.ENDED);
    }

    @Test
    void anEvictionDoesNotSpoilABatchButADropDoes() {
        Client client = host(small(train(4)).capacity(4).whenFull(WhenFull.EVICT));
        long[] ids = put(client, 0, 1, 2, 3);
        try (Batch batch = client.take(TRAIN)) {
            put(client, 4);
            assertThat(client.stats().consumer("train").evicted()).isOne();
            assertThat(batch.renew()).isTrue();

            client.drop(new long[] {ids[3]});
            assertThat(batch.renew()).isFalse();
        }
    }
}
