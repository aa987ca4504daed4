package io.headrace.cli;

import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.cli.testing.CommandTest;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Runs the manual's examples in a shell. */
class ManualTest extends CommandTest {
    private static final String COMMANDS = "reference/commands.md";
    private static final String LEASES = "reference/leases.md";
    private static final String MACHINES = "guides/several-machines.md";

    /** Puts its arguments on the PATH as the program `headrace`. */
    private static final String PREAMBLE = """
            { echo '#!/usr/bin/env bash'; printf '%q ' exec "$@"; echo '"$@"'; } > headrace
            chmod +x headrace
            PATH=$PWD:$PATH
            trap 'kill $(jobs -p) 2> /dev/null || true' EXIT
            """;

    @Test
    void theFirstRunPrintsWhatThePageSays() throws IOException {
        file("grpo.toml", example(COMMANDS, "## A first run", "toml"));
        assertThat(shell(example(COMMANDS, "## A first run", "sh")))
                .isEqualTo(example(COMMANDS, "## A first run", "json"));
    }

    @Test
    void theTablePrintsWhatThePageSays() throws IOException {
        file("table.toml", example(COMMANDS, "## A table", "toml"));
        assertThat(shell(example(COMMANDS, "## A table", "sh"))).isEqualTo(example(COMMANDS, "## A table", "text"));
    }

    @Test
    void aStoreIsUsedByItsAddress() throws IOException {
        file("grpo.toml", example(COMMANDS, "## A first run", "toml"));
        assertThat(shell(example(MACHINES, "### From a shell", "sh")))
                .isEqualTo(example(MACHINES, "### From a shell", "json"));
    }

    @Test
    void twoPeersLoadAFile() throws IOException {
        file("grpo.toml", example(COMMANDS, "## A first run", "toml"));
        file("rollouts.jsonl", lines(1000, i -> "{\"prompt\":\"" + i / 4 + "\",\"tokens\":[],\"reward\":1}"));
        cli.start("serve", "grpo.toml");
        assertThat(shell(example(LEASES, "## Loading files with peers", "sh") + "headrace take grpo train"))
                .hasLineCount(1000);
    }

    @Test
    void aLeaseIsPlannedFromFlags() throws IOException {
        assertThat(shell(example(LEASES, "### `headrace lease`", "sh"))).containsPattern("selected +b, c\n");
    }

    private String shell(String script) {
        return cli.under("bash", "-ec", PREAMBLE + script, "bash")
                .run()
                .assertSuccess()
                .out();
    }

    private static String example(String page, String heading, String language) throws IOException {
        String text = Files.readString(Path.of(System.getProperty("headrace.root"), "docs", page));
        Matcher block = Pattern.compile("(?s)" + Pattern.quote(heading) + "\n.*?```" + language + "\n(.*?)```")
                .matcher(text);
        assertThat(block.find()).isTrue();
        return block.group(1);
    }
}
