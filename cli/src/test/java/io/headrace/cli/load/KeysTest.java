package io.headrace.cli.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.Samples;
import io.headrace.cli.testing.CommandTest;
import io.headrace.spec.ConsumerSpec;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

class KeysTest extends CommandTest {
    @Test
    void anUpsertAmendsLiveKeysAndPutsNewOnesAndTheLastLineWins() throws IOException {
        host(spec().retain("*"));
        call("load", store(), file("in", "{\"n\":1,\"a\":\"x\"}\n{\"n\":2,\"a\":\"y\"}"), "--key", "n")
                .assertSuccess();
        String changes = file("in", """
                {"$hr.key":"2","b":"first"}
                {"$hr.key":"3","b":"new"}
                {"$hr.key":"2","b":"second"}
                """);
        call("load", store(), changes).assertFailure(2, "line 1", "`2`", "Loaded 0 samples");
        call("load", store(), changes, "--upsert").assertSuccess();

        assertThat(client.stats().put()).isEqualTo(3);
        try (Samples samples = client.get(client.find(List.of("2", "3")), "b");
                Samples kept = client.get(client.find(List.of("2")), "a")) {
            assertThat(samples.column("b").texts()).containsExactly("second", "new");
            assertThat(kept.column("a").texts()).containsExactly("y");
        }
    }

    @Test
    void aLineWithNoUsableKeyOrLabelLoadsNothing() throws IOException {
        host(spec().retain("*"));
        String lines = file("in", "{\"$hr.key\":\"a\",\"n\":1,\"x\":1}\n{\"x\":0.5}");
        call("load", store(), lines, "--upsert").assertFailure(2, "line 2: --upsert needs a key");
        call("load", store(), lines, "--key", "n").assertFailure(2, "line 2: --key names `n`, which this line lacks");
        call("load", store(), lines, "--key", "x").assertFailure(2, "line 2", "must be an integer, or text");
        call("load", store(), file("in", "{\"$hr.version\":-2}")).assertFailure(2, "`$hr.version` must be");
        call("load", store(), file("in", "{\"$hr.partition\":1}")).assertFailure(2, "`$hr.partition` must be");
        assertThat(client.stats().put()).isZero();
    }

    @Test
    void theOptionsWinOverALinesLabels() throws IOException {
        host(spec().retain("*"));
        String line = file("in", "{\"$hr.id\":9,\"$hr.key\":\"a\",\"$hr.partition\":\"p\",\"n\":1}");
        call("load", store(), line, "--key", "n", "--partition", "q").assertSuccess();

        assertThat(client.partitions()).containsOnlyKeys("q");
        assertThat(client.find(List.of("1"))).doesNotContain(-1);
    }

    @Test
    void theWarningAtTheSealHeedsNeitherLossyConsumersNorRetainedPartitions() throws IOException {
        host(spec().retain("table")
                .consumer("train", 1, "n", "reward")
                .consumer(ConsumerSpec.builder("log", 1, "n").lossy(true).build()));
        String lines = file("in", numbered(2));

        assertThat(call("load", store(), lines, "--partition", "table", "--seal")
                        .assertSuccess()
                        .err())
                .doesNotContain("warning");
        assertThat(call("load", store(), lines, "--partition", "queue", "--seal")
                        .assertSuccess()
                        .err())
                .contains("no consumer can get 2 samples without `reward`, which consumer `train` needs");
    }
}
