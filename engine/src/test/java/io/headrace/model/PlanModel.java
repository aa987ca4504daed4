package io.headrace.model;

import java.util.Comparator;

/**
 * The plan that a consumer is held to. When the host lowers the quota or makes a plan is up to it, so the model follows; but
 * only where that is allowed.
 *
 * @param quota the one in force, which may be above the budget
 * @param steppedAt the consumer's acked draws when the quota last fell, or began to
 * @param mostReuse 0 unless the host makes the plans
 */
public record PlanModel(
        long quota,
        long budget,
        double drawsPerSecond,
        long mostHeld,
        long refill,
        long leadDraws,
        long steppedAt,
        long leastReuse,
        long mostReuse) {

    static PlanModel after(Call.Pace plan, ConsumerModel consumer) {
        return new PlanModel(
                Math.max(plan.quota(), Math.min(consumer.replay.limits().quota(), plan.hardLimit())),
                plan.quota(),
                plan.drawsPerSecond(),
                plan.mostHeld(),
                plan.refill(),
                plan.refill(),
                startOfDescent(consumer),
                0,
                0);
    }

    static PlanModel after(Call.PaceByItself range, ConsumerModel consumer) {
        PlanModel old = consumer.replay.plan;
        long quota = Math.min(consumer.replay.limits().quota(), Integer.MAX_VALUE);
        long budget = Math.clamp(old == null ? quota : old.budget, range.least(), range.most());
        boolean goesOn = old != null && old.mostReuse > 0;
        return new PlanModel(
                Math.max(quota, budget),
                budget,
                consumer.spec.maxRate().orElse(0),
                goesOn ? old.mostHeld : Long.MAX_VALUE,
                goesOn ? old.refill : Long.MAX_VALUE,
                goesOn ? old.leadDraws : consumer.remaining() * budget / 2,
                startOfDescent(consumer),
                range.least(),
                range.most());
    }

    private static long startOfDescent(ConsumerModel consumer) {
        PlanModel old = consumer.replay.plan;
        return old != null && old.isDescending() ? old.steppedAt : consumer.acked;
    }

    public boolean isDescending() {
        return quota > budget;
    }

    /** Takes over a change that the host has made by itself, and returns its name. */
    public String follow(PlanModel next, ConsumerModel consumer) {
        String change = next.quota < quota ? checkStep(next, consumer) : checkNewPlan(next, consumer);
        consumer.replay.plan = next;
        return change;
    }

    private String checkStep(PlanModel next, ConsumerModel consumer) {
        Expect.same(
                "the plan after a step down",
                next,
                new PlanModel(
                        Math.max(next.quota, budget),
                        budget,
                        drawsPerSecond,
                        mostHeld,
                        refill,
                        leadDraws,
                        consumer.acked,
                        leastReuse,
                        mostReuse));
        if (!consumer.isBusy() || consumer.isSealed(null) || consumer.acked - steppedAt >= leadDraws) {
            return "quota lowered with no draws owed";
        }
        Expect.that(
                assuredDraws(next.quota, consumer) >= leadDraws, "a plan has taken the draws for the lead time", next);
        return next.isDescending() ? "quota lowered part of the way" : "quota lowered";
    }

    /** Those that it could make with no put, even if the samples with the most were the ones left too few for a batch. */
    private static long assuredDraws(long quota, ConsumerModel consumer) {
        ReplayModel replay = consumer.replay;
        return consumer.unfinished()
                .map(sample -> Math.max(0, quota - replay.usedOf(sample.id()) - replay.lentOf(sample.id())))
                .sorted(Comparator.reverseOrder())
                .skip(Math.max(consumer.spec.minSize() - 1, PacingOutcomes.inAShortBatch(consumer)))
                .mapToLong(Long::longValue)
                .sum();
    }

    private String checkNewPlan(PlanModel next, ConsumerModel consumer) {
        Expect.that(mostReuse > 0, "the host has made a plan unasked", next);
        Expect.that(
                next.leadDraws >= consumer.spec.batch() && next.refill >= next.leadDraws, "a plan refills late", next);
        Expect.same(
                "the host's plan",
                next,
                new PlanModel(
                        Math.max(quota, next.budget),
                        Math.clamp(next.budget, leastReuse, mostReuse),
                        drawsPerSecond,
                        Math.max(next.mostHeld, consumer.spec.minSize()),
                        next.refill,
                        next.leadDraws,
                        startOfDescent(consumer),
                        leastReuse,
                        mostReuse));
        return "plan made by the host";
    }
}
