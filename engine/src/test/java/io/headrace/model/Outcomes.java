package io.headrace.model;

import static io.headrace.model.Status.BAD_INPUT;
import static io.headrace.model.Status.ENDED;
import static io.headrace.model.Status.OK;
import static io.headrace.model.Status.SAMPLE_GONE;
import static io.headrace.model.Status.STORE_FULL;
import static io.headrace.model.Status.TIMED_OUT;
import static io.headrace.model.Status.UPSTREAM_LOST;

import io.headrace.spec.ConsumerSpec;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.BooleanSupplier;
import java.util.stream.Collectors;

/** The statuses with which a call may end now. One that would wait gets the status of a wait that has run out. */
public final class Outcomes {
    private final Model store;
    private final PacingOutcomes pacing;
    private final Map<Integer, Call> calling = new HashMap<>();
    /** The clients whose calls name a consumer that has been removed since they were sent. */
    private final Set<Integer> overtaken = new HashSet<>();

    private List<Integer> awaitingSlots = List.of();
    private List<Integer> idle = List.of();
    private BooleanSupplier anyReserves = () -> false;
    private BooleanSupplier hasChore = () -> false;
    private long graceStartNs = Long.MAX_VALUE;

    Outcomes(Model store) {
        this.store = store;
        pacing = new PacingOutcomes(store);
    }

    /** Null once the client's call has been answered. */
    public void setCalling(int client, Call call) {
        calling.put(client, call);
        overtaken.remove(client);
    }

    /** Tells what no call shows: whether a client is asking for the pages of a put, and whether slow work is under way. */
    public void watch(BooleanSupplier anyReserves, BooleanSupplier hasChore) {
        this.anyReserves = anyReserves;
        this.hasChore = hasChore;
    }

    boolean mayAPutBeWaiting() {
        return anyReserves.getAsBoolean()
                || calling.values().stream().anyMatch(call -> call instanceof Call.Put || call instanceof Call.Refill);
    }

    void onRemoved(String consumer) {
        calling.forEach((client, call) -> {
            String named = switch (call) {
                case Call.Take take -> take.consumer();
                case Call.Pace plan -> plan.consumer();
                case Call.PaceByItself range -> range.consumer();
                case Call.Refill refill -> refill.consumer();
                case null, default -> null;
            };
            if (consumer.equals(named)) {
                overtaken.add(client);
            }
        });
    }

    public boolean namesOneRemoved(int client) {
        return overtaken.contains(client);
    }

    /** Call when a client is lost. A wait may end in UPSTREAM_LOST only a whole grace after that, or after the seal. */
    void startGrace() {
        graceStartNs = Math.min(graceStartNs, store.nowNs());
    }

    /** The clients whose puts the host knows to lack slots, and those with no call under way, before the next call. */
    public void setTurns(List<Integer> awaitingSlots, List<Integer> idle) {
        this.awaitingSlots = awaitingSlots;
        this.idle = idle;
    }

    public boolean allows(int client, Call call, Status status) {
        return of(client, call).contains(status);
    }

    public boolean mayWait(int client, Call call) {
        Set<Status> outcomes = of(client, call);
        return switch (call) {
            case Call.Put put ->
                outcomes.contains(STORE_FULL)
                        && store.newRowsOf(put).size() <= store.spec().capacity();
            // A take that waits for its own ack is refused: at once, or at the next tick if the store is not sealed.
            case Call.Take take
            when outcomes.contains(BAD_INPUT) && store.isSealed() ->
                outcomes.contains(TIMED_OUT)
                        && holdersOf(store.consumer(take.consumer())).size() > 1;
            case Call.Take take -> outcomes.contains(TIMED_OUT) && !mustGoShort(take, store.consumer(take.consumer()));
            default -> outcomes.contains(TIMED_OUT);
        };
    }

