package io.headrace.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.headrace.internal.layout.CatalogCodec;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.JournalLayout;
import io.headrace.internal.layout.SlabLayout;
import io.headrace.internal.layout.SlotLayout;
import io.headrace.internal.os.Region;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.TimeUnit;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

class SimulationTest {
    private static final long USUAL_SEEDS = 100;
    private static final List<String> EVENTS = List.of("""
            batch lent with an ack,
            crash, crash in recovery, restore, reply too long, hold taken back, batch expired,
            step dealt, Advance OK, Clear OK, Take BAD_INPUT, Put OK,
            Put STORE_FULL, Put BAD_INPUT, Put SEALED, Reserve STORE_FULL, Take OK, Take ENDED, Take TIMED_OUT,
            Take UPSTREAM_LOST, Ack OK, Ack BATCH_EXPIRED, Ack BAD_INPUT, Amend OK, Amend SAMPLE_GONE, Release OK,
            Drop OK, Get OK, Find OK, Join OK, Fail OK, Snapshot OK, stale group given up, orphaned group dropped,
            step repeated, evicted for a slot, evicted for memory, sample past a new quota, column in pieces,
            neighbour evicted, Rehearsal OK, Rehearsal BAD_INPUT, Prioritize OK, Prioritize BAD_INPUT, Pace OK,
            PaceByItself OK, PaceByItself BAD_INPUT, plan made by the host, quota lowered, quota lowered part of the way,
            Pace BAD_INPUT, written as null, written as null[?], written as some nulls, written as loose,
            written as nested, Describe OK, Renew OK, Abort OK, Advance BAD_INPUT, Refill OK, Refill TIMED_OUT,
            Refill SEALED, dropped as stale, dropped as incomplete_group, dropped as too_many_deliveries,
            dropped as evicted, dropped as aged, dropped as cleared, dropped as by_caller, dropped as short_batch,
            dropped as missed, dropped as rewound, upsert of a live key, amend of what is missing, take by a replica,
            take of another size, verdict AGAIN, Listing OK, Page OK, Page BAD_INPUT, Publish OK, Latest OK,
            Latest TIMED_OUT, AwaitVersion OK, Rewind OK, Finish OK, AddConsumer OK, AddConsumer BAD_INPUT,
            RemoveConsumer OK, RemoveConsumer BAD_INPUT, Restore OK, Restore BAD_INPUT, consumer added by a restore,
            consumer removed by a restore, short batch after max_wait, short batch for a put, Present OK,
            AwaitChange OK, AwaitChange TIMED_OUT, episode ended with its producer, finished step freed,
            step with a broken window dropped""".split(",\\s"));

    /** {@code -Dsimulation.seed=N} replays one seed; {@code -Dsimulation.seeds=N} runs that many from there, or 0. */
    @Test
    @Timeout(value = 1, unit = TimeUnit.DAYS)
    void storeAgreesWithTheModelThroughEveryCrash() throws IOException {
        Long first = Long.getLong("simulation.seed");
        long seeds = Long.getLong("simulation.seeds", first == null ? USUAL_SEEDS : 1);
        Tally tally = new Tally();
        simulate(first == null ? 0 : first, seeds, _ -> {}, tally);
        // Which seeds bring the rarest events changes with every change to the workload.
        for (long seed = USUAL_SEEDS;
                seeds == USUAL_SEEDS
                        && seed < 3 * USUAL_SEEDS
                        && !tally.counts().keySet().containsAll(EVENTS);
                seed++) {
            simulate(seed, 1, _ -> {}, tally);
        }

        tally.counts().forEach((event, count) -> System.out.printf("%,12d  %s%n", count, event));
        if (seeds >= USUAL_SEEDS) {
            assertThat(tally.counts().keySet()).containsAll(EVENTS);
        }
    }

