package io.headrace.internal.select;

import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.table.Words;
import io.headrace.spec.ConsumerSpec;

/**
 * The gate step of a take, for {@code samples_per_insert}. Each put pays that many draws for each sample into a
 * balance, and each take spends them. Neither side may carry the balance further from zero than the slack.
 */
public final class Limiter {
    /** So that ten inserts at 0.1 pay for a draw. */
    private static final double ROUNDING = 1e-6;

    private final Words words;
    private final double ratio;
    private final double slack;

    Limiter(Words words, ConsumerSpec spec) {
        this.words = words;
        ratio = spec.samplesPerInsert().orElseThrow();
        slack = spec.slack().orElseThrow() + ROUNDING;
    }

    public double balance() {
        return words.getReal(ConsumerLayout.BALANCE);
    }

    public boolean permitsDraws(long draws) {
        return balance() - draws >= -slack;
    }

    public boolean permitsPut(int samples) {
        return balance() + ratio * samples <= slack;
    }

    public void onPut(int samples) {
        add(ratio * samples);
    }

    /** Negative for draws that are given back. */
    public void onDraws(int draws) {
        add(-draws);
    }

    /** Takes back what a dropped sample paid for and never had. */
    void refund(long drawsHad) {
        add(-Math.max(0, ratio - drawsHad));
    }

    private void add(double draws) {
        words.setReal(ConsumerLayout.BALANCE, balance() + draws);
    }
}
