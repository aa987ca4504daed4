package io.headrace.cli.doctor;

import io.headrace.Stores;
import io.headrace.cli.console.Results;
import io.headrace.spec.ByteSize;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

@Command(
        name = "doctor",
        description = {"Check this machine, and say what to do about any problem.", "Exits with 1 if there is one."})
public final class DoctorCommand implements Callable<Integer> {
    @Option(
            names = "--memory",
            paramLabel = "SIZE",
            description =
                    "The `memory` of the store that you mean to create, such as 8GiB. By default, a store's default.")
    private @Nullable String memory;

    @Option(names = "--json", description = "Print a JSON list: each finding's `check`, `ok` and `text`.")
    private boolean asJson;

    @Override
    public Integer call() throws IOException {
        long wantedBytes = memory != null
                ? ByteSize.parse(memory)
                : StoreSpec.builder().consumer("any", 1).build().memoryBytes();
        StoreChecks stores = new StoreChecks();
        List<Finding> findings = new ArrayList<>(new RoomChecks(Stores.home(), wantedBytes, stores.bytes()).run());
        findings.addAll(LimitChecks.run(wantedBytes));
        findings.add(DriverCheck.run());
        findings.addAll(stores.findings());
        if (asJson) {
            printJson(findings);
        } else {
            Results.table(findings.stream()
                    .map(each -> List.of(each.isProblem() ? "PROBLEM" : "ok", each.check(), each.text()))
                    .toList());
        }
        return findings.stream().anyMatch(Finding::isProblem) ? ExitCode.SOFTWARE : ExitCode.OK;
    }

    private static void printJson(List<Finding> findings) throws IOException {
        Results.json(json -> {
            json.writeStartArray();
            for (Finding finding : findings) {
                json.writeStartObject();
                json.writeStringField("check", finding.check());
                json.writeBooleanField("ok", !finding.isProblem());
                json.writeStringField("text", finding.text());
                json.writeEndObject();
            }
            json.writeEndArray();
        });
    }
}
