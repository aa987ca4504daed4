package io.headrace.internal.session;

import io.headrace.internal.env.Clock;

/** The clients that do one job, putting or working for one consumer, and how long they have waited on the store. */
public final class Crew {
    private final Clock clock;
    private int members;
    private int waiting;
    private long countedToNs;
    private long waitedNs;
    private double meanWaitedNs;

    Crew(Clock clock, long waitedNs) {
        this.clock = clock;
        this.waitedNs = waitedNs;
    }

    void change(int joined, int beganToWait) {
        catchUp();
        members += joined;
        waiting += beganToWait;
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

    /** Of the average member, however many there were at each moment. */
    public double meanWaitedNs() {
        catchUp();
        return meanWaitedNs;
    }

    private void catchUp() {
        if (waiting > 0) {
            long passedNs = clock.nowNs() - countedToNs;
            waitedNs += waiting * passedNs;
            meanWaitedNs += (double) waiting * passedNs / members;
        }
        countedToNs = clock.nowNs();
    }
}
