package io.headrace.model;

import java.util.List;

/** One seat's part of a step, until it is acked. Each replica of each rank has a seat. */
final class Share {
    /**
     * What the replicas of one rank have in common. How a step is balanced by length is up to the store; so its ranks then
     * start out with one list between them, and each is settled when it is first taken.
     */
    static final class Samples {
        final int mostRows;
        List<Long> ids;
        boolean isSettled;
        /** Whether some replica has acked them. */
        boolean isPartAcked;
        /** What the first replica was given, which the others must get too; or null. */
        Hold first;

        Samples(int mostRows, List<Long> ids, boolean isSettled) {
            this.mostRows = mostRows;
            this.ids = ids;
            this.isSettled = isSettled;
        }
    }

    final long step;
    final int seat;
    final String partition;
    final Samples samples;
    /** The number of the hold that it is lent as, or null. */
    Integer batch;
    /** Its partition, once that has been cleared. */
    PartitionModel cleared;

    Share(long step, int seat, String partition, Samples samples) {
        this.step = step;
        this.seat = seat;
        this.partition = partition;
        this.samples = samples;
    }
}
