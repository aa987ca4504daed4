package io.headrace;

import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.internal.layout.GroupTextLayout;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.StoreFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;

class TextGroupsTest extends StoreFixture {
    private static StoreSpec.Builder inPairs() {
        return small(train(2).groupSize(2));
    }

    @Test
    void equalTextsMeetAndNoOthersDo() {
        Client client = host(inPairs());
        put(client, draft -> draft.groups(new long[] {1}), 0);
        // The last two have one hash code in Java.
        put(client, draft -> draft.groups(List.of("1", "Aa", "BB")), 1, 2, 3);
        Client restored = restoreAs(inPairs());
        put(restored, draft -> draft.groups(List.of("BB")), 4);

        Batch batch = restored.take("train");

        assertThat(read(batch, "x")).containsExactly(3, 4);
        assertThat(batch.groupText(1)).isEqualTo("BB");
        put(restored, draft -> draft.groups(new long[] {1}), 5);
        Batch ofIntegers = restored.take("train");
        assertThat(read(ofIntegers, "x")).containsExactly(0, 5);
        assertThat(ofIntegers.groupText(0)).isNull();
    }

    @Test
    void rowsAreUsedAgainWhileLiveAndDroppedGroupsKeepTheirs() throws IOException {
        Client client = host(inPairs());
        put(client, draft -> draft.groups(List.of("waits")), 1);
        client.drop(put(client, draft -> draft.groups(List.of("dropped")), 2));
        for (int group = 0; group < 1000; group++) {
            String text = "prompt " + group;
            put(client, draft -> draft.groups(List.of(text, text)), group, group);
            assertThat(next(client, "train")).containsExactly(group, group);
        }

        put(client, draft -> draft.groups(List.of("dropped", "waits")), 3, 4);

        assertThat(next(client, "train")).containsExactly(1, 4);
        assertThat(client.stats().size()).isZero();
        assertThat(Files.size(Path.of(name(), GroupTextLayout.NAME))).isEqualTo(GroupTextLayout.row(64));
    }

    @Test
    void onePutMayBringThousands() {
        Client client = host(small(train(3000)));
        long[] numbers = range(0, 3000);
        List<String> texts = Arrays.stream(numbers).mapToObj(Long::toString).toList();
        put(client, draft -> draft.groups(texts), numbers);

        Batch batch = client.take("train");

        assertThat(Arrays.stream(numbers).mapToObj(row -> batch.groupText((int) row)))
                .isEqualTo(texts);
        assertThat(Arrays.stream(numbers).map(row -> batch.group((int) row))).doesNotHaveDuplicates();
    }

    @Test
    void mistakesAreRefusedByName() {
        Client client = host(inPairs());

        assertBadInput(
                () -> put(client, draft -> draft.groups(List.of("q", "q", "q")), 1, 2, 3), "group `q` would have 3");
        assertBadInput(() -> put(client, draft -> draft.groups(List.of("")), 1), "a group's text", "empty");
        assertBadInput(() -> put(client, draft -> draft.groups(List.of("é".repeat(128))), 1), "at most 255 bytes");
        assertBadInput(
                () -> put(client, draft -> draft.groups(new long[] {GroupTextLayout.FIRST_NUMBER}), 1),
                "gives to groups of text");
    }
}
