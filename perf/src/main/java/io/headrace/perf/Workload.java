package io.headrace.perf;

import static io.headrace.perf.Lane.JVM;
import static io.headrace.perf.Lane.PROCESS;
import static io.headrace.perf.Lane.PYTHON;

import java.io.IOException;
import java.util.EnumSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Everything that can be timed, with the lanes and shapes that each has. */
enum Workload {
    RELAY,
    COLD,
    ROLLOUT,
    TRANSITIONS,
    STACKS,
    ADAPTERS,
    TABLE,
    SCALE,
    BATCHES,
    LATENCY,
    IDLE,
    RESUME,
    HEAP,
    PIPELINE,
    REPLAY,
    CREATE,
    ALLGATHER,
    GPU,
    LARGE,
    PEERS,
    REMOTE,
    VERL,
    /** The table of targets: all that needs no GPU, no 9 GiB of memory and no Ray. */
    ALL;

    private static final Set<Workload> TARGETS = EnumSet.complementOf(EnumSet.of(GPU, LARGE, PEERS, REMOTE, VERL, ALL));

    List<Lane> lanes() {
        return switch (this) {
            case RELAY -> List.of(JVM, PROCESS, PYTHON);
            case SCALE, BATCHES -> List.of(JVM, PROCESS);
            case COLD, ROLLOUT, TRANSITIONS, STACKS, ADAPTERS, TABLE, PIPELINE, REPLAY, CREATE, PEERS, REMOTE, VERL ->
                List.of(PYTHON);
            case LATENCY, IDLE, HEAP -> List.of(PROCESS);
            case RESUME, GPU -> List.of(JVM);
            case ALLGATHER -> List.of(Lane.SHM, Lane.TCP);
            case LARGE -> List.of(PROCESS, PYTHON);
            case ALL -> List.of(Lane.values());
        };
    }

    List<String> shapes() {
        return switch (this) {
            case RELAY, PEERS -> List.of("single", "small", "tokens", "frames");
            case COLD -> List.of("small", "tokens", "keyed");
            case ROLLOUT -> List.of("ragged", "keyed", "one-by-one");
            case TRANSITIONS ->
                List.of("small-add", "small-uniform", "small-priority", "atari-add", "atari-uniform", "atari-priority");
            case STACKS -> List.of("bytes", "draw");
            case VERL -> List.of("one-node", "two-nodes");
            case ADAPTERS -> List.of("torchrl-small", "torchrl-priority", "torchrl-atari", "sb3-small", "sb3-atari");
            case TABLE -> List.of("scan", "upsert", "publish", "latest");
            case SCALE, HEAP -> List.of("small");
            case LATENCY, IDLE, CREATE -> List.of("single");
            case BATCHES -> BatchesWorkload.SHAPES;
            case PIPELINE -> List.of("small", "tokens");
            case REMOTE -> List.of("small", "tokens", "frames", "crowd");
            case REPLAY -> List.of("uniform", "prioritized");
            case RESUME -> List.of("single", "small");
            case ALLGATHER -> List.of("1KiB", "1MiB", "64MiB");
            case GPU -> List.of("64MiB");
            case LARGE -> List.of("tokens");
            case ALL ->
                TARGETS.stream()
                        .flatMap(each -> each.shapes().stream())
                        .distinct()
                        .toList();
        };
    }

    /** Runs those of the lanes and shapes that it has. */
    void run(List<Lane> lanes, List<String> shapes, Report report) throws IOException, InterruptedException {
        if (this == ALL) {
            for (Workload each : TARGETS) {
                each.run(lanes, shapes, report);
            }
        } else if (this == PEERS && shapes.equals(shapes())) {
            // In one process, which then has all that its chart needs.
            PythonWorkload.run(toString()).forEach(report::add);
        } else {
            for (Lane lane : lanes().stream().filter(lanes::contains).toList()) {
                for (String shape : shapes().stream().filter(shapes::contains).toList()) {
                    run(lane, shape).forEach(report::add);
                }
            }
        }
    }

    private List<Result> run(Lane lane, String shape) throws IOException, InterruptedException {
        if (lane == PYTHON) {
            return PythonWorkload.run(toString(), "--shape", shape);
        }
        return switch (this) {
            case RELAY -> RelayWorkload.run(lane, Shape.named(shape));
            case SCALE -> ScaleWorkload.run(lane);
            case BATCHES -> List.of(BatchesWorkload.run(lane, shape));
            case LATENCY -> List.of(LatencyWorkload.run());
            case IDLE -> IdleWorkload.run();
            case RESUME -> List.of(ResumeWorkload.run(Shape.named(shape)));
            case HEAP -> List.of(HeapWorkload.run());
            case ALLGATHER -> AllGatherWorkload.run(lane, shape);
            case GPU -> List.of(GpuWorkload.run(shape));
            case LARGE -> List.of(LargeWorkload.run());
            default -> throw new IllegalArgumentException(this + " has no lane " + lane);
        };
    }

    @Override
    public String toString() {
        return name().toLowerCase(Locale.ROOT);
    }
}
