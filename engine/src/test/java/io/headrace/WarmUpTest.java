package io.headrace;

import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.internal.host.Host;
import io.headrace.internal.host.Opening;
import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.warmup.Round;
import io.headrace.internal.warmup.ScratchSpec;
import io.headrace.internal.warmup.WarmUp;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import io.headrace.spec.WhenFull;
import io.headrace.testing.Eventually;
import io.headrace.testing.Peer;
import io.headrace.testing.PeerProcess;
import io.headrace.testing.StoreFixture;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class WarmUpTest extends StoreFixture {
    private static final String ON = "-D" + WarmUp.SWITCH + "=true";

    static Stream<StoreSpec.Builder> policies() {
        return Stream.of(
                small(train(8).optional("y").maxPending(8).maxDeliveries(2).ackTimeout(Duration.ofNanos(1))),
                small(train(8).groupSize(2).ranks(4).lengthField("x").maxStaleness(0)),
                small(train(8).lengthField("x").maxTokens(1).partitions("a*").maxRate(1)),
                small(train(8).select(Select.UNIFORM)
                        .reuse(5)
                        .samplesPerInsert(5)
                        .chunk(9, "x")),
                small(train(8).select(Select.PRIORITY).reuseUntilEvicted().minSize(4000))
                        .consumer("log", 1, "x")
                        .whenFull(WhenFull.EVICT));
    }

    /** A warm-up that fails says nothing, so only this would show it. */
    @ParameterizedTest
    @MethodSource("policies")
    void everyRoundCanBePlayedWhateverThePolicies(StoreSpec.Builder spec) throws Exception {
        try (Host host = new Host(Path.of(name()), new Opening(spec.build(), null, false))) {
            for (Round.Values values : Round.Values.values()) {
                AtomicInteger cycles = new AtomicInteger();
                try (Host scratch = host.newScratch(ScratchSpec.like(host.spec()))) {
                    Round round = new Round(values, 20, values == Round.Values.KEYED);
                    WarmUpCalls.play(scratch, round, () -> cycles.incrementAndGet() > 0);
                }
                assertThat(cycles).hasValue(20);
                assertThat(scratchOf(name())).doesNotExist();
            }
        }
        assertThat(warnings).isEmpty();
    }

    @Test
    void whatAKillLeavesOfItIsGoneOnceTheStoreIsResumed() throws Exception {
        String name = name();
        StoreSpec spec = small(train(1)).keep(true).build();
        Peer host = spawn(
                        PeerProcess.java(PeerProcess.ALL_FLAGS, ON),
                        () -> Store.create(name, small(train(1)).keep(true).build()))
                .finished();
        Eventually.holds("it has begun", () -> Files.exists(scratchOf(name).resolve("slab")));
        host.kill();

        try (Store resumed = Store.create(name, spec);
                Client client = resumed.client()) {
            assertThat(scratchOf(name)).doesNotExist();
            put(client, 1);
            assertThat(next(client, "train")).containsExactly(1);
        }
    }

    @Test
    void aHostWithoutChroniclesFlagsWarmsUpInSilenceAndLeavesNothing() throws Exception {
        String name = name();
        String opens = "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED";
        spawn(PeerProcess.java(opens, "--enable-native-access=ALL-UNNAMED", ON), () -> {
                    ByteArrayOutputStream errors = new ByteArrayOutputStream();
                    System.setErr(new PrintStream(errors));
                    try (Store store = Store.create(name, small(train(1)).build());
                            Client client = store.client()) {
                        Eventually.holds("it has begun", () -> Files.exists(scratchOf(name)));
                        assertThat(Path.of(name, "field-0")).exists();
                        assertThat(client.fields()).isEmpty();

                        // The file that was made ahead has no room for sizes.
                        Draft draft = client.draft(1);
                        draft.column("x", Field.of(DataType.INT8, Field.VARIES), new int[] {3});
                        draft.put();
                        try (Batch batch = client.take("train")) {
                            assertThat(batch.column("x").byteSize(0)).isEqualTo(3);
                            batch.ack();
                        }
                    }
                    assertThat(errors.size()).isZero();
                })
                .finished();

        assertThat(Path.of(name)).doesNotExist();
    }

    private static Path scratchOf(String name) {
        return Path.of(name, StoreDirectory.SCRATCH);
    }
}
