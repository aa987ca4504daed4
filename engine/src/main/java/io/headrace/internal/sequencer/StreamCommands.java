package io.headrace.internal.sequencer;

import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;

/** The commands that concern the whole job: its version, its failure and its end. */
final class StreamCommands {
    private final Ledger ledger;
    private final UpstreamWatch upstream;
    private final Explanations explanations;

    StreamCommands(Ledger ledger, UpstreamWatch upstream, Explanations explanations) {
        this.ledger = ledger;
        this.upstream = upstream;
        this.explanations = explanations;
    }

    Outcome advance(Decoder in) {
        long version = Arguments.version(in);
        in.expectEnd();
        ledger.tables.catalog().advance(version);
        return Outcome.DONE;
    }

    Outcome fail(Decoder in) {
        String reason = Arguments.reason(in);
        in.expectEnd();
        ledger.tables.catalog().fail(reason);
        return Outcome.DONE;
    }

    Outcome join(Session session, Decoder in, Encoder reply) {
        in.expectEnd();
        if (ledger.size() == 0) {
            return Outcome.DONE;
        }
        for (ConsumerState consumer : ledger.consumers) {
            if (consumer.remaining() > 0 && consumer.lent() == 0 && !consumer.hasBatch()) {
                upstream.requireHope(consumer, consumer.isSealed());
            }
        }
        if (session.mayWait()) {
            return Outcome.AWAIT_EMPTY;
        }
        reply.putText("the store still has " + ledger.size() + " samples"
                + (ledger.tables.catalog().isSealed() ? ": " : " and is not sealed: ") + explanations.backlog());
        return Outcome.TIMED_OUT;
    }
}
