package io.headrace.internal.select;

import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.table.ConsumerTable;
import io.headrace.internal.table.Quota;
import io.headrace.internal.table.Words;

/**
 * The gate step of a take, for {@code max_rate} or a plan's cap. A batch must be paid off, at that rate, before the
 * next is lent. No credit builds up, since a burst after a pause would pass the cap over a short window.
 */
public final class RateCap {
    private final Words words;
    private final Quota quota;
    private double drawsPerSecond;

    public RateCap(ConsumerTable table) {
        words = table.words();
        quota = table.quota();
        refresh();
    }

    /** Call when a plan has been applied. */
    public void refresh() {
        drawsPerSecond = quota.drawsPerSecond();
    }

    /** 0 for no cap. */
    public double drawsPerSecond() {
        return drawsPerSecond;
    }

    /** How long until a batch may be lent; 0 if one may be now. */
    public long waitNs(long nowNs) {
        if (drawsPerSecond == 0) {
            return 0;
        }
        long intervalNs = (long) Math.ceil(words.get(ConsumerLayout.LAST_LENT_ROWS) * 1e9 / drawsPerSecond);
        return Math.max(0, intervalNs - (nowNs - words.get(ConsumerLayout.LAST_LENT_NS)));
    }

    public void onLent(int rows, long nowNs) {
        if (drawsPerSecond != 0) {
            words.set(ConsumerLayout.LAST_LENT_NS, nowNs);
            words.set(ConsumerLayout.LAST_LENT_ROWS, rows);
        }
    }

    /** For a new host, whose clock may be behind the last one's. */
    public void adoptClock(long nowNs) {
        words.set(ConsumerLayout.LAST_LENT_NS, Math.min(nowNs, words.get(ConsumerLayout.LAST_LENT_NS)));
    }
}
