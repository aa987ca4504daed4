package io.headrace.internal.command;

import static io.headrace.internal.layout.CommandLayout.NO_HOLD;
import static io.headrace.internal.layout.CommandLayout.VERDICT_AGAIN;
import static io.headrace.internal.layout.CommandLayout.VERDICT_DONE;
import static io.headrace.internal.layout.CommandLayout.VERDICT_DROP;
import static io.headrace.internal.layout.CommandLayout.VERDICT_RETRY;

import io.headrace.internal.delivery.Loans;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.DropCause;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.samples.Ledger;
import io.headrace.internal.samples.LiveRuns;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.session.TableRoom;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.SlotColumn;
import io.headrace.internal.table.Tables;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/**
 * Ends a batch: each row is done or has another turn, with its results, or is retried or dropped. Rows already gone are
 * skipped. Of a share that has replicas, results and drops land at once, and the other verdicts with the last ack.
 */
public final class AckCommand implements Command, Step {
    /** Its done or came-back bit, its counts of returns and of draws, its live bit, its priority, its verdict and its turn. */
    private static final int JOURNAL_WORDS_PER_ROW = 7;

    private static final long USUAL_DELAY = -1;

    private final Holds holds;
    private final Ledger ledger;
    private final Loans loans;
    private final Write write;
    private final ChunkCheck chunks;
    private final AckRules rules;
    private final TableRoom room;
    private final Verdicts verdicts = new Verdicts();
    private final IntPredicate isWritten = verdicts::isWritten;
    private final IdRuns ids = new IdRuns();
    private final FieldSet kept = new FieldSet();
    private final LiveRuns live;
    private final PriorityWrites priorities;
    private final TakeCommand take;
    private int batch;
    private int share;
    private boolean isLast;
    private boolean takesNext;
    private @Nullable String nextPartition;
    private boolean wereRetriesSeen;
    private long delayNs;

    public AckCommand(
            Tables tables,
            Consumers consumers,
            Ledger ledger,
            Loans loans,
            Write write,
            ChunkCheck chunks,
            PriorityWrites priorities,
            TakeCommand take,
            TableRoom room) {
        this.priorities = priorities;
        this.take = take;
        this.ledger = ledger;
        this.loans = loans;
        this.write = write;
        this.chunks = chunks;
        this.room = room;
        holds = tables.holds();
        rules = new AckRules(tables, consumers, write);
        live = new LiveRuns(tables.slots());
    }

    @Override
    public Step check(Session session, Decoder in, Encoder reply) {
        decode(session, in);
        if (holds.kind(batch) == HoldLayout.DISOWNED) {
            return withoutConsumer();
        }
        ConsumerState consumer = loans.consumerOf(batch);
        share = consumer.shares.of(batch);
        isLast = !consumer.shares.hasTwin(share);
        addEarlierVerdicts(consumer);
        verdicts.evenOut(consumer.spec.groupSize());
        // Results, a version or a verdict could make a sweep due, which must come before any take.
        takesNext = session.has(CommandLayout.THEN_TAKE)
                && write.isEmpty()
                && verdicts.areAllDone()
                && !session.has(CommandLayout.HAS_VERSION);
        requireInTime(consumer);
        boolean comesBack = verdicts.any(VERDICT_RETRY) || verdicts.any(VERDICT_AGAIN);
        if (ids.rows() > 0 && verdicts.any(VERDICT_DONE) && isLast) {
            rules.requireOutputs(consumer, ids, verdicts);
        }
        if (verdicts.any(VERDICT_AGAIN)) {
            rules.requireTurns(consumer);
        }
        chunks.ofRows(ids, isWritten);
        if (share != NO_HOLD && comesBack && !loans.mayRequeue(share)) {
            throw RefusalException.badInput("no row can be retried now: another rank of " + consumer.spec.name()
                    + " has had the end of the stream, and would miss the further step");
        }
        long journalWords = (long) ids.rows() * (JOURNAL_WORDS_PER_ROW + write.journalWordsPerRow())
                + (verdicts.areAllDone() ? write.journalWordsIfVoid(ids.rows()) : ledger.journalWordsToDrop(ids.rows()))
                + (takesNext ? (long) consumer.spec.batch() * JOURNAL_WORDS_PER_ROW : 0);
        Outcome obstacle = write.makeRoom(session, journalWords);
        return Step.unless(obstacle == null && comesBack ? makeRoomToComeBack(session, consumer) : obstacle, this);
    }

    private void decode(Session session, Decoder in) {
        batch = in.getInt();
        wereRetriesSeen = !session.has(CommandLayout.UNSEEN);
        kept.decodeIf(session.has(CommandLayout.KEEP_VIEW), in);
        nextPartition = session.has(CommandLayout.HAS_PARTITION) ? session.readPartition(in) : null;
        holds.requireBatchOf(batch, session.place);
        holds.readIds(batch, ids);
        verdicts.decode(session, in, ids.rows());
        delayNs = session.has(CommandLayout.HAS_DELAY) ? in.getLong() : USUAL_DELAY;
        if (session.has(CommandLayout.HAS_DELAY) && delayNs < 0) {
            throw RefusalException.badInput("a delay cannot be negative");
        }
        priorities.decode(session, in, ids);
        write.decode(session, in, ids.rows(), false);
    }

