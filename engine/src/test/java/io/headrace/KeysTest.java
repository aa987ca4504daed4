package io.headrace;

import static io.headrace.testing.Numbers.keys;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.putKeyed;
import static io.headrace.testing.Numbers.read;
import static io.headrace.testing.Numbers.write;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.testing.OnBothLanes;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class KeysTest extends OnBothLanes {
    private Client client;

    @BeforeEach
    void hostAStore() {
        client = host(small().consumer("train", 3, "x"));
    }

    @Test
    void aKeyFindsItsSampleAndComesWithItsBatch() {
        assertThat(client.find(keys(1))).containsExactly(-1);
        put(client, 0);
        long[] ids = putKeyed(client, 1, 2);

        assertThat(client().find(keys(2, 0, 1))).containsExactly(ids[1], -1, ids[0]);
        assertThat(client.get(client.find(keys(2)), "x").key(0)).isEqualTo("k2");
        Batch batch = client.take("train");
        assertThat(IntStream.range(0, 3).mapToObj(batch::key)).containsExactly(null, "k1", "k2");
        assertThat(client.fields()).containsOnlyKeys("x");
    }

    @Test
    void aLiveOrRepeatedKeyRefusesTheWholePut() {
        putKeyed(client, 1);

        assertBadInput(() -> putKeyed(client, 2, 1), "`k1`", "already live");
        assertBadInput(() -> putKeyed(client, 3, 3), "`k3`", "twice");

        assertThat(client.find(keys(2, 3))).containsOnly(-1);
        assertThat(client.stats().size()).isOne();
    }

    @Test
    void aKeyIsFreeAgainOnceItsSampleIsAckedOrDropped() {
        long[] ids = putKeyed(client, 0, 1, 2, 3);
        next(client, "train");
        client.drop(ids[3]);

        assertThat(client.find(keys(0, 1, 2, 3))).containsOnly(-1);
        assertThat(putKeyed(client, 3, 0)).containsExactly(client.find(keys(3, 0)));
    }

    @Test
    void keysFollowTheirSamplesWhenBirthsReorderAPut() {
        List<String> keys = List.of("é/../\0\n", " ", "🎲".repeat(63));
        try (Draft draft = client.draft(3)) {
            write(draft, "x", 0, 1, 2);
            draft.keys(keys);
            draft.births(new long[] {9, 1, 5});
            assertThat(draft.put()).containsExactly(client.find(keys));
        }

        assertThat(read(client.get(client.find(keys), "x"), "x")).containsExactly(0, 1, 2);
        assertThat(client.take("train").key(2)).isEqualTo(keys.getFirst());
    }

    @Test
    void aStoreCanBeFilledAgainAndAgainWithTheLongestKeys() {
        for (int round = 0; round < 5; round++) {
            List<String> keys = LongStream.range(round * 4096L, (round + 1) * 4096L)
                    .mapToObj(number -> "%0255d".formatted(number))
                    .toList();
            try (Draft draft = client.draft(keys.size())) {
                draft.keys(keys);
                assertThat(draft.put()).isEqualTo(client.find(keys));
            }
            assertThat(client.drop(client.find(keys))).isEqualTo(4096);
        }
    }

    @Test
    void wrongKeysAreRefused() {
        Draft draft = client.draft(1);

        assertBadInput(() -> draft.keys(List.of("a", "b")), "2 keys for 1 samples");
        assertBadInput(() -> putWithKey(""), "a key cannot be empty");
        assertBadInput(() -> putWithKey("é".repeat(128)), "255 bytes");
        assertBadInput(() -> client.find(List.of("k".repeat(256))), "255 bytes");
    }

    private void putWithKey(String key) {
        try (Draft draft = client.draft(1)) {
            draft.keys(List.of(key));
            draft.put();
        }
    }
}
