package io.headrace.cli.metrics;

import io.headrace.Call;
import io.headrace.StoreObserver;
import io.headrace.spec.StoreSpec;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import io.prometheus.metrics.model.snapshots.SummarySnapshot;
import io.prometheus.metrics.model.snapshots.Unit;
import java.util.Collection;
import java.util.EnumMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;

/** How long each command takes, and how old samples are when taken. The sequencer records them. */
final class Timings implements StoreObserver, MultiCollector {
    private final Map<Call, Distribution> commands = new EnumMap<>(Call.class);
    private final List<Distribution> ages;

    Timings(StoreSpec spec) {
        long nowNs = System.nanoTime();
        for (Call call : Call.values()) {
            commands.put(call, new Distribution(Labels.of("command", call.name().toLowerCase(Locale.ROOT)), nowNs));
        }
        ages = spec.consumers().stream()
                .map(consumer -> new Distribution(Labels.of("consumer", LabelText.of(consumer.name())), nowNs))
                .toList();
    }

    @Override
    public void onCall(Call call, long elapsedNs) {
        Objects.requireNonNull(commands.get(call)).record(elapsedNs, 1);
    }

    @Override
    public void onTake(int consumer, long ageNs, int samples) {
        ages.get(consumer).record(ageNs, samples);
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
