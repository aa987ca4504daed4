package io.headrace.internal.select;

import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.internal.host.FileStorage;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.random.RandomGenerator;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Partitions come and go until their places have been renumbered. A choice must look only at those that have changed. */
class BacklogsTest {
    private static final int OPEN = 200;
    private static final int STEPS = 3000;

    @AutoClose
    private FileStorage storage;

    private final RandomGenerator random = new SplittableRandom(1);
    /** Oldest partition first. */
    private final List<Backlog> open = new ArrayList<>();

    private Tables tables;
    private Slots slots;
    private Partitions partitions;
    private Backlogs backlogs;
    private Pool pool;
    private int looks;

    @BeforeEach
    void create(@TempDir Path directory) throws IOException {
        storage = new FileStorage(directory);
        tables = Tables.create(
                storage,
                StoreSpec.builder()
                        .capacity(2 * OPEN)
                        .memory("1MiB")
                        .consumer("c", 1)
                        .build());
        slots = tables.slots();
        partitions = new Partitions(tables);
        pool = new Pool(storage.zeroes(1), false);
    }

    @Test
    void theOldestIsFirst() {
        churn(
                () -> new OldestBacklog(slots),
                ranking -> assertThat(ranking.first())
                        .isEqualTo(open.stream()
                                .min(Comparator.comparingLong(backlog -> slots.birth(backlog.partition.row)))
                                .orElseThrow()));
    }

    @Test
    void theLotteryKeepsTheOrderOfThePartitionsAndGivesEachItsShare() {
        churn(BacklogLottery::new, ranking -> {
            assertThat(ranking.first()).isEqualTo(open.getFirst());
            double all = open.stream().mapToInt(Backlog::ready).sum();
            assertThat(((BacklogLottery) ranking).chanceOf(open.getLast())).isEqualTo(open.getLast().ready / all);
        });
    }

    private void churn(Supplier<Ranking> rankings, Consumer<Ranking> check) {
        backlogs = new Backlogs(partitions, slots, slots.live(), rankings, false);
        for (int step = 0; step < STEPS; step++) {
            if (open.size() == OPEN) {
                close(open.remove(random.nextInt(OPEN)));
            }
            open(step);
            check.accept(backlogs.ranked(this::hasBatch, false));
            tables.journal().commit();
        }
        assertThat(partitions.renumberings()).isPositive();
        assertThat(looks).isLessThan(2 * STEPS);
    }

    private boolean hasBatch(Backlog backlog) {
        looks++;
        return backlog.ready > 0;
    }

    /** With one sample, in the slot that has the number of its row. */
    private void open(int step) {
        Partition partition = partitions.draft("step-" + step);
        partitions.open(partition);
        slots.stageBirth(partition.row, 1, random.nextLong(Long.MAX_VALUE));
        slots.occupy(step * slots.idsPerPut() + partition.row, 1);
        Backlog backlog = backlogs.findOrAdd(partition);
        backlog.queue.add(partition.row, partition.row + 1, 1);
        backlog.pool = pool;
        backlog.ready = 1 + random.nextInt(9);
        backlog.remaining = backlog.ready;
        backlogs.onChange(backlog);
        open.add(backlog);
    }

    private void close(Backlog backlog) {
        slots.vacate(backlog.partition.row, backlog.partition.row + 1);
        backlog.remaining = 0;
        backlogs.removeIfEmpty(backlog);
        partitions.unname(backlog.partition);
        partitions.forget(backlog.partition);
    }
}
