package io.headrace.pacing;

import static io.headrace.pacing.Rational.ONE;
import static io.headrace.pacing.Rational.exactly;

import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;

/** Works out one plan. The first check to fail is the refusal, so the order of the checks is part of the contract. */
final class Planner {
    static final String SUPPLY = "accepted_episodes_per_second";
    static final String DEMAND = "training_chunks_per_second";
    static final String MIN_REUSE = "min_chunks_per_episode";
    static final String MAX_REUSE = "max_chunks_per_episode";
    static final String HARD_REUSE = "hard_max_chunks_per_episode";
    static final String QUALIFIED = "qualified";
    static final String PROFILE = "profile_id";
    static final String SCOPE = "scope";
    static final String MEASUREMENT_SCOPE = "measurement_scope";
    static final String BATCH = "batch_size";
    static final String ENVS = "producer_envs";
    static final String MIN_CACHE = "min_cache_episodes";
    static final String LATENCY = "first_publication_p95_seconds";
    static final String SAFETY = "latency_safety_factor";
    static final String MEMORY = "cache_memory_bytes";
    static final String EPISODE_BYTES = "bytes_per_episode";

    // A measurement may be given whole. Only its active rates are used: a paced job's wall rates are the plan's own
    // doing.
    private static final String MEASURED_SUPPLY = "accepted_episodes_per_active_second";
    private static final String MEASURED_DEMAND = "training_chunks_per_active_second";

    private static final List<String> NAMES = List.of(
            SUPPLY,
            DEMAND,
            MIN_REUSE,
            MAX_REUSE,
            HARD_REUSE,
            QUALIFIED,
            PROFILE,
            SCOPE,
            MEASUREMENT_SCOPE,
            BATCH,
            ENVS,
            MIN_CACHE,
            LATENCY,
            SAFETY,
            MEMORY,
            EPISODE_BYTES,
            MEASURED_SUPPLY,
            MEASURED_DEMAND,
            "accepted_episodes_per_wall_second",
            "training_chunks_per_wall_second",
            "window_seconds");
    private static final String UNSPECIFIED = "unspecified";
    private static final double DEFAULT_SAFETY = 1.25;

    private final Inputs inputs;
    private final Rational supply;
    private final Rational demand;
    private final long minReuse;
    private final long maxReuse;
    private final long hardReuse;
    private final boolean qualified;
    private final String profile;
    private final String scope;
    private final String measurementScope;
    private final long batch;
    private final long envs;
    private final long minCache;
    /** How long the buffer must feed the learner while producers start. */
    private final Rational leadSeconds;

    private record Buffer(long episodes, OptionalLong bytes, boolean isCutDown) {}

    Planner(Map<String, ? extends @Nullable Object> values) {
        inputs = new Inputs(values, NAMES);
        supply = rate(SUPPLY, MEASURED_SUPPLY);
        demand = rate(DEMAND, MEASURED_DEMAND);
        minReuse = inputs.count(MIN_REUSE, 1);
        maxReuse = inputs.count(MAX_REUSE, 1);
        hardReuse = inputs.count(HARD_REUSE, 1);
        if (minReuse > maxReuse || maxReuse > hardReuse) {
            throw new RefusalException(
                    "bounds_order",
                    "the least, most and hard limit of chunks per episode must come in that order, not " + minReuse
                            + ", " + maxReuse + " and " + hardReuse);
        }
        qualified = inputs.flag(QUALIFIED);
        profile = inputs.text(PROFILE);
        scope = inputs.text(SCOPE);
        measurementScope = inputs.has(MEASUREMENT_SCOPE) ? inputs.text(MEASUREMENT_SCOPE) : UNSPECIFIED;
        batch = inputs.count(BATCH, 1);
        envs = inputs.count(ENVS, 1);
        minCache = inputs.has(MIN_CACHE) ? inputs.count(MIN_CACHE, 1) : 1;
        leadSeconds =
                inputs.real(LATENCY).times(inputs.has(SAFETY) ? inputs.realFrom(SAFETY, 1) : exactly(DEFAULT_SAFETY));
    }

    private Rational rate(String name, String measuredName) {
        if (inputs.has(name) && inputs.has(measuredName)) {
            throw new RefusalException(name, "`" + name + "` and `" + measuredName + "` are one input; give only one");
        }
        return inputs.real(inputs.has(measuredName) ? measuredName : name);
    }