    Set<Status> of(int client, Call call) {
        if (store.hasFailed()
                && !(call instanceof Call.Release || call instanceof Call.Fail || call instanceof Call.Describe)) {
            return Set.of(UPSTREAM_LOST);
        }
        if (namesOneRemoved(client)) {
            return Set.of(call instanceof Call.Take ? ENDED : BAD_INPUT);
        }
        return switch (call) {
            case Call.Put put -> orLost(writes().ofPut(client, put), STORE_FULL);
            case Call.Amend amend -> Set.of(areLive(amend.ids()) ? writes().ofAmend(amend) : SAMPLE_GONE);
            case Call.Take take -> ofTake(client, take);
            case Call.Seal seal ->
                Set.of(seal.partition() == null || writes().isKept(seal.partition()) ? OK : BAD_INPUT);
            case Call.Ack ack -> new AckModel(store, ack).outcomes();
            case Call.Get get -> Set.of(ofGet(get));
            case Call.Prioritize prioritize -> Set.of(PriorityModel.areValid(prioritize.priorities()) ? OK : BAD_INPUT);
            case Call.Pace plan -> Set.of(pacing.ofPace(plan));
            case Call.PaceByItself range -> Set.of(pacing.ofPace(range));
            case Call.Refill refill -> orLost(pacing.ofRefill(store.consumer(refill.consumer())), TIMED_OUT);
            case Call.Join _ ->
                store.essential().allMatch(consumer -> consumer.remaining() == 0) ? Set.of(OK) : ofWait();
            case Call.Rewind rewind -> Set.of(rewind.version() < 0 ? BAD_INPUT : OK);
            case Call.AwaitVersion wanted -> store.version() >= wanted.version() ? Set.of(OK) : ofWait();
            case Call.AwaitChange wanted ->
                store.changes.mustHavePassed(wanted.seen()) ? Set.of(OK) : orLost(Set.of(OK, TIMED_OUT), TIMED_OUT);
            case Call.Present present -> Set.of(areLive(present.ids()) ? OK : SAMPLE_GONE);
            case Call.Latest latest -> store.published().hasNews(client, latest) ? Set.of(OK) : ofWait();
            case Call.AddConsumer add -> store.lineup().ofAdd(add.spec());
            case Call.RemoveConsumer remove -> Set.of(store.lineup().ofRemove(remove.name()));
            case Call.Finish finish ->
                Set.of(
                        finish.producer() >= 0
                                        && finish.producer()
                                                < store.spec().producers().orElse(0)
                                ? OK
                                : BAD_INPUT);
            case Call.Scan scan -> ofScan(scan.fields());
            case Call.Page page -> ofScan(page.fields());
            case Call.Restore _ -> ofRestore();
            case Call.Advance advance -> Set.of(advance.version() < 0 ? BAD_INPUT : OK);
            case Call.Release _,
                    Call.Renew _,
                    Call.Abort _,
                    Call.Drop _,
                    Call.Find _,
                    Call.Describe _,
                    Call.Clear _,
                    Call.Fail _,
                    Call.Listing _,
                    Call.Publish _,
                    Call.Snapshot _ -> Set.of(OK);
        };
    }

    WriteOutcomes writes() {
        return new WriteOutcomes(store, pacing, calling, awaitingSlots, idle, hasChore.getAsBoolean());
    }

    private Set<Status> ofScan(List<String> fields) {
        if (!Workload.FIELDS.keySet().containsAll(fields)) {
            return Set.of(BAD_INPUT);
        }
        return fields.stream().allMatch(store::knows) ? Set.of(OK) : Set.of(OK, BAD_INPUT);
    }

    /** The model does not know whether the values fit. */
    private Set<Status> ofRestore() {
        boolean isEmpty = store.samples().isEmpty()
                && store.consumers().stream().allMatch(consumer -> consumer.steps.shares.isEmpty());
        if (!isEmpty) {
            return Set.of(BAD_INPUT);
        }
        boolean mayNotAdd = store.opened() != null
                && store.opened().lineup().specs().stream()
                        .anyMatch(consumer -> store.lineup().ofAdd(consumer).contains(BAD_INPUT));
        return mayNotAdd ? Set.of(OK, STORE_FULL, BAD_INPUT) : Set.of(OK, STORE_FULL);
    }

    private Set<Status> ofTake(int client, Call.Take take) {
        ConsumerModel consumer = store.consumer(take.consumer());
        if (!isWellFormed(take, consumer)) {
            return Set.of(BAD_INPUT);
        }
        if (store.missedEnds().owes(client, take)) {
            return Set.of(ENDED);
        }
        boolean isAsAnotherReplica = consumer.steps
                .shareFor(take)
                .filter(share -> share.samples.first != null)
                .isPresent();
        Status withBatch = consumer.replay.isCapped() && !isAsAnotherReplica ? TIMED_OUT : OK;
        if (consumer.hasBatchFor(take)) {
            return Set.of(withBatch);
        }
        Set<Status> outcomes = EnumSet.copyOf(ofTakeWithNoBatch(client, take, consumer));
        if (!consumer.choicesFor(take).isEmpty()) {
            outcomes.add(withBatch);
        }
        return outcomes;
    }

