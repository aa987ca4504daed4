package io.headrace.gpu;

import static io.headrace.gpu.testing.Contents.MIB;
import static io.headrace.gpu.testing.Rollouts.BATCH;
import static io.headrace.gpu.testing.Rollouts.FRAME_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.Batch;
import io.headrace.Source;
import io.headrace.StoreMonitor;
import io.headrace.error.BadInputException;
import io.headrace.error.TimedOutException;
import io.headrace.gpu.testing.Contents;
import io.headrace.gpu.testing.CudaDouble;
import io.headrace.gpu.testing.Gpu;
import io.headrace.gpu.testing.Rollouts;
import io.headrace.gpu.testing.UserStream;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.logging.Logger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

@Gpu
class DeviceFeedTest {
    private final Rollouts store = new Rollouts();
    private BufferResource resource;

    @BeforeEach
    void open() {
        resource = BufferResource.builder().device(0, MIB).build();
    }

    @AfterEach
    void close() {
        store.close();
        resource.close();
        Contents.assertUnused(resource);
    }

    @Test
    void everyBatchArrivesHoweverItLiesInTheStore() {
        store.put(8, 8, 1, 1, 6, 4, 4, 1, 1, 1, 1, 1, 1, 1, 1, 3).client.seal();

        assertThat(drain()).containsExactly(8, 8, 8, 8, 8, 3);
        assertThat(store.client.stats().size()).isZero();
    }

    @Test
    void aBatchMayBeAckedAndItsPagesReusedWhileAKernelIsStillQueued() {
        store.put(8, 8);
        try (UserStream stream = new UserStream();
                DeviceFeed feed = new DeviceFeed(store.client, "train", resource);
                Buffer result = resource.allocate(Tier.DEVICE, MIB / 4)) {
            byte[] expected;
            try (DeviceBatch first = feed.take()) {
                expected = first.batch().column("frame").bytes(0);
                stream.launchCopy(result, first.buffer());
                first.batch().ack();
            }
            store.put(8, 8);
            for (int i = 0; i < 3; i++) {
                use(feed.take());
            }

            assertThat(Contents.read(result, 0, FRAME_BYTES)).isEqualTo(expected);
        }
    }

    @Test
    void packedValuesGoStraightFromTheSlabAndTheNextBatchIsOnItsWay() throws Throwable {
        CudaDouble.requireDouble();
        store.put(8, 8, 8);
        MemorySegment slab;
        try (DeviceFeed feed = new DeviceFeed(store.client, "train", resource);
                DeviceBatch first = feed.take()) {
            slab = first.batch().column("frame").memory();

            assertThat(first.buffer().isIdle()).isTrue();
            assertThat(CudaDouble.get("queued_copies")).isEqualTo(3);
            assertThat(CudaDouble.uploadedFrom(slab)).isGreaterThan(2L * BATCH * FRAME_BYTES);
            assertThat(resource.peakBytes(Tier.PINNED)).isZero();
            assertThat(store.client.stats().consumer("train").lent()).isEqualTo(2 * BATCH);
        }
        assertThat(CudaDouble.uploadedFrom(slab)).isEqualTo(-1);
        assertThat(CudaDouble.get("queued_copies")).isZero();
        try (Batch again = store.client.take("train")) {
            assertThat(store.client.stats().consumer("train").lent()).isEqualTo(again.size());
        }
    }

    @Test
    void aSlabThatCannotBePinnedIsStagedWithOneWarning() {
        CudaDouble.requireDouble();
        CudaDouble.set("largest_registration", MIB);
        store.put(8, 8, 2, 6).client.seal();
        List<String> warnings = new ArrayList<>();
        Logger logger = Logger.getLogger("io.headrace");
        logger.setFilter(record -> !warnings.add(record.getMessage()));
        try {
            assertThat(drain()).containsExactly(8, 8, 8);
        } finally {
            logger.setFilter(null);
        }

        assertThat(warnings).singleElement().asString().contains("would not pin", "CUDA_ERROR_NOT_SUPPORTED");
        assertThat(resource.peakBytes(Tier.PINNED)).isBetween((long) BATCH * FRAME_BYTES, 2L * BATCH * FRAME_BYTES);
    }

