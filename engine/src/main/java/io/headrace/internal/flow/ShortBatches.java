package io.headrace.internal.flow;

import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.session.Crews;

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
        if (crews.producers().waiting() == 0 || consumers.anyEssential(PutGate::isBusy)) {
            return;
        }
        for (ConsumerState stage : consumers.essential()) {
            if (stage.ready() > 0
                    && stage.mayGoShort()
                    && crews.workersOf(stage.index).members() > 0) {
                stage.selector.hurry();
            }
        }
    }
}
