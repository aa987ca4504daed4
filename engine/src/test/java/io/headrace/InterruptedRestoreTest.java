package io.headrace;

import static io.headrace.internal.layout.StoreDirectory.NEXT_LOCK;
import static io.headrace.internal.layout.StoreDirectory.NEXT_STORE;
import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static java.nio.file.StandardCopyOption.ATOMIC_MOVE;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.internal.layout.StoreDirectory;
import io.headrace.internal.rings.ControlFile;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.StoreFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Lays out by hand what a kill leaves after each step of a restore over a kept store. */
class InterruptedRestoreTest extends StoreFixture {
    private static final int COMMIT = 2;

    private interface Step {
        void run() throws IOException;
    }

    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3, 4, 5, 6})
    void oneOfTheTwoStoresIsWhole(int stepsDone) throws IOException {
        StoreSpec.Builder spec = small(train(1)).keep(true);
        Path directory = Path.of(name());
        Path next = directory.resolve(NEXT_STORE);
        keep(spec, 2);
        Files.delete(directory.resolve(ControlFile.LOCK_NAME));
        Path aside = Files.move(directory, folder.resolve("aside"));
        keep(spec, 1);
        Files.move(aside, next);
        Step[] steps = {
            () -> Files.createFile(directory.resolve(NEXT_LOCK)),
            () -> Files.delete(directory.resolve(ControlFile.NAME)),
            () -> Files.delete(directory.resolve("slab")),
            () -> {
                StoreDirectory.deleteOwnFiles(directory);
                Files.move(directory.resolve(NEXT_LOCK), directory.resolve(ControlFile.LOCK_NAME), ATOMIC_MOVE);
            },
            () -> Files.move(next.resolve("slab"), directory.resolve("slab")),
            () -> {
                for (Path file : StoreDirectory.ownFiles(next)) {
                    Files.move(file, directory.resolve(file.getFileName()));
                }
            }
        };
        for (int step = 0; step < stepsDone; step++) {
            steps[step].run();
        }

        assertThat(next(host(spec), "train")).containsExactly(stepsDone < COMMIT ? 1 : 2);
        assertThat(directory.toFile().list()).doesNotContain(NEXT_STORE, NEXT_LOCK);
    }

    private void keep(StoreSpec.Builder spec, long value) {
        try (Client client = host(spec)) {
            put(client, value);
        }
        store.close();
    }
}
