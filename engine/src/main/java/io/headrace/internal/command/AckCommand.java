package io.headrace.internal.command;

import static io.headrace.internal.layout.CommandLayout.NO_HOLD;
import static io.headrace.internal.layout.CommandLayout.VERDICT_DONE;
import static io.headrace.internal.layout.CommandLayout.VERDICT_DROP;
import static io.headrace.internal.layout.CommandLayout.VERDICT_RETRY;

import io.headrace.internal.delivery.Loans;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Ledger;
import io.headrace.internal.samples.LiveRuns;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.RefusalException;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Tables;
import java.util.List;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** Ends a batch: each row is done, with its results, or is retried or dropped. Rows already gone are skipped. */
public final class AckCommand implements Command, Step {
    /** Its done or came-back bit, its counts of returns and of draws, its live bit and its priority. */
    private static final int JOURNAL_WORDS_PER_ROW = 5;

    private final Holds holds;
    private final Fields fields;
    private final Ledger ledger;
    private final Loans loans;
    private final Write write;
    private final ChunkCheck chunks;
    private final Verdicts verdicts;
    private final IntPredicate isDone;
    private final IdRuns ids = new IdRuns();
    private final FieldSet kept = new FieldSet();
    private final LiveRuns live;
    private final PriorityWrites priorities;
    private final TakeCommand take;
    private int batch;
    private boolean takesNext;
    private @Nullable String nextPartition;
    private boolean wereRetriesSeen;

    public AckCommand(
            Tables tables,
            Ledger ledger,
            Loans loans,
            Write write,
            ChunkCheck chunks,
            PriorityWrites priorities,
            TakeCommand take) {
        this.priorities = priorities;
        this.take = take;
        this.ledger = ledger;
        this.loans = loans;
        this.write = write;
        this.chunks = chunks;
        holds = tables.holds();
        fields = tables.fields();
        verdicts = new Verdicts(tables.storage().scratch(0));
        isDone = verdicts::isDone;
        live = new LiveRuns(tables.slots());
    }

    @Override
    public Step check(Session session, Decoder in, Encoder reply) {
        batch = in.getInt();
        wereRetriesSeen = !session.has(CommandLayout.UNSEEN);
        kept.decodeIf(session.has(CommandLayout.KEEP_VIEW), in);
        nextPartition = session.has(CommandLayout.HAS_PARTITION) ? session.readPartition(in) : null;
        holds.requireBatchOf(batch, session.place);
        ConsumerState consumer = loans.consumerOf(batch);
        int share = consumer.shares.of(batch);
        holds.readIds(batch, ids);
        verdicts.decode(session, in, ids.rows(), consumer.spec.groupSize());
        priorities.decode(session, in, ids);
        write.decode(session, in, ids.rows(), false);
        // Results, a version or a verdict could make a sweep due, which must come before any take.
        takesNext = session.has(CommandLayout.THEN_TAKE)
                && write.isEmpty()
                && verdicts.all(VERDICT_DONE)
                && !session.has(CommandLayout.HAS_VERSION);
        requireInTime(consumer);
        if (ids.rows() > 0 && verdicts.any(VERDICT_DONE)) {
            requireOutputs(consumer);
            chunks.ofRows(ids, isDone);
        }
        if (share != NO_HOLD && verdicts.any(VERDICT_RETRY) && !loans.mayRequeue(share)) {
            throw RefusalException.badInput("no row can be retried now: another rank of " + consumer.spec.name()
                    + " has had the end of the stream, and would miss the further step");
        }
        long journalWords = (long) ids.rows() * (JOURNAL_WORDS_PER_ROW + write.journalWordsPerRow())
                + (verdicts.all(VERDICT_DONE) ? 0 : ledger.journalWordsToDrop(ids.rows()))
                + (takesNext ? (long) consumer.spec.batch() * JOURNAL_WORDS_PER_ROW : 0);
        return Step.unless(write.makeRoom(session, journalWords), this);
    }

    @Override
    public Outcome apply(Session session, Encoder reply) {
        ConsumerState consumer = loans.consumerOf(batch);
        priorities.set();
        consumer.selector.beginAck(ids, verdicts.countDone(ids.rows()));
        write.begin();
        settle(consumer);
        write.finishLater(session, consumer);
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

    private void requireOutputs(ConsumerState consumer) {
        if (!write.fields().containsAll(consumer.declaredOutputs)) {
            List<String> missing = consumer.spec.outputs().stream()
                    .filter(name -> !write.fields().contains(fields.idOf(name)))
                    .toList();
            throw RefusalException.badInput("an ack of " + consumer.spec.name()
                    + " must write its outputs, and this one lacks `" + String.join("`, `", missing) + "`");
        }
    }

    /** Drops come first, since each takes the rest of its group with it, in this batch or not. */
    private void settle(ConsumerState consumer) {
        if (verdicts.all(VERDICT_DONE)) {
            for (live.of(ids); live.next(); ) {
                finish(consumer, live.row(), live.from(), live.to());
            }
            return;
        }
        carryOut(consumer, VERDICT_DROP);
        carryOut(consumer, VERDICT_RETRY);
        loans.dropPoison(consumer);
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
                    switch (verdict) {
                        case VERDICT_DROP -> ledger.drop(from, to);
                        case VERDICT_RETRY -> loans.retry(consumer, from, to, wereRetriesSeen);
                        default -> finish(consumer, rowOfSlotZero + from, from, to);
                    }
                }
            }
        }
    }

    private void finish(ConsumerState consumer, int row, int from, int to) {
        consumer.selector.ack(from, to);
        write.amend(row, from, to);
        ledger.freeFinished(from, to);
    }
}
