package io.headrace.gpu;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.Batch;
import io.headrace.Client;
import io.headrace.allgather.AllGather;
import io.headrace.allgather.Chunk;
import io.headrace.allgather.Communicator;
import io.headrace.gpu.testing.CudaDouble;
import io.headrace.gpu.testing.Gpu;
import io.headrace.gpu.testing.Rollouts;
import io.headrace.gpu.testing.UserStream;
import io.headrace.rendezvous.Rendezvous;
import io.headrace.testing.Background;
import java.lang.foreign.MemorySegment;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The examples in docs/reference/gpu.md. */
@Gpu
class ManualTest {
    private final Duration timeout = Duration.ofSeconds(60);
    private final List<Long> launches = new ArrayList<>();

    @TempDir
    Path directory;

    @Test
    void thePageShowsThisCode() throws Exception {
        CudaDouble.requireDouble();
        Path root = Path.of(System.getProperty("headrace.root"));
        String source = Files.readString(root.resolve("gpu/src/test/java/io/headrace/gpu/ManualTest.java"));
        String page = Files.readString(root.resolve("docs/reference/gpu.md"));

        assertThat(Pattern.compile("(?s)```java(.*?)```").matcher(page).results())
                .hasSize(4)
                .allSatisfy(example -> assertThat(source).containsIgnoringWhitespaces(example.group(1)));
    }

    @Test
    void ranksAddUpTheirRewards() throws Exception {
        assertThat(Background.together(3, rank -> sum(directory.toString(), rank, 3, 10L * rank)))
                .containsExactly(30L, 30L, 30L);
    }

    private long sum(String location, int rank, int worldSize, long reward) {
        long total = 0;
        try (Rendezvous rendezvous = Rendezvous.open(location, "job-1/");
                Communicator communicator =
                        Communicator.builder(rendezvous, rank, worldSize).connect(timeout);
                BufferResource memory = BufferResource.builder().build();
                AllGather gather = new AllGather(communicator, 0, memory)) {
            Buffer buffer = memory.allocate(Tier.HOST, Long.BYTES);
            buffer.segment().set(JAVA_LONG, 0, reward);
            gather.insert(0, new PackedData(new byte[0], buffer));
            gather.insertFinished();

            for (Chunk chunk : gather.waitAndExtract(true, timeout)) {
                try (chunk) {
                    total += chunk.data().buffer().segment().get(JAVA_LONG, 0);
                }
            }
        }
        return total;
    }

    @Test
    void aBatchIsGathered() {
        try (Rendezvous rendezvous = Rendezvous.open(directory, "job-1/");
                Communicator communicator =
                        Communicator.builder(rendezvous, 0, 1).connect(timeout);
                BufferResource memory = BufferResource.builder().build();
                AllGather gather = new AllGather(communicator, 0, memory);
                Rollouts store = new Rollouts().put(8);
                Batch batch = store.client.take("train")) {
            long promptBytes = 0;
            gather.insert(0, PackedBatch.pack(batch, memory));
            gather.insertFinished();
            for (Chunk chunk : gather.waitAndExtract(true, timeout)) {
                try (chunk) {
                    PackedBatch theirs = PackedBatch.unpack(chunk.data());
                    MemorySegment prompts = theirs.values("prompt");
                    promptBytes += prompts.byteSize();
                }
            }
            assertThat(promptBytes).isEqualTo(14);
        }
    }

    @Test
    void aTrainerIsFed() {
        try (Rollouts store = new Rollouts().put(8, 2);
                UserStream stream = new UserStream()) {
            store.client.seal();
            train(store.client, stream.handle());
        }
        assertThat(launches).containsExactly(8L * Rollouts.FRAME_BYTES, 2L * Rollouts.FRAME_BYTES);
    }

    private void train(Client client, long stream) {
        try (BufferResource memory =
                        BufferResource.builder().device(0, 1L << 30).build();
                DeviceFeed feed = new DeviceFeed(client, "train", memory)) {
            for (DeviceBatch next = feed.take(); next != null; next = feed.take()) {
                try (DeviceBatch onDevice = next) {
                    PackedColumn frames = onDevice.column("frame");
                    onDevice.buffer().useOn(stream, address -> launch(address + frames.offset(), frames.byteSize()));
                    onDevice.batch().ack();
                }
            }
        }
    }

    private void launch(long address, long bytes) {
        assertThat(address % 256).isZero();
        launches.add(bytes);
    }

    @Test
    void aCacheSpills() {
        try (BufferResource memory = BufferResource.builder().device(0, 4 << 20).build()) {
            try (Buffer cache = memory.allocate(Tier.DEVICE, 3 << 20);
                    var _ = memory.addSpillFunction(10, bytes -> cache.spill())) {
                memory.allocate(Tier.DEVICE, 2 << 20).close(); // Past a budget of 4 MiB, so the cache moves out.
                cache.moveTo(Tier.DEVICE);
            }
            assertThat(memory.spilledBytes()).isEqualTo(3 << 20);
        }
    }
}
