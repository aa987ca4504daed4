package io.headrace.simulation;

import io.headrace.internal.layout.DropCause;
import io.headrace.model.Call;
import io.headrace.model.ConsumerModel;
import io.headrace.model.EpisodeModel;
import io.headrace.model.Expect;
import io.headrace.model.Model;
import io.headrace.model.Row;
import io.headrace.spec.WhenFull;
import java.util.Map;

/** Follows what one commit has done unasked to episodes and their steps, and refuses what it had no cause to do. */
record StepReferee(Model model, Map<Integer, SimulatedClient> clients, Tally tally, TableReader tables) {
    void follow() {
        followEnds();
        followBroken();
        followFinished();
    }

    private void followEnds() {
        Map<EpisodeModel.Name, Integer> open = tables.openEpisodes();
        model.episodes().producers().forEach((name, place) -> {
            if (!open.containsKey(name)) {
                SimulatedClient producer = clients.get(place);
                Expect.that(
                        producer.line.isGone()
                                || producer.hasSentGarbage()
                                || producer.sent() instanceof Call.Abort
                                || clients.values().stream().anyMatch(client -> client.sent() instanceof Call.Restore),
                        "an episode has ended whose producer is still there",
                        name);
                tally.count("episode ended with its producer");
                model.episodes().end(name::equals);
            }
        });
    }

    private void followBroken() {
        DropCause cause = model.spec().whenFull() == WhenFull.EVICT ? DropCause.EVICTED : DropCause.BROKEN_WINDOW;
        for (ConsumerModel consumer : model.consumers()) {
            for (Row step : model.episodes().broken(consumer)) {
                boolean isDropped = model.removals().isNeeded(consumer, step.id())
                        ? tables.sample(step.id()) == null
                        : tables.sample(step.id()) != null && tables.isDoneWith(tables.rowOf(consumer), step.id());
                if (isDropped && isBehindIn(cause)) {
                    tally.count("step with a broken window dropped");
                    model.removals().discard(consumer, step.id(), cause);
                }
            }
        }
    }

    /** The eviction of a step that everybody has finished is counted nowhere. */
    private void followFinished() {
        for (long id : model.episodes().finished()) {
            if (tables.sample(id) != null) {
                continue;
            }
            boolean wouldBeCounted = model.consumers().stream().anyMatch(consumer -> !consumer.isDoneWith(id));
            if (wouldBeCounted && (isBehindIn(DropCause.EVICTED) || isBehindIn(DropCause.AGED))) {
                continue;
            }
            Expect.that(
                    !model.episodes().isInAWindow(id)
                            || clients.values().stream().anyMatch(SimulatedClient::wantsRoom)
                            || model.ages().mayBeTooOld().contains(id),
                    "a step was freed that a window needs",
                    id);
            tally.count("finished step freed");
            model.removals().freeFinished(id);
        }
    }

    private boolean isBehindIn(DropCause cause) {
        return model.dropped(cause) < tables.dropped(cause);
    }
}
