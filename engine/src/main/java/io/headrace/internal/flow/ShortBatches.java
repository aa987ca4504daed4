package io.headrace.internal.flow;

import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.select.Backlog;
import io.headrace.internal.session.Crews;
import java.util.List;

/** Gives the stages short batches when puts are held back and nothing else could move the job on. */
public final class ShortBatches {
    private final Consumers consumers;
    private final Crews crews;

    public ShortBatches(Consumers consumers, Crews crews) {
        this.consumers = consumers;
        this.crews = crews;
    }

    /** Call before the takes that wait are tried. */
    public void review() {
        if (crews.producers().waiting() == 0) {
            return;
        }
        for (ConsumerState stage : consumers.essential()) {
            List<Backlog> backlogs = stage.selector.backlogs();
            for (int i = 0; mayGoShort(stage) && i < backlogs.size(); i++) {
                if (isStuck(backlogs.get(i))) {
                    stage.selector.hurry(backlogs.get(i));
                }
            }
        }
    }

    /** Whether a put that waited would get the stage a short batch. */
    boolean wouldHurry(ConsumerState stage) {
        return mayGoShort(stage)
                && stage.spec.minSize() == 1
                && stage.selector.backlogs().stream().anyMatch(this::isStuck);
    }

    private boolean mayGoShort(ConsumerState stage) {
        return stage.ready() > 0 && stage.mayGoShort() && hasWorker(stage);
    }

    /** Work in another partition brings this one no samples, and nor does a batch that has no worker. */
    private boolean isStuck(Backlog stuck) {
        for (ConsumerState consumer : consumers.essential()) {
            Backlog backlog = consumer.selector.backlog(stuck.partition());
            if (backlog != null
                    && (backlog.lent() + backlog.delayed() > 0
                            || (hasWorker(consumer) && (backlog.dealt() > 0 || consumer.selector.hasBatch(backlog))))) {
                return false;
            }
        }
        return stuck.ready() > 0;
    }

    private boolean hasWorker(ConsumerState consumer) {
        return crews.workersOf(consumer.index).members() > 0;
    }
}
