package io.headrace.cli.page;

import org.jspecify.annotations.Nullable;

/**
 * What a sample has beside its fields, with a null for each that it lacks.
 *
 * @param group a {@code Long} or a {@code String}
 */
public record Labels(
        @Nullable Long id,
        @Nullable String key,
        @Nullable Object group,
        @Nullable Long version,
        @Nullable String partition) {
    private static final long NONE = -1;

    /** From the forms in which {@link io.headrace.Samples} gives them. */
    static Labels of(
            @Nullable Long id,
            @Nullable String key,
            long group,
            @Nullable String groupText,
            long version,
            @Nullable String partition) {
        return new Labels(id, key, groupText != null ? groupText : unlessNone(group), unlessNone(version), partition);
    }

    public Labels withGroup(long other) {
        return new Labels(id, key, other, version, partition);
    }

    private static @Nullable Long unlessNone(long number) {
        return number == NONE ? null : number;
    }
}