    static List<Arguments> plantedFaults() {
        return List.of(
                fault("recovery skips the newest entry of the journal", "", files -> {
                    Region journal = files.open(JournalLayout.NAME, 0).region();
                    journal.putLong(JournalLayout.COUNT, Math.max(0, journal.getLong(JournalLayout.COUNT) - 1));
                }),
                fault("a value changes", "difference in a sample", files -> {
                    Region slab = files.open(SlabLayout.NAME, 0).region();
                    slab.putByte(SlabLayout.DATA, (byte) 1);
                }),
                fault("births are forgotten", "difference in the samples, oldest first", files -> {
                    Region catalog = files.open(CatalogLayout.NAME, 0).region();
                    SlotLayout layout =
                            new SlotLayout(CatalogCodec.readSpec(catalog).capacity());
                    files.open(JournalLayout.fileName(JournalLayout.SLOTS_TABLE), 0)
                            .region()
                            .zero(layout.thirdArray(), (long) layout.capacity() * Long.BYTES);
                }),
                fault("draws are forgotten", "", files -> zeroRows(files, Fact.DRAWS)),
                fault("priorities are forgotten", "a priority", files -> zeroRows(files, Fact.PRIORITY)),
                fault("the balance is forgotten", "the limits", files -> zeroWord(files, ConsumerLayout.BALANCE)),
                fault(
                        "the last loan is forgotten",
                        "model: [TIMED_OUT]",
                        files -> zeroWord(files, ConsumerLayout.LAST_LENT_ROWS)),
                fault(
                        "published values are forgotten",
                        "",
                        files -> zeroCatalogWord(files, CatalogLayout.FIRST_PUBLICATION)),
                fault("a rewind is forgotten", "", files -> zeroCatalogWord(files, CatalogLayout.VOID_UP_TO)),
                fault("a call's number is forgotten", "", files -> {
                    Region catalog = files.open(CatalogLayout.NAME, 0).region();
                    catalog.putLong(CatalogLayout.client(0) + CatalogLayout.CLIENT_LAST_CALL, 0);
                }));
    }

    @ParameterizedTest(name = "{0}")
    @MethodSource("plantedFaults")
    void catchesAPlantedFaultAndNamesASeedThatReplaysIt(String name, String symptom, SimulatedStore.Sabotage fault) {
        // In some seeds another check sees the fault first, and few have a write that a rewind has made void.
        Throwable caught = LongStream.range(0, 3 * USUAL_SEEDS)
                .mapToObj(seed -> catchThrowable(() -> simulate(seed, 1, fault, new Tally())))
                .filter(failure -> failure != null && failure.getMessage().contains(symptom))
                .findFirst()
                .orElse(null);
        assertThat(caught).as(name).isInstanceOf(AssertionError.class);

        long seed = Long.parseLong(caught.getMessage().replaceAll("(?s).*-Dsimulation.seed=(\\d+).*", "$1"));
        assertThatThrownBy(() -> simulate(seed, 1, fault, new Tally())).hasMessage(caught.getMessage());
    }

    private static Arguments fault(String name, String symptom, SimulatedStore.Sabotage sabotage) {
        return Arguments.of(name, symptom, sabotage);
    }

    private static void zeroRows(SimulatedStorage files, Fact fact) throws IOException {
        Region catalog = files.open(CatalogLayout.NAME, 0).region();
        for (int row = 0; row < catalog.getLong(CatalogLayout.COLUMN_COUNT); row++) {
            if (CatalogCodec.readColumn(catalog, row).fact() == fact) {
                Region rows = files.open(JournalLayout.fileName(JournalLayout.FIRST_COLUMN_TABLE + row), 0)
                        .region();
                rows.zero(SlotLayout.FIRST_ARRAY, rows.size() - SlotLayout.FIRST_ARRAY);
            }
        }
    }

    private static void zeroWord(SimulatedStorage files, int word) throws IOException {
        zeroCatalogWord(files, CatalogLayout.consumer(0) + word);
    }

    private static void zeroCatalogWord(SimulatedStorage files, int offset) throws IOException {
        files.open(CatalogLayout.NAME, 0).region().putLong(offset, 0);
    }

    private static void simulate(long first, long seeds, SimulatedStore.Sabotage sabotage, Tally tally)
            throws IOException {
        for (long seed = first; seed < first + seeds; seed++) {
            for (Crashes.Mode mode : Crashes.Mode.values()) {
                Simulation.run(seed, new Simulation.Settings(mode, sabotage, tally));
            }
        }
    }
}
