package io.headrace.cli.scan;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.cli.testing.CommandTest;
import io.headrace.cli.testing.Result;
import io.headrace.cli.testing.Running;
import io.headrace.testing.Programs;
import java.io.IOException;
import java.util.List;
import org.jline.utils.AttributedString;
import org.junit.jupiter.api.Test;

class ScanTest extends CommandTest {
    private static final String SAMPLES = """
            {"$hr.key":"a","$hr.group":"p","$hr.version":2,"$hr.partition":"train","text":"one","reward":1.5}
            {"$hr.partition":"train","text":"two","calls":[]}
            {"text":"three","reward":null}
            """;

    @Test
    void linesHaveEveryFieldAndLabelAndNothingIsDelivered() throws IOException {
        load(SAMPLES);
        Result all = cli.run("scan", "s").assertSuccess();

        assertThat(withoutIds(all)).isEqualTo(SAMPLES);
        assertThat(all.json().get("$hr.id").asLong()).isEqualTo(client.find(List.of("a"))[0]);
        assertThat(withoutIds(cli.run("scan", "s", "text", "--lacking", "reward")))
                .isEqualTo("{\"$hr.partition\":\"train\",\"text\":\"two\"}\n");
        assertThat(cli.run("scan", "s", "reward", "--partition", "train", "--limit", 1)
                        .out())
                .hasLineCount(1)
                .endsWith("\"train\",\"reward\":1.5}\n");
        assertThat(client.stats().consumer("c").ready()).isEqualTo(3);
    }

    @Test
    void aMisspelledNameIsPointedOut() throws IOException {
        load(SAMPLES);
        call("scan", store(), "rewrad").assertFailure(2, "did you mean `reward`");
        assertThat(call("scan", store(), "--lacking", "rewrad", "--partition", "trian")
                        .assertSuccess()
                        .err())
                .contains("no field `rewrad`; did you mean `reward`?", "no partition `trian`; did you mean `train`?");
    }

    @Test
    void aReaderThatStopsEarlyIsNoError() throws IOException {
        load(lines(10_000, i -> "{\"text\":\"" + "x".repeat(100) + "\"}"));
        Running scan = cli.startPiped("scan", "s");
        try (var output = scan.process().inputReader(UTF_8)) {
            assertThat(output.readLine()).contains("xxx");
        }
        assertThat(scan.awaitExit().assertSuccess().err()).isEmpty();
    }

    @Test
    void aTerminalGetsAShortTableThatFitsAndThatNoTextCanDrive() throws IOException {
        load(SAMPLES + lines(30, _ -> "{\"text\":\"\\u001b[2J" + "训练".repeat(100) + "\"}"));
        Programs.require("script");
        cli.under("bash", "-c", "script -qec \"stty cols 70; $(printf '%q ' \"$@\")\" /dev/null", "bash")
                .env("SHELL", "/bin/bash");

        String screen = cli.run("scan", "s").assertSuccess().out().replace("\r", "");

        assertThat(screen)
                .containsPattern(
                        "^id +key +group +version +partition +text +reward +calls\n\\d+ +a +p +2 +train +one +1.5 +-\n")
                .containsPattern("\n\\d+ +- +- +- +- +three +null +-\n")
                .contains("\\u001b[2J训", "…", "there are more samples")
                .doesNotContain("\033")
                .hasLineCount(22);
        assertThat(screen.lines()).allMatch(line -> new AttributedString(line).columnLength() <= 70);
    }

    private void load(String lines) throws IOException {
        host(spec().consumer("c", 2, "text"));
        call("load", store(), file("in", lines)).assertSuccess();
    }

    private static String withoutIds(Result scan) {
        return scan.assertSuccess().out().replaceAll("\"\\$hr.id\":\\d+,", "");
    }
}
