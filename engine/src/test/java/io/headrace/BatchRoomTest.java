package io.headrace;

import static io.headrace.spec.WhenFull.EVICT;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.internal.host.FileStorage;
import io.headrace.internal.rings.ControlFile;
import io.headrace.internal.table.Tables;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.StoreFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

class BatchRoomTest extends StoreFixture {
    /** Four of these fill the memory of a small store. */
    private static final Field MEBIBYTE = Field.of(DataType.UINT8, 1 << 20);

    @Test
    void aBatchThatCanNeverFormIsRefusedAndLeavesNothing() {
        assertRefused(small(train(5)).capacity(4).whenFull(EVICT), "batch (5) is more than capacity (4)");
        assertRefused(small(train(5).dropLast(true)).capacity(4), "batch (5) is more than capacity (4)");
        assertRefused(small(train(5).groupSize(5)).capacity(4), "group_size (5) is more than capacity (4)");
        assertRefused(
                small(train(3).groupSize(3).minSize(4)).capacity(5).whenFull(EVICT),
                "min_size (4), in whole groups, is more than capacity (5)");
        assertRefused(small(train(5)).field("x", MEBIBYTE).whenFull(EVICT), "batch (5) is more than memory (4.0 MiB)");
        assertRefused(
                small(train(9).select(Select.UNIFORM).reuse(2)).field("x", MEBIBYTE), "batch (9) is more than memory");
    }

    @Test
    void aStoreThatBlocksDeliversAShortBatchAtTheSeal() {
        Client client = host(small(train(5)).capacity(4));
        put(client, 1, 2, 3, 4);
        client.seal();

        assertThat(next(client, "train")).containsExactly(1, 2, 3, 4);
    }

    @Test
    void aTokenBudgetClosesABatchThatTheStoreCouldNotHold() {
        Client client =
                host(small(train(100).lengthField("x").maxTokens(3)).capacity(4).whenFull(EVICT));
        put(client, 1, 2, 3);

        assertThat(next(client, "train")).containsExactly(1, 2);
    }

    @Test
    void aStoreThatWasKeptUnderSuchASpecStillOpensAndOutlivesARefusedRestore() throws IOException {
        StoreSpec.Builder spec = small(train(5)).capacity(4).whenFull(EVICT).keep(true);
        Path directory = Files.createDirectory(Path.of(name()));
        Files.createFile(directory.resolve(ControlFile.LOCK_NAME));
        try (FileStorage storage = new FileStorage(directory)) {
            Tables.create(storage, spec.build());
            ControlFile.STAMP.write(
                    storage.create(ControlFile.NAME, ControlFile.BYTES, 0).region());
        }
        put(host(spec), 1, 2);

        assertBadInput(() -> restoreAs(spec), "batch (5) is more than capacity (4)");
        Client client = host(spec);
        client.seal();
        assertThat(next(client, "train")).containsExactly(1, 2);
    }

    private void assertRefused(StoreSpec.Builder spec, String phrase) {
        assertBadInput(() -> host(spec), "consumer `train`", phrase);
        assertThat(Path.of(name())).doesNotExist();
    }
}
