package io.headrace;

/**
 * One partition's counters.
 *
 * @param size its live samples
 * @param put those put since it was made, or last cleared
 * @param sealed by its own seal or the store's
 */
public record PartitionStats(long size, long put, boolean sealed) {}
