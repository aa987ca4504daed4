package io.headrace.cli.take;

import static io.headrace.spec.Field.VARIES;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.Draft;
import io.headrace.cli.testing.CommandTest;
import io.headrace.cli.testing.Running;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Select;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

class TakeTest extends CommandTest {
    @Test
    void printsEveryType() {
        host(spec().consumer(
                        "c", 2, "b", "u8", "u16", "u32", "u64", "f16", "bf16", "f32", "image", "none", "raw", "j"));
        try (Draft draft = client.draft(1)) {
            draft.column("b", Field.of(DataType.BOOL, 2)).copyFrom(new boolean[] {true, false});
            draft.column("u8", Field.of(DataType.UINT8)).copyFrom(new byte[] {-1});
            draft.column("u16", Field.of(DataType.UINT16)).copyFrom(new short[] {-1});
            draft.column("u32", Field.of(DataType.UINT32)).copyFrom(new int[] {-1});
            draft.column("u64", Field.of(DataType.UINT64)).copyFrom(new long[] {-1});
            draft.column("f16", Field.of(DataType.FLOAT16, 2)).copyFrom(new short[] {0x3e00, 0x7c00});
            draft.column("bf16", Field.of(DataType.BFLOAT16, 2)).copyFrom(new short[] {(short) 0xbfc0, 0x7fc0});
            draft.column("f32", Field.of(DataType.FLOAT32)).copyFrom(new float[] {0.1f});
            draft.column("image", Field.of(DataType.INT8, VARIES, VARIES, 2), new int[] {2, 1})
                    .copyFrom(new byte[] {1, 2, 3, -4});
            draft.column("none", Field.of(DataType.INT32, 2, VARIES), new int[] {0})
                    .copyFrom(new int[0]);
            draft.bytes("raw", List.of(new byte[] {0, -1}));
            draft.json("j", List.of("{\r\n\"a\": \"😀\\n\"\n}"));
            draft.put();
        }
        client.seal();
        assertThat(cli.run("take", "s", "c").assertSuccess().out()).isEqualTo("""
                {"b":[true,false],"u8":255,"u16":65535,"u32":4294967295,"u64":18446744073709551615,\
                "f16":[1.5,Infinity],"bf16":[-1.5,NaN],"f32":0.1,"image":[[[1,2]],[[3,-4]]],"none":[[],[]],\
                "raw":"AP8=","j":{  "a": "😀\\n" }}
                """);
        assertThat(client.stats().size()).isZero();
    }

    @Test
    void whatExactPrintsLoadsBackWithNoDeclarations() throws IOException {
        String types = """
                {"$hr.types":{"raw":"bytes","h":"bfloat16","grid":"int8[?, ?]","obs":"nested","o":"object","j":"json",\
                "late":"float32","never":"null","obs.pos":"uint8[2]","obs.cam":"nested","obs.cam.id":"text"},""";
        String text = types + """
                "$hr.group":"p1","raw":"AP8=","h":-1.5,"grid":{"$hr.array":["int8",[0,3],[]]},\
                "obs":{"pos":[1,2],"cam":{"id":"a"}},"o":[{"$hr.bytes":"AA=="},{"$hr.map":[[1,NaN],[{"$hr.tuple":[null]},\
                -Infinity]]},{"$hr.scalar":["bool",[],[true]]},{"$hr.tensor":["float16",[1,2],[0.5,Infinity]]},\
                {"big":123456789012345678901234567890}],"j":{"a": 1.50},"late":0.1}
                """ + types + """
                "$hr.group":7,"raw":null,"h":null,"grid":[[1]],"obs":{"pos":null},"o":{"$hr.map":[["$hr.bytes",1]]},"j":[]}
                """;
        host(spec().consumer(ConsumerSpec.builder("c", 2, "raw", "h", "grid", "obs", "o", "j")
                .optional("late", "never")
                .build()));
        call("load", store(), file("in", text), "--seal").assertSuccess();
        assertThat(cli.run("take", "s", "c", "--exact").assertSuccess().out()).isEqualTo(text);
    }

    @Test
    void leavesArePrintedSoThatTheyLoadEqualWithOrWithoutTheirTypes() throws IOException {
        String types = """
                {"$hr.types":{"obs":"nested","obs.raw":"bytes","obs.x":"float32"},"obs":{"raw":"AP8=","x":0.1}}
                """;
        String printed = """
                {"obs":{"raw":{"$hr.bytes":"AP8="},"x":0.10000000149011612}}
                """;
        host(spec().consumer("c", 2, "obs"));
        call("load", store(), file("in", types + printed), "--seal").assertSuccess();
        assertThat(cli.run("take", "s", "c").assertSuccess().out()).isEqualTo(printed + printed);
    }

