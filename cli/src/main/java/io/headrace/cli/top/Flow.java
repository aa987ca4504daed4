package io.headrace.cli.top;

import io.headrace.Stats;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/** How samples moved through a store between two readings. */
record Flow(Stats stats, double putRate, List<Stage> stages) {
    static Flow between(Reading earlier, Reading now) {
        return new Flow(
                now.stats(),
                perSecond(now.stats().put() - earlier.stats().put(), now.timeNs() - earlier.timeNs()),
                now.stats().spec().consumers().stream()
                        .map(consumer -> Stage.between(earlier, now, consumer))
                        .toList());
    }

    static double perSecond(long count, long elapsedNs) {
        return Math.max(0, count) * 1e9 / Math.max(1, elapsedNs);
    }

    /** The other stages that wait for this one's outputs, or theirs, and so on. */
    List<Stage> downstreamOf(Stage first) {
        List<Stage> reached = new ArrayList<>(List.of(first));
        for (int next = 0; next < reached.size(); next++) {
            List<String> outputs = reached.get(next).spec().outputs();
            for (Stage stage : stages) {
                if (!reached.contains(stage)
                        && !stage.spec().lossy()
                        && !Collections.disjoint(stage.spec().inputs(), outputs)) {
                    reached.add(stage);
                }
            }
        }
        return reached.subList(1, reached.size());
    }

    /** The stage that declares the field among its outputs. */
    Optional<Stage> writerOf(String field) {
        return stages.stream()
                .filter(stage -> stage.spec().outputs().contains(field))
                .findFirst();
    }
}
