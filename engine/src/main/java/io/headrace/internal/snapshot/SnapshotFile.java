package io.headrace.internal.snapshot;

import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.layout.SnapshotLayout;
import io.headrace.internal.os.FileStamp;
import io.headrace.internal.os.Region;
import java.io.IOException;
import java.util.Map;
import java.util.function.Function;
import java.util.zip.CRC32C;

/** Checks a snapshot's header, and then its contents from end to end. */
public final class SnapshotFile {
    private static final int CHECKSUM_STEP_BYTES = 1 << 30;

    private SnapshotFile() {}

    /**
     * Refuses, with the cause, anything but a whole snapshot in a format that this release knows.
     *
     * @param olderBodies the reader of each earlier version
     */
    public static Snapshot read(Region file, Object name, Map<FileStamp, Function<Decoder, Snapshot>> olderBodies)
            throws IOException {
        if (file.size() < FileStamp.BYTES) {
            throw new IOException(name + " is truncated, or not a snapshot: it has " + file.size() + " bytes");
        }
        if (!SnapshotLayout.STAMP.hasMagic(file.getLong(0))) {
            throw new IOException(name + " is not a Headrace snapshot");
        }
        FileStamp stamp = olderBodies.keySet().stream()
                .filter(older -> older.isOn(file))
                .findFirst()
                .orElse(SnapshotLayout.STAMP);
        stamp.check(file, SnapshotLayout.BODY, name);
        long length = file.getLong(SnapshotLayout.LENGTH);
        if (length != file.size()) {
            throw new IOException(name + (length > file.size() ? " is truncated" : " has been altered") + ": it has "
                    + file.size() + " bytes, and was written with " + length);
        }
        if (checksumOf(file) != file.getLong(SnapshotLayout.CHECKSUM)) {
            throw new IOException(name + " has been altered or damaged: its checksum does not match");
        }
        try {
            Decoder in = new Decoder(file).wrap(file, file.size());
            in.skip(SnapshotLayout.BODY);
            Snapshot snapshot =
                    olderBodies.getOrDefault(stamp, SnapshotReader::read).apply(in);
            in.expectEnd();
            new SnapshotCheck(snapshot).run();
            return snapshot;
        } catch (MalformedException e) {
            throw new IOException(name + " is not a valid snapshot: it has " + e.getMessage(), e);
        }
    }

    private static long checksumOf(Region file) {
        CRC32C checksum = new CRC32C();
        for (long at = SnapshotLayout.BODY; at < file.size(); at += CHECKSUM_STEP_BYTES) {
            checksum.update(file.slice(at, Math.min(CHECKSUM_STEP_BYTES, file.size() - at))
                    .asSegment()
                    .asByteBuffer());
        }
        return checksum.getValue();
    }
}