    @Test
    void noBatchIsLentWhileTheSlabIsPinned() throws Throwable {
        CudaDouble.requireDouble();
        store.put(8).client.seal();

        List<Integer> sizes = CudaDouble.whileStalled("pinning", this::drain, () -> {
            try (StoreMonitor monitor = StoreMonitor.open(store.name())) {
                assertThat(monitor.stats().consumer("train").lent()).isZero();
            }
        });

        assertThat(sizes).containsExactly(8);
    }

    @Test
    void twoFeedsOfOneClientShareItsPinnedSlab() {
        store.put(8, 8, 8, 8, 8);
        try (DeviceFeed second = new DeviceFeed(store.client, "train", resource)) {
            try (DeviceFeed first = new DeviceFeed(store.client, "train", resource)) {
                use(first.take());
                use(second.take());
            }
            use(second.take());
            use(second.take());
        }
        assertThat(resource.peakBytes(Tier.PINNED)).isZero();
    }

    @Test
    void withRoomForOneBatchNothingIsLost() {
        store.put(8, 8);
        try (Reservation _ = resource.reserve(Tier.DEVICE, MIB - 3 * BATCH * FRAME_BYTES / 2);
                DeviceFeed feed = new DeviceFeed(store.client, "train", resource)) {
            DeviceBatch first = feed.take();
            assertThatThrownBy(feed::take).isInstanceOf(NoRoomException.class);

            use(first);
            use(feed.take());

            assertThatThrownBy(() -> feed.take(Duration.ZERO)).isInstanceOf(TimedOutException.class);
            assertThat(store.client.stats().consumer("train").acked()).isEqualTo(2 * BATCH);
        }
    }

    @Test
    void eachRankIsFedItsShareEvenAnEmptyOne() {
        List<Integer> sizes = new ArrayList<>();
        try (Rollouts shared = new Rollouts(2).put(1)) {
            shared.client.seal();
            for (int rank = 0; rank < 2; rank++) {
                try (DeviceFeed feed =
                        new DeviceFeed(shared.client, Source.of("train").rank(rank), resource)) {
                    DeviceBatch share = feed.take();
                    sizes.add(share.batch().size());
                    try (PackedData data = PackedBatch.pack(share.batch(), resource)) {
                        assertThat(PackedBatch.unpack(data).size()).isEqualTo(sizes.getLast());
                    }
                    use(share);
                }
            }
        }
        assertThat(sizes).containsExactlyInAnyOrder(0, 1);
    }

    @Test
    void aSampleThatIsDroppedAfterItWasCopiedAheadNeverArrives() {
        store.put(8, 8, 1).client.seal();
        try (DeviceFeed feed = new DeviceFeed(store.client, "train", resource)) {
            use(feed.take());
            store.client.drop(new long[] {store.ids.get(BATCH)});

            DeviceBatch next = feed.take();
            assertThat(IntStream.range(0, BATCH).mapToObj(next.batch()::id))
                    .containsExactlyElementsOf(store.ids.subList(BATCH + 1, 2 * BATCH + 1));
            use(next);
            assertThat(feed.take()).isNull();
        }
        assertThat(store.client.stats().consumer("train").redelivered()).isZero();
    }

    @Test
    void mistakesAreRefusedAtOnce() {
        assertThatThrownBy(() -> new DeviceFeed(store.client, "eval", resource)).hasMessageContaining("no consumer");
        try (BufferResource host = BufferResource.builder().build()) {
            assertThatThrownBy(() -> new DeviceFeed(store.client, "train", host))
                    .isInstanceOf(BadInputException.class)
                    .hasMessageContaining("no device");
        }
    }

    private List<Integer> drain() {
        List<Integer> sizes = new ArrayList<>();
        try (DeviceFeed feed = new DeviceFeed(store.client, "train", resource)) {
            for (DeviceBatch next = feed.take(); next != null; next = feed.take()) {
                sizes.add(next.batch().size());
                use(next);
            }
        }
        return sizes;
    }

    private static void use(DeviceBatch onDevice) {
        try (onDevice) {
            assertThat(onDevice.buffer().tier()).isEqualTo(Tier.DEVICE);
            Rollouts.assertCopied(onDevice.batch(), onDevice.buffer(), onDevice::column);
            onDevice.batch().ack();
        }
    }
}
