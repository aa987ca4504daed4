package io.headrace;

import io.headrace.internal.env.Probe;
import io.headrace.internal.layout.CommandLayout;

/** Tells a user's observer what the sequencer does, and keeps the observer's faults from stopping the store. */
final class ObserverProbe implements Probe {
    private static final System.Logger LOG = System.getLogger("io.headrace");

    private final Call[] byOpcode = new Call[CommandLayout.OPCODE_MASK + 1];
    private final StoreObserver observer;
    private boolean hasFailed;

    ObserverProbe(StoreObserver observer) {
        this.observer = observer;
        for (Call call : Call.values()) {
            byOpcode[call.opcode] = call;
        }
    }

    @Override
    public void onAnswer(int opcode, long elapsedNs) {
        try {
            if (!hasFailed) {
                observer.onCall(byOpcode[opcode], elapsedNs);
            }
        } catch (RuntimeException fault) {
            giveUp(fault);
        }
    }

    @Override
    public void onTake(int consumer, long ageNs, int samples) {
        try {
            if (!hasFailed) {
                observer.onTake(consumer, ageNs, samples);
            }
        } catch (RuntimeException fault) {
            giveUp(fault);
        }
    }

    private void giveUp(RuntimeException fault) {
        hasFailed = true;
        LOG.log(System.Logger.Level.WARNING, "the store's observer has failed, and hears no more", fault);
    }
}
