package io.headrace.spec;

import static io.headrace.spec.DataType.FLOAT32;
import static io.headrace.spec.DataType.INT16;
import static io.headrace.spec.DataType.INT64;
import static io.headrace.spec.DataType.INT8;
import static io.headrace.spec.Field.VARIES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.BadInputException;
import java.time.Duration;
import java.util.stream.IntStream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SpecTest {
    @Test
    void theDefaultsAreThoseThatAreDocumented() {
        assertThat(store().build())
                .returns(1_000_000, StoreSpec::capacity)
                .returns(1L << 30, StoreSpec::memoryBytes)
                .returns(Duration.ofMinutes(1), StoreSpec::grace)
                .returns(false, StoreSpec::keep);
    }

    @Test
    void aWrongSettingOfAStoreIsRefusedByName() {
        assertRefused(StoreSpec.builder()::build, "needs a consumer that is not lossy, or `retain`");
        assertRefused(() -> store().capacity(0), "capacity");
        assertRefused(() -> store().capacity((1L << 30) + 1), "capacity");
        assertRefused(() -> store().memory("1KiB"), "memory");
        assertRefused(() -> store().memory("999999999999TiB"), "memory");
        assertRefused(() -> store().grace(Duration.ofSeconds(-1)), "grace");
        assertRefused(() -> store().consumer("train", 2), "`train` is defined twice");
        assertRefused(() -> store().field("x", Field.TEXT).field("x", Field.TEXT), "`x` is declared twice");
        String[] inputs = IntStream.range(0, 256).mapToObj(i -> "f" + i).toArray(String[]::new);
        assertRefused(store().consumer("log", 1, inputs)::build, "at most 256 fields");
    }

    @Test
    void aWrongSettingOfAConsumerIsRefusedByName() {
        assertRefused(() -> ConsumerSpec.builder("train", 0), "consumer `train`: batch");
        assertRefused(() -> ConsumerSpec.builder("train", (1 << 20) + 1), "consumer `train`: batch");
        assertRefused(() -> ConsumerSpec.builder("train", 1, "x", "x"), "`x` twice");
        assertRefused(() -> ConsumerSpec.builder("train", 1).outputs(""), "cannot be empty");
        assertRefused(() -> ConsumerSpec.builder("train", 1).ackTimeout(Duration.ZERO), "ack_timeout");
        assertRefused(() -> ConsumerSpec.builder("train", 1).maxDeliveries(0), "max_deliveries");
        assertRefused(() -> ConsumerSpec.builder("🎲".repeat(64), 1), "255 bytes");
        assertRefused(() -> ConsumerSpec.builder("\ud800", 1), "unpaired surrogate");
    }

    @Test
    void optionsThatCannotWorkTogetherAreRefusedWithTheReason() {
        assertRefused(train().groupSize(5)::build, "batch (24) must be a multiple of group_size (5)");
        assertRefused(train().ranks(5)::build, "multiple of ranks (5)");
        assertRefused(train().ranks(4).groupSize(4)::build, "ranks times group_size (16)");
        assertRefused(train().ranks(2).lengthField("x").maxTokens(9)::build, "max_tokens cannot be used with ranks");
        assertRefused(train().maxTokens(9)::build, "needs a length_field");
        assertRefused(train().maxPending(23)::build, "max_pending (23) is less than batch (24)");
        assertRefused(() -> train().lengthField("y"), "`y` must be one of its inputs");
        assertRefused(() -> train().groupSize(0), "group_size");
        assertRefused(() -> train().ranks(1025), "ranks must be from 1 to 1024");
        assertRefused(() -> train().maxTokens(0), "max_tokens");
        assertRefused(() -> train().maxStaleness(-1), "max_staleness");
        assertRefused(() -> train().partitions(), "at least one pattern");
        assertRefused(
                StoreSpec.builder()
                        .field("x", Field.of(FLOAT32))
                        .consumer(train().lengthField("x").build())::build,
                "cannot be float32");
        assertRefused(
                StoreSpec.builder()
                        .consumer(train().groupSize(4).build())
                        .consumer(ConsumerSpec.builder("log", 8).groupSize(8).build())::build,
                "group sizes 4 and 8");
    }

    @Test
    void anImpossibleFieldIsRefused() {
        assertThat(Field.of(INT8, 1, 1, 1, 1, 1, 1, VARIES, 1 << 30))
                .hasToString("int8[1, 1, 1, 1, 1, 1, ?, 1073741824]");
        assertRefused(() -> Field.of(INT8, new int[9]), "8 dimensions");
        assertRefused(() -> Field.of(INT16, 1 << 30), "1 GiB");
        assertRefused(() -> Field.of(INT64, 1 << 30, 1 << 30, 1 << 30), "1 GiB");
        assertRefused(() -> Field.of(INT8, -2), "-2");
        assertRefused(() -> Field.of(DataType.TEXT, 3), "no shape");
        assertRefused(() -> DataType.named("float"), "bfloat16, float32");
    }

    @ParameterizedTest
    @CsvSource({"4096, 4096", "64MiB, 67108864", "1.5 GB, 1500000000", "' 2gib ', 2147483648", "1kB, 1000", "7 B, 7"})
    void sizesAreReadAsPeopleWriteThem(String text, long bytes) {
        assertThat(ByteSize.parse(text)).isEqualTo(bytes);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "GiB", "-1GiB", "1,5GiB", "1 GiBs", "1e9"})
    void anythingElseIsNoSize(String text) {
        assertRefused(() -> ByteSize.parse(text), "is not a size");
    }

    @Test
    void specsDifferInTheirSettingsAndNotInTheirOrder() {
        StoreSpec spec = store().consumer("log", 1).build();

        assertThat(StoreSpec.builder()
                        .consumer("log", 1)
                        .consumer("train", 4, "x")
                        .build())
                .isEqualTo(spec)
                .hasSameHashCodeAs(spec);
        assertThat(spec.differences(store().capacity(5).consumer("log", 2).build()))
                .containsExactly("capacity is 1000000, not 5", "consumers.log.batch is 1, not 2");
    }

    private static StoreSpec.Builder store() {
        return StoreSpec.builder().consumer("train", 4, "x");
    }

    private static ConsumerSpec.Builder train() {
        return ConsumerSpec.builder("train", 24, "x");
    }

    private static void assertRefused(ThrowingCallable call, String phrase) {
        assertThatThrownBy(call).isInstanceOf(BadInputException.class).hasMessageContaining(phrase);
    }
}
