package io.headrace.internal.select;

import io.headrace.internal.layout.IdRuns;
import java.util.Arrays;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Random draws that fill each batch from several partitions, in fixed shares. A partition that will get no more samples
 * gives what it has left, and the others then divide its share.
 */
final class MixedDraws extends RandomDraws {
    /** So that a tenth of thirty is three rows. */
    private static final double ROUNDING = 1e-9;

    private final Source[] sources;
    private long seals;

    /** One partition of the mix, as of the last {@link #survey}. */
    private static final class Source {
        final String name;
        final double share;
        final @Nullable LeastWeight least;

        @Nullable
        Backlog backlog;

        long supply;
        boolean isSealed;
        boolean isFinal;
        /** Its rows in a batch, on average. */
        double rows;

        Source(String name, double share, @Nullable LeastWeight least) {
            this.name = name;
            this.share = share;
            this.least = least;
        }

        boolean hasRunOut() {
            return isFinal && supply == 0;
        }

        int mostRows() {
            return hasRunOut() ? 0 : (int) Math.max(1, Math.ceil(rows - ROUNDING));
        }
    }

    MixedDraws(Setting setting) {
        super(setting);
        double largest = spec.mix().values().stream().reduce(0.0, Math::max);
        sources = spec.mix().entrySet().stream()
                .map(part -> new Source(
                        part.getKey(),
                        Math.max(Double.MIN_NORMAL, part.getValue() / largest),
                        leastWeightAmong(
                                setting, slot -> partitions.of(slot).name.equals(part.getKey()))))
                .toArray(Source[]::new);
    }

    @Override
    public boolean dropsTails() {
        return false;
    }

    @Override
    public void onSealed(Partition partition) {
        super.onSealed(partition);
        seals++;
    }

    /** The seal of a partition that has nothing left changes no backlog. */
    @Override
    public long changes() {
        return super.changes() + seals;
    }

    @Override
    boolean canFill(Backlog backlog, int batch) {
        return true;
    }

    @Override
    public boolean hasBatch(Backlog backlog) {
        return backlog.ready > 0 && anyWithBatch() != null;
    }

    @Override
    public @Nullable Backlog anyWithBatch() {
        return anyWithBatch(spec.batch());
    }

    @Override
    public @Nullable Backlog anyWithBatch(int batch) {
        survey(batch);
        Backlog found = null;
        boolean areSealed = true;
        boolean areFinal = true;
        for (Source source : sources) {
            if (!source.isFinal && source.supply < source.mostRows()) {
                return null;
            }
            found = source.supply > 0 ? source.backlog : found;
            areSealed &= source.isSealed;
            areFinal &= source.isFinal;
        }
        return (areFinal || total().ready >= spec.minSize()) && (areSealed || !isLimited()) ? found : null;
    }

    @Override
    public boolean isTooSmall(Backlog backlog) {
        return total().ready < spec.minSize() && !hasAllItWillGet(backlog);
    }

    @Override
    public String describeSupply(Stream<Backlog> among) {
        survey(spec.batch());
        return Arrays.stream(sources)
                .filter(source -> !source.hasRunOut())
                .map(source -> Math.min(source.supply, source.mostRows()) + " of " + source.mostRows() + " draws in "
                        + Partition.describe(source.name))
                .collect(Collectors.joining(", "));
    }

    /** One random offset rounds all the shares, so each has its exact size on average, and they add up to the batch. */
    @Override
    public Partition dequeue(Backlog any, int batch, boolean mayChoose, IdRuns ids) {
        survey(batch);
        makeRoom(batch);
        double leastOverMean = leastOverMeanWeight();
        double bound = Math.clamp(random.fraction(), ROUNDING, 1 - ROUNDING);
        int rows = 0;
        for (Source source : sources) {
            long due = (long) (bound + source.rows) - (long) bound;
            int count = (int) Math.min(Math.min(due, source.supply), batch - rows);
            bound += source.rows;
            if (count > 0) {
                Backlog backlog = Objects.requireNonNull(source.backlog);
                draw(backlog, rows, rows + count, source.rows / batch, leastOverMean * meanWeight(backlog));
                rows += count;
            }
        }
        finishDraw(rows, ids);
        return any.partition;
    }

    @Override
    public int @Nullable [] foresee() {
        return null;
    }

    @Override
    @Nullable
    LeastWeight leastWeightIn(Backlog backlog) {
        for (Source source : sources) {
            if (source.name.equals(backlog.partition.name)) {
                return source.least;
            }
        }
        return null;
    }

    /** Weights undo the priorities within each partition, and leave the mix as it was asked for. */
    private double leastOverMeanWeight() {
        double least = 1;
        for (Source source : sources) {
            if (source.least != null && source.backlog != null && meanWeight(source.backlog) > 0) {
                least = Math.min(least, source.least.get() / meanWeight(source.backlog));
            }
        }
        return least;
    }

    private double meanWeight(Backlog backlog) {
        return poolOf(backlog).totalWeight() / Math.max(1, backlog.ready);
    }

    private void survey(int batch) {
        double shares = 0;
        for (Source source : sources) {
            Partition partition = partitions.find(source.name);
            Backlog backlog = partition == null ? null : backlogs.find(partition);
            source.backlog = backlog;
            source.supply = backlog == null ? 0 : supplyOf(backlog);
            source.isSealed = partitions.isSealed(Objects.requireNonNullElse(partition, partitions.unnamed()));
            source.isFinal = source.isSealed && (backlog == null || backlog.lacking() == 0);
            shares += source.hasRunOut() ? 0 : source.share;
        }
        for (Source source : sources) {
            source.rows = source.hasRunOut() ? 0 : source.share / shares * batch;
        }
    }
}
