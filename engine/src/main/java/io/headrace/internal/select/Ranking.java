package io.headrace.internal.select;

import org.jspecify.annotations.Nullable;

/** Those of a consumer's backlogs that can make a batch, kept so that choosing one does not look at them all. */
sealed interface Ranking permits OldestBacklog, BacklogLottery {
    /** For one that is not there. One that changes must be removed, and put again. */
    void put(Backlog backlog);

    /** It need not be there. */
    void remove(Backlog backlog);

    @Nullable
    Backlog first();
}
