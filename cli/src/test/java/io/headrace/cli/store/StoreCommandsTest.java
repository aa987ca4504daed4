package io.headrace.cli.store;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.headrace.cli.testing.CommandTest;
import io.headrace.cli.testing.Running;
import java.io.IOException;
import java.nio.file.Files;
import org.junit.jupiter.api.Test;

class StoreCommandsTest extends CommandTest {
    private static final String SPEC = """
            name = "s"
            capacity = 100
            memory = "1MiB"
            [consumers.c]
            inputs = ["n"]
            batch = 4
            """;

    @Test
    void aServedStoreOutlivesItsHostUntilItIsRemoved() throws IOException {
        Running host = cli.start("serve", file("s.toml", "\ufeff" + SPEC.replace("\n", "\r\n")));
        call("load", store(), file("in", numbered(10))).assertSuccess();
        call("serve", file("same.toml", specNamed(store()))).assertFailure(2, "is live");
        call("rm", store()).assertFailure(2, "is live");
        host.kill();

        JsonNode stats = cli.run("stats", "s", "--json").assertSuccess().json();
        assertThat(stats.toString().replaceAll("(used|table)_bytes\":[1-9]\\d*", "$1_bytes\":_"))
                .isEqualTo("""
                {"size":10,"capacity":100,"put":10,"used_bytes":_,"memory_bytes":1048576,"table_bytes":_,\
                "sealed":false,"host_pid":%d,"host_alive":false,"version":0,\
                "partitions":{"":{"size":10,"put":10,"sealed":false}},\
                "consumers":{"c":{"ready":10,"lent":0,"acked":0,"redelivered":0,"dropped":0,"evicted":0,\
                "delayed":0,"workers":0,"waiting_workers":0,"waiting_seconds":0.0,\
                "dropped_by":{"stale":0,"incomplete_group":0,"too_many_deliveries":0,"evicted":0,"aged":0,\
                "cleared":0,"by_caller":0,"short_batch":0,"missed":0,"rewound":0,"broken_window":0}}}}\
                """.formatted(host.process().pid()));
        call("serve", file("other.toml", specNamed(store()).replace("= 100", "= 200")))
                .assertFailure(2, "capacity is 100, not 200");

        Running heir = cli.start("serve", "s.toml").awaitErr("resumed with 10 samples");
        call("seal", store()).assertSuccess();
        assertThat(cli.run("take", "s", "c").assertSuccess().out()).isEqualTo(numbered(10));
        assertThat(heir.signal("TERM").awaitExit().assertSuccess().err()).contains("kept until `headrace rm s`");
        assertThat(cli.run("ls").assertSuccess().out()).containsPattern("\ns +none +0 .* sealed\n");
        cli.run("rm", "s").assertSuccess();
        assertThat(cli.run("ls", "--json").assertSuccess().out()).isEqualTo("[]\n");
    }

    @Test
    void aSnapshotIsServedElsewhere() throws IOException {
        host(spec().consumer("c", 4, "n"));
        call("load", store(), file("in", numbered(10)), "--seal").assertSuccess();
        call("snapshot", store(), directory.resolve("saved")).assertSuccess();
        call("snapshot", store(), directory.resolve("nowhere/saved")).assertFailure(2, "nowhere");
        file("t.toml", specNamed("t"));
        cli.run("serve", "t.toml", "--restore", "in").assertFailure(2, "in is not a");
        cli.start("serve", "t.toml", "--restore", "saved")
                .awaitErr("restored from saved with 10 samples, sealed")
                .kill();
        cli.run("serve", "t.toml", "--restore", "saved").assertFailure(2, "was kept with 10 samples");
        cli.start("serve", "t.toml", "--restore", "saved", "--replace").awaitErr("restored from saved with 10 samples");
        assertThat(cli.run("take", "t", "c").assertSuccess().out()).isEqualTo(numbered(10));
        assertThat(cli.run("ls", "--json").json().findValuesAsText("name")).containsExactly("s", "t");
    }

    @Test
    void namesCannotDriveTheTerminal() {
        host(spec().consumer("a\033[2J%s", 4, "n"));
        assertThat(cli.run("stats", "s").assertSuccess().out())
                .contains("a\\u001b[2J%s  0  ")
                .doesNotContain("\033");
    }

    @Test
    void whatIsNoStoreIsRefusedAndLeftAlone() throws IOException {
        Files.createDirectory(directory.resolve("mine"));
        file("mine/slab", "precious");
        call("rm", directory.resolve("mine")).assertFailure(2, "is not a store");
        assertThat(directory.resolve("mine/slab")).hasContent("precious");
        call("seal", store()).assertFailure(2, "there is no store");
        call("serve", file("s.toml", SPEC + "bach = 1")).assertFailure(2, "s.toml: `consumers.c.bach` is unknown");
    }

    private static String specNamed(String name) {
        return SPEC.replace("\"s\"", "'" + name + "'");
    }
}
