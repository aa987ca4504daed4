package io.headrace.examples;

import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.toTheEnd;
import static java.lang.foreign.ValueLayout.JAVA_FLOAT;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalStateException;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.Client;
import io.headrace.Draft;
import io.headrace.error.UpstreamLostException;
import io.headrace.rendezvous.Rendezvous;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.Background;
import io.headrace.testing.PeerProcess;
import io.headrace.testing.StoreFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

/** Runs the examples of the manual, and holds the page to their source. */
class ExamplesTest extends StoreFixture {
    private static final Path ROOT = Path.of(System.getProperty("headrace.root"));

    @Test
    void everyExampleOnThePageIsInASourceFile() throws IOException {
        StringBuilder sources = new StringBuilder();
        for (Class<?> example : List.of(Trainer.class, Loader.class, Scorer.class, Recipes.class)) {
            String file = "engine/src/test/java/" + example.getName().replace('.', '/') + ".java";
            sources.append(unindented(Files.readString(ROOT.resolve(file))));
        }

        assertThat(blocks("java")).isNotEmpty().allMatch(block -> sources.indexOf(unindented(block)) >= 0);
    }

    @Test
    void theThreeProgramsPrintWhatTheGuideShowsWithTheFlagsThatItGives() throws Exception {
        List<String> flags = blocks("properties");
        assertThat(Files.readAllLines(ROOT.resolve("jvm.options")))
                .filteredOn(line -> line.startsWith("--"))
                .containsExactlyElementsOf(String.join("", flags).lines().toList());
        List<String> launcher =
                PeerProcess.withHome(folder, PeerProcess.java(flags.getFirst().split("\n")));

        PeerProcess scorer = closeLater(new PeerProcess(launcher, Scorer.class));
        PeerProcess loader = closeLater(new PeerProcess(launcher, Loader.class));
        PeerProcess trainer = closeLater(new PeerProcess(launcher, Trainer.class));

        for (String line : blocks("text").getFirst().lines().toList()) {
            assertThat(trainer.readLine()).isEqualTo(line);
        }
        assertThat(trainer.readLine()).isNull();
        assertThat(List.of(scorer.awaitExit(), loader.awaitExit(), trainer.awaitExit()))
                .containsOnly(0);
    }

    @Test
    void raggedFieldsAreWrittenFoundAmendedAndScored() {
        Client client = host(small().consumer("reward", 3, "tokens").consumer("train", 4, "reward"));

        Recipes.putTokens(client);
        assertThat(Recipes.amendByKey(client)).containsExactly(32, 32, 3);
        Recipes.putWithoutAllocating(client, new Draft(), new int[] {1, 2}, new int[] {2, 4, 9}, new long[2]);
        client.seal();
        Recipes.scoreWithoutAllocating(client);

        assertThat(client.take("train").column("reward").values().toArray(JAVA_FLOAT))
                .containsExactly(1, 0, 0, 1);
    }

    @Test
    void aWriterThatThrowsIsReportedToThoseWhoWaitForIt() {
        Client trainer = host(small().grace(Duration.ZERO).consumer("train", 2, "x"));

        assertThatIllegalStateException()
                .isThrownBy(() -> Recipes.runOrAbort(name(), client -> {
                    put(client, 1);
                    throw new IllegalStateException("the simulator crashed");
                }));

        assertThatThrownBy(() -> trainer.take("train"))
                .isInstanceOf(UpstreamLostException.class)
                .hasMessageContaining("the simulator crashed");
    }

    @Test
    void aCheckpointPairsTheModelWithTheSamplesThatItHasNotSeen() throws Exception {
        StoreSpec.Builder spec = small().consumer("train", 2, "x");
        Client producer = host(spec);
        put(producer, range(0, 8));
        producer.seal();
        Rendezvous job = closeLater(Rendezvous.open(folder.resolve("job").toString(), "job/"));
        List<Path> models = new ArrayList<>();
        Background.together(2, rank -> {
            Client client = client();
            Recipes.checkpoint(client, client.take("train"), job, rank, 2, folder, 1, models::add);
            return next(client, "train");
        });
        store.close();

        Recipes.restore(name(), spec.build(), folder, (model, client) -> {
            assertThat(models.remove(model)).isTrue();
            assertThat(toTheEnd(client, "train")).containsExactly(4, 5, 6, 7);
        });

        assertThat(models).isEmpty();
    }

    private static List<String> blocks(String language) throws IOException {
        return Pattern.compile("```" + language + "\n(.*?)```", Pattern.DOTALL)
                .matcher(Files.readString(ROOT.resolve("docs/reference/java.md")))
                .results()
                .map(block -> block.group(1))
                .toList();
    }

    private static String unindented(String code) {
        return code.replaceAll("(?m)^ +", "");
    }
}
