package io.headrace.scenarios;

import static io.headrace.scenarios.Values.JSON;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toMap;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.headrace.Amendment;
import io.headrace.Batch;
import io.headrace.Client;
import io.headrace.Draft;
import io.headrace.Published;
import io.headrace.Samples;
import io.headrace.Scan;
import io.headrace.Source;
import io.headrace.Stats;
import io.headrace.pacing.Plan;
import io.headrace.pacing.Throughput;
import io.headrace.spec.SpecText;
import io.headrace.testing.Eventually;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Makes a scenario's calls through the public API, and knows its samples and batches by name. */
final class Player {
    private final Map<String, Long> ids = new HashMap<>();
    private final Map<Long, Object> names = new HashMap<>();
    private final Map<String, Batch> batches = new HashMap<>();
    private long changesSeen;

    /** Returns what the call gives, or null. */
    Object play(Client client, JsonNode step) throws IOException {
        String consumer = step.path("consumer").asText();
        String name = step.path("name").asText();
        long version = step.path("version").asLong();
        Duration timeout =
                step.has("timeout") ? Duration.ofSeconds(step.get("timeout").asLong()) : Eventually.PATIENCE;
        switch (step.get("call").asText()) {
            case "put", "upsert" -> put(client, step, timeout);
            case "amend" -> {
                try (Amendment amendment = client.amend(ids(step), timeout)) {
                    Values.write(step, amendment);
                    if (step.has("only_missing")) {
                        amendment.applyOnlyMissing();
                    } else {
                        amendment.apply();
                    }
                }
            }
            case "ack" -> ack(batches.get(step.get("batch").asText()), step);
            case "release" -> batches.get(step.get("batch").asText()).release();
            case "seal" -> {
                if (step.has("partition")) {
                    client.seal(step.get("partition").asText());
                } else {
                    client.seal();
                }
            }
            case "clear" -> client.clear(step.get("partition").asText());
            case "advance" -> {
                if (step.has("rewind")) {
                    client.rewind(version);
                } else {
                    client.advance(version);
                }
            }
            case "finish" -> client.finish(step.get("producer").asInt());
            case "add_consumer" ->
                client.addConsumer(SpecText.readConsumer(
                        "consumer " + name + "\n" + String.join("\n", texts(step.get("consumer")))));
            case "remove_consumer" -> client.removeConsumer(name);
            case "publish" -> client.publish(name, Values.arraysOf(step.get("value")), version, timeout);
            case "restore" -> client.restore(Path.of(step.get("path").asText()));
            case "pace" -> pace(client, consumer, step);
            case "wait_for_refill" -> client.waitForRefill(consumer, timeout);
            case "join" -> client.join(timeout);
            case "fail" -> client.fail(step.get("reason").asText());
            case "snapshot" ->
                client.snapshot(
                        Path.of(step.get("path").asText()),
                        step.get("meta").asText().getBytes(UTF_8));
            case "close" -> client.close();
            default -> {
                return ask(client, step, timeout);
            }
        }
        return null;
    }

    private void pace(Client client, String consumer, JsonNode step) {
        if (step.has("reuse")) {
            client.pace(
                    consumer, step.at("/reuse/0").asInt(), step.at("/reuse/1").asInt());
        } else {
            client.pace(consumer, planOf(step.get("plan")));
        }
    }

    private Object ask(Client client, JsonNode step, Duration timeout) throws IOException {
        return switch (step.get("call").asText()) {
            case "take" -> {
                Batch batch = client.take(sourceOf(step), timeout);
                batches.put(step.path("as").asText(), batch);
                yield batch == null ? null : contentsOf(batch);
            }
            case "batches" -> {
                List<Object> taken = new ArrayList<>();
                client.batches(sourceOf(step)).forEach(batch -> taken.add(namesOf(batch.ids())));
                yield taken;
            }
            case "get" -> {
                try (Samples samples = client.get(ids(step), texts(step.get("fields")))) {
                    yield Values.read(samples);
                }
            }
            case "scan" -> scan(client, step);
            case "latest" -> {
                try (Published value = client.latest(
                        step.get("name").asText(), step.path("newer_than").asLong(-1), timeout)) {
                    yield List.of(Values.read(value), value.version());
                }
            }
            case "version" -> client.version();
            case "wait_for_version" -> client.waitForVersion(step.get("version").asLong(), timeout);
            case "wait_for_change" -> client.waitForChange(changesSeen, timeout) > changesSeen;
            case "changes" -> {
                changesSeen = client.changes();
                yield changesSeen > 0;
            }
            case "present" -> {
                Map<String, List<Integer>> rows = new LinkedHashMap<>();
                client.present(ids(step))
                        .forEach((field, has) ->
                                rows.put(field, has.stream().boxed().toList()));
                yield rows;
            }
            case "consumers" -> client.consumers().keySet();
            case "partitions" -> client.partitions();
            case "find" -> namesOf(client.find(keys(step)));
            case "drop" -> client.drop(ids(step));
            case "prioritize" -> client.prioritize(ids(step), priorities(step));
            case "measure" -> {
                Throughput rates = client.measure(step.get("consumer").asText());
                yield Map.of(
                        "has_puts",
                        rates.acceptedEpisodesPerWallSecond() > 0,
                        "has_draws",
                        rates.trainingChunksPerWallSecond() > 0);
            }
            case "fields" ->
                client.fields().entrySet().stream()
                        .collect(toMap(
                                Map.Entry::getKey, field -> field.getValue().toString()));
            case "meta" -> new String(client.meta(), UTF_8);
            case "stats" -> countersOf(client.stats());
            default -> throw new AssertionError("no such call: " + step);
        };
    }

