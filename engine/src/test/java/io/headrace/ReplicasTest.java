package io.headrace;

import static io.headrace.testing.Numbers.ackWith;
import static io.headrace.testing.Numbers.amend;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.poll;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.toTheEnd;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.spec.StoreSpec;
import io.headrace.testing.StoreFixture;
import org.junit.jupiter.api.Test;

class ReplicasTest extends StoreFixture {
    private static Source seat(int rank, int replica) {
        return Source.of("train").rank(rank).replica(replica);
    }

    @Test
    void eachGetsTheSameShareAndItIsDoneWhenAllHaveAcked() {
        Client client = host(small(train(4).ranks(2).replicas(2)));
        put(client, range(0, 4));

        assertThat(next(client(), seat(1, 0))).containsExactly(2, 3);
        assertThat(next(client(), seat(0, 1))).containsExactly(0, 1);
        assertThat(client.stats().size()).isEqualTo(4);
        assertThat(next(client(), seat(1, 1))).containsExactly(2, 3);

        assertThat(client.stats().size()).isEqualTo(2);
        assertThat(client.stats().consumer("train").acked()).isEqualTo(2);
        assertBadInput(() -> poll(client, Source.of("train").rank(0)), "needs a `replica` from 0 to 1");
    }

    @Test
    void aLateReplicaSeesWhatTheFirstSawWhateverHasChangedSince() {
        Client client = host(small(train(3).replicas(2).maxStaleness(0)));
        long[] ids = put(client, draft -> draft.version(0), 0, 1, 2);
        next(client(), seat(0, 0));

        client.drop(ids[0]);
        amend(client, new long[] {ids[1]}, "x", 11);
        client.advance(5);

        assertThat(next(client(), seat(0, 1))).containsExactly(0, 1, 2);
        assertThat(client.stats().size()).isZero();
    }

    @Test
    void oneReplicasResultsAndVerdictsCountForAll() {
        Client client = host(small(train(2).replicas(2).outputs("reward")).consumer("after", 1, "x", "reward"));
        put(client, 1, 2);
        client.seal();
        Client first = client();
        Client second = client();
        Batch batch = first.take(seat(0, 0));
        batch.again(1);
        ackWith(batch, "reward");
        assertThat(poll(client, "after")).isEqualTo(TakeResult.TIMED_OUT);

        next(second, seat(0, 1));

        assertThat(next(client, "after")).containsExactly(1);
        assertThat(next(second, seat(0, 1))).containsExactly(2);
        assertThat(next(first, seat(0, 0))).containsExactly(2);
        assertThat(toTheEnd(client, "after")).containsExactly(2);
    }

    @Test
    void aReplacementGetsTheShareThatItsTwinStillHasEvenUnderANewHost() {
        StoreSpec.Builder spec = small(train(2).replicas(2)).keep(true);
        put(host(spec), 0, 1);
        next(client(), seat(0, 0));
        store.close();
        Client client = host(spec);

        assertThat(next(client(), seat(0, 0))).containsExactly(0, 1);
        assertThat(next(client(), seat(0, 1))).containsExactly(0, 1);

        assertThat(client.stats().consumer("train").acked()).isEqualTo(2);
    }
}
