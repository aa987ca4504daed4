package io.headrace;

import io.headrace.internal.client.Reading;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.PlanNotes;
import io.headrace.pacing.Note;
import java.util.List;
import java.util.Optional;
import java.util.OptionalDouble;
import java.util.OptionalLong;

/**
 * The plan that a consumer is held to.
 *
 * @param reuse the draws that each sample may have now
 * @param plannedReuse the plan's budget. It is lower than {@code reuse} while the buffer cannot yet spare the difference
 * @param reuseRange present if the host makes the plans
 * @param buffer the samples past which puts wait; empty until the host's first plan
 * @param refillDraws the draws left at which {@link Client#waitForRefill} returns; likewise
 * @param maxRate the cap on draws a second, if there is one
 * @param putsPerSecond what the producers can do, as the host measured it for this plan
 * @param drawsPerSecond what the learner can do, likewise
 */
public record PlanStats(
        long reuse,
        long plannedReuse,
        Optional<Range> reuseRange,
        OptionalLong buffer,
        OptionalLong refillDraws,
        OptionalDouble maxRate,
        OptionalDouble putsPerSecond,
        OptionalDouble drawsPerSecond,
        List<Note> notes) {

    public record Range(long least, long most) {}

    public PlanStats {
        notes = List.copyOf(notes);
    }

    static Optional<PlanStats> of(Reading reading, int row) {
        long reuse = reading.word(row + ConsumerLayout.PLAN_QUOTA);
        if (reuse == 0) {
            return Optional.empty();
        }
        long lower = reading.word(row + ConsumerLayout.PLAN_LOWER_QUOTA);
        Range range = new Range(
                reading.word(row + ConsumerLayout.LEAST_REUSE), reading.word(row + ConsumerLayout.MOST_REUSE));
        return Optional.of(new PlanStats(
                reuse,
                lower == 0 ? reuse : lower,
                Optional.of(range).filter(given -> given.most > 0),
                limit(reading.word(row + ConsumerLayout.PLAN_MOST_HELD)),
                limit(reading.word(row + ConsumerLayout.PLAN_REFILL)),
                rate(reading.word(row + ConsumerLayout.PLAN_RATE)),
                rate(reading.word(row + ConsumerLayout.PLAN_SUPPLY)),
                rate(reading.word(row + ConsumerLayout.PLAN_DEMAND)),
                PlanNotes.in(reading.word(row + ConsumerLayout.PLAN_NOTES))));
    }

    private static OptionalLong limit(long word) {
        return word == Long.MAX_VALUE ? OptionalLong.empty() : OptionalLong.of(word);
    }

    private static OptionalDouble rate(long word) {
        return word == 0 ? OptionalDouble.empty() : OptionalDouble.of(Double.longBitsToDouble(word));
    }
}
