package io.headrace;

import static io.headrace.testing.Numbers.next;
import static io.headrace.testing.Numbers.put;
import static io.headrace.testing.Numbers.range;
import static io.headrace.testing.Numbers.toTheEnd;
import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.spec.Select;
import io.headrace.spec.StoreSpec;
import io.headrace.spec.WhenFull;
import io.headrace.testing.StoreFixture;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Replay goes on from a snapshot as it would have without one. */
class RestoredDrawsTest extends StoreFixture {
    @ParameterizedTest
    @EnumSource(names = {"UNIFORM", "PRIORITY"})
    void seededDrawsAreTheSame(Select order) {
        StoreSpec.Builder spec =
                small(train(4).select(order).reuse(5).seed(7)).capacity(32).whenFull(WhenFull.EVICT);
        Client client = host(spec);
        play(client, 0, 60);
        Path file = folder.resolve("snapshot");
        client.snapshot(file, new byte[0]);
        Store copy = closeLater(Store.restore(folder.resolve("copy").toString(), spec.build(), file));

        assertThat(play(closeLater(copy.client()), 60, 120)).isEqualTo(play(client, 60, 120));
    }

    @Test
    void drawsOutlastARestoreUnderOtherOptions() {
        Client client = host(small(train(1).reuse(3)));
        put(client, 1, 2);
        next(client, "train");
        next(client, "train");

        client = restoreAs(small(train(1)));
        client.seal();

        assertThat(toTheEnd(client, "train")).containsExactly(2);
    }

    /** Puts into three partitions, and returns what is drawn meanwhile. */
    private static List<String> play(Client client, long from, long to) {
        List<String> draws = new ArrayList<>();
        for (long x : range(from, to)) {
            double priority = 1 + x % 7;
            String partition = "p" + x * x % 5;
            put(
                    client,
                    draft -> {
                        draft.partition(partition);
                        draft.priorities(new double[] {priority, 1});
                    },
                    x,
                    -x);
            draws.add(Arrays.toString(next(client, "train")));
        }
        return draws;
    }
}
