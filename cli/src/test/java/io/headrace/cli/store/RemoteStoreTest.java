package io.headrace.cli.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.cli.testing.CommandTest;
import io.headrace.cli.testing.Running;
import java.io.IOException;
import org.junit.jupiter.api.Test;

class RemoteStoreTest extends CommandTest {
    @Test
    void commandsTakeAnAddressAndNeverShowItsToken() throws IOException {
        file("s.toml", """
                name = "s"
                memory = "8MiB"
                listen = 0
                tls = true
                [consumers.train]
                inputs = ["n"]
                batch = 2
                """);
        file("rows.jsonl", "{\"n\":1}\n{\"n\":2,\"note\":null}\n");
        Running serve = cli.start("serve", "s.toml").awaitErr("listening at");
        String address = cli.run("address", "s").assertSuccess().out().strip();
        String token = cli.run("token", "s").assertSuccess().out().strip();
        assertThat(serve.err()).contains(address + ", with TLS").doesNotContain(token.substring(0, 32));

        cli.run("stats", address).assertFailure(2, "HEADRACE_TOKEN");
        cli.env("HEADRACE_TOKEN", "0".repeat(32)).run("seal", address).assertFailure(2, "the token is not that of");
        cli.env("HEADRACE_TOKEN", token).run("load", address, "rows.jsonl").assertSuccess();
        assertThat(cli.run("top", address).assertSuccess().out()).contains("train");
        cli.run("snapshot", address, "s.snapshot").assertSuccess();
        cli.run("export", address, "out.jsonl").assertSuccess();
        assertThat(directory.resolve("s.snapshot")).isNotEmptyFile();
        assertThat(directory.resolve("out.jsonl")).content().hasLineCount(2).contains("\"note\":null");
        cli.run("rm", address).assertFailure(2, "on the store's own machine");

        serve.signal("KILL").awaitExit();
        assertThat(cli.run("stats", address, "--json")
                        .assertSuccess()
                        .json()
                        .get("size")
                        .asInt())
                .isEqualTo(2);
        cli.start("serve", "s.toml", "--tls")
                .awaitErr("listening at " + address)
                .signal("TERM")
                .finish()
                .assertSuccess();
        cli.start("serve", "s.toml", "--no-tls")
                .awaitErr("without TLS")
                .signal("TERM")
                .finish()
                .assertSuccess();
    }
}
