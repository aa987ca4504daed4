package io.headrace.cli.load;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.Draft;
import io.headrace.cli.testing.CommandTest;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Collections;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PutLogTest extends CommandTest {
    private static final long SHARD = 3;

    /** Leaves the files as a kill at that moment would. */
    private static final class Death extends Error {}

    @BeforeEach
    void hostStore() {
        host(spec().consumer("c", 1, "t"));
    }

    @ParameterizedTest
    @ValueSource(booleans = {false, true})
    void aDeadPeersLastPutCountsIfItLandedThoughAnotherJobPutsNext(boolean lands) throws IOException {
        try (PutLog log = logOf(1)) {
            log.put(SHARD, 0, 2, 2, () -> put(2));
            assertThatThrownBy(() -> log.put(SHARD, 2, 7, 5, () -> {
                        if (lands) {
                            put(5);
                        }
                        throw new Death();
                    }))
                    .isInstanceOf(Death.class);
        }
        try (PutLog other = logOf(2);
                PutLog heir = logOf(1)) {
            other.put(SHARD, 0, 5, 5, () -> put(5));
            assertThat(heir.linesOf(SHARD)).isEqualTo(lands ? 7 : 2);
            assertThat(other.linesOf(SHARD)).isEqualTo(5);
        }
    }

    @Test
    void aPeerThatWasOvertakenPutsNothing() throws IOException {
        try (PutLog slow = logOf(1);
                PutLog quick = logOf(1)) {
            assertThat(quick.put(SHARD, 0, 2, 2, () -> put(2))).isTrue();
            assertThat(slow.put(SHARD, 0, 2, 2, () -> put(2))).isFalse();
        }
        assertThat(client.stats().put()).isEqualTo(2);
    }

    private PutLog logOf(long job) throws IOException {
        return new PutLog(client, Path.of(store()), job);
    }

    private void put(int count) {
        try (Draft draft = client.draft(count)) {
            draft.text("t", Collections.nCopies(count, "x"));
            draft.put();
        }
    }
}
