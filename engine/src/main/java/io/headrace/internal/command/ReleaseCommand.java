package io.headrace.internal.command;

import io.headrace.internal.delivery.Loans;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.layout.FieldSet;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.session.Outcome;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;
import io.headrace.internal.table.Holds;

/** Lets go of a hold. A batch's samples go back to their consumer. */
public final class ReleaseCommand implements Command, Step {
    private final Holds holds;
    private final Loans loans;
    private final FieldSet kept = new FieldSet();
    private int hold;

    public ReleaseCommand(Holds holds, Loans loans) {
        this.holds = holds;
        this.loans = loans;
    }

    @Override
    public Step check(Session session, Decoder in, Encoder reply) {
        hold = in.getInt();
        kept.decodeIf(session.has(CommandLayout.KEEP_VIEW), in);
        in.expectEnd();
        if (!holds.isOwnedBy(hold, session.place)) {
            throw new MalformedException("a release of hold " + hold + ", which is not its own");
        }
        if (!kept.isEmpty() && (holds.kind(hold) == HoldLayout.GRANT || holds.kind(hold) == HoldLayout.RUN)) {
            throw new MalformedException("a view of hold " + hold + ", which has no columns");
        }
        return this;
    }

    @Override
    public Outcome apply(Session session, Encoder reply) {
        loans.release(hold, !session.has(CommandLayout.UNSEEN), kept);
        return Outcome.DONE;
    }
}
