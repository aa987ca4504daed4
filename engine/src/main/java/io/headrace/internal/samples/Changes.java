package io.headrace.internal.samples;

/** Counts that tell whoever waits whether anything has happened since it last looked. */
public final class Changes {
    private long all;
    private long openings;
    private long ends;
    private long news;
    private long ofSamples;
    private boolean areSamplesAwaited;

    /** Goes up when samples are put, written to or freed. */
    public long ofSamples() {
        return ofSamples;
    }

    /** The last host may have committed a change that it did not live to show. */
    void resumeAfter(long shown) {
        ofSamples = shown + 1;
    }

    /** Makes their next change news. Otherwise it is none, so that writes do not pay for a crowd that awaits a version. */
    public void awaitSamples() {
        areSamplesAwaited = true;
    }

    void noteSamples() {
        ofSamples++;
        if (areSamplesAwaited) {
            areSamplesAwaited = false;
            news++;
        }
    }

    /** Goes up when the store's version changes, or a value is published. */
    public long news() {
        return news;
    }

    public void noteNews() {
        news++;
    }

    /** Goes up whenever the job gets anywhere. */
    public long count() {
        return all;
    }

    /** Goes up when samples are freed, or a partition is sealed or cleared: a put that waits may have its answer. */
    public long openings() {
        return openings;
    }

    /** Goes up when a partition, or the store, is sealed or cleared, or a take may have ended for a cause that no selector sees. */
    public long ends() {
        return ends;
    }

    public void noteEnd() {
        ends++;
    }

    public void note() {
        all++;
    }

    public void noteOpening() {
        all++;
        openings++;
    }
}
