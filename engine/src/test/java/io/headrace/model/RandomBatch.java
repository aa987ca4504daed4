package io.headrace.model;

import io.headrace.spec.Select;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.ToDoubleFunction;
import java.util.stream.IntStream;

/** Holds a batch that was drawn at random to what it could have been. How fair the draws are is not checked here. */
record RandomBatch(Model store, ConsumerModel consumer) {
    /** Returns the ids of its rows. */
    List<Long> check(Call.Take take, Reply reply) {
        List<Long> ids = reply.rows().stream().map(Row::id).toList();
        Expect.that(
                consumer.spec.select() != Select.SHUFFLED || Set.copyOf(ids).size() == ids.size(),
                "a shuffled batch has a sample twice",
                ids);
        if (consumer.spec.mix().isEmpty()) {
            checkOfOnePartition(take, reply, ids);
            checkWeights(ids, reply.draws());
        } else {
            checkMix(consumer.sizeOf(take), ids, reply.draws());
        }
        return ids;
    }

    private void checkMix(int size, List<Long> ids, List<Reply.Draw> draws) {
        MixModel mix = consumer.mix();
        boolean isShort = false;
        for (Backlog source : mix.sources()) {
            List<Integer> rows = IntStream.range(0, ids.size())
                    .filter(row -> store.partitionOf(ids.get(row)).equals(source.partition))
                    .boxed()
                    .toList();
            double due = mix.shareOf(source.partition) * size;
            isShort |= source.drawsReady() < due;
            Expect.that(
                    Math.abs(rows.size() - due) < 1 || (rows.size() < due && rows.size() == source.drawsReady()),
                    "a partition has not its share of a batch",
                    source.partition);
            checkRows(
                    source,
                    mix.shareOf(source.partition),
                    rows.stream().map(ids::get).toList(),
                    rows.stream().map(draws::get).toList());
        }
        Expect.that(isShort || ids.size() == size, "a mix is short", ids);
    }

    private void checkWeights(List<Long> ids, List<Reply.Draw> draws) {
        double least = consumer.backlogs(null).stream()
                .flatMap(backlog -> Backlog.rowsOf(backlog.ready).stream())
                .mapToDouble(row -> weightOf(row.id()))
                .filter(weight -> weight > 0)
                .min()
                .orElse(0);
        for (int row = 0; row < ids.size(); row++) {
            double due = weightOf(ids.get(row)) == 0 ? 1 : least / weightOf(ids.get(row));
            Expect.that(Math.abs(draws.get(row).weight() - due) < due * 1e-9, "a draw has not the weight", due);
        }
    }

    private void checkOfOnePartition(Call.Take take, Reply reply, List<Long> ids) {
        // Partitions that could give only a short batch may be left out of the draw.
        List<Backlog> open = consumer.choicesFor(take);
        boolean isSure = open.stream().noneMatch(backlog -> backlog.next(take).isEmpty());
        Backlog chosen = open.stream()
                .filter(backlog -> backlog.partition.equals(reply.partition()))
                .findAny()
                .orElseThrow(() -> new AssertionError("there was no batch in partition `" + reply.partition() + "`"));
        ToDoubleFunction<Backlog> share =
                open.stream().anyMatch(backlog -> weightOf(backlog) > 0) ? this::weightOf : each -> each.ready.size();
        double chance =
                share.applyAsDouble(chosen) / open.stream().mapToDouble(share).sum();
        Expect.same("the size of a batch", ids.size(), (int) Math.min(consumer.sizeOf(take), chosen.drawsReady()));
        checkRows(chosen, isSure ? chance : Double.NaN, ids, reply.draws());
    }

    /** Samples of no weight are drawn only when all others have run out, and then uniformly. An unknown chance is NaN. */
    private void checkRows(Backlog backlog, double chance, List<Long> ids, List<Reply.Draw> draws) {
        Map<Long, Long> left = new HashMap<>();
        Backlog.rowsOf(backlog.ready).forEach(row -> left.put(row.id(), consumer.replay.drawsLeftOf(row.id())));
        long weightless = left.keySet().stream().filter(id -> weightOf(id) == 0).count();
        double total = weightOf(backlog);
        for (int row = 0; row < ids.size(); row++) {
            long id = ids.get(row);
            Expect.that(left.merge(id, -1L, Long::sum) >= 0, "a sample was drawn that had no draw ready", id);
            Expect.that(
                    weightOf(id) > 0 || left.keySet().stream().allMatch(it -> left.get(it) == 0 || weightOf(it) == 0),
                    "a sample of no weight was drawn before the others had run out",
                    id);
            double due = chance * (weightOf(id) > 0 ? weightOf(id) / total : 1.0 / weightless);
            if (!Double.isNaN(chance) && !(Math.abs(draws.get(row).probability() - due) < due * 1e-9)) {
                throw new AssertionError("a draw has the probability " + draws.get(row) + ", not " + due);
            }
        }
    }

    private double weightOf(Backlog backlog) {
        return backlog.ready.stream()
                .mapToDouble(unit -> weightOf(unit.getFirst().id()))
                .sum();
    }

    private double weightOf(long id) {
        return consumer.replay.spec.select() == Select.PRIORITY
                ? Math.pow(store.priorities().of(id), consumer.replay.spec.alpha())
                : 1;
    }
}
