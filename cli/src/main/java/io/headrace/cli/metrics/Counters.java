package io.headrace.cli.metrics;

import io.headrace.ConsumerStats;
import io.headrace.Stats;
import io.headrace.StoreMonitor;
import io.headrace.spec.ConsumerSpec;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.CounterSnapshot;
import io.prometheus.metrics.model.snapshots.CounterSnapshot.CounterDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot.GaugeDataPointSnapshot;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** The store's own counters, read from its files at each scrape. */
final class Counters implements MultiCollector {
    /** A job may have thousands, and each is two series. */
    private static final int MOST_PARTITIONS = 100;

    private final StoreMonitor monitor;

    Counters(StoreMonitor monitor) {
        this.monitor = monitor;
    }

    @Override
    public MetricSnapshots collect() {
        Stats stats = monitor.stats();
        List<MetricSnapshot> metrics = new ArrayList<>(ofStore(stats));
        metrics.addAll(ofConsumers(stats));
        metrics.addAll(ofPartitions(stats));
        metrics.add(counter(
                "consumer_dropped_by_cause_samples", "Samples removed unfinished, for this cause.", causes(stats)));
        metrics.add(gauge("consumer_lacking_samples", "Samples that lack this input.", lacking(stats)));
        return new MetricSnapshots(metrics);
    }

    private static List<MetricSnapshot> ofStore(Stats stats) {
        return List.of(
                gauge("samples", "Samples that are live.", one(stats.size())),
                gauge("capacity_samples", "Samples that can be live at once.", one(stats.capacity())),
                counter("put_samples", "Samples ever put.", one(stats.put())),
                gauge("used_bytes", "Memory in use.", one(stats.usedBytes())),
                gauge("memory_bytes", "Memory for values.", one(stats.memoryBytes())),
                gauge("table_bytes", "The tables, on top of the memory.", one(stats.tableBytes())),
                gauge("clients", "Clients that are attached.", one(stats.clients())),
                gauge("waiting_puts", "Puts that wait.", one(stats.waitingPuts())),
                gauge("version", "What `advance` has set.", one(stats.version())),
                gauge(
                        "partitions",
                        "Partitions that exist.",
                        one(stats.partitions().size())),
                gauge(
                        "misspellings",
                        "Names that look misspelled; `headrace stats` says which.",
                        one(stats.misspellings().size())),
                gauge("sealed", "1 once puts are over.", one(stats.sealed() ? 1 : 0)),
                gauge(
                        "failed",
                        "1 once the job has failed.",
                        one(stats.failure().isPresent() ? 1 : 0)));
    }

    private static List<MetricSnapshot> ofConsumers(Stats stats) {
        return List.of(
                gauge("consumer_ready_samples", "Samples that wait for a worker.", each(stats, ConsumerStats::ready)),
                gauge("consumer_lent_samples", "Samples that workers hold.", each(stats, ConsumerStats::lent)),
                gauge(
                        "consumer_delayed_samples",
                        "Retried samples that wait out a delay.",
                        each(stats, ConsumerStats::delayed)),
                counter("consumer_acked_samples", "Samples acked.", each(stats, ConsumerStats::acked)),
                counter("consumer_redelivered_samples", "Samples lent again.", each(stats, ConsumerStats::redelivered)),
                counter("consumer_dropped_samples", "Samples removed unfinished.", each(stats, ConsumerStats::dropped)),
                counter("consumer_evicted_samples", "Samples evicted.", each(stats, ConsumerStats::evicted)),
                gauge(
                        "consumer_incomplete_groups",
                        "Groups that wait for more members.",
                        each(stats, ConsumerStats::incompleteGroups)),
                gauge("consumer_workers", "Workers that are attached.", each(stats, ConsumerStats::workers)),
                gauge(
                        "consumer_waiting_workers",
                        "Workers that wait for a batch.",
                        each(stats, ConsumerStats::waitingWorkers)),
                counter(
                        "consumer_waiting_seconds",
                        "The time that workers have waited for batches.",
                        each(stats, consumer -> consumer.waitingTime().toNanos() / 1e9)));
    }

    /** The oldest, which change least often. */
    private static List<MetricSnapshot> ofPartitions(Stats stats) {
        Map<Labels, Double> sizes = new HashMap<>();
        Map<Labels, Double> puts = new HashMap<>();
        stats.partitions().entrySet().stream().limit(MOST_PARTITIONS).forEach(partition -> {
            Labels labels = Labels.of("partition", LabelText.of(partition.getKey()));
            sizes.put(labels, (double) partition.getValue().size());
            puts.put(labels, (double) partition.getValue().put());
        });
        return List.of(
                gauge("partition_samples", "Samples that are live in this partition.", sizes),
                counter("partition_put_samples", "Samples put in this partition since it was made.", puts));
    }

    private static Map<Labels, Double> causes(Stats stats) {
        Map<Labels, Double> series = new HashMap<>();
        stats.consumers()
                .forEach((name, consumer) -> consumer.droppedBy()
                        .forEach((cause, count) ->
                                series.put(Labels.of("consumer", LabelText.of(name), "cause", cause), (double) count)));
        return series;
    }

    private Map<Labels, Double> lacking(Stats stats) {
        Map<String, Map<String, Long>> lacking = monitor.lacking(stats);
        Map<Labels, Double> series = new HashMap<>();
        for (ConsumerSpec spec : stats.spec().consumers()) {
            String consumer = spec.name();
            Map<String, Long> counts = lacking.getOrDefault(consumer, Map.of());
            for (String field : spec.inputs()) {
                series.put(Labels.of("consumer", LabelText.of(consumer), "field", LabelText.of(field)), (double)
                        counts.getOrDefault(field, 0L));
            }
        }
        return series;
    }

    private static Map<Labels, Double> one(long value) {
        return Map.of(Labels.EMPTY, (double) value);
    }

    private static Map<Labels, Double> each(Stats stats, ToDoubleFunction<ConsumerStats> figure) {
        Map<Labels, Double> series = new HashMap<>();
        stats.consumers()
                .forEach((name, consumer) ->
                        series.put(Labels.of("consumer", LabelText.of(name)), figure.applyAsDouble(consumer)));
        return series;
    }

    private static MetricSnapshot gauge(String name, String help, Map<Labels, Double> series) {
        GaugeSnapshot.Builder gauge =
                GaugeSnapshot.builder().name("headrace_" + name).help(help);
        series.forEach((labels, value) -> gauge.dataPoint(
                GaugeDataPointSnapshot.builder().labels(labels).value(value).build()));
        return gauge.build();
    }

    /** The client adds {@code _total} to the name. */
    private static MetricSnapshot counter(String name, String help, Map<Labels, Double> series) {
        CounterSnapshot.Builder counter =
                CounterSnapshot.builder().name("headrace_" + name).help(help);
        series.forEach((labels, value) -> counter.dataPoint(
                CounterDataPointSnapshot.builder().labels(labels).value(value).build()));
        return counter.build();
    }
}
