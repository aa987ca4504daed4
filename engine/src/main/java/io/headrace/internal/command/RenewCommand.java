package io.headrace.internal.command;

import io.headrace.internal.delivery.Loans;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.table.Holds;

/** Checks a batch that was taken ahead, as its worker is about to get it. */
public final class RenewCommand implements Command, Step {
    private final Holds holds;
    private final Loans loans;
    private int batch;

    public RenewCommand(Holds holds, Loans loans) {
        this.holds = holds;
        this.loans = loans;
    }

    @Override
    public Step check(Session session, Decoder in, Encoder reply) {
        batch = in.getInt();
        in.expectEnd();
        holds.requireBatchOf(batch, session.place);
        return this;
    }

    @Override
    public Outcome apply(Session session, Encoder reply) {
        reply.putInt(loans.renew(batch) ? 1 : 0);
        return Outcome.DONE;
    }
}
