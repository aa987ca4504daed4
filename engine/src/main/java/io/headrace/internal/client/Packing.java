package io.headrace.internal.client;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;
import org.agrona.collections.IntArrayList;
import org.jspecify.annotations.Nullable;

/** Cuts a batch's rows into minibatches. The Python client does the same, and {@code minibatches.jsonl} holds both to it. */
public final class Packing {
    private final int size;
    private final long maxTokens;
    private final long @Nullable [] bounds;

    /**
     * Under ranks, the bounds are lengths that every rank knows, and that no share's, longest first, exceed in number or
     * in size. So every share fits in as many parts as they do.
     */
    public Packing(int size, long maxTokens, long @Nullable [] bounds) {
        this.size = size;
        this.maxTokens = maxTokens;
        this.bounds = bounds;
    }

    /** Keeps to the order, unless that would take more parts than the other ranks make. */
    public List<int[]> cut(int[] order, long[] lengths) {
        long[] inOrder = Arrays.stream(order).mapToLong(row -> lengths[row]).toArray();
        if (bounds == null) {
            return split(order, inOrder, 0);
        }
        int count = starts(bounds, 0).size();
        List<int[]> parts = split(order, inOrder, count);
        if (parts.size() > count) {
            parts = cutLongestFirst(order, inOrder, bounds, count);
        }
        while (parts.size() < count) {
            parts.add(new int[0]);
        }
        return parts;
    }

    private List<int[]> cutLongestFirst(int[] order, long[] inOrder, long[] most, int count) {
        int[] places = IntStream.range(0, order.length)
                .boxed()
                .sorted(Comparator.comparingLong(place -> -inOrder[place]))
                .mapToInt(Integer::intValue)
                .toArray();
        long[] longestFirst = new long[places.length];
        // A row that was amended after its step was cut may have outgrown its bound.
        Arrays.setAll(longestFirst, i -> Math.min(inOrder[places[i]], most[i]));
        List<int[]> parts = split(places, longestFirst, count);
        parts.sort(Comparator.comparingInt(part -> Arrays.stream(part).min().orElseThrow()));
        parts.replaceAll(part -> Arrays.stream(part).map(place -> order[place]).toArray());
        return parts;
    }

    private List<int[]> split(int[] rows, long[] lengths, int least) {
        IntArrayList starts = starts(lengths, least);
        starts.addInt(rows.length);
        List<int[]> parts = new ArrayList<>();
        for (int i = 1; i < starts.size(); i++) {
            parts.add(Arrays.copyOfRange(rows, starts.getInt(i - 1), starts.getInt(i)));
        }
        return parts;
    }

    /** The last rows come alone, if there would otherwise be fewer parts than {@code least}. */
    private IntArrayList starts(long[] lengths, int least) {
        IntArrayList starts = new IntArrayList();
        long tokens = 0;
        for (int row = 0; row < lengths.length; row++) {
            tokens += lengths[row];
            boolean isFull = starts.isEmpty() || row - starts.getInt(starts.size() - 1) == size || tokens > maxTokens;
            if (isFull || lengths.length - row <= least - starts.size()) {
                starts.addInt(row);
                tokens = lengths[row];
            }
        }
        return starts;
    }
}
