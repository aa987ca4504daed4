package io.headrace.cli.load;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.cli.jsonl.Rows;
import io.headrace.cli.testing.CommandTest;
import io.headrace.cli.testing.Running;
import io.headrace.error.BadInputException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Gzip, JSON arrays, and damage to any format. Parquet's types are in test_files.py, which can write it. */
class FormatsTest extends CommandTest {
    /** From pyarrow, uncompressed: `n` counts from 0 to 5 in three row groups, beside a chat, a list and a map. */
    private static final Path PARQUET =
            Path.of("src/test/resources/rows.parquet").toAbsolutePath();

    private static final String NOTATION = """
            {"$hr.types":{"n":"int8","a":"int8[?, 1]"},"$hr.group":"g","n":1,"a":[[1]],"o":[{"$hr.bytes":"AA=="},\
            {"$hr.map":[[{"$hr.tuple":[1]},2.5]]},{"$hr.array":["uint8",[1,2],[3,4]]}]}
            """;

    @BeforeEach
    void hostStore() {
        host(spec().consumer("c", 4, "n"));
    }

    @Test
    void aFormatIsKnownByItsContent() throws IOException {
        Path joined = write("a", gzip("{\"n\":6}\n"), gzip("{\"n\":7}"));
        Path array = write("b", gzip("\ufeff\r\n[ {\"n\": 8},\r\n  {\r\n\"n\": 9} ]\r\n"));
        call("load", store(), PARQUET, joined, array, file("c", "[]"), file("d", "[{\"n\":10}]"), "--seal")
                .assertSuccess();
        assertThat(drain("c")).isEqualTo(upTo(11));
    }

    @Test
    void aFaultAnywhereLoadsNothing() throws IOException {
        byte[] whole = gzip(numbered(5000));
        assertRefused("in: the gzip data is cut short", Arrays.copyOf(whole, whole.length - 1));
        assertRefused("in: the gzip data is damaged: other bytes follow its end", whole, bytes("{\"n\":1}"));
        assertRefused("in, item 2 (line 2): each item of the array must be one JSON object", bytes("[{},\n1]"));
        assertRefused("in, item 2 (line 1): the file ends before its array does", bytes("[{},{\"n\""));
        assertRefused("in, item 2: the key `n` comes twice", bytes("[{},{\"n\":1,\"n\":2}]"));
        assertRefused("in: the file goes on after its array", bytes("[{\"n\":1}]\n[{\"n\":2}]\n"));
        assertRefused("nested deeper than the limit of 64", bytes("[{\"n\":" + "[".repeat(5000)));
        assertRefused("in cannot be read as Parquet", Arrays.copyOf(Files.readAllBytes(PARQUET), 900));
        assertThat(client.stats().put()).isZero();
    }

    @Test
    void gzipThatExpandsWithoutEndIsRefusedAtTheLimit() throws IOException {
        byte[][] parts = new byte[10_000][];
        Arrays.fill(parts, gzip(" ".repeat(1 << 20)));
        parts[0] = gzip("{\"n\":");
        assertRefused("in, line 1: the line is longer than the limit of 64 MiB", parts);
        parts[0] = gzip("[{\"n\":");
        assertRefused("in, item 1 (line 1): the item is longer than the limit of 64 MiB", parts);
    }

    @Test
    void aSlowPipeOfGzipIsLoadedAsItComesAndUpToAFault() throws IOException {
        call("load", store(), file("in", numbered(1))).assertSuccess();
        Running load = cli.start("load", "s", "-");
        try (OutputStream pipe = new GZIPOutputStream(load.process().getOutputStream(), true)) {
            pipe.write(bytes("[{\"n\":1},"));
            pipe.flush();
            load.await(() -> client.stats().put() == 2);
            pipe.write(bytes("{\"n\":2,\"new\":1},3]"));
        }
        load.awaitExit().assertFailure(2, "standard input, item 3", "Loaded 2 samples");
        cli.start("load", "s", "-").send("PAR1").finish().assertFailure(2, "is Parquet", "must be a file");
    }

    @Test
    void shardsBeginOnlyWhereAFileCanBeOpened() throws IOException {
        Path packed = write("in", gzip(lines(3000, i -> "{\"n\":" + (6 + i) + "}")));
        String err = call(
                        "load",
                        store(),
                        PARQUET,
                        packed,
                        "--peer",
                        "a",
                        "--job",
                        "j",
                        "--rendezvous",
                        directory.resolve("r"),
                        "--seal")
                .assertSuccess()
                .err();
        assertThat(err).containsPattern("in [12] of [12] shard");
        assertThat(drain("c")).containsExactlyInAnyOrderElementsOf(upTo(3006));
        try (Rows rows = Source.of(PARQUET.toString()).openAt(1, 4)) {
            assertThat(rows.next()).isTrue();
            assertThat(rows.value("n").asLong()).isEqualTo(4);
        }
    }

    @Test
    void damagedFilesAreReadOrRefused() throws IOException {
        Random random = new Random(1);
        List<byte[]> files =
                List.of(Files.readAllBytes(PARQUET), bytes(NOTATION), bytes("[" + NOTATION + "]"), gzip(NOTATION));
        for (int trial = 0; trial < Integer.getInteger("fuzz.trials", 600); trial++) {
            byte[] damaged = files.get(trial % files.size()).clone();
            for (int left = 1 + random.nextInt(2); left > 0; left--) {
                damaged[random.nextInt(damaged.length)] =
                        random.nextBoolean() ? (byte) random.nextInt() : damaged[random.nextInt(damaged.length)];
            }
            Schema schema = new Schema(client);
            try {
                Source file = Source.of(write("in", damaged).toString());
                for (int pass = 0; pass < 2; pass++) {
                    try (Rows rows = file.openAt(0, 0)) {
                        while (rows.next()) {
                            schema.survey(rows);
                        }
                    }
                    schema.settle();
                }
            } catch (BadInputException refusal) {
                assertThat(refusal).hasMessageStartingWith(directory.toString());
            }
        }
    }

    private void assertRefused(String message, byte[]... parts) throws IOException {
        call("load", store(), write("in", parts)).assertFailure(2, message);
    }

    private Path write(String name, byte[]... parts) throws IOException {
        var all = new ByteArrayOutputStream();
        Arrays.stream(parts).forEach(all::writeBytes);
        Files.deleteIfExists(directory.resolve(name));
        return Files.write(directory.resolve(name), all.toByteArray());
    }

    private static byte[] bytes(String text) {
        return text.getBytes(UTF_8);
    }

    private static byte[] gzip(String text) throws IOException {
        var packed = new ByteArrayOutputStream();
        try (var out = new GZIPOutputStream(packed)) {
            out.write(bytes(text));
        }
        return packed.toByteArray();
    }
}
