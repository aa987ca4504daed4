package io.headrace.scenarios;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowable;

import com.fasterxml.jackson.databind.JsonNode;
import io.headrace.Client;
import io.headrace.Store;
import io.headrace.error.TimedOutException;
import io.headrace.spec.SpecText;
import io.headrace.testing.Lane;
import io.headrace.testing.StoreFixture;
import java.io.IOException;
import java.io.InputStream;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The contract that every client passes. `docs/internals/testing.md` describes its file. */
class ScenariosTest extends StoreFixture {
    @ParameterizedTest
    @EnumSource(Lane.class)
    void aClientFollowsEveryStep(Lane lane) throws IOException {
        follow(lane::connect);
    }

    @Test
    void soDoesARemoteOne() throws IOException {
        follow(hosted ->
                Client.attach((hosted.address() == null ? hosted.listen("0") : hosted).address(), hosted.token()));
    }

    private void follow(Function<Store, Client> connect) throws IOException {
        for (JsonNode scenario : scenarios()) {
            String spec =
                    scenario.get("spec").valueStream().map(JsonNode::asText).collect(joining("\n"));
            try (Store hosted = Store.create(name(), SpecText.read(spec))) {
                Map<String, Client> clients = new HashMap<>();
                Player player = new Player();
                for (JsonNode step : scenario.get("steps")) {
                    if (step.has("call")) {
                        String by = step.path("by").asText("");
                        check(player, clients.computeIfAbsent(by, _ -> closeLater(connect.apply(hosted))), step);
                    }
                }
            }
        }
    }

    private JsonNode scenarios() throws IOException {
        try (InputStream in = getClass().getResourceAsStream("/vectors/scenarios.json")) {
            return Values.JSON.readTree(new String(in.readAllBytes(), UTF_8)
                    .replace("$LONG", "é".repeat(128))
                    .replace("$HALF", "\ud800")
                    .replace("$VAST", "v".repeat(2 << 20))
                    .replace("$DEEP", "/d".repeat(2049))
                    .replace("$FILE", folder.resolve("snapshot").toString()));
        }
    }

    private static void check(Player player, Client client, JsonNode step) throws IOException {
        String title = "%.300s".formatted(step);
        if (step.has("error")) {
            Throwable error = catchThrowable(() -> player.play(client, step));
            assertThat(error).as(title).hasMessageContaining(step.get("says").asText());
            assertThat(kindOf(error)).as(title).isEqualTo(step.get("error").asText());
            return;
        }
        JsonNode result = Values.JSON.readTree(Values.JSON.writeValueAsString(player.play(client, step)));
        if (step.has("gives")) {
            boolean isPartial = step.get("call").asText().matches("take|stats");
            assertThat(isPartial ? only(step.get("gives"), result) : result)
                    .as(title)
                    .isEqualTo(step.get("gives"));
        }
    }

    private static String kindOf(Throwable error) {
        return switch (error) {
            case TimedOutException _ -> "Timeout";
            case IllegalStateException _ -> "BadInput";
            default -> error.getClass().getSimpleName().replace("Exception", "");
        };
    }

    /** The result, less the entries that are not expected. */
    private static JsonNode only(JsonNode expected, JsonNode result) {
        if (!expected.isObject() || !result.isObject()) {
            return result;
        }
        Map<String, JsonNode> kept = new HashMap<>();
        expected.forEachEntry((key, value) -> kept.put(key, only(value, result.path(key))));
        return Values.JSON.createObjectNode().setAll(kept);
    }
}
