package io.headrace.cli.demo;

import io.headrace.cli.console.Results;
import io.headrace.cli.jsonl.JsonLines;
import io.headrace.error.BadInputException;
import java.io.IOException;
import java.util.Optional;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
        name = "demo",
        description = "Run a whole pipeline: a loader, a rollout stage, reward workers and a trainer.",
        sortOptions = false,
        footer = {
            "",
            "Consecutive lines with one prompt are a group, which is mixed if it has both correct and wrong responses. "
                    + "A response is correct if the text after its last `A:` equals the answer, both trimmed and "
                    + "without commas. Advantages are 0 unless all groups have one size, of at most 256 samples and "
                    + "4 MiB. The input is checked first, and copied to /tmp.",
            "",
            "--json prints samples, groups, correct, mixed_groups, redelivered, kills and samples_per_second. With "
                    + "--hosts, `ranks` has the same for each rank that was run, with its rank and own_samples. One "
                    + "machine runs up to 16 hosts.",
            "",
            "The exit status is 1 if a sample is lost, repeated or changed, or a process fails. Stopping the command "
                    + "leaves no process and no file; only killing all its processes at once leaves the store, for "
                    + "`headrace rm`."
        })
public final class DemoCommand implements Callable<Integer> {
    @Parameters(
            arity = "0..1",
            paramLabel = "FILE",
            description = "JSON Lines with prompt, response and answer; - is standard input. "
                    + "Without it, arithmetic rollouts are generated.")
    private @Nullable String file;

    @Option(names = "--repeat", paramLabel = "N", description = "Pass the input N times.")
    private int passes = 1;

    @Option(names = "--chaos", description = "Kill and restart processes at random, the host included.")
    private boolean chaos;

    @Option(names = "--json", description = "Print the totals as JSON.")
    private boolean json;

    @Mixin
    private JobOptions jobOptions = new JobOptions();

    @Override
    public Integer call() throws IOException, InterruptedException {
        if (passes < 1) {
            throw new BadInputException("--repeat must be at least 1, not " + passes);
        }
        Optional<Job> job = jobOptions.job();
        try (Recorder recorder = new Recorder()) {
            record(recorder);
            Recording input = recorder.finish(passes);
            Findings findings = job.isPresent() ? job.get().run(input, chaos) : Demo.runAlone(input, chaos);
            if (json) {
                Results.json(findings);
            } else {
                System.out.println(findings.text());
            }
        }
        return ExitCode.OK;
    }

    private void record(Recorder recorder) throws IOException {
        if (file == null) {
            Arithmetic.record(recorder);
            return;
        }
        try (JsonLines lines = JsonLines.open(file)) {
            RolloutFile.record(lines, recorder);
        }
    }
}
