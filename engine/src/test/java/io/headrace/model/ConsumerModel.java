package io.headrace.model;

import io.headrace.internal.layout.DropCause;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Select;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Stream;

/** How far one consumer has got, and what a take of it would get. */
public final class ConsumerModel {
    final ConsumerSpec spec;
    /** Counting the samples in partitions that it does not read. */
    final Set<Long> done = new HashSet<>();

    final Set<Long> hadTurn = new HashSet<>();

    final ReplayModel replay;
    final Steps steps;
    final ShortBatchModel shortBatches;

    final Map<Long, Integer> returns = new HashMap<>();
    /** Those that it declares, and those that its acks have written. */
    final Set<String> outputs;
    /** When each sample that has been retried is ready again. */
    final Map<Long, Long> delayedUntilNs = new HashMap<>();
    /** What the replicas that have acked a sample said of it, if not that it is done. */
    final Map<Long, Call.Verdict> earlierVerdicts = new HashMap<>();

    final Map<DropCause, Long> dropped = new EnumMap<>(DropCause.class);

    long acked;
    long redelivered;

    private final Model store;

    ConsumerModel(Model store, ConsumerSpec spec) {
        this.store = store;
        this.spec = spec;
        replay = new ReplayModel(store, spec);
        outputs = new HashSet<>(spec.outputs());
        steps = new Steps(store, this);
        shortBatches = new ShortBatchModel(store, this);
    }

    public ConsumerSpec spec() {
        return spec;
    }

    public ReplayModel replay() {
        return replay;
    }

