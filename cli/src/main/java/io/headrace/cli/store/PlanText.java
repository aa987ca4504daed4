package io.headrace.cli.store;

import com.fasterxml.jackson.core.JsonGenerator;
import io.headrace.PlanStats;
import io.headrace.Stats;
import io.headrace.pacing.Note;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.OptionalDouble;
import java.util.OptionalLong;

/** What {@code stats} and {@code top} say of the plans in force. */
public final class PlanText {
    private PlanText() {}

    /** For each paced consumer a sentence, and then one for each note. */
    public static List<String> lines(Stats stats) {
        List<String> lines = new ArrayList<>();
        stats.consumers()
                .forEach((name, consumer) -> consumer.plan().ifPresent(plan -> {
                    lines.add(name + " is paced: " + terms(plan) + "." + speeds(plan));
                    plan.notes().forEach(note -> lines.add("  " + note.code() + ": " + note.message()));
                }));
        return lines;
    }

    private static String terms(PlanStats plan) {
        List<String> terms = new ArrayList<>();
        terms.add("reuse " + plan.reuse()
                + (plan.plannedReuse() < plan.reuse() ? " on its way down to " + plan.plannedReuse() : "")
                + plan.reuseRange()
                        .map(range -> " (range " + range.least() + " to " + range.most() + ")")
                        .orElse(""));
        plan.buffer().ifPresent(samples -> terms.add("a buffer of " + figure((double) samples)));
        plan.refillDraws().ifPresent(draws -> terms.add("refills at " + figure((double) draws) + " draws"));
        plan.maxRate().ifPresent(rate -> terms.add("at most " + figure(rate) + " draws/s"));
        return String.join(", ", terms);
    }

    private static String speeds(PlanStats plan) {
        if (plan.putsPerSecond().isPresent() && plan.drawsPerSecond().isPresent()) {
            return " Producers can put " + figure(plan.putsPerSecond().getAsDouble()) + "/s, and it can draw "
                    + figure(plan.drawsPerSecond().getAsDouble()) + "/s.";
        }
        return plan.reuseRange().isPresent() ? " The host has yet to measure both sides." : "";
    }

    private static String figure(double number) {
        return String.format(Locale.ROOT, number >= 100 || number == Math.rint(number) ? "%,.0f" : "%.3g", number);
    }

    static void writeJson(JsonGenerator json, PlanStats plan) throws IOException {
        json.writeObjectFieldStart("plan");
        json.writeNumberField("reuse", plan.reuse());
        json.writeNumberField("planned_reuse", plan.plannedReuse());
        json.writeFieldName("reuse_range");
        if (plan.reuseRange().isPresent()) {
            PlanStats.Range range = plan.reuseRange().get();
            json.writeArray(new long[] {range.least(), range.most()}, 0, 2);
        } else {
            json.writeNull();
        }
        write(json, "buffer", plan.buffer());
        write(json, "refill_draws", plan.refillDraws());
        write(json, "max_rate", plan.maxRate());
        write(json, "puts_per_second", plan.putsPerSecond());
        write(json, "draws_per_second", plan.drawsPerSecond());
        json.writeArrayFieldStart("notes");
        for (Note note : plan.notes()) {
            json.writeString(note.code());
        }
        json.writeEndArray();
        json.writeEndObject();
    }

    private static void write(JsonGenerator json, String key, OptionalLong number) throws IOException {
        json.writeObjectField(key, number.isPresent() ? number.getAsLong() : null);
    }

    private static void write(JsonGenerator json, String key, OptionalDouble number) throws IOException {
        json.writeObjectField(key, number.isPresent() ? number.getAsDouble() : null);
    }
}
