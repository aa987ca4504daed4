package io.headrace.gpu.testing;

import static io.headrace.spec.Field.VARIES;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.Client;
import io.headrace.Column;
import io.headrace.Draft;
import io.headrace.Samples;
import io.headrace.Store;
import io.headrace.gpu.Buffer;
import io.headrace.gpu.PackedColumn;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.StoreSpec;
import java.lang.foreign.MemorySegment;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.stream.IntStream;

/** A store whose consumer `train` reads a dense, a ragged and a text field. */
public final class Rollouts implements AutoCloseable {
    public static final int BATCH = 8;
    public static final int FRAME_BYTES = 16 << 10;

    private final Store store;
    public final Client client;
    public final List<Long> ids = new ArrayList<>();
    private int next;

    public Rollouts() {
        this(1);
    }

    public Rollouts(int ranks) {
        store = Store.create(
                "gpu-test-" + UUID.randomUUID(),
                StoreSpec.builder()
                        .capacity(1024)
                        .memory("16MiB")
                        .consumer(ConsumerSpec.builder("train", BATCH, "frame", "boxes", "prompt")
                                .ranks(ranks)
                                .build())
                        .build());
        client = store.client();
    }

    public String name() {
        return store.directory().toString();
    }

    /** Samples of one put lie end to end, so a batch is scattered if it spans several. */
    public Rollouts put(int... counts) {
        for (int count : counts) {
            try (Draft draft = client.draft(count)) {
                fill(draft, next, count);
                Arrays.stream(draft.put()).forEach(ids::add);
            }
            next += count;
        }
        return this;
    }

    public static void fill(Draft draft, int first, int count) {
        int[] sizes =
                IntStream.range(2 * first, 2 * (first + count)).map(i -> i % 5).toArray();
        randomize(draft.column("frame", Field.of(DataType.UINT8, FRAME_BYTES)).values(), first);
        randomize(
                draft.column("boxes", Field.of(DataType.FLOAT32, VARIES, 4, VARIES), sizes)
                        .values(),
                ~first);
        draft.text(
                "prompt",
                IntStream.range(first, first + count)
                        .mapToObj(i -> "é".repeat(i % 3))
                        .toList());
    }

    public static void assertCopied(Samples samples, Buffer buffer, Function<String, PackedColumn> columns) {
        for (String field : samples.fields()) {
            Column original = samples.column(field);
            PackedColumn copy = columns.apply(field);
            assertThat(copy.field()).isEqualTo(original.field());
            assertThat(copy.offset() % 256).isZero();
            assertThat(copy.byteSize()).isEqualTo(original.values().byteSize());
            for (int row = 0; row < samples.size(); row++) {
                assertThat(copy.shape(row)).isEqualTo(original.shape(row));
                assertThat(Contents.read(buffer, copy.offset(row), copy.byteSize(row)))
                        .isEqualTo(original.bytes(row));
            }
        }
    }

    private static void randomize(MemorySegment values, long seed) {
        values.copyFrom(MemorySegment.ofArray(Contents.bytes(seed, (int) values.byteSize())));
    }

    @Override
    public void close() {
        client.close();
        store.close();
    }
}
