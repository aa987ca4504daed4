package io.headrace.gpu;

import io.headrace.Batch;
import io.headrace.Column;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.List;
import java.util.SequencedMap;
import org.jspecify.annotations.Nullable;

/** Queues the copies that bring one client's batches to the device. */
final class Uploader implements AutoCloseable {
    /** Gathering a shorter run costs about as much as a call of the driver. */
    private static final long LEAST_DIRECT_BYTES = 64 << 10;

    private record Run(MemorySegment values, long offset) {
        long end() {
            return offset + values.byteSize();
        }
    }

    private final BufferResource resource;
    private @Nullable PinnedSlab slab;
    private @Nullable Buffer staging;

    /** @param storeMemory null for a remote store */
    Uploader(BufferResource resource, @Nullable MemorySegment storeMemory) {
        this.resource = resource;
        int ordinal = resource.copier().device.ordinal();
        slab = storeMemory == null ? null : PinnedSlab.open(storeMemory, ordinal);
    }

    /** The batch must stay held until the buffer is idle. If this throws, no copy is under way. */
    DeviceBatch start(Batch batch) {
        SequencedMap<String, PackedColumn> columns = PackedColumn.layOut(batch);
        List<Run> direct = new ArrayList<>();
        List<Run> scattered = new ArrayList<>();
        columns.forEach((name, place) -> {
            Column column = batch.column(name);
            boolean isPinned = column.isShared() && slab != null && slab.isPinned;
            Runs.forEach(column, place, column.rows(), (values, offset) -> {
                boolean isDirect = isPinned && (column.isPacked() || values.byteSize() >= LEAST_DIRECT_BYTES);
                (isDirect ? direct : scattered).add(new Run(values, offset));
            });
        });
        Buffer target = resource.allocate(Tier.DEVICE, PackedColumn.endOf(columns));
        try {
            direct.forEach(run -> target.upload(run.offset, run.values));
            stage(scattered, target);
            return new DeviceBatch(batch, target, columns);
        } catch (RuntimeException e) {
            try (target) {
                target.awaitIdle();
            }
            throw e;
        }
    }

    /** Gathers the runs, and makes one copy of each stretch of them that is unbroken in the target. */
    private void stage(List<Run> runs, Buffer target) {
        long bytes = runs.stream().mapToLong(run -> run.values.byteSize()).sum();
        if (bytes == 0) {
            return;
        }
        Buffer through = staging(bytes);
        MemorySegment gathered = through.segment();
        long filled = 0;
        long copied = 0;
        for (int i = 0; i < runs.size(); i++) {
            Run run = runs.get(i);
            MemorySegment.copy(run.values, 0, gathered, filled, run.values.byteSize());
            filled += run.values.byteSize();
            if (i + 1 == runs.size() || runs.get(i + 1).offset != run.end()) {
                target.copyFrom(run.end() - (filled - copied), through, copied, filled - copied);
                copied = filled;
            }
        }
    }

    private Buffer staging(long bytes) {
        if (staging == null || staging.byteSize() < bytes) {
            closeStaging();
            staging = resource.allocateInFirst(bytes, Tier.PINNED, Tier.HOST);
        }
        return staging;
    }

    private void closeStaging() {
        if (staging != null) {
            staging.close();
            staging = null;
        }
    }

    @Override
    public void close() {
        try (PinnedSlab _ = slab) {
            slab = null;
            closeStaging();
        }
    }
}