    /** A loop that only reads goes on to its next take, which ends it. */
    private Step withoutConsumer() {
        if (!write.isEmpty()) {
            throw new RefusalException(
                    CommandLayout.BATCH_EXPIRED,
                    "the consumer of this batch has been removed, so its results cannot land");
        }
        return (_, _) -> {
            holds.keepOnly(batch, kept);
            return Outcome.DONE;
        };
    }

    private void addEarlierVerdicts(ConsumerState consumer) {
        SlotColumn earlier = consumer.table.verdicts();
        for (live.of(ids); earlier.isInUse() && live.next(); ) {
            for (int slot = live.from(); slot < live.to(); slot++) {
                if (earlier.get(slot) != VERDICT_DONE) {
                    verdicts.add(live.row() + slot - live.from(), (byte) earlier.get(slot));
                }
            }
        }
    }

    private @Nullable Outcome makeRoomToComeBack(Session session, ConsumerState consumer) {
        Outcome obstacle = isLast ? null : room.inColumn(session, consumer.table.verdicts());
        if (obstacle == null && verdicts.any(VERDICT_AGAIN)) {
            obstacle = write.version().makeRoomForTurn(session);
        }
        if (obstacle == null && verdicts.any(VERDICT_AGAIN)) {
            obstacle = room.inColumn(session, consumer.table.hadTurn());
        }
        boolean backsOff = verdicts.any(VERDICT_RETRY)
                && wereRetriesSeen
                && delayNs == USUAL_DELAY
                && !consumer.selector.sharesSamples();
        return obstacle == null && backsOff ? room.inColumn(session, consumer.table.returns()) : obstacle;
    }

    @Override
    public Outcome apply(Session session, Encoder reply) {
        ConsumerState consumer = loans.consumerOf(batch);
        loans.beforeEnd(consumer, ids);
        priorities.set();
        consumer.selector.beginAck(ids, verdicts.countDone());
        write.begin();
        if (write.version().isVoid()) {
            write.dropIfVoid(ids);
        } else {
            settle(consumer);
        }
        if (!isLast) {
            consumer.shares.notePartAcked(share);
        }
        write.finishLater(session, ids.rows() == 0 ? null : consumer); // Not every client sends columns of no rows.
        // First, since a hold may not be added after one has been removed.
        if (takesNext) {
            take.lendIfReady(session, consumer, nextPartition, reply);
        }
        loans.close(batch, kept);
        return Outcome.DONE;
    }

    private void requireInTime(ConsumerState consumer) {
        if (holds.kind(batch) == HoldLayout.EXPIRED) {
            throw new RefusalException(
                    CommandLayout.BATCH_EXPIRED,
                    "this batch of " + consumer.spec.name() + " was held past its ack_timeout of "
                            + consumer.ackTimeoutNs / 1e9 + " s, and its samples were taken back");
        }
    }

    /** Drops come first, since each takes the rest of its group with it, in this batch or not. */
    private void settle(ConsumerState consumer) {
        if (verdicts.areAllDone() && isLast) {
            for (live.of(ids); live.next(); ) {
                finish(consumer, live.row(), live.from(), live.to());
            }
            return;
        }
        carryOut(consumer, VERDICT_DROP);
        carryOut(consumer, VERDICT_RETRY);
        loans.dropPoison(consumer);
        carryOut(consumer, VERDICT_AGAIN);
        carryOut(consumer, VERDICT_DONE);
    }

    private void carryOut(ConsumerState consumer, byte verdict) {
        for (live.of(ids); verdicts.any(verdict) && live.next(); ) {
            int rowOfSlotZero = live.row() - live.from();
            for (int from = live.from(), to = from; from < live.to(); from = ++to) {
                while (to < live.to() && verdicts.of(rowOfSlotZero + to) == verdict) {
                    to++;
                }
                if (from < to) {
                    carryOut(consumer, verdict, rowOfSlotZero + from, from, to);
                }
            }
        }
    }

    private void carryOut(ConsumerState consumer, byte verdict, int row, int from, int to) {
        if (verdict == VERDICT_DROP) {
            ledger.drop(from, to, DropCause.BY_CALLER);
            return;
        }
        if (verdict == VERDICT_DONE && isLast) {
            finish(consumer, row, from, to);
            return;
        }
        if (verdict == VERDICT_AGAIN) {
            write.version().noteTurn(from, to);
            consumer.table.hadTurn().set(from, to, 1);
        }
        if (verdict != VERDICT_RETRY) {
            write.amend(row, from, to);
        }
        if (verdict != VERDICT_DONE && consumer.table.verdicts().isInUse()) {
            consumer.table.verdicts().set(from, to, isLast ? VERDICT_DONE : verdict);
        }
        if (isLast && verdict == VERDICT_RETRY) {
            loans.retry(consumer, from, to, wereRetriesSeen, delayNs);
        } else if (isLast) {
            loans.takeBackForNextTurn(consumer, from, to);
        }
    }

    private void finish(ConsumerState consumer, int row, int from, int to) {
        consumer.selector.ack(from, to);
        write.amend(row, from, to);
        if (write.isEmpty() && consumer.seats > 1) {
            ledger.admit(from, to); // Another replica may have written the outputs.
        }
        ledger.freeFinished(from, to);
    }
}