    private static boolean isWellFormed(Call.Take take, ConsumerModel consumer) {
        ConsumerSpec spec = consumer.spec;
        int size = consumer.sizeOf(take);
        return isOneOf(take.rank(), spec.ranks())
                && isOneOf(take.replica(), spec.replicas())
                && (size == spec.batch()
                        || (size > 0 && size % (spec.ranks() * spec.groupSize()) == 0 && !spec.dropLast()))
                && (take.partition() == null
                        || (consumer.reads(take.partition()) && spec.mix().isEmpty()));
    }

    private static boolean isOneOf(int index, int count) {
        return index == Row.NONE ? count == 1 : index < count;
    }

    /** A stage must be given what is ready once a put waits for slots and no consumer can get on. */
    private boolean mustGoShort(Call.Take take, ConsumerModel stage) {
        return awaitingSlots.stream().anyMatch(this::stillLacksSlots)
                && stage.shortBatches.isHurriedByPuts()
                && !stage.replay.isCapped()
                && store.essential()
                        .noneMatch(other -> other.isBusy() || (!other.equals(stage) && other.mayHaveShortBatch()))
                && stage.backlogs(null).stream()
                                .filter(backlog -> !backlog.ready.isEmpty())
                                .count()
                        == 1
                && stage.backlogs(take.partition()).stream()
                        .anyMatch(backlog -> !backlog.nextAtAnySize(take).isEmpty());
    }

    private boolean stillLacksSlots(int client) {
        return calling.get(client) instanceof Call.Put put
                && store.samples().size() + store.newRowsOf(put).size()
                        > store.spec().capacity();
    }

    private Set<Status> ofTakeWithNoBatch(int client, Call.Take take, ConsumerModel consumer) {
        List<Backlog> left = consumer.backlogs(take.partition());
        if (!consumer.isSealed(take.partition())
                || left.stream().anyMatch(backlog -> backlog.lacking + backlog.delayed > 0)) {
            return ofWait();
        }
        if (left.stream().anyMatch(backlog -> backlog.anyComesAgain)) {
            Set<Status> outcomes = ofWait();
            if (consumer.steps.seats() == 1
                    && consumer.lacking() + consumer.delayed() == 0
                    && allHoldersWait(client, consumer)) {
                outcomes.add(BAD_INPUT);
            }
            return outcomes;
        }
        return left.stream().anyMatch(backlog -> backlog.anyIsLent) ? ofLastWait(client, consumer) : Set.of(ENDED);
    }

    /** The stream goes on while a batch may come back, except for a rank that holds one, or if all holders wait. */
    private Set<Status> ofLastWait(int client, ConsumerModel consumer) {
        Set<Integer> holders = holdersOf(consumer);
        if (holders.contains(client) && (holders.size() == 1 || consumer.steps.seats() > 1)) {
            return Set.of(ENDED);
        }
        Set<Status> outcomes = ofWait();
        if (allHoldersWait(client, consumer)) {
            outcomes.add(ENDED);
        }
        return outcomes;
    }

    /** Whether the client holds a batch, and all others that do are taking too. */
    private boolean allHoldersWait(int client, ConsumerModel consumer) {
        Set<Integer> others = holdersOf(consumer);
        return others.remove(client)
                && others.stream()
                        .allMatch(holder -> calling.get(holder) instanceof Call.Take take
                                && take.consumer().equals(consumer.spec.name()));
    }

    private Set<Integer> holdersOf(ConsumerModel consumer) {
        return store.holds().stream()
                .filter(hold -> hold.kind() == Hold.Kind.BATCH && consumer.equals(hold.consumer()))
                .map(Hold::client)
                .collect(Collectors.toCollection(HashSet::new));
    }

    private Status ofGet(Call.Get get) {
        if (!areLive(get.ids())) {
            return SAMPLE_GONE;
        }
        return get.ids().stream().allMatch(id -> store.sample(id).has(get.fields())) ? OK : BAD_INPUT;
    }

    private Set<Status> ofWait() {
        return orLost(Set.of(TIMED_OUT), TIMED_OUT);
    }

    /** A call that would wait may be told instead that it waits in vain. */
    private Set<Status> orLost(Set<Status> outcomes, Status ofAWait) {
        Set<Status> all = EnumSet.copyOf(outcomes);
        if (outcomes.contains(ofAWait) && hasGracePassed()) {
            all.add(UPSTREAM_LOST);
        }
        return all;
    }

    public boolean hasGracePassed() {
        return store.nowNs() - store.spec().grace().toNanos() >= graceStartNs;
    }

    private boolean areLive(List<Long> ids) {
        return ids.stream().allMatch(store::isLive);
    }
}
