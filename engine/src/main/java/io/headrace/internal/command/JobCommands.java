package io.headrace.internal.command;

import io.headrace.internal.diagnose.Explanations;
import io.headrace.internal.flow.UpstreamWatch;
import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.samples.Changes;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.samples.Occupancy;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.Publications;
import io.headrace.internal.table.Tables;

/** The commands that concern the whole job: its version, its failure and its end. */
public final class JobCommands {
    private final Catalog catalog;
    private final Consumers consumers;
    private final Occupancy occupancy;
    private final Tables tables;
    private final Changes changes;
    private final VoidVersions voidVersions;
    private final UpstreamWatch upstream;
    private final Explanations explanations;
    private final Step advance = this::advance;
    private long version;

    public JobCommands(
            Tables tables,
            VoidVersions voidVersions,
            Changes changes,
            Consumers consumers,
            Occupancy occupancy,
            UpstreamWatch upstream,
            Explanations explanations) {
        this.tables = tables;
        this.changes = changes;
        this.voidVersions = voidVersions;
        catalog = tables.catalog();
        this.consumers = consumers;
        this.occupancy = occupancy;
        this.upstream = upstream;
        this.explanations = explanations;
    }

    public Step advance(Session session, Decoder in, Encoder reply) {
        version = Arguments.version(in);
        in.expectEnd();
        return session.has(CommandLayout.REWIND) ? (_, _) -> rewind() : advance;
    }

    /** A sweep then drops the samples. */
    private Outcome rewind() {
        long highest = version;
        for (Publications.Value value : tables.publications().all()) {
            highest = Math.max(highest, value.version());
            if (value.version() > version) {
                tables.publications().remove(value);
            }
        }
        rewindTo(version, highest);
        catalog.words().set(CatalogLayout.REWIND_IS_DUE, 1);
        return Outcome.DONE;
    }

    /** Sets the version. From now on, a sample that is written to under one above it, up to the highest, is dropped. */
    void rewindTo(long kept, long highest) {
        voidVersions.onRewind(kept, highest);
        changes.noteNews();
    }

    public Step awaitVersion(Session session, Decoder in, Encoder reply) {
        long wanted = Arguments.version(in);
        in.expectEnd();
        if (catalog.version() >= wanted) {
            reply.putLong(catalog.version());
            return Outcome.DONE;
        }
        if (session.mayWait()) {
            return Outcome.AWAIT_NEWS;
        }
        reply.putText("the store's version is " + catalog.version() + ", and has not been advanced to " + wanted);
        return Outcome.TIMED_OUT;
    }

    public Step awaitChange(Session session, Decoder in, Encoder reply) {
        long seen = in.getLong();
        in.expectEnd();
        if (changes.ofSamples() > seen) {
            reply.putLong(changes.ofSamples());
            return Outcome.DONE;
        }
        if (session.mayWait()) {
            changes.awaitSamples();
            return Outcome.AWAIT_NEWS;
        }
        reply.putText("the store's count of changes is " + changes.ofSamples() + ", and has not passed " + seen);
        return Outcome.TIMED_OUT;
    }

    private Outcome advance(Session session, Encoder reply) {
        catalog.advance(version);
        changes.noteNews();
        return Outcome.DONE;
    }

    public Step fail(Session session, Decoder in, Encoder reply) {
        String reason = Arguments.reason(in);
        in.expectEnd();
        return (_, _) -> {
            catalog.fail(reason);
            return Outcome.DONE;
        };
    }

    public Step join(Session session, Decoder in, Encoder reply) {
        in.expectEnd();
        if (consumers.unfinished() == 0) {
            return Outcome.DONE;
        }
        for (ConsumerState consumer : consumers.essential()) {
            upstream.requireWorker(consumer);
            if (consumer.remaining() > 0 && consumer.lent() + consumer.delayed() == 0 && !consumer.hasBatch()) {
                upstream.requireHope(consumer, consumer.isSealed());
            }
        }
        if (session.mayWait()) {
            return Outcome.AWAIT_EMPTY;
        }
        reply.putText("the store still has " + occupancy.size() + " samples"
                + (catalog.isSealed() ? ": " : " and is not sealed: ") + explanations.backlog());
        return Outcome.TIMED_OUT;
    }
}