    Plan plan() {
        Rational balance = demand.over(supply);
        double reportedBalance = representable(balance.nearest(), "balance_out_of_range", "the ratio of the two rates");
        long reuse = Math.max(minReuse, balance.min(exactly(maxReuse)).floor().longValueExact());
        Buffer buffer = buffer(reuse);
        long draws = count(exactly(buffer.episodes).times(exactly(reuse)).floor(), "chunk_budget_overflow", "draws");

        Rational sustainable = exactly((buffer.episodes - envs) * reuse).over(leadSeconds);
        double cap = representable(demand.min(sustainable).down(), "active_cap_underflow", "the cap on draws");
        Rational offered = supply.times(exactly(reuse));
        Rational target = exactly(cap).min(offered);
        double updates =
                representable(target.over(exactly(batch)).down(), "update_target_underflow", "the rate of updates");
        double episodes = representable(
                target.over(exactly(reuse)).down(), "publication_target_underflow", "the rate of episodes");
        Rational trainingDuty = target.over(demand);
        Rational producerDuty = target.over(offered);
        return new Plan(
                reuse,
                hardReuse,
                reportedBalance,
                batch,
                envs,
                buffer.episodes,
                buffer.bytes,
                draws,
                draws / batch,
                draws % batch,
                Math.max(batch, exactly(cap).times(leadSeconds).ceiling().longValueExact()),
                cap,
                target.down(),
                updates,
                episodes,
                trainingDuty.nearest(),
                representable(producerDuty.nearest(), "producer_duty_underflow", "the producers' share of work"),
                ONE.minus(trainingDuty).nearest(),
                ONE.minus(producerDuty).nearest(),
                profile,
                scope,
                qualified,
                measurementScope,
                notes(balance, buffer));
    }

    private Buffer buffer(long reuse) {
        long least = roomFor(exactly(batch).over(exactly(reuse)), minCache);
        long wanted = roomFor(demand.times(leadSeconds).over(exactly(reuse)), least);
        if (inputs.isNull(MEMORY) != inputs.isNull(EPISODE_BYTES)) {
            throw new RefusalException(
                    "memory_pair", "give both `" + MEMORY + "` and `" + EPISODE_BYTES + "`, or neither");
        }
        if (inputs.isNull(MEMORY)) {
            return new Buffer(wanted, OptionalLong.empty(), false);
        }
        long memory = inputs.count(MEMORY, 1);
        long episodeBytes = inputs.count(EPISODE_BYTES, 1);
        long fit = memory / episodeBytes / envs * envs;
        if (fit < least) {
            throw new RefusalException(
                    "memory_infeasible",
                    "the buffer needs at least " + least + " episodes, which is "
                            + exactly(least).times(exactly(episodeBytes)).floor() + " bytes, but `" + MEMORY + "` is "
                            + memory);
        }
        long episodes = Math.min(wanted, fit);
        return new Buffer(episodes, OptionalLong.of(episodes * episodeBytes), fit < wanted);
    }

    /** Room for some episodes to draw from, beside those being written, in whole rounds of the producers. */
    private long roomFor(Rational drawable, long atLeast) {
        BigInteger round = BigInteger.valueOf(envs);
        BigInteger episodes = drawable.ceiling().add(round).max(BigInteger.valueOf(atLeast));
        return count(exactly(episodes).over(exactly(round)).ceiling().multiply(round), "cache_overflow", "episodes");
    }

    private List<Note> notes(Rational balance, Buffer buffer) {
        return Arrays.stream(Note.values())
                .filter(note -> switch (note) {
                    case PROVISIONAL_PROFILE -> !qualified;
                    case SUPPLY_LIMITED -> balance.exceeds(exactly(maxReuse));
                    case PRODUCTION_PACED -> exactly(minReuse).exceeds(balance);
                    case MEMORY_LIMITED -> buffer.isCutDown;
                    case REFILL_IS_HEURISTIC -> true;
                    case SCOPE_UNSPECIFIED -> measurementScope.equals(UNSPECIFIED);
                })
                .toList();
    }

    private static long count(BigInteger count, String code, String things) {
        if (count.bitLength() >= Long.SIZE) {
            throw new RefusalException(code, "the buffer would hold more than 2^63 - 1 " + things);
        }
        return count.longValue();
    }

    private static double representable(double rounded, String code, String what) {
        if (rounded == 0 || Double.isInfinite(rounded)) {
            throw new RefusalException(
                    code,
                    what + " is too " + (rounded == 0 ? "small" : "large") + " for a double; check the inputs' units");
        }
        return rounded;
    }
}
