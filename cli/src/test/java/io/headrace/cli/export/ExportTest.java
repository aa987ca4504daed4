package io.headrace.cli.export;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.Draft;
import io.headrace.Scan;
import io.headrace.cli.page.Page;
import io.headrace.cli.testing.CommandTest;
import io.headrace.spec.Field;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import java.util.zip.GZIPInputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExportTest extends CommandTest {
    private static final String EVERY_TYPE = """
            {"$hr.types":{"b":"bool[2]","i8":"int8","u8":"uint8[?]","u16":"uint16","u32":"uint32","u64":"uint64",\
            "f16":"float16[2]","bf16":"bfloat16","f32":"float32","image":"int16[?, ?, 2]","raw":"bytes","t":"text",\
            "j":"json","o":"object","obs":"nested","obs.pos":"float64[2]","obs.cam":"nested","obs.cam.id":"bytes",\
            "hollow":"nested","a.%2E":"int32[1]","never":"null","lists":"null[?]"},\
            "$hr.key":"ké","$hr.group":"p1","$hr.version":3,"$hr.partition":"train",\
            "b":[true,false],"i8":-128,"u8":[255,0],"u16":65535,"u32":4294967295,"u64":18446744073709551615,\
            "f16":[1.5,-Infinity],"bf16":-1.5,"f32":0.1,"image":[[[1,2]],[[3,-4]]],"raw":"AP8=","t":"a\\n\\"",\
            "j":{"a":[1,"x",null]},"o":[{"$hr.bytes":"AA=="},{"$hr.map":[[1,NaN]]},{"$hr.tuple":[]},\
            {"$hr.tensor":["float16",[1,2],[0.5,Infinity]]},123456789012345678901234567890],\
            "obs":{"pos":[NaN,-0.0],"cam":{"id":"AQ=="}},"hollow":{},"a.%2E":[7],"never":null,"lists":[]}
            {"$hr.group":7,"b":null,"u8":[],"bf16":null,"image":[],"raw":"","t":"","j":"text","o":null,\
            "obs":{"pos":null},"lists":null}
            {"$hr.types":{"late":"int64"},"$hr.key":"last","$hr.version":0,"j":[],"obs":{},"late":-1}
            """;

    @ParameterizedTest
    @ValueSource(strings = {"out.parquet", "out.jsonl", "out.JSONL.gz"})
    void everyTypeAndLabelLoadsBackFromAStoreAndFromItsSnapshot(String name) throws IOException {
        hostTable();
        call("load", store(), file("in", EVERY_TYPE)).assertSuccess();
        client.snapshot(directory.resolve("saved"), new byte[0]);
        call("export", store(), directory.resolve("live-" + name)).assertSuccess();
        assertThat(client.stats().size()).isEqualTo(3);
        assertThat(call("export", directory.resolve("saved"), directory.resolve(name))
                        .assertSuccess()
                        .err())
                .contains("exported 3 samples");

        for (String file : List.of("live-" + name, name)) {
            hostTable();
            call("load", store(), directory.resolve(file)).assertSuccess();
            assertThat(linesOf(store())).isEqualTo(EVERY_TYPE);
        }
    }

    @Test
    void valuesFromBeforeAFieldWidenedHaveItsTypeAcrossPages() throws IOException {
        hostTable();
        call("load", store(), file("in", lines(300, i -> "{\"n\":" + i + ",\"j\":[],\"grid\":[[" + i + "]]}")))
                .assertSuccess();
        call("load", store(), file("in", "{\"j\":{\"a\":1}}")).assertSuccess();
        call("load", store(), file("in", "{\"n\":0.5,\"j\":{\"$hr.tuple\":[]},\"grid\":[[1,2]]}"))
                .assertSuccess();
        client.snapshot(directory.resolve("saved"), new byte[0]);
        call("export", directory.resolve("saved"), directory.resolve("out.parquet"))
                .assertSuccess();
        String live = linesOf(store());

        assertThat(live)
                .startsWith("{\"$hr.types\":{\"n\":\"float64\",\"j\":\"object\",\"grid\":\"int64[?, ?]\"},")
                .endsWith("""
                {"n":299.0,"j":[],"grid":[[299]]}
                {"j":{"a":1}}
                {"n":0.5,"j":{"$hr.tuple":[]},"grid":[[1,2]]}
                """);
        assertThat(linesOf(directory.resolve("saved"))).isEqualTo(live);
        hostTable();
        call("load", store(), directory.resolve("out.parquet")).assertSuccess();
        assertThat(linesOf(store())).isEqualTo(live);
    }

    @ParameterizedTest
    @ValueSource(strings = {"1", "1-labels", "2", "3", "3-labels"})
    void theSnapshotsOfEveryReleaseNeedNoSpec(String version) throws IOException {
        Path snapshot = Path.of(
                System.getProperty("headrace.root"),
                "engine/src/test/resources/snapshots/version-" + version + ".snapshot");
        String lines = linesOf(snapshot);
        call("export", snapshot, directory.resolve("out.parquet")).assertSuccess();
        hostTable();
        call("load", store(), directory.resolve("out.parquet")).assertSuccess();

        assertThat(lines).startsWith("{\"$hr.types\":");
        // Parquet's empty list cannot say how wide its rows would be.
        assertThat(linesOf(store()))
                .isEqualTo(lines.replaceAll("\\{\"\\$hr.array\":\\[\"uint8\",\\[0,\\d,3],\\[]]}", "[]"));
        if (version.endsWith("labels")) {
            assertThat(lines).contains("\"$hr.group\":", "\"$hr.version\":", "\"$hr.partition\":\"train");
        }
    }

    @Test
    void anEmptyStoreGivesFilesThatLoadNothing() {
        hostTable();
        for (String name : List.of("out.parquet", "out.jsonl.gz")) {
            call("export", store(), directory.resolve(name)).assertSuccess();
            assertThat(call("load", store(), directory.resolve(name))
                            .assertSuccess()
                            .err())
                    .contains("loaded 0 samples");
        }
    }

    @Test
    void parquetRefusesAPageWhoseTypesHaveChangedSinceItBegan() throws IOException {
        hostTable();
        call("load", store(), file("in", numbered(1))).assertSuccess();
        try (WholeFile file = new WholeFile(directory.resolve("out.parquet"));
                Scan scan = client.scan("n")) {
            Output output = Format.PARQUET.begin(file.channel(), Map.of("n", Field.NULL));
            assertThat(output.write(Page.of(scan.iterator().next()))).isFalse();
        }
        assertThat(namesInDirectory()).containsExactlyInAnyOrder("home", "in");
    }

    @Test
    void aFailureLeavesTheOldFileAndNothingElse() throws IOException {
        hostTable();
        String old = file("out.jsonl", "old");
        call("export", store(), directory.resolve("out.csv")).assertFailure(2, "must end in .parquet");
        call("export", store() + "x", old).assertFailure(2, "there is no snapshot", "no store");
        call("export", store(), directory.resolve("nowhere/out.jsonl")).assertFailure(2, "there is no directory");
        call("export", old, old).assertFailure(2, "is the snapshot itself");
        call("export", file("in", numbered(10)), old).assertFailure(2, "is not a Headrace snapshot");
        try (Draft draft = client.draft(1)) {
            draft.json("j", List.of("{\"$hr.cut"));
            draft.put();
        }
        call("export", store(), old).assertFailure(2, "JSON");

        assertThat(Path.of(old)).hasContent("old");
        assertThat(namesInDirectory()).containsExactlyInAnyOrder("home", "in", "out.jsonl");
    }

    private void hostTable() {
        host(spec().retain("*"));
    }

    private String linesOf(Object source) throws IOException {
        Path file = directory.resolve("lines.jsonl.gz");
        call("export", source, file).assertSuccess();
        try (InputStream lines = new GZIPInputStream(Files.newInputStream(file))) {
            return new String(lines.readAllBytes(), UTF_8);
        }
    }

    private List<String> namesInDirectory() throws IOException {
        try (Stream<Path> files = Files.list(directory)) {
            return files.map(file -> file.getFileName().toString()).toList();
        }
    }
}
