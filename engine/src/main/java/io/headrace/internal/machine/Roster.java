package io.headrace.internal.machine;

import io.headrace.internal.delivery.Loans;
import io.headrace.internal.delivery.MissedEnds;
import io.headrace.internal.env.Environment;
import io.headrace.internal.flow.Departures;
import io.headrace.internal.flow.UpstreamWatch;
import io.headrace.internal.layout.ProcessIds;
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
    private final Departures departures;
    private final MissedEnds missedEnds;

    private final Sweeps sweeps;
    private final Ledger ledger;
    private final Region noCommand;

    Roster(Tables tables, Parts parts, Environment environment) {
        this.tables = tables;
        this.environment = environment;
        sessions = parts.sessions;
        loans = parts.loans;
        upstream = parts.upstream;
        departures = parts.departures;
        missedEnds = parts.missedEnds;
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
        Session session = new Session(place, row, mailbox, noCommand);
        sessions.add(session);
        missedEnds.onConnect(session);
    }

    /** The fault is null for a client that has closed. */
    void disconnect(int place, @Nullable String fault) {
        Session session = sessions.at(place);
        if (session != null) {
            remove(session);
        }
        ClientRow row = tables.client(place);
        if (row.isConnected()) {
            if (fault == null) {
                departures.onClosed(place);
            } else {
                departures.onLost(place, row, fault);
                environment.warn("a client in " + ProcessIds.describe(row.pid()) + " " + fault
                        + "; what it held has been taken back");
            }
            loans.releaseAll(place);
            row.disconnect();
            tables.journal().commit();
        }
        upstream.review();
    }

    /** Its batches go to other workers, but it keeps its pages until it has gone: it may still be using them. */
    void dismiss(Session session, String fault) {
        environment.warn("dropped a client in " + ProcessIds.describe(session.row.pid()) + ", which sent " + fault);
        remove(session);
        departures.onLost(session.place, session.row, "sent a malformed command");
        loans.expire(session.place, false);
        sweeps.run();
        ledger.showGauges();
        session.mailbox.dismiss();
    }

    private void remove(Session session) {
        sessions.remove(session);
        missedEnds.onGone(session);
    }
}
