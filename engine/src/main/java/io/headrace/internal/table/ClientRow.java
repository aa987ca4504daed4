package io.headrace.internal.table;

import static io.headrace.internal.layout.CatalogLayout.CLIENT_CONNECTED;
import static io.headrace.internal.layout.CatalogLayout.CLIENT_CONSUMERS;
import static io.headrace.internal.layout.CatalogLayout.CLIENT_LAST_CALL;
import static io.headrace.internal.layout.CatalogLayout.CLIENT_PID;
import static io.headrace.internal.layout.CatalogLayout.CLIENT_WRITTEN;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.spec.Limits;
import java.util.stream.IntStream;

/** What a new host must know about the client in one place. */
public final class ClientRow {
    private final Table catalog;
    private final int row;

    ClientRow(Table catalog, int place) {
        this.catalog = catalog;
        row = CatalogLayout.client(place);
    }

    public boolean isConnected() {
        return catalog.get(row + CLIENT_CONNECTED) != 0;
    }

    public void connect(long pid) {
        catalog.memory().zero(row, CatalogLayout.CLIENT_BYTES);
        catalog.memory().putLong(row + CLIENT_PID, pid);
        catalog.set(row + CLIENT_CONNECTED, 1);
    }

    public void disconnect() {
        catalog.set(row + CLIENT_CONNECTED, 0);
    }

    public long pid() {
        return catalog.get(row + CLIENT_PID);
    }

    /** The number of the last call that was answered. Its reply is in the client's mailbox. */
    public long lastCall() {
        return catalog.get(row + CLIENT_LAST_CALL);
    }

    public void setLastCall(long number) {
        catalog.set(row + CLIENT_LAST_CALL, number);
    }

    public boolean worksFor(int consumer) {
        return catalog.getBit(row + CLIENT_CONSUMERS, consumer);
    }

    public void noteWorksFor(int consumer) {
        catalog.setBit(row + CLIENT_CONSUMERS, consumer);
    }

    public void forgetWorksFor(int consumer) {
        catalog.clearBit(row + CLIENT_CONSUMERS, consumer);
    }

    /** Keeps the highest of the published values' versions, unless that is void. */
    public void noteVersionRead(long version) {
        if (versionRead() >= 0) {
            setVersionRead(Math.max(versionRead(), version + 1));
        }
    }

    public void voidVersionAbove(long kept) {
        if (versionRead() > 0 && versionRead() - 1 > kept) {
            setVersionRead(-versionRead());
        }
    }

    /** Negative if it has none. */
    public long voidVersion() {
        return -1 - versionRead();
    }

    public void forgetVoidVersion() {
        if (versionRead() < 0) {
            setVersionRead(0);
        }
    }

    private long versionRead() {
        return catalog.get(row + CatalogLayout.CLIENT_VERSION_READ);
    }

    private void setVersionRead(long word) {
        catalog.set(row + CatalogLayout.CLIENT_VERSION_READ, word);
    }

    /** Forgets the consumers that it has worked for, its puts, and the fields that it has written. */
    public void forgetWork() {
        for (int word = CLIENT_CONSUMERS; word < CatalogLayout.CLIENT_BYTES; word += Long.BYTES) {
            catalog.set(row + word, 0);
        }
    }

    public boolean worksForAny() {
        return catalog.get(row + CLIENT_CONSUMERS) != 0;
    }

    public boolean hasPut() {
        return catalog.get(row + CatalogLayout.CLIENT_HAS_PUT) != 0;
    }

    public void notePut() {
        catalog.set(row + CatalogLayout.CLIENT_HAS_PUT, 1);
    }

    public boolean hasWrittenAny() {
        return IntStream.range(0, Limits.FIELDS).anyMatch(this::hasWritten);
    }

    public boolean hasWritten(int field) {
        return catalog.getBit(row + CLIENT_WRITTEN, field);
    }

    /** Returns whether this is the client's first write of the field. */
    public boolean noteWritten(int field) {
        return catalog.setBit(row + CLIENT_WRITTEN, field);
    }
}
