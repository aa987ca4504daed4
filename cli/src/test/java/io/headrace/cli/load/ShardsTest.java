package io.headrace.cli.load;

import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.cli.jsonl.Rows;
import io.headrace.cli.testing.CommandTest;
import io.headrace.lease.Microshard;
import java.io.IOException;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ShardsTest extends CommandTest {
    private static final int GROUP = 70;

    @Test
    void shardsCoverEveryLineAndKeepGroupsWholeAcrossFiles() throws IOException {
        Shards shards = new Shards(0);
        var groups = new GroupCheck(new GroupBy("g", GROUP), 1000);
        for (int first = 0; first < 3000; first += 1000) {
            int start = first;
            // The same group is spelled in two ways, and every line is followed by a blank one.
            String text = lines(
                    1000,
                    i -> "{\"n\":%d,\"g\":\"%s%d\"}\r\n"
                            .formatted(start + i, i % 2 == 0 ? "é" : "\\u00e9", (start + i) / GROUP));
            Source file = Source.of(file("f" + first, "\ufeff" + text));
            Survey.Onlooker cutter = shards.cutterOf(file);
            try (Rows lines = file.openAt(0, 0)) {
                while (lines.next()) {
                    cutter.see(lines, groups.next(lines));
                }
            }
        }

        List<Long> numbers = new ArrayList<>();
        Set<Integer> pieceCounts = new HashSet<>();
        for (Microshard shard : shards.list()) {
            assertThat(numbers.size() % GROUP).isZero();
            pieceCounts.add(shards.get(shard).pieces().size());
            for (Shards.Piece piece : shards.get(shard).pieces()) {
                try (Rows lines = piece.file().openAt(piece.offset(), piece.linesBefore())) {
                    while (lines.position() < piece.bytes() && lines.next()) {
                        numbers.add(lines.value("n").asLong());
                        assertThat(lines.number()).isEqualTo(2 * (numbers.getLast() % 1000) + 1);
                    }
                }
            }
        }
        assertThat(numbers).isEqualTo(upTo(3000));
        assertThat(shards.list()).hasSizeGreaterThan(10);
        assertThat(pieceCounts).containsExactlyInAnyOrder(1, 2);
    }

    @Test
    void noCutPartsAGroupWhoseLinesAreApartAndAShortGroupPreventsNone() throws IOException {
        // After one line that is alone, each block of 1,000 has its 500 texts twice.
        Source file = Source.of(file("in", "{\"g\":\"alone\"}\n" + lines(3000, i -> "{\"g\":\"p" + i % 500 + "\"}")));
        Shards shards = new Shards(0);
        var groups = new GroupCheck(new GroupBy("g", 2), 1000);
        Survey.Onlooker cutter = shards.cutterOf(file);
        try (Rows lines = file.openAt(0, 0)) {
            while (lines.next()) {
                cutter.see(lines, groups.next(lines));
            }
        }
        assertThat(shards.list().stream().map(shard -> shards.get(shard).firstIndex()))
                .containsExactly(0L, 1001L, 2001L);
        assertThat(shards.list().stream().mapToLong(Microshard::estimatedBytes).sum())
                .isEqualTo(file.bytes());
    }
}
