package io.headrace.cli.demo;

import static io.headrace.spec.DataType.FLOAT32;

import io.headrace.Batch;
import io.headrace.Client;
import io.headrace.Column;
import io.headrace.spec.Field;
import java.util.Objects;

/** Scores responses. Any number of these can share the work: no two ever hold the same sample. */
final class RewardWorker {
    private static final String MARKER = "A:";

    private RewardWorker() {}

    static void run(Client client) {
        for (Batch batch : client.batches("reward")) {
            Column responses = batch.column("response");
            Column answers = batch.column("answer");
            float[] rewards = new float[batch.size()];
            for (int row = 0; row < batch.size(); row++) {
                rewards[row] = isCorrect(
                                Objects.requireNonNull(responses.text(row)), Objects.requireNonNull(answers.text(row)))
                        ? 1
                        : 0;
            }
            batch.results().column("reward", Field.of(FLOAT32)).copyFrom(rewards);
            Timings.stamp(batch.results(), "reward_time");
            batch.ack(); // The rewards land with the ack, exactly once.
        }
    }

    /** Whether the text after the response's last {@code A:} is the answer, both trimmed and without commas. */
    static boolean isCorrect(String response, String answer) {
        int marker = response.lastIndexOf(MARKER);
        return marker >= 0
                && plain(response.substring(marker + MARKER.length())).equals(plain(answer));
    }

    private static String plain(String text) {
        return text.replace(",", "").strip();
    }
}
