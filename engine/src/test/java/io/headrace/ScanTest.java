package io.headrace;

import static io.headrace.testing.Numbers.amend;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.putTo;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.testing.Blobs;
import io.headrace.testing.StoreFixture;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class ScanTest extends StoreFixture {
    private static long[] numbersIn(Scan scan) {
        LongStream.Builder numbers = LongStream.builder();
        try (scan) {
            scan.forEach(page -> LongStream.of(read(page, "x")).forEach(numbers));
        }
        return numbers.build().toArray();
    }

    @Test
    void itGivesTheOldestFirstAndConsumesNothing() {
        Client client = host(small(train(4)));
        put(client, draft -> draft.births(new long[] {30, 10}), 3, 1);
        put(client, draft -> draft.births(new long[] {20, 40}), 2, 4);

        assertThat(numbersIn(client.scan("x"))).containsExactly(1, 2, 3, 4);

        assertThat(next(client, "train")).containsExactly(1, 2, 3, 4);
        assertThat(client.stats().consumer("train").redelivered()).isZero();
    }

    @Test
    void itKeepsOnePartitionOrTheSamplesThatLackAField() {
        Client client = host(small().retain("*"));
        long[] ids = putTo(client, "a", 0, 1, 2);
        putTo(client, "b", 3);
        put(client, 4);
        amend(client, new long[] {ids[1]}, "reward", 9);

        assertThat(numbersIn(client.scan("x").partition("a"))).containsExactly(0, 1, 2);
        assertThat(numbersIn(client.scan("x").lacking("reward"))).containsExactly(0, 2, 3, 4);
        assertThat(numbersIn(client.scan("x").partition("none"))).isEmpty();
        try (Scan scan = client.scan("reward")) {
            Samples page = scan.iterator().next();
            assertThat(IntStream.range(0, 5).mapToObj(page::partition)).containsExactly("a", "a", "a", "b", null);
            assertThat(IntStream.range(0, 5).filter(page.column("reward")::isPresent))
                    .containsExactly(1);
        }
    }

    @Test
    void aSampleThatStaysLiveIsSeenOnceWhileOthersComeAndGo() {
        Client client = host(small().capacity(200_000).memory("8MiB").retain("*"));
        long[] ids = put(client, range(0, 150_000));
        Client other = client();
        List<Long> seen = new ArrayList<>();

        try (Scan scan = client.scan("x")) {
            for (Samples page : scan) {
                if (seen.isEmpty()) {
                    other.drop(Arrays.copyOfRange(ids, 100_000, 120_000));
                    put(other, range(-20_000, 0));
                }
                LongStream.of(read(page, "x")).forEach(seen::add);
            }
        }

        assertThat(seen)
                .isEqualTo(LongStream.concat(LongStream.range(0, 100_000), LongStream.range(120_000, 150_000))
                        .boxed()
                        .toList());
    }

    @Test
    void aPageOfLargeSamplesIsShort() {
        Client client = host(small().memory("64MiB").retain("*"));
        Blobs.put(client, 5 << 20, range(0, 7));

        List<Integer> sizes = new ArrayList<>();
        client.scan("x", "blob").forEach(page -> sizes.add(Blobs.check(page, "blob").length));

        assertThat(sizes).allMatch(size -> size <= 3);
        assertThat(sizes.stream().mapToInt(Integer::intValue).sum()).isEqualTo(7);
    }

    @Test
    void aMisspelledFieldIsRefusedWithTheNearest() {
        Client client = host(small().consumer("train", 1, "reward"));

        assertBadInput(() -> client.scan("rewrad").iterator(), "no field `rewrad`", "did you mean `reward`");
    }
}
