package io.headrace.internal.slab;

import io.headrace.internal.os.Region;
import java.util.Arrays;

/** A reusable list of page ranges. One that touches the one before, under the same tag, is merged into it. */
public final class PageRanges {
    private int[] bounds = new int[16];
    private int[] tags = new int[8];
    private int length;
    private int tag;
    private int tagStart;

    public int size() {
        return length / 2;
    }

    public int from(int range) {
        return bounds[2 * range];
    }

    public int to(int range) {
        return bounds[2 * range + 1];
    }

    public int tag(int range) {
        return tags[range];
    }

    /** For the ranges that are added from now on. It is 0 at first. */
    public void setTag(int tag) {
        this.tag = tag;
        tagStart = length;
    }

    void prefetchRowsOf(Region array, int rowBits) {
        array.prefetch(0, rowBits, bounds, length);
    }

    public void clear() {
        length = 0;
        setTag(0);
    }

    public void add(int from, int to) {
        if (length > tagStart && from <= bounds[length - 1] && to >= bounds[length - 2]) {
            bounds[length - 2] = Math.min(from, bounds[length - 2]);
            bounds[length - 1] = Math.max(to, bounds[length - 1]);
            return;
        }
        addApart(from, to);
    }

    /** Adds a range of its own, even if it touches the one before. */
    void addApart(int from, int to) {
        if (length == bounds.length) {
            bounds = Arrays.copyOf(bounds, length * 2);
            tags = Arrays.copyOf(tags, length);
        }
        tags[size()] = tag;
        bounds[length++] = from;
        bounds[length++] = to;
    }
}
