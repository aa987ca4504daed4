package io.headrace.internal.command;

import io.headrace.internal.diagnose.Explanations;
import io.headrace.internal.flow.UpstreamWatch;
import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.samples.Occupancy;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.table.Catalog;

/** The commands that concern the whole job: its version, its failure and its end. */
public final class JobCommands {
    private final Catalog catalog;
    private final Consumers consumers;
    private final Occupancy occupancy;
    private final UpstreamWatch upstream;
    private final Explanations explanations;
    private final Step advance = this::advance;
    private long version;

    public JobCommands(
            Catalog catalog,
            Consumers consumers,
            Occupancy occupancy,
            UpstreamWatch upstream,
            Explanations explanations) {
        this.catalog = catalog;
        this.consumers = consumers;
        this.occupancy = occupancy;
        this.upstream = upstream;
        this.explanations = explanations;
    }

    public Step advance(Session session, Decoder in, Encoder reply) {
        version = Arguments.version(in);
        in.expectEnd();
        return advance;
    }

    private Outcome advance(Session session, Encoder reply) {
        catalog.advance(version);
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
        if (occupancy.size() == 0) {
            return Outcome.DONE;
        }
        for (ConsumerState consumer : consumers.all()) {
            upstream.requireWorker(consumer);
            if (consumer.remaining() > 0 && consumer.lent() == 0 && !consumer.hasBatch()) {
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
