package io.headrace.internal.table;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.os.Region;
import org.jspecify.annotations.Nullable;

/** The words of the catalog that concern the whole store. */
public final class Catalog {
    private final Region memory;
    private final Words words;

    Catalog(Table table) {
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
