package io.headrace.model;

import java.util.List;

/**
 * One rank's part of a step, until it is acked. How a step is balanced by length is up to the store; so its shares then
 * start out with one list between them, and each is settled when it is first taken.
 */
final class Share {
    final long step;
    final int rank;
    final String partition;
    final int mostRows;
    List<Long> ids;
    boolean isSettled;
    /** The number of the hold that it is lent as, or null. */
    Integer batch;

    /** Its partition, once that has been cleared. */
    PartitionModel cleared;

    Share(long step, int rank, String partition, int mostRows, List<Long> ids, boolean isSettled) {
        this.step = step;
        this.rank = rank;
        this.partition = partition;
        this.mostRows = mostRows;
        this.ids = ids;
        this.isSettled = isSettled;
    }
}
