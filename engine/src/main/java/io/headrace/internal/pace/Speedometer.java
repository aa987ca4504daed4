package io.headrace.internal.pace;

import io.headrace.internal.env.Clock;

/**
 * How fast one side goes while it is not waiting on the store. It is read at every tick, and gives a new speed at the end
 * of each window, which is a second, or as much longer as a slow side needs. A side that does nothing keeps its speed.
 *
 * <p>A <em>silence</em> is active time in which the side delivers nothing. One that is far longer than usual is a pause, for
 * start-up or a checkpoint, and is left out. If another soon follows, the side has slowed, and that is its new rhythm.
 */
final class Speedometer {
    /** How wrong a silence may be, which is seen only in whole ticks. */
    private static final long BLUR_NS = 2 * Clock.TICK_NS;

    private static final long SHORTEST_WINDOW_NS = 1_000_000_000;
    private static final int SILENCES_PER_WINDOW = 5;
    /** A window's edges cut through one call of each member, which must be a small part of its calls. */
    private static final int CALLS_PER_MEMBER = 8;
    /** Enough to tell a first speed, or one that has doubled or halved. */
    private static final int CALLS_FOR_A_LEAP = 2;
    /** A window within this ratio of the speed is averaged with it. Any other replaces it. */
    private static final double NOISE = 1.25;

    private final Side side;

    // As of the last tick.
    private long tickNs;
    private long total;
    private double idleNs;

    // The window.
    private long earlierStartNs;
    private long startNs;
    private long callsAtStart;
    private long count;
    private double activeNs;
    private double longestSilenceNs;

    private double silenceNs;
    private double rhythmNs;
    private double lastPauseNs;
    private double activeSincePauseNs;

    private double perSecond;
    private long perRound;

    Speedometer(Side side, long nowNs) {
        this.side = side;
        tickNs = nowNs;
        startNs = nowNs;
        total = side.count();
        idleNs = side.crew().meanIdleNs();
        beginWindow();
    }

    /** 0 until a window has ended. */
    double perSecond() {
        return perSecond;
    }

    /** What its members deliver together, with one call each. */
    long perRound() {
        return perRound;
    }

    /** How long the side takes to deliver, once it is let go. */
    double latencySeconds() {
        return Math.max((rhythmNs + BLUR_NS) / 1e9, perRound / perSecond);
    }

    /**
     * Returns whether there is a new speed.
     *
     * @param couldGoFaster false if the side's waits are not for the other one, and so are a part of its speed
     */
    boolean read(long nowNs, boolean couldGoFaster) {
        long delivered = side.count() - total;
        double waitedNs = side.crew().meanIdleNs() - idleNs;
        double workedNs = nowNs - tickNs;
        if (couldGoFaster && waitedNs > 0) {
            workedNs = Math.max(0, workedNs - waitedNs * side.dilution(earlierStartNs));
        }
        tickNs = nowNs;
        total += delivered;
        idleNs += waitedNs;

        if (delivered == 0) {
            silenceNs += workedNs;
        } else if (silenceNs > 2 * rhythmNs + BLUR_NS) {
            endPause();
        } else {
            count += delivered;
            activeNs += silenceNs + workedNs;
            activeSincePauseNs += silenceNs + workedNs;
            longestSilenceNs = Math.max(longestSilenceNs, silenceNs);
            silenceNs = 0;
        }
        return tryToEndWindow();
    }

    private void endPause() {
        if (activeSincePauseNs < SILENCES_PER_WINDOW * Math.min(silenceNs, lastPauseNs)) {
            rhythmNs = silenceNs;
            beginWindow();
        }
        lastPauseNs = silenceNs;
        activeSincePauseNs = 0;
        silenceNs = 0;
    }

    private boolean tryToEndWindow() {
        if (tickNs - startNs < SHORTEST_WINDOW_NS
                || activeNs <= SILENCES_PER_WINDOW * Math.max(rhythmNs, longestSilenceNs)) {
            return false;
        }
        long members = Math.max(1, side.tookPart(startNs));
        long calls = side.crew().calls() - callsAtStart;
        double measured = count * 1e9 / activeNs;
        boolean isLeap = measured > 2 * perSecond || 2 * measured < perSecond;
        if (calls < (isLeap ? CALLS_FOR_A_LEAP : CALLS_PER_MEMBER) * members) {
            return false;
        }
        boolean isNoise = measured < perSecond * NOISE && perSecond < measured * NOISE;
        perSecond = isNoise ? (perSecond + measured) / 2 : measured;
        perRound = members * Math.ceilDiv(count, calls);
        rhythmNs = longestSilenceNs;
        beginWindow();
        return true;
    }

    private void beginWindow() {
        earlierStartNs = startNs;
        startNs = tickNs;
        callsAtStart = side.crew().calls();
        count = 0;
        activeNs = 0;
        longestSilenceNs = 0;
    }
}
