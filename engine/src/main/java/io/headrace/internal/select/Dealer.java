package io.headrace.internal.select;

import io.headrace.internal.layout.IdRuns;

/** Cuts steps into shares, for a consumer that can have ranks. */
public interface Dealer {
    /** Makes the backlog's next step, and fixes its shares. The holds must have room. */
    void dealStep(Backlog backlog, int batch, IdRuns step);

    /** For samples that are in a share. A new host calls it before they {@linkplain Selector#enter enter}. */
    void deal(int from, int to);
}
