package io.headrace.cli.store;

import com.fasterxml.jackson.core.JsonGenerator;
import io.headrace.ConsumerStats;
import io.headrace.PartitionStats;
import io.headrace.PlanStats;
import io.headrace.Stats;
import io.headrace.StoreMonitor;
import io.headrace.cli.console.Console;
import io.headrace.cli.console.Results;
import io.headrace.spec.ByteSize;
import io.headrace.spec.ConsumerSpec;
import java.io.IOException;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(name = "stats", description = "Show a store's counters, even when its host is gone.")
public final class StatsCommand implements Callable<Integer> {
    @Mixin
    private StoreArgument store = new StoreArgument();

    @Option(names = "--json", description = "Print one JSON object.")
    private boolean asJson;

    @Override
    public Integer call() throws IOException {
        try (StoreMonitor monitor = store.monitor()) {
            Stats stats = monitor.stats();
            if (asJson) {
                printJson(stats);
            } else {
                printSummary(stats);
                printConsumers(stats);
                printPlans(stats);
                printDropped(stats);
                printPartitions(stats);
                printFields(monitor);
                stats.misspellings().forEach(Console::warning);
            }
        }
        return ExitCode.OK;
    }

    public static void printJson(Stats stats) throws IOException {
        Results.json(json -> {
            json.writeStartObject();
            writeKeys(json, stats);
            json.writeEndObject();
        });
    }

    static void writeKeys(JsonGenerator json, Stats stats) throws IOException {
        json.writeNumberField("size", stats.size());
        json.writeNumberField("capacity", stats.capacity());
        json.writeNumberField("put", stats.put());
        json.writeNumberField("used_bytes", stats.usedBytes());
        json.writeNumberField("memory_bytes", stats.memoryBytes());
        json.writeNumberField("table_bytes", stats.tableBytes());
        json.writeBooleanField("sealed", stats.sealed());
        json.writeNumberField("host_pid", stats.hostPid());
        json.writeBooleanField("host_alive", stats.hostAlive());
        json.writeNumberField("version", stats.version());
        json.writeObjectFieldStart("partitions");
        for (Map.Entry<String, PartitionStats> partition : stats.partitions().entrySet()) {
            json.writeObjectFieldStart(partition.getKey());
            json.writeNumberField("size", partition.getValue().size());
            json.writeNumberField("put", partition.getValue().put());
            json.writeBooleanField("sealed", partition.getValue().sealed());
            json.writeEndObject();
        }
        json.writeEndObject();
        json.writeObjectFieldStart("consumers");
        for (ConsumerSpec consumer : stats.spec().consumers()) {
            json.writeObjectFieldStart(consumer.name());
            writeNumbers(json, counters(consumer, stats));
            json.writeObjectFieldStart("dropped_by");
            writeNumbers(json, stats.consumer(consumer.name()).droppedBy());
            json.writeEndObject();
            Optional<PlanStats> plan = stats.consumer(consumer.name()).plan();
            if (plan.isPresent()) {
                PlanText.writeJson(json, plan.get());
            }
            json.writeEndObject();
        }
        json.writeEndObject();
    }

    private static void writeNumbers(JsonGenerator json, Map<String, ? extends Number> numbers) throws IOException {
        for (Map.Entry<String, ? extends Number> number : numbers.entrySet()) {
            json.writeObjectField(number.getKey(), number.getValue());
        }
    }

    /** The causes that it has dropped any for, the commonest first, such as "12 stale, 3 by_caller". */
    public static String causes(ConsumerStats stats) {
        return stats.droppedBy().entrySet().stream()
                .filter(cause -> cause.getValue() > 0)
                .sorted(Map.Entry.<String, Long>comparingByValue().reversed())
                .map(cause -> cause.getValue() + " " + cause.getKey())
                .collect(Collectors.joining(", "));
    }

    public static boolean hasNamedPartitions(Stats stats) {
        return !stats.partitions().keySet().stream().allMatch(String::isEmpty);
    }

    public static String partitionName(String name) {
        return name.isEmpty() ? "(default)" : name;
    }

