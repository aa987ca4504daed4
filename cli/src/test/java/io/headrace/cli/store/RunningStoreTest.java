package io.headrace.cli.store;

import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.cli.testing.CommandTest;
import io.headrace.cli.testing.Result;
import io.headrace.cli.testing.Running;
import io.headrace.spec.ConsumerSpec;
import java.io.IOException;
import org.junit.jupiter.api.Test;

/** The commands that change a store while it runs. */
class RunningStoreTest extends CommandTest {
    @Test
    void aServedTableGainsAndLosesAConsumerAndItsLastProducerSealsIt() throws IOException {
        String spec = "name = 's'\ncapacity = 100\nmemory = '1MiB'\nretain = ['*']\nproducers = 2";
        cli.start("serve", file("s.toml", spec));
        call("load", store(), file("in", numbered(10))).assertSuccess();
        call("add-consumer", store(), "c", "inputs=n", "batch=4").assertFailure(2, "`inputs=n` is not KEY=VALUE");
        call("add-consumer", store(), "c", "inputs=['n']", "bach=4").assertFailure(2, "`bach` is unknown");
        call("add-consumer", store(), "c", "inputs=['n']", "batch=4").assertSuccess();
        call("finish", store(), 2).assertFailure(2, "producer");
        call("finish", store(), 0).assertSuccess();
        call("finish", store(), 1).assertSuccess();

        assertThat(cli.run("take", "s", "c").assertSuccess().out()).isEqualTo(numbered(10));
        call("remove-consumer", store(), "c").assertSuccess();
        assertThat(cli.run("stats", "s").assertSuccess().out())
                .contains("sealed", "10 of 100")
                .doesNotContain("consumer");
    }

    @Test
    void statsSplitsDropsByCauseAndPointsOutAMisspelledPartition() throws IOException {
        host(spec().consumer(ConsumerSpec.builder("c", 4, "n").maxStaleness(1).build()));
        String versions = file("in", lines(6, i -> "{\"$hr.version\":" + i + ",\"n\":0}"));
        call("load", store(), versions, "--partition", "train").assertSuccess();
        call("load", store(), file("in", numbered(1)), "--partition", "trian").assertSuccess();
        call("load", store(), file("in", numbered(4)), "--partition", "old").assertSuccess();
        assertThat(call("clear", store(), "odl").assertSuccess().err()).contains("did you mean `old`?");
        call("clear", store(), "old").assertSuccess();
        call("advance", store(), 4).assertSuccess();
        call("advance", store(), 3, "--rewind").assertSuccess();

        Result stats = cli.run("stats", "s").assertSuccess();

        assertThat(stats.out())
                .contains("4 cleared, 3 stale, 2 rewound")
                .containsPattern("\nversion +3\n")
                .containsPattern("\ntrain +1 +6 +open\n");
        assertThat(stats.err()).contains("partition `trian`; did you mean `train`?");
    }

    @Test
    void aSnapshotFillsARunningStoreOnlyWhileItIsEmpty() throws IOException {
        host(spec().consumer("c", 4, "n"));
        call("load", store(), file("in", numbered(10)), "--seal").assertSuccess();
        client.snapshot(directory.resolve("saved"), new byte[0]);
        call("restore", store(), directory.resolve("saved")).assertFailure(2, "this one has 10");
        host(spec().consumer("c", 4, "n"));

        cli.run("restore", "s", "saved").assertSuccess();

        assertThat(drain("c")).isEqualTo(upTo(10));
    }

    @Test
    void replicasPrintTheSameSamplesInBatchesOfTheSizeAskedFor() throws IOException {
        host(spec().consumer(ConsumerSpec.builder("c", 100, "n").replicas(2).build()));
        call("load", store(), file("in", numbered(6))).assertSuccess();
        call("take", store(), "c", "--replica", 0, "--limit", 1).assertFailure(2, "has replicas");
        Running first = cli.start("take", "s", "c", "--replica", 0, "--batch", 3);
        Running second = cli.start("take", "s", "c", "--replica", 1, "--batch", 3)
                .await(() -> client.stats().size() == 0);
        client.seal();

        assertThat(first.awaitExit().assertSuccess().out()).isEqualTo(numbered(6));
        assertThat(second.awaitExit().assertSuccess().out()).isEqualTo(numbered(6));
    }
}
