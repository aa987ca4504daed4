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
import io.headrace.Samples;
import io.headrace.Source;
import io.headrace.Stats;
import io.headrace.pacing.Plan;
import io.headrace.pacing.Throughput;
import io.headrace.testing.Eventually;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Makes a scenario's calls through the public API, and knows its samples and batches by name. */
final class Player {
    private final Map<String, Long> ids = new HashMap<>();
    private final Map<Long, Object> names = new HashMap<>();
    private final Map<String, Batch> batches = new HashMap<>();

    /** Returns what the call gives, or null. */
    Object play(Client client, JsonNode step) throws IOException {
        String consumer = step.path("consumer").asText();
        Duration timeout =
                step.has("timeout") ? Duration.ofSeconds(step.get("timeout").asLong()) : Eventually.PATIENCE;
        switch (step.get("call").asText()) {
            case "put" -> put(client, step, timeout);
            case "amend" -> {
                try (Amendment amendment = client.amend(ids(step), timeout)) {
                    Values.write(step, amendment);
                    amendment.apply();
                }
            }
            case "ack" -> {
                Batch batch = batches.get(step.get("batch").asText());
                step.path("retry").forEach(row -> batch.retry(row.asInt()));
                step.path("drop").forEach(row -> batch.drop(row.asInt()));
                if (step.has("priorities")) {
                    batch.priorities(priorities(step));
                }
                Values.write(step, batch.results());
                batch.ack();
            }
            case "release" -> batches.get(step.get("batch").asText()).release();
            case "seal" -> {
                if (step.has("partition")) {
                    client.seal(step.get("partition").asText());
                } else {
                    client.seal();
                }
            }
            case "clear" -> client.clear(step.get("partition").asText());
            case "advance" -> client.advance(step.get("version").asLong());
            case "pace" -> client.pace(consumer, planOf(step.get("plan")));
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
                try (Samples samples = client.get(ids(step), JSON.convertValue(step.get("fields"), String[].class))) {
                    yield Values.read(samples);
                }
            }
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
            long[] put = draft.put();
            assertThat(put).hasSize(step.path("as").size());
            for (int row = 0; row < put.length; row++) {
                ids.put(step.get("as").get(row).asText(), put[row]);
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
                                its.dropped())));
        return Map.of(
                "size",
                stats.size(),
                "capacity",
                stats.capacity(),
                "put",
                stats.put(),
                "sealed",
                stats.sealed(),
                "consumers",
                consumers);
    }

    private static Source sourceOf(JsonNode step) {
        Source source = Source.of(step.get("consumer").asText());
        source = step.has("rank") ? source.rank(step.get("rank").asInt()) : source;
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

    private static List<Object> rows(Batch batch, IntFunction<Object> fact) {
        return IntStream.range(0, batch.size()).mapToObj(fact).toList();
    }

    private static List<String> keys(JsonNode step) {
        return step.get("keys").valueStream().map(JsonNode::asText).toList();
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