    static String streamState(Stats stats) {
        return stats.failure().map(reason -> "failed: " + reason).orElse(stats.sealed() ? "sealed" : "open");
    }

    static String hostState(Stats stats) {
        return stats.hostAlive() ? "process " + stats.hostPid() + (stats.orphaned() ? ", orphaned" : "") : "none";
    }

    public static String memoryUse(Stats stats) {
        return ByteSize.format(stats.usedBytes()) + " of " + ByteSize.format(stats.memoryBytes());
    }

    private static Map<String, Number> counters(ConsumerSpec consumer, Stats all) {
        ConsumerStats stats = all.consumer(consumer.name());
        Map<String, Number> counters = new LinkedHashMap<>();
        counters.put("ready", stats.ready());
        counters.put("lent", stats.lent());
        counters.put("acked", stats.acked());
        counters.put("redelivered", stats.redelivered());
        counters.put("dropped", stats.dropped());
        counters.put("evicted", stats.evicted());
        counters.put("delayed", stats.delayed());
        counters.put("workers", stats.workers());
        counters.put("waiting_workers", stats.waitingWorkers());
        counters.put("waiting_seconds", BigDecimal.valueOf(stats.waitingTime().toMillis(), 3));
        if (consumer.groupSize() > 1) {
            counters.put("incomplete_groups", stats.incompleteGroups());
        }
        return counters;
    }

    private static void printSummary(Stats stats) throws IOException {
        Results.table(List.of(
                List.of("host", hostState(stats)),
                List.of("stream", streamState(stats)),
                List.of("version", stats.version()),
                List.of("samples", stats.size() + " of " + stats.capacity() + "; " + stats.put() + " put in all"),
                List.of("memory", memoryUse(stats) + ", and " + ByteSize.format(stats.tableBytes()) + " of tables")));
    }

    private static void printConsumers(Stats stats) throws IOException {
        List<String> names = stats.spec().consumers().stream()
                .flatMap(consumer -> counters(consumer, stats).keySet().stream())
                .distinct()
                .toList();
        List<List<Object>> rows = new ArrayList<>(List.of(row("consumer", names)));
        for (ConsumerSpec consumer : stats.spec().consumers()) {
            Map<String, Number> counters = counters(consumer, stats);
            rows.add(row(
                    consumer.name(),
                    names.stream()
                            .map(name -> Objects.toString(counters.get(name), ""))
                            .toList()));
        }
        printIfAny(rows);
    }

    private static void printPlans(Stats stats) throws IOException {
        List<List<String>> lines = PlanText.lines(stats).stream().map(List::of).toList();
        if (!lines.isEmpty()) {
            Results.blankLine();
            Results.table(lines);
        }
    }

    private static void printDropped(Stats stats) throws IOException {
        List<List<?>> rows = new ArrayList<>(List.of(List.of("consumer", "dropped")));
        stats.consumers().forEach((name, consumer) -> {
            if (!causes(consumer).isEmpty()) {
                rows.add(List.of(name, causes(consumer)));
            }
        });
        printIfAny(rows);
    }

    /** The default one alone would repeat the summary. */
    private static void printPartitions(Stats stats) throws IOException {
        if (!hasNamedPartitions(stats)) {
            return;
        }
        List<List<?>> rows = new ArrayList<>(List.of(List.of("partition", "size", "put", "stream")));
        stats.partitions()
                .forEach((name, partition) -> rows.add(List.of(
                        partitionName(name),
                        partition.size(),
                        partition.put(),
                        partition.sealed() ? "sealed" : "open")));
        printIfAny(rows);
    }

    private static void printFields(StoreMonitor monitor) throws IOException {
        List<List<?>> rows = new ArrayList<>(List.of(List.of("field", "type")));
        monitor.fields().forEach((name, field) -> rows.add(List.of(name, field)));
        printIfAny(rows);
    }

    /** The first row has the titles. */
    private static void printIfAny(List<? extends List<?>> rows) throws IOException {
        if (rows.size() > 1) {
            Results.blankLine();
            Results.table(rows);
        }
    }

    private static List<Object> row(String name, List<?> cells) {
        List<Object> row = new ArrayList<>(cells);
        row.addFirst(name);
        return row;
    }
}
