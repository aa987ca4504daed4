package io.headrace.lease;

import io.headrace.error.BadInputException;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;

/**
 * Plans leases, as a pure function of its inputs. Window ids and budgets are unsigned.
 *
 * <p>A refusal is a {@link BadInputException} whose first word is the name of the input at fault, such as
 * {@code budget_work_units}. Sums past 2^64 - 1 and times outside the years 0001 to 9999 are refused.
 */
public final class LeasePlanner {
    private static final Instant EARLIEST = Instant.parse("0001-01-01T00:00:00Z");
    private static final Instant LATEST = Instant.parse("9999-12-31T23:59:59.999999999Z");

    private final LeaseConfig config;

    public LeasePlanner(LeaseConfig config) {
        this.config = config;
    }

    /**
     * Selects shards for one peer, with no regard to the others: two peers may hold one shard, and a shard may go
     * unheld. It goes through the shards by H(peer id, shard id), greatest first, and takes each that fits the budget, up
     * to {@code maxMicroshardsPerLease}. The first is taken whatever it costs.
     *
     * <p>H is {@code 1220} and the hex SHA-256 of its arguments as a CBOR array in the shortest form. The lease's id is
     * H(the six ids, window, selected ids). Its assignment hash is H(lease id, the six ids, window, granted at, expires
     * at, budget, selected ids), with times as ISO 8601 text in UTC.
     */
    public PlannedLease plan(
            LeaseIds ids, long windowId, Instant grantedAt, long budgetWorkUnits, List<Microshard> shards) {
        requireBudget(budgetWorkUnits);
        requireShards(shards);
        return lease(ids, windowId, grantedAt, budgetWorkUnits, select(ids.peerId(), budgetWorkUnits, shards));
    }

    /**
     * Divides the shards, whose ids must differ, among all the peers. Every peer that is given the same inputs, in any
     * order, computes the same plan. Only the budgets limit a lease, and not {@code maxMicroshardsPerLease}.
     *
     * <ul>
     *   <li>Every shard is in a lease if the budgets add up to the total cost plus one largest shard for each peer.
     *   <li>Each peer's load is within one largest shard of its share: the total cost in proportion to its budget, or
     *       that budget if it is less. The exception is that a peer with room takes what the others cannot afford.
     *   <li>Each window is another shuffle.
     *   <li>When a peer joins or leaves, little more than its own share moves: with 4,000 shards and up to 16 peers,
     *       under 6% of the shards more.
     * </ul>
     */
    public WindowPlan planWindow(long windowId, Map<String, Long> budgetsByPeer, List<Microshard> shards) {
        if (budgetsByPeer.isEmpty()) {
            throw new BadInputException("peers must not be empty");
        }
        budgetsByPeer.values().forEach(LeasePlanner::requireBudget);
        requireShards(shards);
        var division = new WindowDivision(config, windowId, budgetsByPeer, shards);
        return new WindowPlan(this, windowId, budgetsByPeer, division.shardsByPeer(), division.leftOver());
    }

    PlannedLease lease(LeaseIds ids, long windowId, Instant grantedAt, long budgetWorkUnits, List<Microshard> shards) {
        Instant expiresAt = expiry(grantedAt);
        List<String> selected = shards.stream().map(Microshard::id).toList();
        String leaseId = new CborHash()
                .array(8)
                .texts(ids.inOrder())
                .integer(windowId)
                .array(selected.size())
                .texts(selected)
                .multihash();
        // Instant.toString is the form that the hash is defined on: UTC, with 0, 3, 6 or 9 digits of fraction.
        String assignmentHash = new CborHash()
                .array(12)
                .text(leaseId)
                .texts(ids.inOrder())
                .integer(windowId)
                .text(grantedAt.toString())
                .text(expiresAt.toString())
                .integer(budgetWorkUnits)
                .array(selected.size())
                .texts(selected)
                .multihash();
        return new PlannedLease(
                new Lease(leaseId, assignmentHash, ids, windowId, grantedAt, expiresAt, budgetWorkUnits, selected),
                shards,
                Unsigned.sum(shards, "costs", config::cost),
                Unsigned.sum(shards, "estimated_examples", Microshard::estimatedExamples),
                Unsigned.sum(shards, "estimated_tokens", Microshard::estimatedTokens),
                Unsigned.sum(shards, "estimated_bytes", Microshard::estimatedBytes));
    }

    private List<Microshard> select(String peerId, long budgetWorkUnits, List<Microshard> shards) {
        var hash = new CborHash();
        List<Ranked<Microshard>> ranking = Ranked.sort(
                shards,
                shard -> hash.array(2).text(peerId).text(shard.id()).digest(),
                Comparator.comparingLong(Microshard::ordinal));
        List<Microshard> selected = new ArrayList<>();
        long budgetLeft = budgetWorkUnits;
        for (Ranked<Microshard> ranked : ranking) {
            if (selected.size() == config.maxMicroshardsPerLease()) {
                break;
            }
            long cost = config.cost(ranked.item());
            if (selected.isEmpty() || !Unsigned.less(budgetLeft, cost)) {
                selected.add(ranked.item());
                budgetLeft -= Unsigned.min(cost, budgetLeft);
            }
        }
        return selected;
    }

    private Instant expiry(Instant grantedAt) {
        if (grantedAt.isBefore(EARLIEST) || grantedAt.isAfter(LATEST)) {
            throw new BadInputException("granted_at must lie in the years 0001 to 9999, not at " + grantedAt);
        }
        if (config.leaseDurationSeconds() > grantedAt.until(LATEST, ChronoUnit.SECONDS)) {
            throw new BadInputException("lease_duration_seconds makes the lease expire after the year 9999");
        }
        return grantedAt.plusSeconds(config.leaseDurationSeconds());
    }

    private static void requireBudget(long budgetWorkUnits) {
        if (budgetWorkUnits == 0) {
            throw new BadInputException("budget_work_units must be at least 1");
        }
    }

    private static void requireShards(List<Microshard> shards) {
        if (shards.isEmpty()) {
            throw new BadInputException("microshards must not be empty");
        }
    }
}