    public Steps steps() {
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

    int sizeOf(Call.Take take) {
        return take.batch() == Row.NONE ? spec.batch() : take.batch();
    }

    /** Where the take's batch may come from: the partition with the oldest, or one before it that may give a short one. */
    List<Backlog> choicesFor(Call.Take take) {
        List<Backlog> open = backlogs(take.partition()).stream()
                .filter(backlog -> !backlog.next(take).isEmpty()
                        || backlog.mayGoShort(take, store.outcomes().mayAPutBeWaiting()))
                .sorted(Comparator.comparing(backlog -> store.originOf(
                        backlog.nextAtAnySize(take).getFirst().getFirst().id())))
                .toList();
        long doubtful =
                open.stream().takeWhile(backlog -> backlog.next(take).isEmpty()).count();
        return replay.isRandom() ? open : open.stream().limit(doubtful + 1).toList();
    }

    boolean hasBatchFor(Call.Take take) {
        return steps.shareFor(take).isPresent()
                || backlogs(take.partition()).stream()
                        .anyMatch(backlog -> !backlog.next(take).isEmpty());
    }

    boolean isDelayed(long id) {
        return delayedUntilNs.getOrDefault(id, Long.MIN_VALUE) > store.nowNs();
    }

    long delayed() {
        return delayedUntilNs.keySet().stream().filter(this::isDelayed).count();
    }

    boolean awaitsFirstPlan() {
        return replay.plan() != null
                && replay.plan().mostReuse() > 0
                && replay.plan().refill() == Long.MAX_VALUE;
    }

    /** Whether time alone would bring it a batch. */
    public boolean waitsForTime() {
        return replay.isCapped()
                || (replay.plan() != null && replay.plan().mostReuse() > 0)
                || (spec.maxWait().isPresent()
                        && !hasBatch()
                        && !mayHaveShortBatch()
                        && backlogs(null).stream().anyMatch(backlog -> !backlog.ready.isEmpty()));
    }

    /** Whether it can get on with no further put. */
    boolean isBusy() {
        return replay.lent() > 0 || delayed() > 0 || hasBatch();
    }

    /** Whether the store may have made it a short batch. */
    boolean mayHaveShortBatch() {
        return backlogs(null).stream().anyMatch(backlog -> shortBatches.mayBeDue(backlog.partition));
    }

    /** It is done with the sample, in one way or another. */
    void leave(long id) {
        replay.forget(id);
        steps.dealt.remove(id);
        delayedUntilNs.remove(id);
        earlierVerdicts.remove(id);
        done.add(id);
    }

    void giveUp(long id, DropCause cause, boolean refunds) {
        if (refunds) {
            replay.refund(id);
        }
        dropped.merge(cause, 1L, Long::sum);
        leave(id);
    }

    /** A new host has retries ready at once, reads a share afresh for each replica, and starts every timeout again. */
    void forgetUnsaved() {
        delayedUntilNs.clear();
        steps.shares.forEach(share -> share.samples.first = null);
        shortBatches.restart();
        store.loans().restartTimeouts(this);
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

    /** Its samples that cannot be ready before another put. */
    long awaitingSteps() {
        return unfinished()
                .filter(row -> store.episodes().awaitsAStep(this, row.id()))
                .count();
    }

    long lacking() {
        return backlogs(null).stream().mapToLong(backlog -> backlog.lacking).sum();
    }

    /** For any rank, in any partition, once the rate cap allows. */
    public boolean hasBatch() {
        return steps.shares.stream().anyMatch(share -> share.batch == null)
                || backlogs(null).stream().anyMatch(backlog -> !backlog.next().isEmpty());
    }

    boolean dropsTails() {
        return spec.dropLast()
                || (replay.isRandom()
                        && spec.select() != Select.SHUFFLED
                        && spec.mix().isEmpty());
    }

    boolean isOnItsLastTry(long id) {
        return returnsOf(id) >= Math.max(1, spec.maxDeliveries().orElse(Integer.MAX_VALUE) - 1);
    }

    /** Returns those that are out of tries. */
    List<Long> countReturns(List<Long> ids) {
        redelivered += replay.isRandom() ? ids.size() : 0;
        ids.forEach(id -> returns.merge(id, 1, Integer::sum));
        return ids.stream().filter(this::isOutOfTries).toList();
    }

    private boolean isOutOfTries(long id) {
        return returnsOf(id) >= spec.maxDeliveries().orElse(Integer.MAX_VALUE);
    }

    /** A stage's declared output counts only once that stage has acked the sample. */
    boolean hasInputs(Row sample) {
        return has(sample, spec.inputs()) && store.episodes().hasWholeWindow(this, sample.id());
    }

    boolean hasWindowFields(Row step) {
        return has(step, spec.windows().keySet());
    }

    private boolean has(Row sample, Collection<String> inputs) {
        return sample.has(inputs)
                && store.consumers().stream()
                        .filter(stage -> awaits(stage) && inputs.stream().anyMatch(stage::declares))
                        .allMatch(stage -> stage.isDoneWith(sample.id()) || stage.replay.usedOf(sample.id()) > 0);
    }

    MixModel mix() {
        return new MixModel(store, this);
    }

    boolean awaits(ConsumerModel stage) {
        return stage.declaresAnInputOf(this) && !stage.replay.isRandom() && !leadsTo(stage, new HashSet<>());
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

    boolean feeds(ConsumerModel other) {
        return !equals(other)
                && !spec.lossy()
                && other.spec.inputs().stream().anyMatch(input -> outputs.contains(input) || declares(input));
    }

    Counts.OfConsumer counts() {
        long ready = steps.dealt.size();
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
        long allDropped = dropped.values().stream().mapToLong(Long::longValue).sum();
        return new Counts.OfConsumer(
                lacking, ready, replay.lent(), delayed(), acked, redelivered, allDropped, dropped, incomplete);
    }

    /** Takes over what a snapshot keeps. */
    void copy(ConsumerModel saved, Map<Long, Long> newIds) {
        newIds.forEach((id, newId) -> {
            returns.put(newId, saved.returnsOf(id));
            if (saved.hadTurn.contains(id)) {
                hadTurn.add(newId);
            }
            if (saved.isDoneWith(id)) {
                done.add(newId);
            }
        });
        outputs.addAll(saved.outputs);
        steps.count = saved.steps.shares.isEmpty() ? saved.steps.count : saved.steps.shares.getFirst().step;
        steps.endedIn.clear();
        acked = saved.acked;
        redelivered = saved.redelivered;
        dropped.clear();
        dropped.putAll(saved.dropped);
        replay.copy(saved.replay, newIds);
    }
}
