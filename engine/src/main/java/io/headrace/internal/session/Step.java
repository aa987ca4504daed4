package io.headrace.internal.session;

import io.headrace.internal.layout.Encoder;
import org.jspecify.annotations.Nullable;

/** What a call does once it has passed its check. It may change the tables, and it cannot refuse. */
public interface Step {
    Outcome apply(Session session, Encoder reply);

    /** The step, unless something must happen first. */
    static Step unless(@Nullable Outcome obstacle, Step step) {
        return obstacle == null ? step : obstacle;
    }
}
