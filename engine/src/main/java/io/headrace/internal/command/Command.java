package io.headrace.internal.command;

import io.headrace.internal.layout.Decoder;
import io.headrace.internal.layout.Encoder;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Step;

/**
 * One opcode. Its check reads the call and the store, and either refuses, or returns the {@link Step} to apply. The
 * journal is locked meanwhile, so a refusal leaves nothing behind.
 *
 * <p>The step runs next, with nothing between, so the two may share the command's own fields. A parked call is checked
 * again from its first byte. Calls that a job makes all the time return a step that they keep, and allocate nothing.
 */
public interface Command {
    Step check(Session session, Decoder in, Encoder reply);
}
