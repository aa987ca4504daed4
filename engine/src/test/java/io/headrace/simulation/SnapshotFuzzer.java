package io.headrace.simulation;

import io.headrace.SnapshotFixture;
import io.headrace.error.BadInputException;
import io.headrace.error.StoreFullException;
import io.headrace.internal.layout.SnapshotLayout;
import io.headrace.internal.machine.StateMachine;
import io.headrace.internal.migrate.OldSnapshot;
import io.headrace.internal.os.Mapping;
import io.headrace.internal.os.Region;
import io.headrace.internal.snapshot.Restorer;
import io.headrace.internal.snapshot.SnapshotFile;
import io.headrace.internal.table.Tables;
import io.headrace.model.Expect;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.StoreSpec;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;

/**
 * Any file is either refused with a cause, or restored to a sound store. Each input is tried as it is, and again with
 * its length and checksum mended, so that the checks behind those are reached.
 */
public final class SnapshotFuzzer {
    private static final Region MEMORY = Mapping.anonymous(1 << 20).region();

    /** What the open fixture's store was made with. It has since gained a consumer and lost one. */
    private static final StoreSpec OPEN = StoreSpec.builder()
            .capacity(8)
            .memory("64KiB")
            .retain("demos")
            .producers(2)
            .maxAge(Duration.ofDays(1))
            .consumer("gone", 1, "x")
            .consumer(ConsumerSpec.builder("train", 1, "x").partitions("online").build())
            .build();

    private static final List<StoreSpec> SPECS = Stream.concat(
                    Arrays.stream(SnapshotFixture.values()).map(SnapshotFixture::spec), Stream.of(OPEN))
            .toList();

    private static SimulatedStorage storage;

    private SnapshotFuzzer() {}

    /** Jazzer's entry points. The arguments are an empty directory to work in, and that of the corpus. */
    public static void fuzzerInitialize(String[] directories) throws IOException {
        storage = new SimulatedStorage(Path.of(directories[0]), () -> {});
        for (SnapshotFixture fixture : SnapshotFixture.values()) {
            Files.write(Path.of(directories[1], fixture.name()), fixture.bytes());
        }
        for (String file : List.of("version-3.snapshot", "version-3-labels.snapshot", "version-3-open.snapshot")) {
            Files.write(Path.of(directories[1], file), SnapshotFixture.bytesOf(file));
        }
        Expect.that(
                read(SnapshotFixture.bytesOf("version-3-open.snapshot"), OPEN) != null,
                "a sound snapshot is refused",
                OPEN);
    }

    public static void fuzzerTestOneInput(byte[] input) throws IOException {
        for (StoreSpec spec : SPECS) {
            read(input, spec);
            Restorer restorer = input.length < SnapshotLayout.BODY ? null : read(SnapshotFixture.mended(input), spec);
            if (restorer != null) {
                restore(restorer, spec);
            }
        }
    }

    /** Null if the file is refused. */
    private static Restorer read(byte[] bytes, StoreSpec spec) {
        Region file = MEMORY.slice(0, bytes.length);
        file.putBytes(0, bytes);
        try {
            return new Restorer(SnapshotFile.read(file, "input", OldSnapshot.READERS), spec);
        } catch (IOException | BadInputException | StoreFullException refusal) {
            Expect.that(refusal.getMessage() != null, "a refusal has no cause", refusal);
            return null;
        }
    }

    private static void restore(Restorer restorer, StoreSpec spec) throws IOException {
        storage.reusePrivateMemory();
        Tables tables = Tables.create(storage, spec, restorer.spec());
        restorer.fill(tables);
        SimulatedEnvironment environment = new SimulatedEnvironment();
        StateMachine host = new StateMachine(tables, environment, 0);
        environment.settle(host, 0);
        host.audit();
    }
}
