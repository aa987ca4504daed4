package io.headrace;

import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.toTheEnd;
import static io.headrace.testing.Numbers.write;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.StoreFullException;
import io.headrace.error.TimedOutException;
import io.headrace.spec.DataType;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.Background;
import io.headrace.testing.StoreFixture;
import io.headrace.value.ArrayValue;
import java.nio.ByteBuffer;
import java.time.Duration;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** Published values, the store's version, and going back to an earlier one. */
class PublishingTest extends StoreFixture {
    private static Map<String, ArrayValue> weights(int bytes, int fill) {
        byte[] data = new byte[bytes];
        Arrays.fill(data, (byte) fill);
        Map<String, ArrayValue> arrays = new LinkedHashMap<>();
        for (String name : List.of("one", "two", "three")) {
            arrays.put(
                    name,
                    new ArrayValue(ArrayValue.Kind.TENSOR, DataType.UINT8, List.of(bytes), ByteBuffer.wrap(data)));
        }
        arrays.put(
                "none", new ArrayValue(ArrayValue.Kind.ARRAY, DataType.FLOAT32, List.of(0, 3), ByteBuffer.allocate(0)));
        return arrays;
    }

    private static void assertLatest(Client client, Map<String, ArrayValue> arrays, long version) {
        try (Published latest = client.latest("policy")) {
            assertThat(latest.arrays()).containsExactlyEntriesOf(arrays);
            assertThat(latest.version()).isEqualTo(version);
        }
    }

    @Test
    void aValueThatIsReplacedStaysWholeUntilItsReaderLetsGo() {
        Client client = host(small(train(1)));
        client.publish("policy", weights(300_001, 1), 1);
        long usedByOne = client.stats().usedBytes();
        Published first = client.latest("policy");

        client.publish("policy", weights(300_001, 2), 2);
        client.publish("policy", weights(300_001, 3), 3);

        assertThat(first.arrays()).isEqualTo(weights(300_001, 1));
        assertLatest(client, weights(300_001, 3), 3);
        first.close();
        assertThat(client.stats().usedBytes()).isEqualTo(usedByOne);
        put(client, 0);
        store.close();
        assertThat(warnings).noneMatch(warning -> warning.contains("95%"));
    }

    @Test
    void aReaderWaitsForANewerOneAndForAVersion() throws Exception {
        Client client = host(small(train(1)));
        assertThatThrownBy(() -> client.latest("policy", -1, Duration.ZERO))
                .isInstanceOf(TimedOutException.class)
                .hasMessageContaining("nothing has been published");
        client.publish("policy", weights(5, 1), 1);
        Client reader = client();
        Client watcher = client();
        var newer = new Background<>(() -> reader.latest("policy", 1).version()).parked();
        var advanced = new Background<>(() -> watcher.waitForVersion(2)).parked();

        client.publish("policy", weights(5, 2), 2);
        client.advance(3);

        assertThat(newer.result()).isEqualTo(2);
        assertThat(advanced.result()).isEqualTo(3);
    }

    @Test
    void putsLeaveRoomForTheNextOne() {
        Client client = host(small(train(1)));
        client.publish("policy", weights(400_000, 1), 1);

        for (int version = 2; version < 8; version++) {
            assertThatThrownBy(() -> {
                        while (true) {
                            try (Draft draft = client.draft(1, Duration.ZERO)) {
                                write(draft, "x", 0);
                                draft.bytes("blob", List.of(new byte[100_000]));
                                draft.put();
                            }
                        }
                    })
                    .isInstanceOf(StoreFullException.class)
                    .hasMessageContaining("published values");
            client.publish("policy", weights(400_000, version), version, Duration.ZERO);
            assertLatest(client, weights(400_000, version), version);
            next(client, "train");
        }
    }

    @Test
    void itLastsThroughAResumeAndASnapshot() {
        StoreSpec.Builder spec = small(train(1)).keep(true);
        host(spec).publish("policy", weights(70_000, 4), 4);
        store.close();

        assertLatest(host(spec), weights(70_000, 4), 4);
        assertLatest(restoreAs(spec), weights(70_000, 4), 4);
    }

    @Test
    void aRewindDropsWhatLaterVersionsWroteEvenIfItIsLentOrStillToCome() {
        Client client = host(small(train(1)));
        put(client, draft -> draft.version(9), 9);
        long[] early = put(client, draft -> draft.version(4), 4, 5);
        try (Amendment amendment = client.amend(early[1])) {
            write(amendment, "reward", 0);
            amendment.version(7);
            amendment.apply();
        }
        client.advance(9);
        Batch lent = client.take("train");

        client.rewind(5);
        lent.ack();
        put(client, draft -> draft.version(8), 8);
        client.advance(6);
        put(client, draft -> draft.version(6), 6);
        client.seal();

        assertThat(client.version()).isEqualTo(6);
        assertThat(toTheEnd(client, "train")).containsExactly(4, 6);
        assertThat(client.stats().consumer("train").droppedBy()).containsEntry("rewound", 3L);
    }

    @Test
    void afterARewindTheNextPublishIsNewerWhateverItsNumberAndOldWeightsStayVoid() {
        Client trainer = host(small(train(1)));
        Client worker = client();
        trainer.publish("policy", weights(5, 7), 7);
        worker.latest("policy").close();

        trainer.rewind(5);

        assertThatThrownBy(() -> client().latest("policy", -1, Duration.ZERO)).isInstanceOf(TimedOutException.class);
        trainer.publish("policy", weights(5, 70), 7);
        put(worker, draft -> draft.version(7), 0);
        assertThat(trainer.stats().size()).isZero();
        try (Published latest = worker.latest("policy", 7, Duration.ZERO)) {
            assertThat(latest.arrays()).isEqualTo(weights(5, 70));
        }
        assertThatThrownBy(() -> worker.latest("policy", 7, Duration.ZERO)).isInstanceOf(TimedOutException.class);
        put(worker, draft -> draft.version(7), 1);
        assertThat(trainer.stats().size()).isOne();
    }
}
