package io.headrace.cli.metrics;

import static io.headrace.cli.metrics.Distribution.WINDOW_NS;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import com.sun.management.ThreadMXBean;
import io.headrace.Call;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.Programs;
import io.prometheus.metrics.model.snapshots.Labels;
import io.prometheus.metrics.model.snapshots.SummarySnapshot.SummaryDataPointSnapshot;
import java.lang.management.ManagementFactory;
import java.util.EnumSet;
import java.util.List;
import org.junit.jupiter.api.Test;

class TimingsTest {
    private static final long SECOND_NS = 1_000_000_000;

    /** Prints the bytes that recording allocates between scrapes, with values of every size, while the consumers stay. */
    static final class Recording {
        public static void main(String[] arguments) {
            Timings timings =
                    new Timings(() -> StoreSpec.builder().consumer("c", 1, "n").build());
            ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
            Call[] calls = EnumSet.complementOf(EnumSet.of(Call.ADD_CONSUMER, Call.REMOVE_CONSUMER, Call.RESTORE))
                    .toArray(Call[]::new);
            timings.onCall(calls[0], 1); // Loads the classes.
            timings.onTake(0, 1, 1);
            for (int scrape = 0; scrape < 3; scrape++) {
                long before = threads.getCurrentThreadAllocatedBytes();
                for (int i = 0; i < 1000; i++) {
                    timings.onCall(calls[i % calls.length], 1L << i);
                    timings.onTake(0, (1L << i) - 1, i + 1);
                }
                long allocated = threads.getCurrentThreadAllocatedBytes() - before;
                System.out.println(allocated);
                timings.collect();
            }
        }
    }

    /** With no compiler, which could hide an allocation or add one of its own. */
    @Test
    void recordingAllocatesNothing() {
        String java = System.getProperty("java.home") + "/bin/java";
        String classPath = System.getProperty("java.class.path");

        assertThat(Programs.run(List.of(java, "-Xint", "-cp", classPath, Recording.class.getName()), "")
                        .lines())
                .endsWith("0", "0", "0");
    }

    @Test
    void quantilesCountEachSample() {
        Distribution ages = new Distribution(Labels.EMPTY, 0);
        ages.record(SECOND_NS, 95);
        ages.record(10 * SECOND_NS, 5);

        SummaryDataPointSnapshot summary = ages.summarize(0);

        assertThat(summary.getCount()).isEqualTo(100);
        assertThat(summary.getSum()).isCloseTo(145, withinPercentage(1));
        assertThat(summary.getQuantiles())
                .extracting(quantile -> Math.round(quantile.getValue()))
                .containsExactly(1L, 1L, 10L, 10L, 10L);
    }

    @Test
    void quantilesForgetAfterTwoWindowsAndCountsNever() {
        Distribution ages = new Distribution(Labels.EMPTY, 0);
        ages.record(SECOND_NS, 1);

        assertThat(ages.summarize(10 * WINDOW_NS).getQuantiles()).isNotEmpty();
        assertThat(ages.summarize(11 * WINDOW_NS - 1).getQuantiles()).isNotEmpty();
        SummaryDataPointSnapshot later = ages.summarize(11 * WINDOW_NS);

        assertThat(later.getQuantiles()).isEmpty();
        assertThat(later.getCount()).isEqualTo(1);
    }
}
