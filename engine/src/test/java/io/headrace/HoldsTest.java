package io.headrace;

import static io.headrace.testing.Numbers.NUMBER;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.read;
import static io.headrace.testing.Numbers.write;
import static java.lang.foreign.ValueLayout.JAVA_BYTE;
import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;

import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.testing.Background;
import io.headrace.testing.Blobs;
import io.headrace.testing.OnBothLanes;
import java.lang.foreign.MemorySegment;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class HoldsTest extends OnBothLanes {
    private static final int BLOB_BYTES = 100_000;

    private Client client;

    @BeforeEach
    void hostAStoreThatWrapsSoon() {
        client = host(small().memory("1MiB").consumer("train", 1, "x", "blob"));
    }

    @Test
    void aBatchKeepsItsValuesThroughAnAmendADropAndTheReuseOfAllOtherMemory() throws Exception {
        long[] ids = Blobs.put(client, BLOB_BYTES, 0);
        Batch batch = client().take("train");

        try (Amendment amendment = client.amend(ids)) {
            write(amendment, "x", 1);
            Blobs.write(amendment, "blob", BLOB_BYTES, 1);
            amendment.apply();
        }
        client.drop(ids);
        churn();

        assertThat(new Background<>(() -> Blobs.check(batch, "blob")).result()).containsExactly(0);
    }

    @Test
    void whatGetReturnsOutlivesItsSampleAndThenGivesBackItsPages() {
        Client reader = client();
        Samples samples = reader.get(Blobs.put(client, BLOB_BYTES, 0), "x", "blob");
        next(client, "train");
        churn();

        assertThat(Blobs.check(samples, "blob")).containsExactly(0);
        client.close();
        samples.close();
        assertThat(reader.stats().usedBytes()).isZero();
    }

    @Test
    void aStragglerPinsOnlyItsOwnPages() {
        Client producer = client();
        long[] ids = Blobs.put(producer, BLOB_BYTES, range(0, 9));
        producer.close();

        client.drop(Arrays.stream(ids).filter(id -> id != ids[4]).toArray());

        assertThat(client.stats().usedBytes()).isBetween((long) BLOB_BYTES, BLOB_BYTES + 3L * 4096);
    }

    @Test
    void aDraftThatIsNotPutIsUnseenAndGivenBack() {
        for (int i = 0; i < 50; i++) {
            try (Draft draft = client.draft(1, Duration.ZERO)) {
                Blobs.write(draft, "blob", BLOB_BYTES, i);
            }
        }

        assertThat(client.stats()).returns(0L, Stats::put).returns(0L, Stats::usedBytes);
    }

    @Test
    void draftsThatAreOpenTogetherKeepTheirOwnValues() {
        List<Draft> drafts = new ArrayList<>();
        for (int i = 0; i < 100; i++) {
            drafts.add(client.draft(1));
            write(drafts.getLast(), "x", i);
            Blobs.write(drafts.getLast(), "blob", 1000, i);
        }

        for (int i = 99; i >= 0; i--) {
            drafts.get(i).put();
            try (Batch batch = client.take("train")) {
                assertThat(Blobs.check(batch, "blob")).containsExactly(i);
                batch.ack();
            }
        }

        assertThat(client.stats().usedBytes()).isLessThanOrEqualTo(4096);
    }

    @Test
    void whatAWriteLeavesUnfilledIsZeroOnPagesThatOthersHaveUsed() {
        client.drop(Blobs.put(client, BLOB_BYTES, range(0, 9)));
        Field blob = Field.of(DataType.UINT8, BLOB_BYTES);
        long[] ids;
        try (Draft draft = client.draft(3)) {
            draft.column("x", NUMBER);
            ColumnWriter blobs = draft.column("blob", blob);
            blobs.value(1).set(JAVA_BYTE, 5, (byte) 9);
            blobs.value(0).set(JAVA_BYTE, 0, (byte) 8);
            ids = draft.put();
        }
        try (Amendment amendment = client.amend(ids)) {
            amendment.column("more", blob).values().set(JAVA_BYTE, 0, (byte) 8);
            amendment.apply();
        }

        Samples samples = client.get(ids, "x", "blob", "more");
        assertThat(read(samples, "x")).containsExactly(0, 0, 0);
        byte[] expected = new byte[3 * BLOB_BYTES];
        expected[0] = 8;
        assertThat(samples.column("more").values().toArray(JAVA_BYTE)).isEqualTo(expected);
        expected[BLOB_BYTES + 5] = 9;
        assertThat(samples.column("blob").values().toArray(JAVA_BYTE)).isEqualTo(expected);
    }

    @Test
    void aViewOutlivesTheHostAndThrowsOnceItsClientIsClosed() {
        Blobs.put(client, BLOB_BYTES, 7);
        Batch batch = client.take("train");
        MemorySegment view = batch.column("x").values();

        store.close();
        assertThat(Blobs.check(batch, "blob")).containsExactly(7);

        client.close();
        assertThatIllegalStateException().isThrownBy(() -> view.get(JAVA_LONG, 0));
        assertThatIllegalStateException().isThrownBy(client::seal).withMessageContaining("closed");
    }

    @Test
    void viewsThrowOnceTheirBatchGetOrDraftHasEnded() {
        List<MemorySegment> views = new ArrayList<>();
        try (Draft draft = client.draft(1)) {
            views.add(draft.column("x", NUMBER).values());
        }
        try (Draft draft = client.draft(1)) {
            views.add(draft.column("x", NUMBER).value(0));
            client.drop(draft.put());
        }
        long[] ids = Blobs.put(client, 8, 1, 2);
        try (Samples reversed = client.get(new long[] {ids[1], ids[0]}, "x")) {
            assertThat(reversed.column("x").isPacked()).isFalse();
            views.add(reversed.column("x").values());
        }
        try (Batch released = client.take("train")) {
            views.add(released.column("x").value(0));
        }
        Batch acked = client.take("train");
        views.add(acked.column("x").values());
        views.add(acked.results().column("reward", NUMBER).values());
        acked.ack();

        assertThat(views).noneMatch(view -> view.scope().isAlive());
        assertThatIllegalStateException().isThrownBy(() -> views.getLast().set(JAVA_LONG, 0, 1));
        assertThat(next(client, "train")).containsExactly(2);
    }

    @Test
    void askingForTheNextBatchLandsNoResults() {
        long[] ids = Blobs.put(client, 8, 1, 2);
        Iterator<Batch> batches = client.batches("train").iterator();
        Batch batch = batches.next();
        MemorySegment x = batch.column("x").values();
        write(batch.results(), "reward", 5);

        assertThatIllegalStateException().isThrownBy(batches::hasNext).withMessageContaining("ack or release it");

        assertBadInput(() -> client.get(ids, "reward"), "`reward`");
        assertThat(x.get(JAVA_LONG, 0)).isOne();
        batch.ack();
        assertThat(read(batches.next(), "x")).containsExactly(2);
    }

    /** Passes five times the memory through the store. */
    private void churn() {
        for (int i = 1; i <= 25; i++) {
            client.drop(Blobs.put(client, BLOB_BYTES, i, i));
        }
    }
}
