package io.headrace;

import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.toTheEnd;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.spec.StoreSpec;
import io.headrace.testing.Eventually;
import io.headrace.testing.StoreFixture;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Which calls a client makes. */
class RoundTripsTest extends StoreFixture {
    private final List<Call> calls = new CopyOnWriteArrayList<>();

    @Test
    void aWorkerNeverHasToAskForAType() {
        Client producer = host(small(train(1)));
        Client worker = attach();
        put(producer, 1, 2, 3);
        observe(producer);

        for (long x = 1; x <= 3; x++) {
            assertThat(next(worker, "train")).containsExactly(x);
        }

        assertThat(calls).contains(Call.TAKE).doesNotContain(Call.DESCRIBE);
    }

    @Test
    void aLoopsAckBringsItsNextBatch() {
        Client client = host(small(train(1)));
        put(client, 1, 2, 3);
        client.seal();
        observe(client);

        assertThat(toTheEnd(client, "train")).containsExactly(1, 2, 3);

        client.drop();
        assertThat(calls)
                .filteredOn(call -> call != Call.DROP)
                .containsExactly(Call.TAKE, Call.ACK, Call.ACK, Call.ACK, Call.TAKE);
    }

    @Test
    void aDescriptionMayBeLongerThanANewClientsMailbox() {
        StoreSpec.Builder spec = small();
        String[] inputs =
                IntStream.range(0, 256).mapToObj(i -> "é".repeat(120) + i).toArray(String[]::new);
        IntStream.range(0, 4).forEach(i -> spec.consumer("c" + i, 1, inputs));

        assertThat(host(spec).spec()).isEqualTo(spec.build());
        assertThat(attach().spec()).isEqualTo(spec.build());
    }

    private void observe(Client client) {
        store.observe(new StoreObserver() {
            @Override
            public void onCall(Call call, long elapsedNs) {
                calls.add(call);
            }

            @Override
            public void onTake(int consumer, long ageNs, int samples) {}
        });
        Eventually.holds("the observer hears calls", () -> client.drop() == 0 && !calls.isEmpty());
    }
}
