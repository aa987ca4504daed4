package io.headrace.internal.session;

import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.rings.ChannelLayout;

/** How one try at a call ends: with a reply, or parked until something changes. As a step, it changes nothing. */
public enum Outcome implements Step {
    DONE(CommandLayout.OK),
    ENDED(CommandLayout.ENDED),
    TIMED_OUT(CommandLayout.TIMED_OUT),
    REPLY_TOO_LONG(ChannelLayout.REPLY_TOO_LONG),
    /** The step has only made way, in a change that can stand by itself. Commit it, and check the call again. */
    AGAIN,
    AWAIT_BATCH,
    AWAIT_ROOM,
    AWAIT_EMPTY,
    AWAIT_REFILL,
    /** For a version, or a published value. */
    AWAIT_NEWS,
    AWAIT_CHORE;

    public final boolean isReply;
    public final int status;

    Outcome(int status) {
        isReply = true;
        this.status = status;
    }

    Outcome() {
        isReply = false;
        status = CommandLayout.TIMED_OUT;
    }

    @Override
    public Outcome apply(Session session, Encoder reply) {
        return this;
    }
}
