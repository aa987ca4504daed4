package io.headrace.internal.command;

import io.headrace.internal.session.Session;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.ClientRow;

/**
 * Tells the writes that a rewind has rolled back. Until the job reaches a version again, its number says so. After that
 * only the writer's process does: one of its clients read weights of that version before the rewind, and none has read
 * any that were published since. Threads share weights, so a client alone would not tell.
 */
public final class VoidVersions {
    private final Catalog catalog;
    private final Sessions sessions;

    public VoidVersions(Catalog catalog, Sessions sessions) {
        this.catalog = catalog;
        this.sessions = sessions;
    }

    boolean isVoid(Session writer, long version) {
        for (int i = 0; catalog.mayBeVoid(version) && i < sessions.count(); i++) {
            ClientRow other = sessions.get(i).row;
            if (other.pid() == writer.row.pid() && other.voidVersion() == version) {
                return true;
            }
        }
        return catalog.isVoid(version);
    }

    void onPublished(Session publisher) {
        publisher.row.forgetVoidVersion();
    }

    /** @param rewindsBefore the count of rewinds when the value was published */
    void onRead(Session reader, long version, long rewindsBefore) {
        for (int i = 0; rewindsBefore > 0 && rewindsBefore == catalog.rewinds() && i < sessions.count(); i++) {
            ClientRow other = sessions.get(i).row;
            if (other.pid() == reader.row.pid()) {
                other.forgetVoidVersion();
            }
        }
        reader.row.noteVersionRead(version);
    }

    void onRewind(long kept, long highest) {
        catalog.rewind(kept, highest);
        for (int i = 0; i < sessions.count(); i++) {
            sessions.get(i).row.voidVersionAbove(kept);
        }
    }
}
