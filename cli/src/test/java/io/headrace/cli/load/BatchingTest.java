package io.headrace.cli.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.Batch;
import io.headrace.cli.testing.CommandTest;
import io.headrace.cli.testing.Result;
import io.headrace.cli.testing.Running;
import io.headrace.spec.ConsumerSpec;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Groups, ranks and partitions, from the command line. */
class BatchingTest extends CommandTest {
    @Test
    void anIntegerIsTheGroupWhereverItsLinesAre() throws IOException {
        hostGroupsOf(3);
        load(lines(7, i -> "{\"n\":" + i + ",\"g\":" + (i < 6 ? 10 + i % 2 : 12) + "}"), "g")
                .assertSuccess();
        assertThat(cli.run("stats", "s", "--json").json().at("/consumers/c/incomplete_groups"))
                .hasToString("1");
        try (Batch batch = client.take("c")) {
            assertThat(batch.group(0)).isEqualTo(10);
        }
        client.seal();
        assertThat(drain("c")).containsExactly(0L, 2L, 4L, 1L, 3L, 5L);
    }

    @Test
    void equalValuesFillAGroupAndThenBeginAnother() throws IOException {
        hostGroupsOf(3);
        String text = lines(9000, i -> "{\"g\":[\"p" + i / 3 % 2 + "\"],\"n\":" + i + "}");
        cli.start("load", "s", file("in", text), "-", "--group-by", "g", "--seal")
                .send(lines(3, i -> "{\"g\":[\"p0\"],\"n\":" + (9000 + i) + "}"))
                .finish()
                .assertSuccess();
        assertThat(drain("c")).isEqualTo(upTo(9003));
    }

    @Test
    void equalValuesMeetWhereverTheyStandAndNoOthersDo() throws IOException {
        hostGroupsOf(2);
        List<String> values = List.of(
                "\"é\"", "{\"a\":1,\"b\":2}", "\"NaN\"", "NaN", "\"\\ud800\"", "\"\\ud801\"", "\"?\"", "\"7\"", "7");
        String once = lines(9, i -> "{\"n\":" + i + ",\"g\":" + values.get(i) + "}");
        String again = once.replace("é", "\\u00e9").replace("\"a\":1,\"b\":2", "\"b\":2, \"a\":1");
        assertThat(load(once + again, "g").assertSuccess().err()).doesNotContain("warning");
        client.seal();
        assertThat(drain("c")).isEqualTo(upTo(18).stream().map(i -> i / 2).toList());
    }

    @Test
    void aLoadDoesNotFillTheGroupsOfAnother() throws IOException {
        hostGroupsOf(2);
        for (int load = 0; load < 2; load++) {
            assertThat(load("{\"n\":0,\"g\":\"a\"}", "g").assertSuccess().err()).contains("will drop 1 sample");
        }
        assertThat(client.stats().consumer("c").incompleteGroups()).isEqualTo(2);
    }

    @Test
    void theSizeOfAGroupIsThatOfItsPartitionsReaders() throws IOException {
        host(spec().consumer(ConsumerSpec.builder("c", 2, "n")
                        .groupSize(2)
                        .partitions("v?l.*")
                        .build())
                .consumer(ConsumerSpec.builder("d", 3, "n")
                        .groupSize(3)
                        .partitions("train")
                        .build()));
        String file = file("in", lines(6, i -> "{\"n\":" + i + ",\"g\":\"a\"}"));
        call("load", store(), file, "--group-by", "g", "--partition", "val.1").assertSuccess();
        call("load", store(), file, "--group-by", "g", "--partition", "train").assertSuccess();
        client.seal();
        assertThat(List.of(drain("c"), drain("d"))).containsOnly(upTo(6));
    }

    @Test
    void aPipeIsLoadedUpToTheLineThatAGroupHasNoRoomFor() throws IOException {
        hostGroupsOf(2);
        cli.start("load", "s", "-", "--group-by", "g")
                .send(lines(9, i -> "{\"g\":" + i % 3 + "}"))
                .finish()
                .assertFailure(2, "line 7: group 0 would have 3 members", "Loaded 6 samples");
    }

    @Test
    void linesThatMakeNoGroupsAreRefused() throws IOException {
        hostGroupsOf(2);
        call("load", store(), file("in", numbered(1))).assertFailure(2, "needs --group-by", "groups of 2");
        load(numbered(5000) + "{\"n\":null}", "n")
                .assertFailure(2, "line 5001: --group-by names `n`, which this line lacks");
        load(lines(10_000, i -> "{\"g\":" + (i / 2 * 7 % 5000) + "}") + "{\"g\":77}", "g")
                .assertFailure(2, "in, line 10001: group 77 would have 3 members");
        load(lines(20_001, i -> "{\"g\":\"" + i + "\"}"), "g").assertFailure(2, "line 20001: the store's capacity");
        assertThat(client.stats().put()).isZero();
    }

    @Test
    void aLoadPassesMaxPendingByLessThanAsMuchAgain() throws IOException {
        host(spec().consumer(ConsumerSpec.builder("c", 6, "n")
                .groupSize(3)
                .maxPending(7)
                .build()));
        String text = lines(60, i -> "{\"n\":" + i + ",\"g\":" + i / 3 + "}");
        Running load = cli.start("load", "s", file("in", text), "--group-by", "g", "--seal")
                .await(() -> client.stats().put() >= 7);
        assertThat(client.stats().put()).isLessThan(14);
        assertThat(drain("c")).isEqualTo(upTo(60));
        load.finish().assertSuccess();
    }

    @Test
    void ranksShareAPartitionThatEndsAlone() throws IOException {
        host(spec().consumer(ConsumerSpec.builder("c", 4, "n").ranks(2).build()));
        call("load", store(), file("in", numbered(5)), "--partition", "val", "--seal")
                .assertSuccess();
        call("seal", store(), "--partition", "train").assertSuccess();
        assertThat(client.take(io.headrace.Source.of("c").rank(0).partition("train")))
                .isNull();

        Running first = cli.start("take", "s", "c", "--partition", "val", "--rank", 0);
        Running second = cli.start("take", "s", "c", "--partition", "val", "--rank", 1);
        List<String> shares = List.of(
                first.finish().assertSuccess().out(),
                second.finish().assertSuccess().out());
        assertThat(shares.stream().map(share -> share.lines().count())).containsExactlyInAnyOrder(3L, 2L);
        assertThat(String.join("", shares).lines().sorted())
                .isEqualTo(numbered(5).lines().toList());
        assertThat(client.stats().sealed()).isFalse();
    }

    private void hostGroupsOf(int size) {
        host(spec().consumer(
                        ConsumerSpec.builder("c", size, "n").groupSize(size).build()));
    }

    private Result load(String text, String groupBy) throws IOException {
        return call("load", store(), file("in", text), "--group-by", groupBy);
    }
}
