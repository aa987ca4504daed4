package io.headrace.model;

import io.headrace.spec.ConsumerSpec;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** One consumer's steps, and their shares that have not been acked. */
public final class Steps {
    /** In order of step. */
    final List<Share> shares = new ArrayList<>();
    /** The samples in shares that wait for their ranks. */
    final Set<Long> dealt = new HashSet<>();
    /** The partitions in which one of its seats has been told the end. */
    final Set<String> endedIn = new HashSet<>();

    long count;

    private final Model store;
    private final ConsumerModel consumer;
    private final ConsumerSpec spec;

    Steps(Model store, ConsumerModel consumer) {
        this.store = store;
        this.consumer = consumer;
        spec = consumer.spec;
    }

    public long count() {
        return count;
    }

    /** {@link Row#NONE} for a take that names no rank and no replica. */
    public int seatOf(Call.Take take) {
        return take.replica() == Row.NONE ? take.rank() : Math.max(0, take.rank()) * spec.replicas() + take.replica();
    }

    /** Whether the take could start a step of so many rows in this partition. */
    public boolean mayStart(Call.Take take, String partition, int rows) {
        return needsAStep(take)
                && consumer.choicesFor(take).stream()
                        .anyMatch(backlog -> backlog.partition.equals(partition)
                                && idsOf(backlog.nextAtAnySize(take)).size() == rows);
    }

    /** Fixes the shares of the next step. */
    public void deal(Call.Take take, String partition) {
        Expect.that(!endedIn.contains(partition), "a step follows the end that a rank was told of", count);
        List<List<Row>> units = consumer.backlogs(partition).getFirst().nextAtAnySize(take);
        List<Long> all = idsOf(units);
        boolean isBalanced = spec.ranks() > 1 && spec.lengthField().isPresent();
        int mostRows = Math.ceilDiv(units.size(), spec.ranks()) * spec.groupSize();
        for (int rank = 0, from = 0; rank < spec.ranks(); rank++) {
            int to = from + Math.ceilDiv(units.size() - from, spec.ranks() - rank);
            Share.Samples samples =
                    new Share.Samples(mostRows, isBalanced ? all : idsOf(units.subList(from, to)), !isBalanced);
            for (int replica = 0; replica < spec.replicas(); replica++) {
                shares.add(new Share(count, rank * spec.replicas() + replica, partition, samples));
            }
            from = to;
        }
        dealt.addAll(all);
        consumer.shortBatches.onBatch(partition);
        count++;
    }

    /** The steps that other seats have yet to ack, and this one has. */
    public List<Long> openStepsAckedBy(int seat) {
        return shares.stream()
                .map(share -> share.step)
                .distinct()
                .filter(step -> shares.stream().noneMatch(share -> share.step == step && share.seat == seat))
                .toList();
    }

    /** Gives a seat's replacement one of those again: with the samples that its other replicas still have, or empty. */
    public void repeat(int seat, long step) {
        List<Share> open = shares.stream().filter(share -> share.step == step).toList();
        Optional<Share.Samples> ofTwin = open.stream()
                .filter(share -> share.seat / spec.replicas() == seat / spec.replicas())
                .map(share -> share.samples)
                .findAny();
        ofTwin.ifPresent(samples -> samples.isPartAcked = true);
        Share again = new Share(
                step,
                seat,
                open.getFirst().partition,
                ofTwin.orElseGet(() -> new Share.Samples(0, new ArrayList<>(), true)));
        again.cleared = open.getFirst().cleared;
        shares.add(shares.indexOf(open.getFirst()), again);
    }

    int seats() {
        return spec.ranks() * spec.replicas();
    }

    boolean needsAStep(Call.Take take) {
        return seatOf(take) != Row.NONE
                && !consumer.replay.isRandom()
                && !consumer.replay.isCapped()
                && shareFor(take).isEmpty();
    }

    Optional<Share> shareFor(Call.Take take) {
        return shares.stream()
                .filter(share -> share.batch == null && share.seat == Math.max(0, seatOf(take)))
                .filter(share -> take.partition() == null || take.partition().equals(share.partition))
                .findFirst();
    }

    Optional<Share> shareLentAs(int hold) {
        return shares.stream()
                .filter(share -> share.batch != null && share.batch == hold)
                .findAny();
    }

    /** The other replicas' shares of the same samples. */
    List<Share> twinsOf(Share share) {
        return shares.stream()
                .filter(other -> !other.equals(share) && other.samples.equals(share.samples))
                .toList();
    }

    /** Whether its samples are lent for another replica's sake. */
    boolean isUnderWay(Share share) {
        return share.samples.isPartAcked || twinsOf(share).stream().anyMatch(twin -> twin.batch != null);
    }

    /** What is left of a share. If it is not yet settled, the rows that the store gave are held to what it could be. */
    List<Long> idsIn(Share share, List<Row> given) {
        Share.Samples samples = share.samples;
        samples.ids.removeIf(id -> !store.isLive(id) || consumer.isDoneWith(id));
        if (!samples.isSettled) {
            samples.isSettled = true;
            boolean isLast = shares.stream().noneMatch(other -> other.step == share.step && !other.samples.isSettled);
            List<Long> rest = samples.ids;
            samples.ids = new ArrayList<>(rest);
            samples.ids.removeIf(id -> !isLast && given.stream().noneMatch(row -> areOneUnit(row, store.sample(id))));
            rest.removeAll(samples.ids);
            Expect.that(samples.ids.size() <= samples.mostRows, "a share is too long", samples.ids);
        }
        return samples.ids;
    }

    void onClear(PartitionModel cleared) {
        shares.stream()
                .filter(share -> share.partition.equals(cleared.name) && share.cleared == null)
                .forEach(share -> share.cleared = cleared);
        forgetCleared();
        endedIn.remove(cleared.name);
    }

    /** A cleared step lasts only while one of several seats holds a share of it. */
    void forgetCleared() {
        List<Long> held = shares.stream()
                .filter(share -> share.batch != null && seats() > 1)
                .map(share -> share.step)
                .toList();
        shares.removeIf(share -> share.cleared != null && !held.contains(share.step));
    }

    boolean mayRequeue(Share share) {
        return share.cleared != null || !endedIn.contains(share.partition);
    }

    private boolean areOneUnit(Row one, Row other) {
        return spec.groupSize() > 1 ? one.group() == other.group() : one.id() == other.id();
    }

    private static List<Long> idsOf(List<List<Row>> units) {
        return new ArrayList<>(Backlog.rowsOf(units).stream().map(Row::id).toList());
    }
}
