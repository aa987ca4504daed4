package io.headrace.model;

import io.headrace.spec.ConsumerSpec;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;

/** How far one consumer has got, and what a take of it would get. */
public final class ConsumerModel {
    final ConsumerSpec spec;
    /** Counting the samples in partitions that it does not read. */
    final Set<Long> done = new HashSet<>();

    final ReplayModel replay;
    /** In a share that waits for its rank. */
    final Set<Long> dealt = new HashSet<>();

    final Map<Long, Integer> returns = new HashMap<>();
    /** Those that it declares, and those that its acks have written. */
    final Set<String> outputs;
    /** In order of step. */
    final List<Share> shares = new ArrayList<>();
    /** The partitions in which one of its ranks has been told the end. */
    final Set<String> endedIn = new HashSet<>();

    long steps;
    long acked;
    long redelivered;
    long dropped;
    long evicted;

    private final Model store;

    ConsumerModel(Model store, ConsumerSpec spec) {
        this.store = store;
        this.spec = spec;
        replay = new ReplayModel(store, spec);
        outputs = new HashSet<>(spec.outputs());
    }

    public ConsumerSpec spec() {
        return spec;
    }

    public ReplayModel replay() {
        return replay;
    }

    public long steps() {
        return steps;
    }

    public boolean isDoneWith(long id) {
        return done.contains(id);
    }

    /** How often the sample has come back from a worker. */
    public int returnsOf(long id) {
        return returns.getOrDefault(id, 0);
    }

    public List<Row> stale() {
        return spec.maxStaleness().isEmpty()
                ? List.of()
                : backlogs(null).stream()
                        .flatMap(backlog -> backlog.stale.stream())
                        .toList();
    }

    public List<Row> tails() {
        return !dropsTails()
                ? List.of()
                : backlogs(null).stream()
                        .flatMap(backlog -> backlog.tail().stream())
                        .toList();
    }

    /** Those that a plan has left with no draw to make or to wait for. */
    public List<Row> spent() {
        return replay.plan == null
                ? List.of()
                : unfinished().filter(sample -> replay.isSpent(sample.id())).toList();
    }

    /** The partition in which the take would start a step, if it would. */
    public Optional<String> stepFor(Call.Take take) {
        return take.rank() == Row.NONE
                        || replay.isRandom()
                        || replay.isCapped()
                        || shareFor(take).isPresent()
                ? Optional.empty()
                : backlogFor(take).map(backlog -> backlog.partition);
    }

    /** Fixes the shares of the next step. */
    public void deal(String partition) {
        Expect.that(!endedIn.contains(partition), "a step follows the end that a rank was told of", steps);
        List<List<Row>> units = backlogs(partition).getFirst().next();
        List<Long> all = idsOf(units);
        boolean isBalanced = spec.ranks() > 1 && spec.lengthField().isPresent();
        int mostRows = Math.ceilDiv(units.size(), spec.ranks()) * spec.groupSize();
        for (int rank = 0, from = 0; rank < spec.ranks(); rank++) {
            int to = from + Math.ceilDiv(units.size() - from, spec.ranks() - rank);
            List<Long> ids = isBalanced ? all : idsOf(units.subList(from, to));
            shares.add(new Share(steps, rank, partition, mostRows, ids, !isBalanced));
            from = to;
        }
        dealt.addAll(all);
        steps++;
    }

    /** Those that are not empty, in one partition or with null in all. */
    List<Backlog> backlogs(String partition) {
        Map<String, List<Row>> unfinished = new LinkedHashMap<>();
        for (Row sample : store.samples()) {
            String name = store.partitionOf(sample.id());
            if (!isDoneWith(sample.id()) && (partition == null || partition.equals(name))) {
                unfinished.computeIfAbsent(name, _ -> new ArrayList<>()).add(sample);
            }
        }
        return unfinished.entrySet().stream()
                .map(entry -> new Backlog(store, this, entry.getKey(), entry.getValue()))
                .toList();
    }

    Optional<Share> shareFor(Call.Take take) {
        return shares.stream()
                .filter(share -> share.batch == null && share.rank == Math.max(0, take.rank()))
                .filter(share -> take.partition() == null || take.partition().equals(share.partition))
                .findFirst();
    }

    Optional<Share> shareLentAs(int hold) {
        return shares.stream()
                .filter(share -> share.batch != null && share.batch == hold)
                .findAny();
    }

    /** The one with the oldest batch. */
    Optional<Backlog> backlogFor(Call.Take take) {
        return backlogs(take.partition()).stream()
                .filter(backlog -> !backlog.next().isEmpty())
                .min(Comparator.comparing(backlog ->
                        store.originOf(backlog.next().getFirst().getFirst().id())));
    }

    boolean hasBatchFor(Call.Take take) {
        return shareFor(take).isPresent() || backlogFor(take).isPresent();
    }

    /** What is left of a share. If it is not yet settled, the rows that the store gave are held to what it could be. */
    List<Long> idsIn(Share share, List<Row> given) {
        share.ids.removeIf(id -> !store.isLive(id) || isDoneWith(id));
        if (!share.isSettled) {
            share.isSettled = true;
            boolean isLast = shares.stream().noneMatch(other -> other.step == share.step && !other.isSettled);
            List<Long> rest = share.ids;
            share.ids = new ArrayList<>(rest);
            share.ids.removeIf(id -> !isLast && given.stream().noneMatch(row -> areOneUnit(row, store.sample(id))));
            rest.removeAll(share.ids);
            Expect.that(share.ids.size() <= share.mostRows, "a share is too long", share.ids);
        }
        return share.ids;
    }

