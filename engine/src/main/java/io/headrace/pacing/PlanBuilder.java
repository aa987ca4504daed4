package io.headrace.pacing;

import java.util.HashMap;
import java.util.Map;

/** The inputs of a {@link Plan}. Those with no default must be given. Each double stands for its exact binary value. */
public final class PlanBuilder {
    private final Map<String, Object> inputs = new HashMap<>();

    PlanBuilder() {}

    /** What each side achieves while it is not waiting for the other. */
    public PlanBuilder rates(double acceptedEpisodesPerSecond, double trainingChunksPerSecond) {
        return with(Planner.SUPPLY, acceptedEpisodesPerSecond).with(Planner.DEMAND, trainingChunksPerSecond);
    }

    /** The active rates of a measurement. */
    public PlanBuilder rates(Throughput measured) {
        return rates(measured.acceptedEpisodesPerActiveSecond(), measured.trainingChunksPerActiveSecond());
    }

    /** The range of reuse that suits the task, and the reuse that must never be passed. */
    public PlanBuilder chunksPerEpisode(long min, long max, long hardMax) {
        return with(Planner.MIN_REUSE, min).with(Planner.MAX_REUSE, max).with(Planner.HARD_REUSE, hardMax);
    }

    /** Names that range, says what it applies to, and whether anyone has vouched for it. */
    public PlanBuilder profile(String id, String scope, boolean qualified) {
        return with(Planner.PROFILE, id).with(Planner.SCOPE, scope).with(Planner.QUALIFIED, qualified);
    }

    /** The conditions under which the rates were measured; {@code unspecified} by default. */
    public PlanBuilder measurementScope(String scope) {
        return with(Planner.MEASUREMENT_SCOPE, scope);
    }

    public PlanBuilder batchSize(long chunks) {
        return with(Planner.BATCH, chunks);
    }

    /** How many episodes are being written at a time. */
    public PlanBuilder producerEnvs(long envs) {
        return with(Planner.ENVS, envs);
    }

    /** The least buffer; 1 by default. */
    public PlanBuilder minCacheEpisodes(long episodes) {
        return with(Planner.MIN_CACHE, episodes);
    }

    /** How long a producer that starts now takes to publish an episode, 95 times in 100. */
    public PlanBuilder firstPublicationP95Seconds(double seconds) {
        return with(Planner.LATENCY, seconds);
    }

    /** The margin on that time; 1.25 by default. */
    public PlanBuilder latencySafetyFactor(double factor) {
        return with(Planner.SAFETY, factor);
    }

    /** Limits the buffer to what fits; no limit by default. */
    public PlanBuilder memory(long cacheMemoryBytes, long bytesPerEpisode) {
        return with(Planner.MEMORY, cacheMemoryBytes).with(Planner.EPISODE_BYTES, bytesPerEpisode);
    }

    /** Throws {@link RefusalException} for the first input or step that fails. */
    public Plan build() {
        return Plan.of(inputs);
    }

    private PlanBuilder with(String name, Object value) {
        inputs.put(name, value);
        return this;
    }
}
