package io.headrace;

import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.TimedOutException;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.Eventually;
import io.headrace.testing.StoreFixture;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class DescribeTest extends StoreFixture {
    private final List<Call> calls = new CopyOnWriteArrayList<>();

    @Test
    void aWorkerAsksOnceForATypeThatIsNewToIt() {
        Client producer = host(small(train(1)));
        Client worker = attach();
        put(producer, 1, 2, 3);
        observe(producer, _ -> {});

        for (long x = 1; x <= 3; x++) {
            assertThat(next(worker, "train")).containsExactly(x);
        }

        assertThat(calls).filteredOn(Call.DESCRIBE::equals).hasSize(1);
    }

    @Test
    void aBatchGoesBackUnseenIfItsTypesDoNotComeInTime() {
        Client producer = host(small(train(1).maxDeliveries(1)));
        Client worker = attach();
        put(producer, 7);
        CompletableFuture<Void> mayGoOn = new CompletableFuture<>();
        observe(producer, call -> {
            if (call == Call.TAKE) {
                mayGoOn.join();
            }
        });

        try {
            assertThatThrownBy(() -> worker.take("train", Duration.ZERO))
                    .isInstanceOf(TimedOutException.class)
                    .hasMessageContaining("has not answered");
        } finally {
            mayGoOn.complete(null);
        }

        assertThat(next(worker, "train")).containsExactly(7);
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

    private void observe(Client client, Consumer<Call> onCall) {
        store.observe(new StoreObserver() {
            @Override
            public void onCall(Call call, long elapsedNs) {
                calls.add(call);
                onCall.accept(call);
            }

            @Override
            public void onTake(int consumer, long ageNs, int samples) {}
        });
        Eventually.holds("the observer hears calls", () -> client.drop() == 0 && !calls.isEmpty());
    }
}
