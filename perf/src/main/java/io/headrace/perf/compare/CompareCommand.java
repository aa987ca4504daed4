package io.headrace.perf.compare;

import com.fasterxml.jackson.databind.ObjectMapper;
import io.headrace.error.BadInputException;
import io.headrace.error.HeadraceException;
import io.headrace.perf.Bench;
import io.headrace.perf.Lane;
import io.headrace.perf.Scratch;
import io.headrace.perf.Subject;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "compare",
        description = "Builds another commit, times both in turns, and fails if this clone is slower.")
public final class CompareCommand implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "REF", description = "A commit, branch or tag.")
    private String ref = "";

    @Parameters(
            index = "1..",
            paramLabel = "WORKLOAD",
            description =
                    "Only these of micro, relay, cold, rollout, transitions, scale, batches, replay and allgather.")
    private List<String> workloads = new ArrayList<>();

    @Option(names = "--lane", paramLabel = "LANE", description = "Only one of ${COMPLETION-CANDIDATES}.")
    private @Nullable Lane lane;

    @Option(names = "--shape", paramLabel = "SHAPE", description = "Only one shape, or one benchmark of micro.")
    private @Nullable String shape;

    @Option(names = "--json", description = "Print the results as a JSON list.")
    boolean json;

    @Override
    public Integer call() throws IOException, InterruptedException {
        List<Subject> subjects = chosen();
        Path scratch = Files.createTempDirectory("headrace-compare");
        Runtime.getRuntime().addShutdownHook(new Thread(() -> clearUp(scratch)));
        Build ours = new Build(Bench.root(), Bench.root());
        Build theirs = Build.of(Bench.root(), ref, scratch);
        if (subjects.stream().anyMatch(subject -> subject.lane() == Lane.PYTHON)) {
            ours.buildPython();
            theirs.buildPython();
        }

        List<Comparison> rows = new ArrayList<>();
        if (!json) {
            System.out.println(Comparison.HEADING);
        }
        for (Subject subject : subjects) {
            rows.add(Comparison.of(subject, ours, theirs));
            if (!json) {
                System.out.println(rows.getLast().line());
            }
        }
        if (json) {
            System.out.println(new ObjectMapper().writeValueAsString(rows));
        }
        if (rows.stream().allMatch(Comparison::wasSkipped)) {
            throw new HeadraceException("nothing was compared, since " + ref + " has none of these workloads");
        }
        return rows.stream().anyMatch(Comparison::wasSlower) ? ExitCode.SOFTWARE : ExitCode.OK;
    }

    private List<Subject> chosen() {
        List<Subject> all = Subject.all();
        List<String> known = all.stream().map(Subject::workload).distinct().toList();
        if (!known.containsAll(workloads)) {
            throw new BadInputException("compare runs " + known + ", not " + workloads);
        }
        List<Subject> named = all.stream()
                .filter(subject -> workloads.isEmpty() || workloads.contains(subject.workload()))
                .toList();
        List<Subject> chosen = named.stream()
                .filter(subject ->
                        (lane == null || lane == subject.lane()) && (shape == null || shape.equals(subject.shape())))
                .toList();
        if (chosen.isEmpty()) {
            throw new BadInputException("that lane and shape are none of " + named);
        }
        return chosen;
    }

    /** After a signal, a build may still be writing there. */
    private static void clearUp(Path scratch) {
        List<ProcessHandle> started = ProcessHandle.current().descendants().toList();
        started.forEach(ProcessHandle::destroy);
        started.forEach(process -> process.onExit().join());
        Scratch.delete(scratch);
    }
}
