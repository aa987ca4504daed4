package io.headrace.cli.spec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.fasterxml.jackson.dataformat.toml.TomlMapper;
import io.headrace.cli.settings.Setting;
import io.headrace.cli.settings.SettingsFile;
import io.headrace.cli.testing.CommandTest;
import io.headrace.error.HeadraceException;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import io.headrace.spec.WhenFull;
import java.io.IOException;
import java.time.Duration;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SpecReaderTest extends CommandTest {
    @Test
    void readsEverySetting() throws IOException {
        assertThat(read("""
                capacity = 1_000
                memory = 1048576
                grace = 0.5
                [fields]
                reward = "float32"
                image = { type = "uint8", shape = [-1, -1, 3] }
                [consumers."a.b"]
                inputs = ["image"]
                batch = 8
                outputs = ["reward"]
                drop_last = true
                ack_timeout = 30
                max_deliveries = 3
                group_size = 2
                ranks = 4
                max_staleness = 0
                max_pending = 16
                partitions = ["train", "val-*"]
                [consumers.packed]
                inputs = ["image"]
                batch = 8
                length_field = "image"
                max_tokens = 4096
                """))
                .isEqualTo(StoreSpec.builder()
                        .capacity(1000)
                        .memory("1MiB")
                        .grace(Duration.ofMillis(500))
                        .keep(true)
                        .field("reward", Field.of(DataType.FLOAT32))
                        .field("image", Field.of(DataType.UINT8, Field.VARIES, Field.VARIES, 3))
                        .consumer(ConsumerSpec.builder("a.b", 8, "image")
                                .outputs("reward")
                                .dropLast(true)
                                .ackTimeout(Duration.ofSeconds(30))
                                .maxDeliveries(3)
                                .groupSize(2)
                                .ranks(4)
                                .maxStaleness(0)
                                .maxPending(16)
                                .partitions("train", "val-*")
                                .build())
                        .consumer(ConsumerSpec.builder("packed", 8, "image")
                                .lengthField("image")
                                .maxTokens(4096)
                                .build())
                        .build());
    }

    @Test
    void readsOptionalInputsObjectsAndNestedFields() throws IOException {
        StoreSpec spec = read("""
                fields = { obs = "nested", "obs.pos" = "float32", extra = "object" }
                consumers.c = { inputs = ["obs"], optional = ["extra"], batch = 1 }
                """);
        assertThat(spec.fields()).containsEntry("obs", Field.NESTED).containsEntry("extra", Field.OBJECT);
        assertThat(spec.consumers().getFirst().optional()).containsExactly("extra");
    }

    @Test
    void readsTheSettingsOfReplay() throws IOException {
        assertThat(read("""
                when_full = "evict"
                [consumers.a]
                inputs = ["x", "y"]
                batch = 8
                select = "priority"
                reuse = "until_evicted"
                min_size = 100
                alpha = 0.6
                seed = -7
                chunk = 4
                chunk_fields = ["y"]
                samples_per_insert = 2
                slack = 64.5
                max_rate = 1e3
                [consumers.b]
                inputs = []
                batch = 8
                reuse = 3
                samples_per_insert = 1.5
                """))
                .isEqualTo(StoreSpec.builder()
                        .keep(true)
                        .whenFull(WhenFull.EVICT)
                        .consumer(ConsumerSpec.builder("a", 8, "x", "y")
                                .select(Select.PRIORITY)
                                .reuseUntilEvicted()
                                .minSize(100)
                                .alpha(0.6)
                                .seed(-7)
                                .chunk(4, "y")
                                .samplesPerInsert(2, 64.5)
                                .maxRate(1000)
                                .build())
                        .consumer(ConsumerSpec.builder("b", 8)
                                .reuse(3)
                                .samplesPerInsert(1.5)
                                .build())
                        .build());
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '~', textBlock = """
            capcity = 1                                    | `capcity` is unknown; the keys here are name, capacity,
            capacity = "1"                                 | `capacity` must be a whole number, not "1"
            capacity = 1.5                                 | `capacity` must be a whole number, not 1.5
            capacity = 2.0                                 | `capacity` must be a whole number, not 2.0
            capacity = 0                                   | capacity must be from 1 to
            memory = "lots"                                | `lots` is not a size
            grace = "60s"                                  | `grace` must be a number of seconds, not "60s"
            grace = nan                                    | `grace` must be a number of seconds
            fields.x = "int"                               | `fields.x` is wrong: `int` is not a type
            fields.x = { shape = [1] }                     | `fields.x.type` is missing
            fields.x = { type = "int8", shape = ["?"] }    | `fields.x.shape[0]` must be a whole number
            consumers.d = { inputs = [] }                  | `consumers.d.batch` is missing
            consumers.d = { inputs = "x", batch = 1 }      | `consumers.d.inputs` must be a list, not "x"
            consumers.d = { inputs = [], batch = 4294967297 } | `consumers.d.batch` must be at most
            consumers.c.drop_last = "yes"                  | `consumers.c.drop_last` must be true or false
            consumers.c.group_size = 2                     | batch (1) must be a multiple of group_size (2)
            when_full = "drop"                             | `when_full` must be one of [block, evict], not "drop"
            consumers.c.select = "uniform"                 | select=uniform needs `reuse`
            consumers.c.reuse = "none"                     | must be a whole number, or "until_evicted"
            consumers.c.chunk = 4                          | consumer `c`: chunk needs chunk_fields
            consumers.d = { inputs = ["x"], batch = 1, chunk_fields = ["x"] } | consumer `d`: chunk_fields needs chunk
            consumers.c.slack = 4                          | consumer `c`: slack needs samples_per_insert
            consumers.c.max_rate = inf                     | max_rate must be a finite number
            consumers.c.batch = 2                          | not TOML: Duplicate key
            memory = 1GiB                                  | s.toml, near line 3: not TOML
            """)
    void aMistakeIsRefusedByName(String line, String message) {
        assertThatThrownBy(() -> read("consumers.c.inputs = []\nconsumers.c.batch = 1\n" + line + "\n"))
                .isInstanceOf(HeadraceException.class)
                .hasMessageContaining(message);
    }

    private StoreSpec read(String toml) throws IOException {
        return SpecReader.read(Setting.root(SettingsFile.read(file("s.toml", toml), new TomlMapper())));
    }
}
