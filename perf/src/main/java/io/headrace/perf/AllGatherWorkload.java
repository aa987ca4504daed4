package io.headrace.perf;

import io.headrace.perf.Result.Figure;
import io.headrace.spec.ByteSize;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.IntFunction;

/** One allgather between two processes, each giving one chunk; against the faster of Gloo's two calls, on loopback. */
final class AllGatherWorkload {
    private static final long SMALL_BYTES = 1 << 10;
    private static final long LARGE_BYTES = 64 << 20;

    /** Two ranks. Each does what it is told, and answers with the nanoseconds that it took. */
    record Pair(ChildJvm first, ChildJvm second) implements AutoCloseable {
        static Pair of(IntFunction<ChildJvm> rank) {
            return new Pair(rank.apply(0), rank.apply(1));
        }

        Task task(String call) {
            return times -> {
                first.tell(call + " " + times);
                second.tell(call + " " + times);
                return Math.max(first.answer(), second.answer());
            };
        }

        @Override
        public void close() {
            try (first) {
                second.close();
            }
        }
    }

    private AllGatherWorkload() {}

    static List<Result> run(Lane lane, String shape) throws IOException {
        long bytes = ByteSize.parse(shape);
        Path meeting = Files.createTempDirectory("headrace-bench");
        try (Pair ours = ranks(lane, meeting, bytes)) {
            if (!Files.isExecutable(pythonWithTorch())) {
                System.err.printf(
                        "allgather %s %s took %.1f us; Gloo is skipped until ./check --all has installed PyTorch%n",
                        lane, shape, time(bytes, ours.task("allgather"))[0]);
                return List.of();
            }
            try (Pair gloo = glooRanks(meeting, bytes)) {
                double[] micros = time(
                        bytes, ours.task("allgather"), gloo.task("all_gather"), gloo.task("all_gather_into_tensor"));
                double timesFaster = lane == Lane.TCP ? 2 : bytes == SMALL_BYTES ? 20 : 5;
                return List.of(new Figure("allgather", lane.toString(), shape, micros[0], "us")
                        .atMost(
                                1 / timesFaster,
                                Math.min(micros[1], micros[2]),
                                micros[1] <= micros[2] ? "Gloo's all_gather" : "Gloo's all_gather_into_tensor"));
            }
        } finally {
            Scratch.delete(meeting);
        }
    }

    static Pair ranks(Lane lane, Path meeting, long bytes) {
        return Pair.of(rank -> new ChildJvm(AllGatherRank.class, meeting, rank, lane.name(), bytes));
    }

    private static Pair glooRanks(Path meeting, long bytes) {
        return Pair.of(rank -> new ChildJvm(List.of(
                pythonWithTorch().toString(),
                PythonWorkload.script("gloo_rank.py"),
                meeting.resolve("gloo").toString(),
                Integer.toString(rank),
                Long.toString(bytes))));
    }

    private static double[] time(long bytes, Task... tasks) {
        return bytes >= LARGE_BYTES ? Rounds.medianMicros(5, 21, tasks) : Rounds.medianMicros(tasks);
    }

    private static Path pythonWithTorch() {
        String cache = System.getenv().getOrDefault("XDG_CACHE_HOME", System.getenv("HOME") + "/.cache");
        return Path.of(cache, "headrace/venv-all/bin/python");
    }
}
