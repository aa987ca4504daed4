package io.headrace;

import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.putGrouped;
import static io.headrace.testing.Numbers.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.BadInputException;
import io.headrace.error.TimedOutException;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.Background;
import io.headrace.testing.Eventually;
import io.headrace.testing.StoreFixture;
import java.lang.foreign.ValueLayout;
import java.time.Duration;
import java.util.Map;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** A call that is refused leaves no trace, and no reply harms the host. */
class RefusalsTest extends StoreFixture {
    private static final Field FLOAT = Field.of(DataType.FLOAT32);

    @Test
    void aRefusedWriteFixesNoType() {
        StoreSpec.Builder spec = small(train(2).groupSize(2));
        Client client = host(spec);
        assertBadInput(
                () -> put(
                        client,
                        draft -> {
                            draft.version(1);
                            write(draft, "y", 1, 2);
                        },
                        1,
                        2),
                "needs `groups`");

        assertThat(client.fields()).isEmpty();
        try (StoreMonitor monitor = StoreMonitor.open(name())) {
            assertThat(monitor.fields()).isEmpty();
        }
        try (Draft draft = client.draft(2)) {
            draft.groups(new long[] {1, 1});
            draft.column("x", FLOAT).copyFrom(new float[] {1.5f, 2.5f});
            draft.put();
        }
        assertBadInput(() -> putGrouped(client, 20, 21), "field `x` is float32");
        Client restored = restoreAs(spec);
        assertThat(restored.fields()).isEqualTo(Map.of("x", FLOAT));
        assertThat(restored.take("train").column("x").values().toArray(ValueLayout.JAVA_FLOAT))
                .containsExactly(1.5f, 2.5f);
    }

    @Test
    void ofTwoFirstWritesWithDifferentTypesOneIsRefused() {
        Client client = host(small(train(1)).capacity(1));
        long[] blocker = client.draft(1).put();
        Client other = client();
        var waiting = Background.run(() -> put(other, 7));
        Eventually.holds("it waits for a slot", () -> client.stats().waitingPuts() == 1);

        try (Amendment amendment = client.amend(blocker)) {
            amendment.column("x", FLOAT).copyFrom(new float[] {1.5f});
            amendment.apply();
        }
        client.drop(blocker);

        assertThat(waiting.failure())
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining("`x` is float32, and this write is int64");
        assertThat(client.stats().put()).isOne();
    }

    @Test
    void anExplanationLongerThanTheMailboxIsCutInTheMiddle() {
        StoreSpec.Builder spec = small();
        String[] inputs = IntStream.range(0, 60).mapToObj(i -> "f" + i).toArray(String[]::new);
        IntStream.range(0, 20).forEach(i -> spec.consumer("c" + i, 4, inputs));
        host(spec);
        Client client = attach();
        client.draft(2).put();

        assertThatThrownBy(() -> client.join(Duration.ZERO))
                .isInstanceOf(TimedOutException.class)
                .hasMessageContainingAll("still has 2 samples", " ... ", "f59`");
        assertThatThrownBy(() -> client.take("c0", Duration.ZERO)).isInstanceOf(TimedOutException.class);
        assertThat(client.draft(1).put()).hasSize(1);
    }
}
