package io.headrace.perf;

import io.headrace.internal.os.Resources;
import io.headrace.perf.micro.Micro;
import io.headrace.spec.ByteSize;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/** One workload's cycle without its floor, for {@code compare} to time on two builds. */
public record Subject(String workload, Lane lane, String shape) {
    /** A first answer, which says that the build has no such workload. */
    public static final long LACKING = -1;

    public static List<Subject> all() {
        return Stream.of(
                        each("micro", List.of(Lane.JVM), Micro.names()),
                        each("relay", Workload.RELAY.lanes(), Workload.RELAY.shapes()),
                        each("cold", List.of(Lane.PYTHON), List.of("small")),
                        each("rollout", List.of(Lane.PYTHON), Workload.ROLLOUT.shapes()),
                        each("transitions", List.of(Lane.PYTHON), Workload.TRANSITIONS.shapes()),
                        each("scale", List.of(Lane.PROCESS), List.of("small", "shuffled")),
                        each("batches", List.of(Lane.PROCESS), Workload.BATCHES.shapes()),
                        each("replay", List.of(Lane.PROCESS), List.of("uniform", "prioritized")),
                        each("allgather", Workload.ALLGATHER.lanes(), List.of("1KiB", "1MiB")))
                .flatMap(List::stream)
                .toList();
    }

    private static List<Subject> each(String workload, List<Lane> lanes, List<String> shapes) {
        return lanes.stream()
                .flatMap(lane -> shapes.stream().map(shape -> new Subject(workload, lane, shape)))
                .toList();
    }

    /** Whether two threads spin for each other, and so need a core each. */
    public boolean needsTwoCores() {
        return !workload.equals("micro");
    }

    /** Whether only a process's first cycles count. */
    public boolean isCold() {
        return workload.equals("cold");
    }

    /** Answers once when it is ready, and then each count of cycles with the nanoseconds that they took. */
    static void main(String[] arguments) throws IOException {
        try (Resources resources = new Resources()) {
            Task task;
            try {
                task = new Subject(arguments[0], Lane.valueOf(arguments[1]), arguments[2]).start(resources);
                task.timeNs(1);
            } catch (LinkageError _) {
                System.out.println(LACKING);
                return;
            }
            System.out.println(0);
            ChildJvm.requests()
                    .mapToInt(Integer::parseInt)
                    .mapToLong(task::timeNs)
                    .forEach(System.out::println);
        }
    }

    private Task start(Resources resources) throws IOException {
        return switch (workload) {
            case "micro" -> Micro.start(shape, resources);
            case "relay" -> {
                Rig rig = resources.add(Rig.of(lane, Shape.named(shape), Rig.DEFAULT_CAPACITY));
                yield Task.repeating(new Relay(rig.client(), Shape.named(shape)));
            }
            case "scale" -> ScaleWorkload.crowded(lane, shape, resources);
            case "batches" -> BatchesWorkload.relay(lane, shape, resources);
            case "replay" -> Task.repeating(resources.add(new Replay(lane, shape, 4096)));
            case "allgather" -> {
                Path meeting = Scratch.deletedAtExit(Files.createTempDirectory("headrace-bench"));
                yield resources
                        .add(AllGatherWorkload.ranks(lane, meeting, ByteSize.parse(shape)))
                        .task("allgather");
            }
            default -> throw new IllegalArgumentException(workload);
        };
    }

    @Override
    public String toString() {
        return workload + " " + lane + " " + shape;
    }
}