    private static void ack(Batch batch, JsonNode step) {
        step.path("retry").forEach(row -> batch.retry(row.asInt()));
        step.path("drop").forEach(row -> batch.drop(row.asInt()));
        step.path("again").forEach(row -> batch.again(row.asInt()));
        if (step.has("delay")) {
            batch.delay(Duration.ofSeconds(step.get("delay").asLong()));
        }
        if (step.has("priorities")) {
            batch.priorities(priorities(step));
        }
        Values.write(step, batch.results());
        batch.ack();
    }

    private List<Object> scan(Client client, JsonNode step) throws IOException {
        List<Object> pages = new ArrayList<>();
        try (Scan scan = client.scan(texts(step.get("fields"))).lacking(texts(step.path("lacking")))) {
            for (Samples page :
                    step.has("partition") ? scan.partition(step.get("partition").asText()) : scan) {
                pages.add(Map.of(
                        "ids",
                        namesOf(page.ids()),
                        "keys",
                        rows(page, page::key),
                        "partitions",
                        rows(page, page::partition),
                        "columns",
                        Values.read(page)));
            }
        }
        return pages;
    }

    private void put(Client client, JsonNode step, Duration timeout) {
        int size = step.has("n")
                ? step.get("n").asInt()
                : step.get("columns").elements().next().get(1).size();
        try (Draft draft = client.draft(size, timeout)) {
            Values.write(step, draft);
            step.forEachEntry((option, value) -> {
                switch (option) {
                    case "keys" -> draft.keys(keys(step));
                    case "births" -> draft.births(JSON.convertValue(value, long[].class));
                    case "groups" -> draft.groups(JSON.convertValue(value, long[].class));
                    case "priorities" -> draft.priorities(priorities(step));
                    case "partition" -> draft.partition(value.asText());
                    default -> {}
                }
            });
            long[] put = step.get("call").asText().equals("upsert") ? draft.upsert() : draft.put();
            assertThat(put).hasSize(step.path("as").size());
            for (int row = 0; row < put.length; row++) {
                assertThat(ids.put(step.get("as").get(row).asText(), put[row])).isIn(null, put[row]);
                names.put(put[row], step.get("as").get(row));
            }
        }
    }

    private Map<String, Object> contentsOf(Batch batch) throws IOException {
        Map<String, Object> contents = new HashMap<>();
        contents.put("ids", namesOf(batch.ids()));
        contents.put("keys", rows(batch, batch::key));
        contents.put("groups", rows(batch, batch::group));
        contents.put("versions", rows(batch, batch::version));
        contents.put("probabilities", rows(batch, batch::probability));
        contents.put("starts", rows(batch, batch::start));
        contents.put("step", batch.step() < 0 ? null : batch.step());
        contents.put("partition", batch.partition());
        contents.put("columns", Values.read(batch));
        return contents;
    }

    private static Map<String, Object> countersOf(Stats stats) {
        Map<String, Object> consumers = new HashMap<>();
        stats.consumers()
                .forEach((name, its) -> consumers.put(
                        name,
                        Map.of(
                                "ready",
                                its.ready(),
                                "lent",
                                its.lent(),
                                "acked",
                                its.acked(),
                                "redelivered",
                                its.redelivered(),
                                "dropped",
                                its.dropped(),
                                "dropped_by",
                                its.droppedBy(),
                                "delayed",
                                its.delayed())));
        return Map.of(
                "size",
                stats.size(),
                "capacity",
                stats.capacity(),
                "put",
                stats.put(),
                "sealed",
                stats.sealed(),
                "version",
                stats.version(),
                "consumers",
                consumers);
    }

    private static Source sourceOf(JsonNode step) {
        Source source = Source.of(step.get("consumer").asText());
        source = step.has("rank") ? source.rank(step.get("rank").asInt()) : source;
        source = step.has("replica") ? source.replica(step.get("replica").asInt()) : source;
        source = step.has("batch") ? source.batch(step.get("batch").asInt()) : source;
        return step.has("partition") ? source.partition(step.get("partition").asText()) : source;
    }

    /** With only the parts that a store uses. */
    private static Plan planOf(JsonNode parts) {
        return JSON.convertValue(
                Map.of(
                        "episodeSampleBudget", parts.get(0),
                        "episodeSampleHardLimit", parts.get(1),
                        "activeChunksPerSecondCap", parts.get(2),
                        "bufferSize", parts.get(3),
                        "producerEnvs", parts.get(4),
                        "refillRemainingChunks", parts.get(5),
                        "notes", List.of()),
                Plan.class);
    }

    private static List<Object> rows(Samples samples, IntFunction<Object> fact) {
        return IntStream.range(0, samples.size()).mapToObj(fact).toList();
    }

    private static String[] texts(JsonNode list) {
        return list.valueStream().map(JsonNode::asText).toArray(String[]::new);
    }

    private static List<String> keys(JsonNode step) {
        return List.of(texts(step.get("keys")));
    }

    private static double[] priorities(JsonNode step) {
        return JSON.convertValue(step.get("priorities"), double[].class);
    }

    private long[] ids(JsonNode step) {
        return step.get("ids")
                .valueStream()
                .mapToLong(id -> id.isNumber() ? id.asLong() : ids.get(id.asText()))
                .toArray();
    }

    private List<Object> namesOf(long[] samples) {
        return Arrays.stream(samples).mapToObj(id -> names.getOrDefault(id, id)).toList();
    }
}
