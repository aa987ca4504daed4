package io.headrace.internal.host;

import io.headrace.internal.env.KeyIndex;
import io.headrace.internal.layout.CommandLayout;
import net.openhft.chronicle.map.ChronicleMap;

/** The key index, off the heap. It is in no file, since a map whose writer was killed can stay locked. */
public final class ChronicleKeyIndex implements KeyIndex, AutoCloseable {
    private static final int LIKELY_KEY_BYTES = 36;
    private static final int MIN_ENTRIES = 4096;
    /** Room for the map to grow if every key is as long as a key can be. */
    private static final int MAX_BLOAT = 16;

    private final ChronicleMap<byte[], Long> map;

    public ChronicleKeyIndex(int capacity) {
        map = ChronicleMap.of(byte[].class, Long.class)
                .name("headrace-keys")
                .entries(Math.max(capacity, MIN_ENTRIES))
                .averageKeySize(LIKELY_KEY_BYTES)
                .maxBloatFactor(MAX_BLOAT)
                .putReturnsNull(true)
                .removeReturnsNull(true)
                .skipCloseOnExitHook(true)
                .create();
    }

    @Override
    public long get(byte[] key) {
        Long id = map.get(key);
        return id == null ? CommandLayout.NO_SAMPLE : id;
    }

    @Override
    public void put(byte[] key, long id) {
        map.put(key, id);
    }

    @Override
    public void remove(byte[] key) {
        map.remove(key);
    }

    @Override
    public void close() {
        map.close();
    }
}
