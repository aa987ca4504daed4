package io.headrace.model;

import io.headrace.spec.ConsumerSpec;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** One consumer's draws: those that each sample has had, and the quota, ratio and rate that they are held to. */
public final class ReplayModel {
    /** The quota is {@link Long#MAX_VALUE} if there is none, and the others are 0. */
    public record Limits(long quota, double drawsPerSecond, double balance) {}

    final ConsumerSpec spec;
    PlanModel plan;

    private final Model store;
    private final Map<Long, Long> used = new HashMap<>();
    /** Only of samples that it has not finished. */
    private final Map<Long, Integer> lent = new HashMap<>();

    private double balance;
    private long lastLentNs;
    private int lastLentRows;

    ReplayModel(Model store, ConsumerSpec spec) {
        this.store = store;
        this.spec = spec;
    }

    public Limits limits() {
        return new Limits(quota(), drawsPerSecond(), spec.samplesPerInsert().isPresent() ? balance : 0);
    }

    /** Null until it is paced. */
    public PlanModel plan() {
        return plan;
    }

    /** Its draws that have been acked. */
    public long usedOf(long id) {
        return used.getOrDefault(id, 0L);
    }

    /** Whether the last batch has yet to be paid off, at the rate of the cap. */
    public boolean isCapped() {
        return drawsPerSecond() > 0
                && lastLentRows > 0
                && (store.nowNs() - lastLentNs) * drawsPerSecond() < lastLentRows * 1e9;
    }

    boolean isRandom() {
        return spec.select().isRandom();
    }

    int lent() {
        return lent.values().stream().mapToInt(Integer::intValue).sum();
    }

    int lentOf(long id) {
        return lent.getOrDefault(id, 0);
    }

    /** Below zero if the quota has been lowered past what it has had. */
    long drawsLeftOf(long id) {
        return Math.min(quota(), Integer.MAX_VALUE) - usedOf(id) - lentOf(id);
    }

    boolean isSpent(long id) {
        return lentOf(id) == 0 && usedOf(id) >= quota();
    }

    /** Whether the sample would be ready again after one more ack. */
    boolean outlastsAnAck(long id) {
        return usedOf(id) + 1 < quota();
    }

    boolean wouldOverdraw(long draws) {
        return spec.slack().isPresent() && draws - balance > spec.slack().getAsDouble();
    }

    boolean wouldOverpay(int samples) {
        return spec.slack().isPresent()
                && balance + ratio() * samples > spec.slack().getAsDouble();
    }

    void payFor(int samples) {
        balance += ratio() * samples;
    }

    /** Takes back what a dropped sample paid for and never had. */
    void refund(long id) {
        balance -= Math.max(0, ratio() - usedOf(id) - lentOf(id));
    }

    void lend(List<Long> ids) {
        ids.forEach(id -> lent.merge(id, 1, Integer::sum));
        balance -= ids.size();
        if (drawsPerSecond() > 0) {
            lastLentNs = store.nowNs();
            lastLentRows = ids.size();
        }
    }

    void takeBack(long id) {
        balance += Math.min(1, lentOf(id));
        endLoan(id);
    }

    void ack(long id) {
        endLoan(id);
        used.merge(id, 1L, Long::sum);
    }

    void forget(long id) {
        lent.remove(id);
    }

    /** A snapshot gives back what is lent. */
    void copy(ReplayModel saved, Map<Long, Long> newIds) {
        newIds.forEach((id, newId) -> used.put(newId, saved.usedOf(id)));
        plan = saved.plan;
        balance = saved.balance + saved.lent();
        lastLentNs = saved.lastLentNs;
        lastLentRows = saved.lastLentRows;
    }

    private void endLoan(long id) {
        lent.computeIfPresent(id, (_, draws) -> draws == 1 ? null : draws - 1);
    }

    private long quota() {
        if (plan != null) {
            return plan.quota();
        }
        return spec.reuse().isPresent() ? spec.reuse().getAsInt() : Long.MAX_VALUE;
    }

    private double drawsPerSecond() {
        return plan == null ? spec.maxRate().orElse(0) : plan.drawsPerSecond();
    }

    private double ratio() {
        return spec.samplesPerInsert().orElse(0);
    }
}
