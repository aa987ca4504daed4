package io.headrace.internal.env;

/** Hears, on the sequencer's thread, what it has done. It must not block or throw. */
public interface Probe {
    void onAnswer(int opcode, long elapsedNs);

    void onTake(int consumer, long ageNs, int samples);
}
