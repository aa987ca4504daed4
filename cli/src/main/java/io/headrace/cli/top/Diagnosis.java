package io.headrace.cli.top;

import static io.headrace.cli.console.Console.count;

import io.headrace.Stats;
import io.headrace.spec.ConsumerSpec;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Collectors;

/** Says what holds each stage back, and which of them holds back the job. */
final class Diagnosis {
    private static final double HARDLY_WAITING = 0.05;

    private final Flow flow;
    private final Stats stats;
    /** Those that can hold the job back, which a lossy one cannot. */
    private final List<Stage> awaited;

    Diagnosis(Flow flow) {
        this.flow = flow;
        stats = flow.stats();
        awaited = flow.stages().stream().filter(stage -> !stage.spec().lossy()).toList();
    }

    /**
     * Of the stages that have work and are not waiting for more, that with the longest queue. One that feeds a swamped
     * stage does not count: it is fast enough, and may seem busy only because it waits for room.
     */
    Optional<Stage> bottleneck() {
        return awaited.stream()
                .filter(stage -> isRunning() && hasWork(stage) && !stage.isIdle())
                .filter(stage -> flow.downstreamOf(stage).stream().noneMatch(this::isSwamped))
                .max(Comparator.comparingLong(Diagnosis::queue).thenComparingDouble(stage -> -stage.waitingShare()));
    }

    String verdict() {
        if (stats.failure().isPresent()) {
            return "The job has failed: " + stats.failure().get();
        }
        if (!stats.hostAlive()) {
            return "The host is gone, so nothing moves. These are its last counts.";
        }
        if (stats.sealed() && stats.size() == 0) {
            return "The stream has ended.";
        }
        if (stats.sealed() && !stats.hasWorkLeft()) {
            return "The stream has ended, and the store retains " + count(stats.size(), "sample") + ".";
        }
        return "Bottleneck: " + bottleneck().map(Diagnosis::whyItIsSlow).orElseGet(this::otherCause) + ".";
    }

    /** Empty if no sample lacks any of its inputs, and nothing else is amiss. */
    String hindrance(Stage stage) {
        if (isRunning() && isHeld(stage)) {
            return gate(stage);
        }
        if (stage.missing().isEmpty() && stage.stats().delayed() > 0) {
            return delays(stage);
        }
        if (stage.missing().isEmpty() && stage.stats().incompleteGroups() > 0) {
            return count(stage.stats().incompleteGroups(), "incomplete group");
        }
        return stage.missing().stream().map(this::describe).collect(Collectors.joining(", "));
    }

    private boolean isRunning() {
        return stats.hostAlive() && stats.failure().isEmpty();
    }

    private boolean hasWork(Stage stage) {
        return stage.stats().lent() > 0 || hasBatch(stage);
    }

    /** The seal, a budget of tokens or {@code max_wait} can end a batch at any size. */
    private boolean hasBatch(Stage stage) {
        return stage.stats().ready()
                >= (stats.sealed()
                                || stage.spec().maxTokens().isPresent()
                                || stage.spec().maxWait().isPresent()
                        ? 1
                        : fullBatch(stage));
    }

    /** The ready samples that are sure to fill a batch. One that may be drawn without end fills it alone. */
    private static int fullBatch(Stage stage) {
        ConsumerSpec spec = stage.spec();
        return spec.select().isRandom() && spec.reuse().isEmpty()
                ? 1
                : stage.spec().batch();
    }

    private boolean isSwamped(Stage stage) {
        return stage.workers() > 0
                && stage.waitingShare() < HARDLY_WAITING
                && queue(stage) > stage.spec().batch();
    }

    /** Its workers wait although a batch is ready. */
    private boolean isHeld(Stage stage) {
        return stage.isIdle()
                && stage.stats().waitingWorkers() > 0
                && stage.stats().ready() >= fullBatch(stage)
                && !gate(stage).isEmpty();
    }

    /** The setting that can keep a ready batch from a waiting worker, if it has one. */
    private static String gate(Stage stage) {
        ConsumerSpec spec = stage.spec();
        if (stage.stats().ready() < spec.minSize()) {
            return "min_size";
        }
        if (spec.samplesPerInsert().isPresent()) {
            return spec.maxRate().isPresent() ? "samples_per_insert or max_rate" : "samples_per_insert";
        }
        if (stage.stats().plan().filter(plan -> plan.maxRate().isPresent()).isPresent()) {
            return "its plan's rate cap";
        }
        if (spec.maxRate().isPresent()) {
            return "max_rate";
        }
        if (stage.spec().ranks() > 1) {
            return "its slowest rank";
        }
        if (spec.replicas() > 1) {
            return "its slowest replica";
        }
        // One reading alone may fall between a put and the take that it wakes.
        return stage.earlierReady() >= fullBatch(stage) ? "its partitions" : "";
    }

    /** A replay consumer's ready samples are a pool to draw from, which is meant to be large. */
    private static long queue(Stage stage) {
        return stage.spec().select().isRandom() ? 0 : stage.stats().ready();
    }

    private static String whyItIsSlow(Stage stage) {
        String ready = Figures.whole(stage.stats().ready()) + " ready";
        return stage.workers() == 0
                ? stage.name() + ", which has no worker and " + ready
                : stage.name() + ", with " + count(stage.workers(), "worker") + " busy "
                        + Figures.percent(1 - stage.waitingShare()) + " of the time and " + ready;
    }

    private String otherCause() {
        Optional<Stage> held = awaited.stream().filter(this::isHeld).findFirst();
        if (held.isPresent()) {
            return held.get().name() + ", which is held back by " + gate(held.get());
        }
        Optional<Stage> delayed =
                awaited.stream().filter(stage -> stage.stats().delayed() > 0).findFirst();
        if (delayed.isPresent()) {
            return delayed.get().name() + ", which is held back by " + delays(delayed.get());
        }
        return awaited.stream()
                .flatMap(stage -> stage.missing().stream())
                .filter(input -> flow.writerOf(input.getKey()).isEmpty())
                .max(Map.Entry.comparingByValue())
                .map(input -> "whatever writes " + describe(input))
                .orElseGet(this::causeInPuts);
    }

    private String causeInPuts() {
        if (stats.waitingPuts() > 0) {
            return stats.spec().retain().isEmpty()
                    ? "room. Puts wait for it, while no consumer has a batch"
                    : "room. Puts wait for it, and retained samples stay until they are dropped or cleared";
        }
        if (awaited.isEmpty()) {
            return "none. Samples wait for no consumer";
        }
        return stats.sealed() ? "none" : "the producers. The consumers wait for more samples";
    }

    private static String delays(Stage stage) {
        return "the delay of " + count(stage.stats().delayed(), "retried sample");
    }

    private String describe(Map.Entry<String, Long> input) {
        return "`" + input.getKey() + "`"
                + flow.writerOf(input.getKey())
                        .map(writer -> " from " + writer.name())
                        .orElse("")
                + " (" + Figures.whole(input.getValue()) + ")";
    }
}
