package io.headrace.internal.session;

import io.headrace.internal.env.Clock;

/** The clients that do one job, putting or working for one consumer, and how long they have waited on the store. */
public final class Crew {
    private final Clock clock;
    private int members;
    private int waiting;
    /** Those of the waiting that have nothing else to do. */
    private int idle;

    private long calls;
    private long countedToNs;
    private long waitedNs;
    private double meanIdleNs;

    Crew(Clock clock, long waitedNs) {
        this.clock = clock;
        this.waitedNs = waitedNs;
    }

    void change(int joined) {
        catchUp();
        members += joined;
    }

    void countWait(int change, boolean isIdle) {
        catchUp();
        waiting += change;
        idle += isIdle ? change : 0;
    }

    void countCall() {
        calls++;
    }

    /** The puts or takes that this host has had. */
    public long calls() {
        return calls;
    }

    public int members() {
        return members;
    }

    public int waiting() {
        return waiting;
    }

    /** Of all members together. */
    long waitedNs() {
        catchUp();
        return waitedNs;
    }

    /** How long the average member has had nothing to do, however many there were at each moment. */
    public double meanIdleNs() {
        catchUp();
        return meanIdleNs;
    }

    private void catchUp() {
        if (waiting > 0) {
            long passedNs = clock.nowNs() - countedToNs;
            waitedNs += waiting * passedNs;
            meanIdleNs += (double) idle * passedNs / members;
        }
        countedToNs = clock.nowNs();
    }
}
