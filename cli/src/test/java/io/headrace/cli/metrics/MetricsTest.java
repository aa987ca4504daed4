package io.headrace.cli.metrics;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.Client;
import io.headrace.cli.testing.CommandTest;
import io.headrace.cli.testing.Running;
import io.headrace.error.BadInputException;
import io.headrace.spec.ConsumerSpec;
import io.headrace.testing.Programs;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Proxy;
import java.net.ServerSocket;
import java.net.URI;
import java.net.URLConnection;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class MetricsTest extends CommandTest {
    private static final String PROTOBUF = "application/vnd.google.protobuf";
    private static final String SPEC = """
            name = "s"
            capacity = 100
            memory = "1MiB"
            consumers.c = { inputs = ["n"], batch = 4 }
            consumers."a \\"b\\" \\\\ \\n} é,=" = { inputs = ["n", "x\\"y"], batch = 4 }
            consumers."e\\u001b\\r" = { inputs = ["n", "\\t", "\\\\t"], batch = 4 }
            """;

    @Test
    void aScrapeHasTheCountersAndPercentilesAndSatisfiesPromtool() throws IOException {
        Running host =
                cli.start("serve", file("s.toml", "metrics = 0\n" + SPEC)).awaitErr("serving");
        String url = host.err().replaceFirst("(?s).*metrics at (\\S+).*", "$1");
        assertThat(url).startsWith("http://127.0.0.1:");
        String idle = scrape(url);
        call("load", store(), file("in", numbered(10))).assertSuccess();
        Running take = cli.start("take", "s", "c");
        take.await(() -> scrape(url).contains("headrace_consumer_acked_samples_total{consumer=\"c\"} 8.0"));

        String metrics = scrape(url);

        assertThat(metrics)
                .contains(
                        "\nheadrace_put_samples_total 10.0\n",
                        "\nheadrace_consumer_ready_samples{consumer=\"c\"} 2.0\n",
                        "\nheadrace_consumer_workers{consumer=\"c\"} 1.0\n",
                        "lacking_samples{consumer=\"a \\\"b\\\" \\\\ \\n} é,=\",field=\"x\\\"y\"} 10.0\n",
                        "\nheadrace_sample_age_seconds_count{consumer=\"c\"} 8\n")
                .contains(
                        "{consumer=\"e\\\\u001b\\\\r\",field=\"\\\\t\"} 10.0\n",
                        "{consumer=\"e\\\\u001b\\\\r\",field=\"\\\\\\\\t\"} 10.0\n")
                .doesNotContainPattern("[\\p{Cc}&&[^\\n]]")
                .containsPattern("\nheadrace_sample_age_seconds\\{consumer=\"c\",quantile=\"0.99\"} [\\d.]*[1-9]")
                .containsPattern(
                        "\nheadrace_command_duration_seconds\\{command=\"put\",quantile=\"0.5\"} [\\d.]*[1-9]");
        URLConnection binary = URI.create(url).toURL().openConnection(Proxy.NO_PROXY);
        binary.setRequestProperty("Accept", PROTOBUF + ";proto=io.prometheus.client.MetricFamily;encoding=delimited");
        assertThat(binary.getContentType()).startsWith(PROTOBUF);
        take.kill();
        host.signal("TERM").awaitExit().assertSuccess();
        Programs.require("promtool");
        for (String text : List.of(idle, metrics)) {
            assertThat(Programs.run(List.of("promtool", "check", "metrics"), text))
                    .isEmpty();
        }
    }

    @Test
    void theSeriesFollowTheConsumersAndOnlyTheOldestPartitions() throws IOException {
        Running host = cli.start("serve", file("s.toml", "metrics = 0\n" + SPEC.replace("= 100", "= 1000")))
                .awaitErr("serving");
        String url = host.err().replaceFirst("(?s).*metrics at (\\S+).*", "$1");
        String lines = lines(120, i -> "{\"$hr.partition\":\"p" + i + "\",\"n\":0}");
        call("load", store(), file("in", lines)).assertSuccess();
        try (Client own = Client.attach(store())) {
            own.addConsumer(ConsumerSpec.builder("late", 1, "n").build());
            own.removeConsumer("c");
            own.batches("late").iterator().next().ack();
            own.clear("p1");
        }

        String metrics = scrape(url);

        assertThat(metrics)
                .contains(
                        "\nheadrace_sample_age_seconds_count{consumer=\"late\"} 1\n",
                        "_dropped_by_cause_samples_total{cause=\"cleared\",consumer=\"late\"} 1.0\n",
                        "\nheadrace_partition_put_samples_total{partition=\"p100\"} 1.0\n",
                        "\nheadrace_partitions 119.0\n")
                .doesNotContain("consumer=\"c\"", "\"p101\"");
    }

    @Test
    void aPortInUseIsRefusedBeforeTheStoreIsMade() throws IOException {
        try (var taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
            cli.run("serve", file("s.toml", "metrics = 0\n" + SPEC), "--metrics", taken.getLocalPort())
                    .assertFailure(1, "cannot serve metrics at http://127.0.0.1:" + taken.getLocalPort(), "in use");
        }
        assertThat(Path.of(store())).doesNotExist();
    }

    @Test
    void withoutTheOptionTheClientIsNotLoaded() throws IOException {
        cli.env("JDK_JAVA_OPTIONS", "-verbose:class");

        assertThat(cli.start("serve", file("s.toml", SPEC)).awaitErr("serving").out())
                .contains("io.headrace.Store ")
                .doesNotContain("io.prometheus.", "org.HdrHistogram.");
    }

    @ParameterizedTest
    @CsvSource({"9400, 127.0.0.1, 9400", "0.0.0.0:80, 0.0.0.0, 80", "[::1]:65535, ::1, 65535"})
    void anAddressIsLoopbackUnlessItHasAHost(String text, String host, int port) throws IOException {
        assertThat(MetricsAddress.parse(text)).isEqualTo(new InetSocketAddress(InetAddress.getByName(host), port));
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "-1", "65536", "99999999999", ":80", "::1", "127.0.0.1", "http://127.0.0.1:80"})
    void anyOtherFormIsRefused(String text) {
        assertThatThrownBy(() -> MetricsAddress.parse(text))
                .isInstanceOf(BadInputException.class)
                .hasMessageContaining("PORT or HOST:PORT");
    }

    private static String scrape(String url) {
        try (InputStream body =
                URI.create(url).toURL().openConnection(Proxy.NO_PROXY).getInputStream()) {
            return new String(body.readAllBytes(), UTF_8);
        } catch (IOException e) {
            throw new AssertionError(e);
        }
    }
}
