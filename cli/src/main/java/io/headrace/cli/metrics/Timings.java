package io.headrace.cli.metrics;

import io.headrace.Call;
import io.headrace.StoreObserver;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.prometheus.metrics.model.snapshots.SummarySnapshot;
import io.prometheus.metrics.model.snapshots.Unit;
import java.util.Collection;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Supplier;

/** How long each command takes, and how old samples are when taken. The sequencer records them. */
final class Timings implements StoreObserver, MultiCollector {
    private final Map<Call, Distribution> commands = new EnumMap<>(Call.class);
    private final Supplier<StoreSpec> spec;
    private Map<String, Distribution> agesByName = Map.of();
    /** In the order of the consumers. */
    private volatile List<Distribution> ages = List.of();

    /** @param spec gives the store's as it is now. The sequencer asks whenever the consumers may have changed */
    Timings(Supplier<StoreSpec> spec) {
        this.spec = spec;
        long nowNs = System.nanoTime();
        for (Call call : Call.values()) {
            commands.put(call, new Distribution(Labels.of("command", call.name().toLowerCase(Locale.ROOT)), nowNs));
        }
        followConsumers();
    }

    @Override
    public void onCall(Call call, long elapsedNs) {
        Objects.requireNonNull(commands.get(call)).record(elapsedNs, 1);
        if (call == Call.ADD_CONSUMER || call == Call.REMOVE_CONSUMER || call == Call.RESTORE) {
            followConsumers();
        }
    }

    @Override
    public void onTake(int consumer, long ageNs, int samples) {
        // One may have been added before this began to listen.
        if (consumer >= ages.size()) {
            followConsumers();
        }
        ages.get(consumer).record(ageNs, samples);
    }

    private void followConsumers() {
        Map<String, Distribution> now = new LinkedHashMap<>();
        for (ConsumerSpec consumer : spec.get().consumers()) {
            now.put(
                    consumer.name(),
                    Objects.requireNonNullElseGet(
                            agesByName.get(consumer.name()),
                            () -> new Distribution(
                                    Labels.of("consumer", LabelText.of(consumer.name())), System.nanoTime())));
        }
        agesByName = now;
        ages = List.copyOf(now.values());
    }

    @Override
    public MetricSnapshots collect() {
        return MetricSnapshots.of(
                summary(
                        "headrace_command_duration_seconds",
                        "From a command's receipt to its reply, with any wait for samples or room.",
                        commands.values()),
                summary("headrace_sample_age_seconds", "From a sample's birth to when it is taken.", ages));
    }

    private static SummarySnapshot summary(String name, String help, Collection<Distribution> series) {
        SummarySnapshot.Builder summary =
                SummarySnapshot.builder().name(name).help(help).unit(Unit.SECONDS);
        long nowNs = System.nanoTime();
        series.forEach(distribution -> summary.dataPoint(distribution.summarize(nowNs)));
        return summary.build();
    }
}
