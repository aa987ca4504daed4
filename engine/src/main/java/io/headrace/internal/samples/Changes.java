package io.headrace.internal.samples;

/** Counts that tell whoever waits whether anything has happened since it last looked. */
public final class Changes {
    private long all;
    private long openings;

    /** Goes up whenever the job gets anywhere. */
    public long count() {
        return all;
    }

    /** Goes up when samples are freed, or a partition is sealed or cleared: a put that waits may have its answer. */
    public long openings() {
        return openings;
    }

    public void note() {
        all++;
    }

    public void noteOpening() {
        all++;
        openings++;
    }
}