    @Test
    void aLimitLeavesTheRestOfABatchUndelivered() throws IOException {
        host(spec().consumer(ConsumerSpec.builder("c", 6, "n")
                .groupSize(2)
                .maxDeliveries(1)
                .build()));
        call(
                        "load",
                        store(),
                        file("in", lines(12, i -> "{\"n\":" + i + ",\"g\":" + i / 2 + "}")),
                        "--group-by",
                        "g",
                        "--seal")
                .assertSuccess();
        call("take", store(), "c", "--limit", 3).assertFailure(2, "must be a multiple of 2");
        assertThat(cli.run("take", "s", "c", "--limit", 8).assertSuccess().out())
                .isEqualTo(numbered(8));
        assertThat(drain("c")).containsExactly(8L, 9L, 10L, 11L);
        assertThat(client.stats().consumer("c").redelivered()).isZero();
    }

    @Test
    void aLimitGivesBackTheDrawsThatItDidNotPrint() throws IOException {
        host(spec().consumer(ConsumerSpec.builder("c", 4, "n")
                .select(Select.UNIFORM)
                .reuse(3)
                .build()));
        call("load", store(), file("in", numbered(5)), "--seal").assertSuccess();
        assertThat(cli.run("take", "s", "c", "--limit", 3).assertSuccess().out())
                .hasLineCount(3);
        assertThat(drain("c")).hasSize(12);
    }

    @Test
    void aReplayConsumerGivesALineForEachDrawOfAWindow() throws IOException {
        host(spec().consumer(ConsumerSpec.builder("c", 2, "n", "steps")
                .select(Select.UNIFORM)
                .reuse(3)
                .chunk(2, "steps")
                .build()));
        call("load", store(), file("in", "{\"n\":0,\"steps\":[1,2,3]}\n{\"n\":1,\"steps\":[7]}"), "--seal")
                .assertSuccess();

        assertThat(cli.run("take", "s", "c")
                        .assertSuccess()
                        .out()
                        .lines()
                        .sorted()
                        .toList())
                .hasSize(6)
                .endsWith(Collections.nCopies(3, "{\"n\":1,\"steps\":[7]}").toArray(String[]::new))
                .filteredOn(line -> line.matches("\\{\"n\":0,\"steps\":\\[(1,2|2,3)]}"))
                .hasSize(3);
    }

    @Test
    void aBrokenPipeLeavesWhatWasNotFlushed() throws IOException {
        host(spec().consumer("c", 2, "t"));
        Running take = cli.startPiped("take", "s", "c");
        put(2, "first");
        try (var output = take.process().inputReader(UTF_8)) {
            assertThat(output.readLine()).isEqualTo("{\"t\":\"first\"}");
        }
        put(4, "second");
        take.awaitExit().assertFailure(1, "Broken pipe", "acked 2 samples");
        assertThat(client.stats().consumer("c").acked()).isEqualTo(2);
        assertThat(client.stats().consumer("c").ready()).isEqualTo(4);
    }

    @Test
    void whatAPipeAcceptedAndNobodyReadStaysInTheStore() throws IOException {
        host(spec().consumer("c", 2, "t"));
        put(6, "x");
        client.seal();
        Running take = cli.startPiped("take", "s", "c");
        try (InputStream output = take.process().getInputStream()) {
            take.await(() -> hasBytes(output));
        }
        take.awaitExit().assertFailure(1, "Broken pipe", "acked 0 samples");
        assertThat(client.stats().consumer("c").ready()).isEqualTo(6);
    }

    private static boolean hasBytes(InputStream input) {
        try {
            return input.available() > 0;
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    @Test
    void aSignalEndsTheWaitWithAllThatWasPrintedAcked() throws IOException {
        host(spec().consumer("c", 2, "t"));
        put(3, "x");
        Running take = cli.start("take", "s", "c").await(() -> client.stats().size() == 1);
        assertThat(take.signal("TERM")
                        .awaitExit()
                        .assertFailure(143, "interrupted")
                        .out())
                .hasLineCount(2);
    }

    @Test
    void mistakesAndAFailedJobAreNoCleanEnd() {
        host(spec().consumer("c", 2, "t")
                .consumer(ConsumerSpec.builder("stage", 1, "t").outputs("r").build()));
        put(1, "x");
        call("take", store(), "d").assertFailure(2, "no consumer `d`");
        assertThat(cli.run("take", "s", "stage")
                        .assertFailure(2, "must write its outputs [r]")
                        .out())
                .isEmpty();
        client.fail("out of\nluck");
        call("take", store(), "c").assertFailure(1, "out of\\nluck");
    }

    private void put(int count, String text) {
        try (Draft draft = client.draft(count)) {
            draft.text("t", Collections.nCopies(count, text));
            draft.put();
        }
    }
}
