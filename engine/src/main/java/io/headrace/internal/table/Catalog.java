package io.headrace.internal.table;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.os.Region;
import io.headrace.spec.Limits;
import org.jspecify.annotations.Nullable;

/** The words of the catalog that concern the whole store. */
public final class Catalog {
    private final Table table;
    private final Region memory;
    private final Words words;

    Catalog(Table table) {
        this.table = table;
        memory = table.memory();
        words = new Words(table, 0, CatalogLayout.FAILURE);
    }

    /** By their offsets in {@link CatalogLayout}. */
    public Words words() {
        return words;
    }

    public long nextId() {
        return words.get(CatalogLayout.NEXT_ID);
    }

    public void setNextId(long id) {
        words.set(CatalogLayout.NEXT_ID, id);
    }

    public long putCount() {
        return words.get(CatalogLayout.PUT);
    }

    public void countPut(long samples) {
        words.add(CatalogLayout.PUT, samples);
    }

    public boolean isSealed() {
        return words.get(CatalogLayout.SEALED) != 0;
    }

    public void seal() {
        words.set(CatalogLayout.SEALED, 1);
    }

    public boolean hasLaterStages() {
        return words.get(CatalogLayout.HAS_LATER_STAGES) != 0;
    }

    public void noteLaterStage() {
        words.set(CatalogLayout.HAS_LATER_STAGES, 1);
    }

    public long version() {
        return words.get(CatalogLayout.VERSION);
    }

    /** It never goes back. */
    public void advance(long version) {
        words.set(CatalogLayout.VERSION, Math.max(version, version()));
        noteReached(version);
    }

    /** Writes of this version and below are no longer void. */
    public void noteReached(long version) {
        if (rewinds() > 0) {
            words.set(CatalogLayout.VOID_ABOVE, Math.max(version, words.get(CatalogLayout.VOID_ABOVE)));
        }
    }

    /** Makes the versions above the one void, up to the highest that there has been, until they are reached again. */
    public void rewind(long version, long highest) {
        words.set(
                CatalogLayout.VOID_UP_TO, Math.max(Math.max(highest, version()), words.get(CatalogLayout.VOID_UP_TO)));
        words.set(CatalogLayout.VOID_ABOVE, version);
        words.set(CatalogLayout.VERSION, version);
        words.add(CatalogLayout.REWINDS, 1);
    }

    public long rewinds() {
        return words.get(CatalogLayout.REWINDS);
    }

    public boolean mayBeVoid(long version) {
        return rewinds() > 0 && version <= words.get(CatalogLayout.VOID_UP_TO);
    }

    public boolean isVoid(long version) {
        return version > words.get(CatalogLayout.VOID_ABOVE) && version <= words.get(CatalogLayout.VOID_UP_TO);
    }

    public boolean hasFinished(int producer) {
        return table.getBit(CatalogLayout.FINISHED_PRODUCERS, producer);
    }

    public void noteFinished(int producer) {
        table.setBit(CatalogLayout.FINISHED_PRODUCERS, producer);
    }

    public void forgetFinished() {
        for (int at = 0; at < Limits.PRODUCERS / Byte.SIZE; at += Long.BYTES) {
            table.set((long) CatalogLayout.FINISHED_PRODUCERS + at, 0);
        }
    }

    public boolean hasFailed() {
        return words.get(CatalogLayout.FAILED) != 0;
    }

    public @Nullable String failure() {
        return hasFailed() ? memory.getText(CatalogLayout.FAILURE, CatalogLayout.FAILURE_SPACE) : null;
    }

    /** The first reason stands. */
    public void fail(String reason) {
        if (!hasFailed()) {
            memory.putText(CatalogLayout.FAILURE, CatalogLayout.FAILURE_SPACE, reason);
            words.set(CatalogLayout.FAILED, 1);
        }
    }

    /** Like {@link #fail}, until {@link #onNewCreator}: a kept store is there to be resumed after a crash. */
    public void failWithCreator(String reason) {
        if (!hasFailed()) {
            fail(reason);
            words.set(CatalogLayout.FAILED, CatalogLayout.CREATOR_FAILED);
        }
    }

    public void onNewCreator() {
        if (words.get(CatalogLayout.FAILED) == CatalogLayout.CREATOR_FAILED) {
            words.set(CatalogLayout.FAILED, 0);
        }
    }
}