    /** Whether no more will be put in that partition, or with null in any that it reads. */
    boolean isSealed(String partition) {
        // No partition is named like a pattern with a wildcard, so such a pattern is sealed only with the store.
        List<String> names = partition == null ? spec.partitions() : List.of(partition);
        return names.isEmpty() ? store.isSealed() : names.stream().allMatch(store::isSealed);
    }

    boolean reads(String partition) {
        return PartitionModel.reads(spec, partition);
    }

    Stream<Row> unfinished() {
        return store.samples().stream().filter(sample -> !isDoneWith(sample.id()));
    }

    long remaining() {
        return unfinished().count();
    }

    long lacking() {
        return backlogs(null).stream().mapToLong(backlog -> backlog.lacking).sum();
    }

    /** For any rank, in any partition, once the rate cap allows. */
    boolean hasBatch() {
        return shares.stream().anyMatch(share -> share.batch == null)
                || backlogs(null).stream().anyMatch(backlog -> !backlog.next().isEmpty());
    }

    boolean dropsTails() {
        return spec.dropLast() || replay.isRandom();
    }

    boolean isOnItsLastTry(long id) {
        return returnsOf(id) >= Math.max(1, spec.maxDeliveries().orElse(Integer.MAX_VALUE) - 1);
    }

    boolean isOutOfTries(long id) {
        return returnsOf(id) >= spec.maxDeliveries().orElse(Integer.MAX_VALUE);
    }

    /** A stage's declared output counts only once that stage has acked the sample. */
    boolean hasInputs(Row sample) {
        return sample.has(spec.inputs())
                && store.consumers().stream()
                        .filter(stage -> stage.declaresAnInputOf(this)
                                && !stage.replay.isRandom()
                                && !leadsTo(stage, new HashSet<>()))
                        .allMatch(stage -> stage.isDoneWith(sample.id()) || stage.replay.usedOf(sample.id()) > 0);
    }

    private boolean declaresAnInputOf(ConsumerModel other) {
        return other.spec.inputs().stream().anyMatch(this::declares);
    }

    /** A nested field and its leaf stand for each other. */
    private boolean declares(String field) {
        return spec.outputs().stream()
                .anyMatch(output -> output.equals(field) || (output.startsWith("obs") && field.startsWith("obs")));
    }

    private boolean leadsTo(ConsumerModel target, Set<ConsumerModel> seen) {
        return equals(target)
                || (seen.add(this)
                        && store.consumers().stream()
                                .anyMatch(next -> declaresAnInputOf(next) && next.leadsTo(target, seen)));
    }

    /** The steps that other ranks have yet to ack, and this one has. */
    public List<Long> openStepsAckedBy(int rank) {
        return shares.stream()
                .map(share -> share.step)
                .distinct()
                .filter(step -> shares.stream().noneMatch(share -> share.step == step && share.rank == rank))
                .toList();
    }

    /** Gives a rank's replacement one of those again, empty. */
    public void repeatStep(int rank, long step) {
        Share open =
                shares.stream().filter(share -> share.step == step).findFirst().orElseThrow();
        Share again = new Share(step, rank, open.partition, 0, new ArrayList<>(), true);
        again.cleared = open.cleared;
        shares.add(shares.indexOf(open), again);
    }

    /** A cleared step lasts only while one of several ranks holds a share of it. */
    void forgetClearedSteps() {
        List<Long> held = shares.stream()
                .filter(share -> share.batch != null && spec.ranks() > 1)
                .map(share -> share.step)
                .toList();
        shares.removeIf(share -> share.cleared != null && !held.contains(share.step));
    }

    boolean mayRequeue(Share share) {
        return share.cleared != null || !endedIn.contains(share.partition);
    }

    boolean feeds(ConsumerModel other) {
        return !equals(other)
                && other.spec.inputs().stream().anyMatch(input -> outputs.contains(input) || declares(input));
    }

    Counts.OfConsumer counts() {
        long ready = dealt.size();
        long lacking = 0;
        long incomplete = 0;
        for (Backlog backlog : backlogs(null)) {
            PartitionModel partition = store.partition(backlog.partition);
            lacking += backlog.lacking;
            ready += (long) backlog.ready.size() * spec.groupSize();
            incomplete += partition.membersPut.keySet().stream()
                    .filter(group -> spec.groupSize() > 1 && partition.isIncomplete(group))
                    .count();
        }
        return new Counts.OfConsumer(lacking, ready, replay.lent(), acked, redelivered, dropped, evicted, incomplete);
    }

    /** Takes over what a snapshot keeps. */
    void copy(ConsumerModel saved, Map<Long, Long> newIds) {
        newIds.forEach((id, newId) -> {
            returns.put(newId, saved.returnsOf(id));
            if (saved.isDoneWith(id)) {
                done.add(newId);
            }
        });
        outputs.addAll(saved.outputs);
        steps = saved.shares.isEmpty() ? saved.steps : saved.shares.getFirst().step;
        acked = saved.acked;
        redelivered = saved.redelivered;
        dropped = saved.dropped;
        evicted = saved.evicted;
        replay.copy(saved.replay, newIds);
    }

    private boolean areOneUnit(Row one, Row other) {
        return spec.groupSize() > 1 ? one.group() == other.group() : one.id() == other.id();
    }

    private static List<Long> idsOf(List<List<Row>> units) {
        return new ArrayList<>(Backlog.rowsOf(units).stream().map(Row::id).toList());
    }
}
