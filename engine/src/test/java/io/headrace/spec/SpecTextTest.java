package io.headrace.spec;

import static io.headrace.spec.Field.VARIES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.error.BadInputException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SpecTextTest {
    /** As it is stored. Never edit this text: a new option gets a test of its own. */
    private static final String STORED = """
            capacity 1000
            memory 17592186044415
            grace 9223372036854775807
            keep true
            when_full evict
            field z%20%2B%25%0A%F0%9F%8E%B2 uint8 -1 -1 3
            field field text
            consumer z
            inputs y x
            batch 8
            outputs b a
            drop_last true
            ack_timeout 1
            max_deliveries 3
            group_size 2
            ranks 4
            max_staleness 0
            max_pending 16
            partitions train val-*%3F
            consumer packed
            inputs x
            batch 8
            length_field x
            max_tokens 9223372036854775807
            consumer a
            inputs x y
            batch 8
            select priority
            reuse until_evicted
            min_size 100
            alpha 0.30000000000000004
            seed -9223372036854775808
            chunk 4
            chunk_fields y x
            samples_per_insert 2.0
            slack 64.5
            max_rate 4.9E-324
            consumer consumer
            inputs
            batch 1
            select uniform
            reuse 1
            """;

    private static final StoreSpec SPEC = StoreSpec.builder()
            .capacity(1000)
            .memoryBytes(Limits.MEMORY_BYTES - 1)
            .grace(Duration.ofSeconds(Long.MAX_VALUE))
            .keep(true)
            .whenFull(WhenFull.EVICT)
            .field("z +%\n🎲", Field.of(DataType.UINT8, VARIES, VARIES, 3))
            .field("field", Field.TEXT)
            .consumer(ConsumerSpec.builder("z", 8, "y", "x")
                    .outputs("b", "a")
                    .dropLast(true)
                    .ackTimeout(Duration.ofNanos(1))
                    .maxDeliveries(3)
                    .groupSize(2)
                    .ranks(4)
                    .maxStaleness(0)
                    .maxPending(16)
                    .partitions("train", "val-*?")
                    .build())
            .consumer(ConsumerSpec.builder("packed", 8, "x")
                    .lengthField("x")
                    .maxTokens(Long.MAX_VALUE)
                    .build())
            .consumer(ConsumerSpec.builder("a", 8, "x", "y")
                    .select(Select.PRIORITY)
                    .reuseUntilEvicted()
                    .minSize(100)
                    .alpha(0.1 + 0.2)
                    .seed(Long.MIN_VALUE)
                    .chunk(4, "y", "x")
                    .samplesPerInsert(2, 64.5)
                    .maxRate(Double.MIN_VALUE)
                    .build())
            .consumer(ConsumerSpec.builder("consumer", 1)
                    .select(Select.UNIFORM)
                    .reuse(1)
                    .build())
            .build();

    @Test
    void theStoredTextStaysTheSameBothWays() {
        assertThat(SpecText.write(SPEC)).isEqualTo(STORED);
        StoreSpec read = SpecText.read(STORED);
        assertThat(read).isEqualTo(SPEC);
        assertThat(read.consumers()).isEqualTo(SPEC.consumers());
        assertThat(read.fieldNames()).containsExactly("z +%\n🎲", "field", "y", "x", "b", "a");
    }

    @Test
    void whatIsLeftOutKeepsItsMeaning() {
        assertThat(SpecText.read("consumer c\ninputs\nbatch 4\nsamples_per_insert 1\n")
                        .toString())
                .contains("capacity=1000000", "memory=1073741824", "grace=PT1M", "keep=false", "when_full=block")
                .contains("drop_last=false", "group_size=1", "ranks=1", "select=oldest", "min_size=1", "alpha=1.0")
                .contains("reuse=1", "slack=5.0");
    }

    @Test
    void optionsThatAreGivenAtTheirDefaultsAreLeftOut() {
        StoreSpec spec = StoreSpec.builder()
                .keep(false)
                .memory("1GiB")
                .consumer(ConsumerSpec.builder("c", 4)
                        .outputs()
                        .ranks(1)
                        .reuse(1)
                        .samplesPerInsert(1, 5)
                        .build())
                .build();

        assertThat(SpecText.write(spec)).isEqualTo("consumer c\ninputs\nbatch 4\nsamples_per_insert 1.0\n");
    }

    @Test
    void everyRowIsSound() {
        for (Option option : Option.values()) {
            Object byDefault = option.defaultValue();
            if (byDefault != null && !byDefault.equals(List.of())) {
                assertThat(option.type().accept(option.row, byDefault)).isEqualTo(byDefault);
            }
            assertThat(Stream.of(option.row.needs, option.row.excludes)
                            .map(Map::keySet)
                            .flatMap(names -> names.stream().map(Option::named)))
                    .allMatch(other -> other.scope() == option.scope());
            assertThat(option.toString()).isNotIn("field", "consumer");
        }
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
            consumer c;inputs;batch 1;colour red      | no option is called `colour`
            batch 1                                   | batch is an option of a consumer
            consumer c;inputs                         | consumer `c`: batch is missing
            consumer c;batch 1;length_field y;inputs  | `y` must be one of its inputs
            consumer c;inputs;batch 4294967297        | batch must be from 1 to 1048576, not 4294967297
            keep yes                                  | keep must be true or false, not yes
            when_full drop                            | when_full must be one of [block, evict], not drop
            capacity 1 2                              | `capacity 1 2` is not a line of a spec
            capacity many                             | `capacity many` is not a line of a spec
            field x                                   | `field x` is not a line of a spec
            consumer %zz                              | `consumer %zz` is not a line of a spec
            """)
    void aMistakeIsRefusedByName(String lines, String message) {
        assertThatThrownBy(() -> SpecText.read(lines.replace(';', '\n')))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining(message);
    }
}
