package io.headrace;

import io.headrace.error.BadInputException;
import io.headrace.internal.client.AckOptions;
import io.headrace.internal.client.Attachment;
import io.headrace.internal.client.Calls;
import io.headrace.internal.client.Manifest;
import io.headrace.internal.client.Stages;
import io.headrace.internal.client.TakeArguments;
import io.headrace.internal.layout.BatchFact;
import io.headrace.internal.layout.CommandLayout;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Samples lent to one worker, until it acks or releases them, or dies. A batch closed without an ack is released. */
public final class Batch extends Samples {
    private final Columns results = new Columns();
    private final AckOptions options = new AckOptions();
    private Stages.@Nullable Stage stage;

    /** An empty holder, for {@link Client#take(String, Batch, Duration)}. */
    public Batch() {
        super(new Manifest());
    }

    TakeResult take(Attachment attachment, String consumer, TakeArguments.Wanted wanted, long timeoutNs, int flags) {
        if (isHeld()) {
            throw new IllegalStateException("this batch is still held: ack or release it before taking into it again");
        }
        options.clear();
        int status;
        do {
            stage = attachment.stage(consumer);
            status = attachment.take(stage, wanted, manifest, results.write, timeoutNs, flags);
        } while (status == CommandLayout.ENDED && attachment.hasSuccessor(stage));
        if (status != CommandLayout.OK) {
            return status == CommandLayout.ENDED ? TakeResult.ENDED : TakeResult.TIMED_OUT;
        }
        onHeld();
        return TakeResult.READY;
    }

    /** Whether it has been taken, and not yet acked or released. */
    boolean isHeld() {
        return manifest.isHeld();
    }

    /** The step that this is a share of, from 0 up; or -1 if the take named no rank. A share can be short, or empty. */
    public long step() {
        return manifest.facts().getLong(BatchFact.STEP, 0);
    }

    /** Null for the default partition, and for a mix: see {@link #partition(int)}. */
    public @Nullable String partition() {
        return manifest.facts().getText(BatchFact.PARTITION);
    }

    /** The chance that one draw had of being this row's sample, before the batch was made; 1 for the oldest first. */
    public double probability(int row) {
        return manifest.facts().getDouble(BatchFact.PROBABILITY, Objects.checkIndex(row, size()));
    }

    /**
     * The row's importance weight: its probability to the power {@code -beta}, over the largest such that any sample
     * which could be drawn has. It is 1 unless draws are by priority. In a mix it leaves the shares as they are.
     */
    public double weight(int row, double beta) {
        if (!(beta >= 0 && Double.isFinite(beta))) {
            throw new BadInputException("beta must be a finite number, 0 or more, not " + beta);
        }
        return Math.pow(manifest.facts().getDouble(BatchFact.WEIGHT, Objects.checkIndex(row, size())), beta);
    }

    /** The step of its episode at which this row's chunk begins; 0 for a consumer with no chunks. */
    public int start(int row) {
        return (int) manifest.facts().getLong(BatchFact.START, Objects.checkIndex(row, size()));
    }

    /** Its rows in order, in parts of at most this many. */
    public List<Minibatch> minibatches(int size) {
        return minibatches(Minibatching.ofSize(size));
    }

    /**
     * Parts that between them have each row once in each epoch. Under ranks, every rank gets the same number of them,
     * whatever its seed. A part is empty only if the share has fewer rows than that.
     */
    public List<Minibatch> minibatches(Minibatching how) {
        manifest.attachment();
        return how.cut(this, Objects.requireNonNull(stage).spec());
    }

    /** This stage's new fields, with a value for every row. They land with the ack, exactly once. */
    public Columns results() {
        return results;
    }

    /** Like {@link #results()}, but a wait for room ends in {@link io.headrace.error.StoreFullException}. */
    public Columns results(Duration timeout) {
        results.write.setTimeoutNs(Calls.nanos(timeout));
        return results;
    }

    /**
     * Marks a row for another turn: its results land, and it comes back to this consumer. That is no redelivery, later
     * stages wait for the last turn, and the sample keeps the version of its first. Its group, if taken whole, goes with it.
     */
    public void again(int row) {
        options.setVerdict(Objects.checkIndex(row, size()), size(), CommandLayout.VERDICT_AGAIN);
    }

    /** How long the rows that are marked for {@link #retry} wait. By default 1 s, and twice as long each time, up to a minute. */
    public void delay(Duration delay) {
        if (delay.isNegative()) {
            throw new BadInputException("a delay cannot be negative");
        }
        options.setDelay(Calls.nanos(delay));
    }

    /** Marks a row to be given back by the ack, without its results, after a {@link #delay}. Its group, if taken whole, goes with it. */
    public void retry(int row) {
        options.setVerdict(Objects.checkIndex(row, size()), size(), CommandLayout.VERDICT_RETRY);
    }

    /** Marks a row to be removed by the ack, for every consumer. Its group goes with it. */
    public void drop(int row) {
        options.setVerdict(Objects.checkIndex(row, size()), size(), CommandLayout.VERDICT_DROP);
    }

    /** A new priority for each row, to land with the ack. It saves a call of {@link Client#prioritize}. */
    public void priorities(double[] priorities) {
        if (priorities.length != size()) {
            throw new BadInputException("there are " + priorities.length + " priorities for " + size() + " samples");
        }
        options.setPriorities(priorities);
    }

    /**
     * Done. If it throws, nothing has changed, and the batch can be read until it is closed.
     *
     * @throws io.headrace.error.BatchExpiredException if it was held past the consumer's ack timeout
     */
    public void ack() {
        manifest.attachment().ack(manifest, results.write, options);
    }

    /**
     * Acks the first rows, and gives the others back unused. They do not count as delivered, and nor does any row that
     * is marked for {@link #retry}. A group that is cut goes back whole.
     */
    public void ackFirst(int rows) {
        for (int row = Objects.checkIndex(rows, size() + 1); row < size(); row++) {
            retry(row);
        }
        options.setUnseen();
        ack();
    }

    void ackAndEndView() {
        manifest.attachment().ackAndEndView(manifest, results.write, options);
    }

    /** Acks a batch with no results. Returns the source's next if the same call could bring it, and otherwise null. */
    @Nullable
    Batch ackAndTake(Source source) {
        if (source.isPlain()) {
            options.askForNext(source.wanted.partition());
        }
        Attachment attachment = manifest.attachment();
        Batch next = new Batch();
        if (!attachment.ackAndTake(
                manifest, results.write, options, Objects.requireNonNull(stage), next.manifest, next.results.write)) {
            return null;
        }
        next.stage = stage;
        next.onHeld();
        return next;
    }

    /** Gives the samples back, for any worker to take. Does nothing if the batch is no longer held. */
    public void release() {
        results.write.abandon();
        manifest.release();
    }

    /**
     * Checks a batch that was taken ahead of its use, and starts its ack timeout again. Returns false if it has expired,
     * or has samples that have since gone stale or been dropped or cleared: then {@link #releaseUnused} it, and take
     * again. A rank gets what is left of the same share.
     */
    public boolean renew() {
        return manifest.renew();
    }

    /** Like {@link #release}, for a batch that no work was tried on. It does not count as a delivery. */
    public void releaseUnused() {
        results.write.abandon();
        manifest.releaseUnseen();
    }

    @Override
    public void close() {
        results.write.close(manifest);
    }
}
