package io.headrace.rendezvous;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.testing.Background;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs the manual's example of the rendezvous, and holds it and that of the leases to their source. */
class ManualExamplesTest {
    private static final Path ROOT = Path.of(System.getProperty("headrace.root"));

    static List<byte[]> everyonesAddress(String url, int rank, int worldSize, byte[] myAddress) {
        try (var rendezvous = Rendezvous.open(url, "job-1/")) {
            return rendezvous.exchange("addresses", rank, worldSize, myAddress, Duration.ofSeconds(30));
        }
    }

    @Test
    void eachRankLearnsEveryAddress(@TempDir Path directory) throws Exception {
        Background.together(
                2,
                rank -> assertThat(everyonesAddress(directory.toString(), rank, 2, ("host-" + rank).getBytes(UTF_8)))
                        .map(address -> new String(address, UTF_8))
                        .containsExactly("host-0", "host-1"));
    }

    @Test
    void thePageShowsTheCodeThatIsRun() throws IOException {
        Path tests = ROOT.resolve("engine/src/test/java/io/headrace");
        String sources = Files.readString(tests.resolve("rendezvous/ManualExamplesTest.java"))
                + Files.readString(tests.resolve("lease/LoaderExample.java"));
        String page = Files.readString(ROOT.resolve("docs/reference/leases.md"));

        assertThat(Pattern.compile("(?s)```java(.*?)```").matcher(page).results())
                .hasSize(2)
                .allSatisfy(example -> assertThat(sources).containsIgnoringWhitespaces(example.group(1)));
    }
}
