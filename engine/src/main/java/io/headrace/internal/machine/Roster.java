package io.headrace.internal.machine;

import io.headrace.internal.delivery.Loans;
import io.headrace.internal.env.Environment;
import io.headrace.internal.flow.UpstreamWatch;
import io.headrace.internal.os.Region;
import io.headrace.internal.rings.Mailbox;
import io.headrace.internal.samples.Ledger;
import io.headrace.internal.samples.Sweeps;
import io.headrace.internal.session.Session;
import io.headrace.internal.session.Sessions;
import io.headrace.internal.table.ClientRow;
import io.headrace.internal.table.Tables;
import org.jspecify.annotations.Nullable;

/** Admits clients, and takes back what they held when they leave, die or are dropped. */
final class Roster {
    private final Tables tables;
    private final Environment environment;
    private final Sessions sessions;
    private final Loans loans;
    private final UpstreamWatch upstream;
    private final Sweeps sweeps;
    private final Ledger ledger;
    private final Region noCommand;

    Roster(Tables tables, Parts parts, Environment environment) {
        this.tables = tables;
        this.environment = environment;
        sessions = parts.sessions;
        loans = parts.loans;
        upstream = parts.upstream;
        sweeps = parts.sweeps;
        ledger = parts.ledger;
        noCommand = tables.storage().scratch(0);
    }

    void connect(int place, long pid, Mailbox mailbox) {
        ClientRow row = tables.client(place);
        if (!row.isConnected()) {
            row.connect(pid);
            tables.journal().commit();
        }
        sessions.add(new Session(place, row, mailbox, noCommand));
    }

    /** @param fault null for a client that has closed */
    void disconnect(int place, @Nullable String fault) {
        Session session = sessions.at(place);
        if (session != null) {
            sessions.remove(session);
        }
        ClientRow row = tables.client(place);
        if (row.isConnected()) {
            loans.releaseAll(place);
            if (fault != null) {
                upstream.onLost(row, fault);
                environment.warn(
                        "a client in process " + row.pid() + " " + fault + "; what it held has been taken back");
            }
            row.disconnect();
            tables.journal().commit();
        }
        upstream.review();
    }

    /** Its batches go to other workers, but it keeps its pages until it has gone: it may still be using them. */
    void dismiss(Session session, String fault) {
        environment.warn("dropped a client in process " + session.row.pid() + ", which sent " + fault);
        sessions.remove(session);
        loans.expire(session.place, false);
        upstream.onLost(session.row, "sent a malformed command");
        tables.journal().commit();
        sweeps.run();
        ledger.showGauges();
        session.mailbox.dismiss();
    }
}
