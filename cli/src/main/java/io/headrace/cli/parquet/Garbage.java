package io.headrace.cli.parquet;

/**
 * Keeps the heap near the size of what is alive. Pages outlive a young collection, and the serial collector would
 * rather grow, to a quarter of the machine's memory, than look for the dead among them.
 */
final class Garbage {
    private static final long MOST_BYTES = 128 << 20;

    private long liveBytes;

    void collectIfMuch() {
        if (usedBytes() - liveBytes > Math.max(MOST_BYTES, liveBytes / 2)) {
            System.gc();
            liveBytes = usedBytes();
        }
    }

    private static long usedBytes() {
        Runtime runtime = Runtime.getRuntime();
        return runtime.totalMemory() - runtime.freeMemory();
    }
}
