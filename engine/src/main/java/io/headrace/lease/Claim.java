package io.headrace.lease;

import io.headrace.error.HeadraceException;
import io.headrace.internal.peers.Texts;
import io.headrace.lease.Ledger.Grant;
import io.headrace.lease.Ledger.Outcome;
import java.lang.System.Logger.Level;

/** This peer's lease on one shard. It is renewed in the background until completed or closed, even if work hangs. */
public final class Claim implements AutoCloseable {
    private static final System.Logger LOG = System.getLogger(Claim.class.getName());

    private final Ledger ledger;
    private final Grant grant;
    private final Microshard shard;
    private volatile boolean ended;
    private volatile boolean expired;

    Claim(Ledger ledger, Grant grant, Microshard shard) {
        this.ledger = ledger;
        this.grant = grant;
        this.shard = shard;
    }

    public Microshard shard() {
        return shard;
    }

    /** How many times the shard was granted before. Above 0, some of its work may already have been done. */
    public int earlierGrants() {
        return grant.number();
    }

    /** Whether the lease is known to have expired, which makes further work on the shard a waste. It does no I/O. */
    public boolean hasExpired() {
        return expired;
    }

    /**
     * Records that the shard is finished. After an error from the rendezvous it can be called again.
     *
     * @return false if the completion is refused, because the lease expired first and the shard is granted anew
     */
    public boolean complete() {
        return end(Outcome.DONE) == Outcome.DONE;
    }

    /** Gives the shard back unless it was completed, so that another peer need not wait for the lease to expire. */
    @Override
    public void close() {
        if (!ended) {
            ended = true; // Renewals stop even if the rendezvous cannot be told.
            end(Outcome.EXPIRED);
        }
    }

    boolean hasEnded() {
        return ended;
    }

    void renew() {
        if (ended || expired) {
            return;
        }
        try {
            ledger.renew(grant);
            if (ledger.outcome(grant).orElse(null) == Outcome.EXPIRED) {
                expired = true;
            }
        } catch (HeadraceException e) {
            if (!ended) {
                LOG.log(Level.WARNING, "cannot renew the lease on " + Texts.quote(shard.id()) + ": " + e.getMessage());
            }
        }
    }

    private Outcome end(Outcome proposal) {
        Outcome outcome = ledger.settle(grant, proposal);
        expired = outcome == Outcome.EXPIRED;
        ended = true;
        return outcome;
    }
}
