package io.headrace.cli.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.cli.testing.CommandTest;
import io.headrace.cli.testing.Running;
import io.headrace.error.UpstreamLostException;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class LoadTest extends CommandTest {
    @Test
    void takeGivesBackWhatWasLoadedInAnyLocale() throws IOException {
        String text = """
                {"tëxt":"naïve 😀 \\"q\\" \\n\\u0000","big":123456789012345678901234567890,"tokens":[1,-2],"any":{"a": [1, 2.50], "b": null},"x":0.1}
                {"tëxt":"","big":1,"tokens":[],"any":"\\ud800 \\u00e9","x":NaN}
                {"tëxt":"\\\\","big":1e400,"tokens":[9223372036854775807],"any":[],"x":-Infinity}
                {"tëxt":"/","big":0.5,"tokens":[0],"any":true,"x":-0.0}
                """;
        host(spec().consumer("c", 3, "tëxt", "big", "tokens", "any", "x"));
        cli.env("LC_ALL", "C");
        assertThat(cli.run("load", "s", file("in", "\ufeff" + text.replace("\n", "\r\n\r\n")), "--seal")
                        .assertSuccess()
                        .err())
                .isEqualTo("loaded 4 samples; the store is sealed\n");
        assertThat(cli.run("take", "s", "c").assertSuccess().out()).isEqualTo(text);
    }

    @Test
    void samplesKeepTheOrderOfLinesWhateverFieldsTheyLack() throws IOException {
        host(spec().consumer("all", 100, "n").consumer("some", 1, "n", "odd"));
        List<String> extras = List.of("", ",\"odd\":true", ",\"odd\":null", ",\"odd\":false");
        call("load", store(), file("in", lines(5000, i -> "{\"n\":" + i + extras.get(i % 4) + "}")), "--seal")
                .assertSuccess();
        assertThat(client.stats().consumer("some").ready()).isEqualTo(3750);
        assertThat(drain("all")).isEqualTo(upTo(5000));
    }

    @Test
    void typesComeFromAllTheFiles() throws IOException {
        host(spec().consumer("c", 100, "n"));
        call("load", store(), file("a", numbered(12_000)), file("empty", ""), file("b", "{\"n\":0.5}"))
                .assertSuccess();
        assertThat(client.fields().get("n")).isEqualTo(Field.of(DataType.FLOAT64));
        assertThat(client.stats().put()).isEqualTo(12_001);
        assertThat(client.stats().sealed()).isFalse();
    }

    @ParameterizedTest
    @CsvSource({"1, 64KiB, 1, 10", "10, 64KiB, 8, 10", "1000, 64KiB, 2, 18000", "5000, 1MiB, 900, 1000"})
    void aStoreMayBeFarSmallerThanTheInput(int capacity, String memory, int batch, int padding) throws IOException {
        host(spec().capacity(capacity).memory(memory).consumer("c", batch, "n", "pad"));
        int count = Math.min(3000, 3_000_000 / padding);
        String text = lines(count, i -> "{\"n\":" + i + ",\"pad\":\"" + "x".repeat(padding) + "\"}");
        var taken = CompletableFuture.supplyAsync(() -> drain("c"));
        call("load", store(), file("in", text), "--seal").assertSuccess();
        assertThat(taken.join()).isEqualTo(upTo(count));
    }

    @Test
    void aSampleThatCanNeverFitIsNamed() throws IOException {
        host(spec().memory("64KiB").consumer("c", 10, "t"));
        String text = lines(6, i -> "{\"t\":\"" + "x".repeat(i == 4 ? 100_000 : 1) + "\"}");
        call("load", store(), file("in", text)).assertFailure(1, "in, line 5: ", "`memory`", "Loaded 0 samples");
        assertThat(client.stats().put()).isZero();
        cli.start("load", "s", "-").send(text).finish().assertFailure(1, "line 5: ", "`memory`", "Loaded 4 samples");
        assertThat(client.stats().put()).isEqualTo(4);
    }

    @Test
    void aBadLineInAnyFileLoadsNothing() throws IOException {
        host(spec().consumer("c", 1, "n"));
        call("load", store(), file("a", numbered(9000)), file("b", "{\"n\":1}\n\n{\"n\":\033}\n"), "--seal")
                .assertFailure(2, "b, line 3: not JSON", "Loaded 0 samples");
        call("load", store(), directory.resolve("a"), "missing")
                .assertFailure(2, "cannot read missing (No such file or directory)");
        assertThat(client.stats().put()).isZero();
        assertThat(client.stats().sealed()).isFalse();
    }

    @Test
    void aPipeIsLoadedUpToABadLineAndItsConsumersSeeNoCleanEnd() throws IOException {
        host(spec().grace(Duration.ZERO).consumer("c", 4, "n"));
        cli.start("load", "s", "-", "--seal")
                .send(numbered(3) + "{\"n\":\n{\"n\":4}\n")
                .finish()
                .assertFailure(2, "standard input, line 4: the line ends before", "Loaded 3 samples");
        assertThat(client.stats().put()).isEqualTo(3);
        assertThatThrownBy(() -> client.take("c")).isInstanceOf(UpstreamLostException.class);
    }

    @Test
    void aPipeIsJudgedByTenThousandLinesFromAFieldsFirst() throws IOException {
        host(spec().consumer("c", 100, "n"));
        String text = numbered(9_999) + "{\"n\":0.5}\n{\"n\":1,\"late\":1}\n{\"n\":1,\"late\":0.5}\n";
        cli.start("load", "s", "-").send(text).finish().assertSuccess();
        assertThat(client.fields().values()).containsExactly(Field.of(DataType.FLOAT64), Field.of(DataType.FLOAT64));
        assertThat(client.stats().put()).isEqualTo(10_002);

        host(spec().consumer("c", 100, "n"));
        cli.start("load", "s", "-")
                .send(numbered(10_000) + "{\"n\":0.5}\n{\"n\":\"a\"}\n")
                .finish()
                .assertFailure(
                        2, "line 10002: field `n` is float64, which cannot hold the string", "Loaded 10001 samples");
    }

    @Test
    void aSlowPipeHoldsNoWholeLineBackAndASignalEndsTheLoad() throws IOException {
        host(spec().grace(Duration.ZERO).consumer("c", 4, "n"));
        Running load = cli.start("load", "s", "-", "--seal");
        load.send("{\"n\":0}\n{\"n\"").await(() -> client.stats().put() == 1);
        load.send(":1}\n{").await(() -> client.stats().put() == 2);
        load.signal("TERM").awaitExit().assertFailure(143, "interrupted. Loaded 2 samples");
        assertThatThrownBy(() -> client.take("c")).isInstanceOf(UpstreamLostException.class);
    }

    @Test
    void itWaitsForTheStoreAndThenForRoomAndSaysSo() throws IOException {
        Running load = cli.start("load", "s", file("in", numbered(100))).awaitErr("waiting for a host of s");
        host(spec().capacity(30).consumer("c", 7, "n"));
        load.awaitErr("waiting: the store is full").signal("TERM").awaitExit().assertFailure(143, "Loaded 30 samples");
    }

    @Test
    void theSealNamesWhatSamplesLackAndWhoNeedsIt() throws IOException {
        host(spec().consumer(ConsumerSpec.builder("score", 1, "q", "answer")
                        .outputs("r")
                        .build())
                .consumer("train", 1, "q", "r")
                .consumer("notes", 1, "note"));
        String text = "{\"q\":1,\"answer\":null}\n{\"q\":2}\n{\"note\":3}\n{\"q\":4}\n";
        assertThat(call("load", store(), file("in", text), "--seal")
                        .assertSuccess()
                        .err())
                .isEqualTo("""
                headrace: warning: no consumer can get 2 samples without `answer`, which consumer `score` needs
                headrace: warning: no consumer can get 2 samples without `note`, which consumer `notes` needs
                loaded 4 samples; the store is sealed
                """);

        host(spec().consumer("train", 1, "q", "answer"));
        assertThat(call("load", store(), file("in", "{\"q\":1}"))
                        .assertSuccess()
                        .err())
                .doesNotContain("warning");
        assertThat(call("load", store(), file("in", ""), "--seal")
                        .assertSuccess()
                        .err())
                .contains("1 earlier sample without all of [q, answer], which consumer `train` needs");
    }

    @Test
    void aSealedStoreIsRefused() throws IOException {
        host(spec().consumer("c", 1, "n"));
        client.seal();
        call("load", store(), file("in", numbered(1))).assertFailure(1, "sealed", "Loaded 0 samples");
    }
}
