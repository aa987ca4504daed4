package io.headrace;

import static io.headrace.SnapshotFixture.EVERY_TYPE;
import static io.headrace.spec.DataType.BYTES;
import static io.headrace.spec.DataType.FLOAT32;
import static io.headrace.spec.DataType.JSON;
import static io.headrace.spec.DataType.TEXT;
import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.time.Duration.ZERO;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.BadInputException;
import io.headrace.internal.layout.SnapshotLayout;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.ValueLayout;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.assertj.core.api.AbstractThrowableAssert;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SnapshotFileTest {
    private static final StoreSpec SPEC = EVERY_TYPE.spec();
    private static final List<String> KEYS = List.of("key-a", "key-b", "key-c", "key-d", "key-e", "key-f", "key-g");
    private static final List<String> TEXTS = List.of("zero", "", "två", "三", "four", "five", "six");
    private static final List<String> JSONS = List.of("0", "[1]", "{\"a\":2}", "null", "\"4\"", "true", "6.0");
    private static final int[] IMAGE_SIZES = {1, 1, 0, 2, 2, 1, 1, 2, 2, 2, 1, 0, 1, 3};
    private static final byte[] META = "step 7".getBytes(UTF_8);
    private static final List<DataType> NUMBERS = Arrays.stream(DataType.values())
            .filter(type -> type.code() <= DataType.FLOAT64.code())
            .toList();

    @TempDir
    Path home;

    @Test
    void version1Opens() throws IOException {
        assertRestores(Files.write(home.resolve("snapshot"), EVERY_TYPE.bytes()));
    }

    @Test
    void thisReleaseWritesWhatItReads() {
        Path file = home.resolve("snapshot");
        try (Store store = Store.create(home.resolve("first").toString(), SPEC);
                Client client = store.client()) {
            fill(client);
            client.snapshot(file, META);
        }
        assertRestores(file);
    }

    @Test
    void whatALaterReleaseHasAddedIsRefusedByName() throws IOException {
        Path saved = home.resolve("saved");
        try (Store store = Store.create(home.resolve("first").toString(), SPEC);
                Client client = store.client()) {
            fill(client);
            client.snapshot(saved, META);
        }
        String file = Files.readString(saved, ISO_8859_1);
        assertRefused(mended(file.replace("returns", "rewinds")))
                .hasMessageContaining("the column `rewinds`, which this release does not know");
        assertRefused(mended(file.replace("evicted", "expired")))
                .hasMessageContaining("the word `expired`, which this release does not know");
        assertRefused(mended(file.replace("max_deliveries", "max_duplicates"))).hasMessageContaining("max_duplicates");
    }

    @Test
    void everyTruncationIsRefused() throws IOException {
        byte[] whole = EVERY_TYPE.bytes();
        for (int length = 0; length < whole.length; length++) {
            assertRefused(Arrays.copyOf(whole, length)).hasMessageContaining("is truncated");
        }
    }

    @Test
    void everyAlteredByteIsRefused() throws IOException {
        byte[] file = EVERY_TYPE.bytes();
        for (int at = 0; at < file.length; at++) {
            file[at] ^= 0x10;
            assertRefused(file)
                    .hasMessageFindingMatch(
                            switch (at) {
                                case 0, 1, 2, 3 -> "is not a Headrace snapshot";
                                case 4, 5, 6, 7 -> "has format version";
                                default -> at < SnapshotLayout.CHECKSUM ? "was written with" : "checksum";
                            });
            file[at] ^= 0x10;
        }
    }

    @Test
    void appendedBytesAreRefused() throws IOException {
        byte[] whole = EVERY_TYPE.bytes();
        assertRefused(Arrays.copyOf(whole, whole.length + 1)).hasMessageContaining("has been altered");
    }

    @Test
    void aNewerFormatIsRefusedWithBothVersions() throws IOException {
        byte[] file = EVERY_TYPE.bytes();
        file[4] = (byte) (SnapshotLayout.STAMP.version() + 1);
        assertRefused(file)
                .hasMessageContaining("has format version " + file[4])
                .hasMessageContaining("reads version " + SnapshotLayout.STAMP.version());
    }

    @Test
    void nonsenseBehindARightChecksumIsRefused() throws IOException {
        String file = new String(EVERY_TYPE.bytes(), ISO_8859_1);
        assertRefused(mended(file.substring(0, file.length() - 1))).hasMessageContaining("runs past the end");
        assertRefused(mended(file.replace("train", "score"))).hasMessageContaining("a consumer twice");
        assertRefused(mended(file.replace("key-d", "key-c"))).hasMessageContaining("a key twice");
    }

    /**
     * Born in the order g, a, b, c, d, e, f. Everyone is done with g and a; b and c are lent to train; d and e have
     * come back to score, and d is lent to it again; f has been nowhere.
     */
    private static void fill(Client client) {
        try (Draft draft = client.draft(KEYS.size())) {
            draft.keys(KEYS);
            draft.births(new long[] {10, 20, 30, 40, 40, 50, -5});
            draft.text("text", TEXTS);
            draft.json("json", JSONS);
            draft.bytes(
                    "bytes",
                    IntStream.range(0, 7).mapToObj(row -> pattern(row, row)).toList());
            ColumnWriter images = draft.column("image", SPEC.fields().get("image"), IMAGE_SIZES);
            IntStream.range(0, 7).forEach(row -> images.value(row).copyFrom(MemorySegment.ofArray(image(row))));
            for (DataType type : NUMBERS) {
                ColumnWriter column = draft.column(type.toString(), Field.of(type, 2));
                IntStream.range(0, 7)
                        .forEach(row -> column.value(row).copyFrom(MemorySegment.ofArray(pair(type, row))));
            }
            draft.put();
        }
        for (float[] rewards : List.of(new float[] {6, 0}, new float[] {1, 2})) {
            Batch batch = client.take("score", ZERO);
            batch.results().column("reward", Field.of(FLOAT32)).copyFrom(rewards);
            batch.ack();
        }
        client.take("train", ZERO).ack();
        client.take("train", ZERO);
        client.take("score", ZERO).release();
        client.take("score", ZERO);
        client.seal();
    }

    private void assertRestores(Path file) {
        try (Store store = Store.restore(home.resolve("store").toString(), SPEC, file);
                Client client = store.client()) {
            Stats stats = client.stats();
            assertThat(client.meta()).isEqualTo(META);
            assertThat(List.of(stats.size(), stats.put(), stats.sealed())).isEqualTo(List.of(5L, 7L, true));
            assertThat(stats.consumer("score")).hasToString("(ready=3, lent=0, acked=4, redelivered=1, dropped=0)");
            assertThat(stats.consumer("train")).hasToString("(ready=2, lent=0, acked=2, redelivered=0, dropped=0)");

            long[] ids = client.find(KEYS);
            assertThat(new long[] {ids[0], ids[6]}).containsOnly(-1);
            IntStream.range(1, 6).forEach(row -> assertValues(client, ids[row], row));

            Batch wasLent = client.take("train", ZERO);
            assertThat(wasLent.ids()).containsExactly(ids[1], ids[2]);
            assertThat(wasLent.column("reward").values().toArray(ValueLayout.JAVA_FLOAT))
                    .containsExactly(1, 2);
            // Those on their last try still go out alone.
            for (int row = 3; row < 6; row++) {
                assertThat(client.take("score", ZERO).ids()).containsExactly(ids[row]);
            }
        }
    }

    private static void assertValues(Client client, long id, int row) {
        String[] fields = client.fields().keySet().stream()
                .filter(name -> !name.equals("reward"))
                .toArray(String[]::new);
        try (Samples sample = client.get(new long[] {id}, fields)) {
            assertThat(sample.key(0)).isEqualTo(KEYS.get(row));
            assertValue(sample.column("text"), Field.of(TEXT), TEXTS.get(row).getBytes(UTF_8));
            assertValue(sample.column("json"), Field.of(JSON), JSONS.get(row).getBytes(UTF_8));
            assertValue(sample.column("bytes"), Field.of(BYTES), pattern(row, row));
            assertValue(sample.column("image"), SPEC.fields().get("image"), image(row));
            assertThat(sample.column("image").shape(0))
                    .containsExactly(IMAGE_SIZES[2 * row], IMAGE_SIZES[2 * row + 1], 3);
            NUMBERS.forEach(type -> assertValue(sample.column(type.toString()), Field.of(type, 2), pair(type, row)));
        }
    }

    private static void assertValue(Column column, Field field, byte[] bytes) {
        assertThat(column.field()).isEqualTo(field);
        assertThat(column.bytes(0)).as("%s", field).isEqualTo(bytes);
    }

    private AbstractThrowableAssert<?, ?> assertRefused(byte[] bytes) throws IOException {
        Path file = Files.write(home.resolve("snapshot"), bytes);
        Path store = home.resolve("store");
        var refusal = assertThatThrownBy(
                        () -> Store.restore(store.toString(), SPEC, file).close())
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining(file.toString());
        assertThat(store).doesNotExist();
        return refusal;
    }

    private static byte[] mended(String file) {
        return SnapshotFixture.mended(file.getBytes(ISO_8859_1));
    }

    private static byte[] image(int row) {
        return pattern(IMAGE_SIZES[2 * row] * IMAGE_SIZES[2 * row + 1] * 3, row);
    }

    private static byte[] pair(DataType type, int row) {
        return type == DataType.BOOL
                ? new byte[] {(byte) (row % 2), 1}
                : pattern(2 * type.elementBytes(), row * type.code());
    }

    private static byte[] pattern(int length, int start) {
        byte[] bytes = new byte[length];
        for (int i = 0; i < length; i++) {
            bytes[i] = (byte) (start + 37 * i);
        }
        return bytes;
    }
}
