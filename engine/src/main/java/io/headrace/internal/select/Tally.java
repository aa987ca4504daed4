package io.headrace.internal.select;

/** How many of a consumer's unfinished samples are in each state. */
public sealed class Tally permits Backlog {
    int remaining;
    int ready;
    /** Those of the ready ones that are on their last try. */
    int suspects;

    int dealt;
    /** Those that cannot be taken because they are lent: in a random order, with every draw that they have left. */
    int allLent;

    /** In draws, of which a random order can lend many for one sample. */
    int lent;

    /** Their draws that have been acked. */
    long used;

    /** Those that are dealt or lent oldest first, and will be ready again after their ack. */
    int comingAgain;

    /** Those that wait before their retry. */
    int delayed;

    Tally() {}

    public int delayed() {
        return delayed;
    }

    public int remaining() {
        return remaining;
    }

    /** Those that lack an input, or whose group is not yet all there. */
    public int lacking() {
        return remaining - ready - dealt - allLent - delayed;
    }

    public int ready() {
        return ready;
    }

    /** Those in a share that its rank has not taken. */
    public int dealt() {
        return dealt;
    }

    public long used() {
        return used;
    }

    /** In draws. */
    public int lent() {
        return lent;
    }
}
