package io.headrace.lease;

import io.headrace.error.BadInputException;
import io.headrace.error.HeadraceException;
import io.headrace.internal.os.JvmFlags;
import io.headrace.internal.peers.Texts;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.LongPredicate;
import net.openhft.chronicle.map.ChronicleMap;
import org.jspecify.annotations.Nullable;

/**
 * At most one lease for each window and peer, off the heap in a Chronicle Map. It never looks at times. Threads may
 * share it; a file belongs to one process at a time. The JVM needs Chronicle's flags from {@code jvm.options}.
 *
 * <p>A file's owner holds a lock on {@code FILE.lock}. If it is killed, the file may lack the entry that was being
 * written. A lease takes at most 8 MiB, and the cache grows in steps of 16 MiB to about 1 GiB.
 */
public final class LeaseCache implements AutoCloseable {
    private final ChronicleMap<byte[], byte[]> map;
    private final @Nullable OwnedFile file;

    private LeaseCache(ChronicleMap<byte[], byte[]> map, @Nullable OwnedFile file) {
        this.map = map;
        this.file = file;
    }

    public static LeaseCache inMemory() {
        JvmFlags.prepareChronicle();
        return new LeaseCache(LeaseMaps.inMemory(), null);
    }

    /** Opens a cache's file, or makes it. A file whose process was killed is mended. */
    public static LeaseCache open(Path path) {
        JvmFlags.prepareChronicle();
        OwnedFile file = OwnedFile.acquire(path);
        try {
            return new LeaseCache(LeaseMaps.open(file.path()), file);
        } catch (RuntimeException e) {
            file.close();
            throw e;
        }
    }

    /** Stores a lease under its own window and peer, and returns the lease that it displaced. */
    public synchronized Optional<Lease> insert(Lease lease) {
        byte[] key = LeaseLayout.key(lease.windowId(), lease.ids().peerId());
        byte[] value = LeaseLayout.encode(lease);
        if (key.length + value.length > LeaseMaps.MAX_ENTRY_BYTES) {
            throw new BadInputException(
                    "a cached lease takes at most 8 MiB, and this one takes " + (key.length + value.length) + " bytes");
        }
        ChronicleMap<byte[], byte[]> leases = map();
        try {
            return Optional.ofNullable(leases.put(key, value)).map(LeaseLayout::decode);
        } catch (IllegalStateException e) {
            throw new HeadraceException("the lease cache has no room for this lease: evict old windows", e);
        }
    }

    public synchronized Optional<Lease> get(long windowId, String peerId) {
        return Optional.ofNullable(map().get(LeaseLayout.key(windowId, peerId))).map(LeaseLayout::decode);
    }

    /** A window's leases by peer, ascending by the peer id's UTF-8 bytes. */
    public synchronized SortedMap<String, Lease> leasesIn(long windowId) {
        SortedMap<String, Lease> leases = new TreeMap<>(Texts.UTF8_ORDER);
        for (byte[] key : keys(window -> window == windowId)) {
            Lease lease = LeaseLayout.decode(Objects.requireNonNull(map.get(key)));
            leases.put(lease.ids().peerId(), lease);
        }
        return Collections.unmodifiableSortedMap(leases);
    }

    /** Drops every window before this one, and returns how many windows went. */
    public synchronized long evictBefore(long windowId) {
        List<byte[]> keys = keys(window -> Unsigned.less(window, windowId));
        keys.forEach(map::remove);
        return keys.stream().mapToLong(LeaseLayout::windowOf).distinct().count();
    }

    @Override
    public synchronized void close() {
        map.close();
        if (file != null) {
            file.close();
        }
    }

    private ChronicleMap<byte[], byte[]> map() {
        if (!map.isOpen()) {
            throw new HeadraceException("the lease cache is closed");
        }
        return map;
    }

    private List<byte[]> keys(LongPredicate window) {
        List<byte[]> keys = new ArrayList<>();
        map().forEachEntry(entry -> {
            byte[] key = entry.key().getUsing(null);
            if (LeaseLayout.isLeaseKey(key) && window.test(LeaseLayout.windowOf(key))) {
                keys.add(key);
            }
        });
        return keys;
    }
}
