package io.headrace;

import static io.headrace.spec.Field.VARIES;

import io.headrace.internal.layout.SnapshotLayout;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import io.headrace.spec.WhenFull;
import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.zip.CRC32C;
import java.util.zip.ZipEntry;
import java.util.zip.ZipInputStream;

/** Snapshots that releases have written. Every later release must open them, so they are never written again. */
public enum SnapshotFixture {
    EVERY_TYPE(
            "version-1.snapshot",
            StoreSpec.builder()
                    .capacity(16)
                    .memory("256KiB")
                    .field("image", Field.of(DataType.UINT8, VARIES, VARIES, 3))
                    .consumer(ConsumerSpec.builder("score", 2, "text")
                            .maxDeliveries(2)
                            .build())
                    .consumer("train", 2, "text", "reward")),
    LABELS(
            "version-1-labels.snapshot",
            StoreSpec.builder()
                    .capacity(16)
                    .memory("64KiB")
                    .keep(true)
                    .consumer(ConsumerSpec.builder("train", 4, "text")
                            .groupSize(2)
                            .ranks(2)
                            .maxStaleness(1)
                            .partitions("train*")
                            .build())
                    .consumer(ConsumerSpec.builder("val", 2, "text")
                            .partitions("val")
                            .build())),
    /** Its consumers are named as in {@link #EVERY_TYPE}, so the fuzzer restores it under that spec too. */
    REPLAY(
            "version-2.snapshot",
            StoreSpec.builder()
                    .capacity(4)
                    .memory("64KiB")
                    .keep(true)
                    .whenFull(WhenFull.EVICT)
                    .consumer("score", 2, "x")
                    .consumer(ConsumerSpec.builder("train", 2, "x")
                            .select(Select.PRIORITY)
                            .reuse(3)
                            .seed(7)
                            .samplesPerInsert(1, 5)
                            .build()));

    private final String file;

    @SuppressWarnings("ImmutableEnumChecker") // A spec never changes.
    private final StoreSpec spec;

    SnapshotFixture(String file, StoreSpec.Builder spec) {
        this.file = file;
        this.spec = spec.build();
    }

    public StoreSpec spec() {
        return spec;
    }

    public byte[] bytes() throws IOException {
        return bytesOf(file);
    }

    public static byte[] bytesOf(String file) throws IOException {
        try (InputStream in = SnapshotFixture.class.getResourceAsStream("/snapshots/" + file)) {
            return in.readAllBytes();
        }
    }

    /** A copy whose header has the length and checksum of its body. */
    public static byte[] mended(byte[] snapshot) {
        byte[] copy = snapshot.clone();
        CRC32C checksum = new CRC32C();
        checksum.update(copy, SnapshotLayout.BODY, copy.length - SnapshotLayout.BODY);
        ByteBuffer.wrap(copy)
                .order(ByteOrder.LITTLE_ENDIAN)
                .putLong(SnapshotLayout.LENGTH, copy.length)
                .putLong(SnapshotLayout.CHECKSUM, checksum.getValue());
        return copy;
    }

    /** Makes the directory, with the files of a kept store. */
    static Path unzip(String fixture, Path directory) throws IOException {
        Files.createDirectory(directory);
        try (ZipInputStream zip = new ZipInputStream(SnapshotFixture.class.getResourceAsStream("/stores/" + fixture))) {
            for (ZipEntry file = zip.getNextEntry(); file != null; file = zip.getNextEntry()) {
                Files.copy(zip, directory.resolve(file.getName()));
            }
        }
        return directory;
    }
}
