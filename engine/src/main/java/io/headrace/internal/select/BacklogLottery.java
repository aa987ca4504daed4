package io.headrace.internal.select;

import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * Draws a backlog by the weight that it holds, or by its ready samples if none has any weight. They lie in the order of
 * their partitions' ages, which a restore keeps.
 */
final class BacklogLottery implements Ranking {
    private final SumTree byCount = new SumTree();
    private final SumTree byWeight = new SumTree();
    private final double[] fraction = new double[1];
    private final int[] found = new int[1];
    private @Nullable Backlog[] byPlace = {};

    @Override
    public void put(Backlog backlog) {
        put(backlog, backlog.place);
    }

    void clear() {
        for (int place = 0; place < byPlace.length; place++) {
            byPlace[place] = null;
            byCount.set(place, 0);
            byWeight.set(place, 0);
        }
    }

    void put(Backlog backlog, int place) {
        if (place >= byPlace.length) {
            byPlace = Arrays.copyOf(byPlace, 2 * place + 1);
        }
        byPlace[place] = backlog;
        byCount.set(place, backlog.ready);
        byWeight.set(place, Objects.requireNonNull(backlog.pool).totalWeight());
    }

    @Override
    public void remove(Backlog backlog) {
        int place = backlog.place;
        if (place < byPlace.length && backlog.equals(byPlace[place])) {
            byPlace[place] = null;
            byCount.set(place, 0);
            byWeight.set(place, 0);
        }
    }

    @Override
    public @Nullable Backlog first() {
        return byCount.total() == 0 ? null : find(byCount, 0);
    }

    /** There must be one. */
    Backlog draw(Randomness random) {
        return find(tickets(), random.fraction());
    }

    double chanceOf(Backlog backlog) {
        return tickets().weight(backlog.partition.place) / tickets().total();
    }

    private SumTree tickets() {
        return byWeight.total() > 0 ? byWeight : byCount;
    }

    private Backlog find(SumTree tickets, double target) {
        fraction[0] = target;
        tickets.find(fraction, found, 1);
        return Objects.requireNonNull(byPlace[found[0]]);
    }
}
