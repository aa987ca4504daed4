package io.headrace.internal.command;

import io.headrace.internal.flow.Departures;
import io.headrace.internal.flow.UpstreamWatch;
import io.headrace.internal.layout.Arguments;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.session.Crews;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;

/** Ends a client's work, though it stays connected: the rest of its process may be reading what it holds. */
public final class AbortCommand implements Command {
    private final Crews crews;
    private final Departures departures;
    private final UpstreamWatch upstream;

    public AbortCommand(Crews crews, Departures departures, UpstreamWatch upstream) {
        this.departures = departures;
        this.crews = crews;
        this.upstream = upstream;
    }

    @Override
    public Step check(Session session, Decoder in, Encoder reply) {
        String reason = Arguments.reason(in);
        in.expectEnd();
        return (_, _) -> {
            if (reason.isEmpty()) {
                departures.onClosed(session.place);
            } else {
                departures.onLost(session.place, session.row, "gave up (" + reason + ")");
            }
            crews.discharge(session);
            upstream.review();
            return Outcome.DONE;
        };
    }
}
