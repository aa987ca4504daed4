package io.headrace;

import static io.headrace.TakeResult.TIMED_OUT;
import static io.headrace.spec.DataType.INT64;
import static io.headrace.spec.Field.VARIES;
import static io.headrace.testing.Numbers.ackWith;
import static io.headrace.testing.Numbers.amend;
import static io.headrace.testing.Numbers.keys;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.poll;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.read;
import static io.headrace.testing.Numbers.write;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.headrace.spec.Field;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.Lane;
import io.headrace.testing.StoreFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.util.Collections;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class LimitsTest extends StoreFixture {
    @Test
    void aStoreHas256FieldsAndItsKeys() {
        Client client = host(small().consumer("train", 1, "f0", "f255"));
        try (Draft draft = client.draft(1)) {
            IntStream.range(0, 256).forEach(i -> write(draft, "f" + i, i));
            assertBadInput(() -> write(draft, "f256", 256), "at most 256 fields");
            draft.keys(keys(1));
            draft.put();
        }

        assertBadInput(() -> put(client, 1), "at most 256 fields", "`x`");
        assertThat(read(client.take("train"), "f255")).containsExactly(255);
    }

    @Test
    void aStoreHas64Consumers() {
        StoreSpec.Builder spec = small();
        IntStream.range(0, 64).forEach(i -> spec.consumer("c" + i, 1, "x"));
        Client client = host(spec);
        put(client, 7);

        for (int i = 0; i < 64; i++) {
            assertThat(client.stats().size()).isOne();
            assertThat(next(client, "c" + i)).containsExactly(7);
        }

        assertThat(client.stats().size()).isZero();
        assertBadInput(spec.consumer("c64", 1, "x")::build, "64 consumers");
    }

    @Test
    @Timeout(600) // Each new client costs a look at the lock of every other.
    void aStoreHas1024Clients() {
        Client first = host(small().memory("64MiB").consumer("train", 1023, "x"));
        for (int i = 0; i < 1023; i++) {
            put(client(), i);
        }

        assertThatThrownBy(this::client).hasMessageContainingAll("1024 clients", "limit");
        assertThatThrownBy(this::attach).hasMessageContainingAll("1024 clients", "limit");
        assertThat(next(first, "train")).isEqualTo(range(0, 1023));
        first.close();
        assertThat(poll(attach(), "train")).isEqualTo(TIMED_OUT);
    }

    @ParameterizedTest
    @EnumSource(Lane.class)
    void oneCallCarriesAMillionSamplesHoweverScattered(Lane lane) {
        int rows = 1 << 20;
        host(small().capacity(rows)
                .memory("64MiB")
                .consumer("score", rows, "x")
                .consumer("train", rows / 2, "x", "reward"));
        Client client = closeLater(lane.connect(store));
        long[] ids = put(client, range(0, rows));
        long[] backwards =
                IntStream.range(0, rows).mapToLong(row -> ids[rows - 1 - row]).toArray();
        amend(
                client,
                backwards,
                "x",
                LongStream.range(0, rows).map(row -> rows - 1 - row).toArray());

        Batch batch = client.take("score");
        IntStream.range(0, rows / 2).forEach(half -> batch.drop(2 * half));
        ackWith(batch, "reward");

        assertThat(read(client.take("train"), "reward"))
                .isEqualTo(LongStream.range(0, rows / 2)
                        .map(half -> 20 * half + 10)
                        .toArray());
    }

    @Test
    void aCallPastALimitIsRefusedAtOnce() {
        Client client = host(small().consumer("train", 1, "x"));
        long[] tooMany = new long[(1 << 20) + 1];
        Draft draft = client.draft(1);

        assertBadInput(() -> client.draft(tooMany.length), "1048576");
        assertBadInput(() -> client.draft(-1), "-1");
        assertBadInput(() -> client.amend(tooMany), "1048576");
        assertBadInput(() -> client.drop(tooMany), "1048576");
        assertBadInput(() -> client.get(tooMany, "x"), "1048576");
        assertBadInput(() -> client.find(Collections.nCopies(tooMany.length, "k")), "1048576");
        assertBadInput(() -> draft.column("v", Field.BYTES, new int[] {(1 << 30) + 1}), "`v`", "1 GiB");
        int[] overflowing = {1 << 30, 1 << 30, 1 << 4};
        assertBadInput(() -> draft.column("v", Field.of(INT64, VARIES, VARIES, VARIES), overflowing), "1 GiB");
        assertBadInput(() -> write(draft, "", 1), "cannot be empty");
        write(draft, "f".repeat(256), 1);
        assertBadInput(draft::put, "255 bytes");
    }

    /** Only the ends of each value are touched, so this needs room for the file, and hardly any memory. */
    @Test
    void valuesOfAGibibyteLieAtOffsetsPast32Bits() throws IOException {
        assumeTrue(Files.getFileStore(folder).getUsableSpace() > 16L << 30, "this needs 16 GiB of free space");
        Client producer = host(small().memory("5.5GiB").consumer("train", 5, "v"));
        long last = (1 << 30) - Long.BYTES;
        try (Draft draft = producer.draft(5)) {
            ColumnWriter values =
                    draft.column("v", Field.of(INT64, VARIES), new int[] {1 << 27, 1 << 27, 1 << 27, 1 << 27, 1 << 27});
            for (int row = 0; row < 5; row++) {
                values.value(row).set(JAVA_LONG, 0, row + 1);
                values.value(row).set(JAVA_LONG, last, -row - 1);
            }
            draft.put();
        }
        long[] small = put(producer, 7);
        Client reader = attach();

        Batch batch = reader.take("train");

        Column values = batch.column("v");
        assertThat(values.values().byteSize()).isEqualTo(5L << 30);
        for (int row = 0; row < 5; row++) {
            assertThat(values.value(row).get(JAVA_LONG, 0)).isEqualTo(row + 1);
            assertThat(values.value(row).get(JAVA_LONG, last)).isEqualTo(-row - 1);
        }
        Samples beyond = reader.get(small, "x");
        assertThat(beyond.column("x").offset(0)).isGreaterThanOrEqualTo(5L << 30);
        assertThat(read(beyond, "x")).containsExactly(7);
        batch.ack();
        assertThat(reader.stats().usedBytes()).isLessThan(1 << 20);
    }
}
