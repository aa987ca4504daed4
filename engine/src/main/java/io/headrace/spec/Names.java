package io.headrace.spec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import java.util.Collection;
import java.util.Comparator;
import java.util.Locale;
import java.util.Optional;

/** The rule for keys and for the names of stores, fields and consumers: any text of 1 to 255 bytes. */
public final class Names {
    private static final int SHOWN_CHARS = 40;

    private Names() {}

    /**
     * Returns the name, or refuses it.
     *
     * @param role what the name is for, as in "a field's name"
     */
    public static String check(String role, String name) {
        byte[] bytes = name.getBytes(UTF_8);
        checkLength(role, name, bytes.length);
        if (!new String(bytes, UTF_8).equals(name)) {
            throw new BadInputException(role + " has an unpaired surrogate, which UTF-8 cannot hold");
        }
        return name;
    }

    /** Refuses a name by its length in bytes. Its start is enough for the message. */
    public static void checkLength(String role, String start, int bytes) {
        if (bytes == 0) {
            throw new BadInputException(role + " cannot be empty");
        }
        if (bytes > Limits.NAME_BYTES) {
            throw new BadInputException(role + " can have at most " + Limits.NAME_BYTES + " bytes, and `"
                    + start.substring(0, SHOWN_CHARS) + "...` has " + bytes);
        }
    }

    /** Whether the first field's name is that of a leaf of the second, at any depth. */
    public static boolean isUnder(String leaf, String parent) {
        return leaf.startsWith(parent) && leaf.startsWith(".", parent.length());
    }

    /** Whether two names are the same field, or one would be part of the other if that were nested. */
    public static boolean overlap(String one, String other) {
        return one.equals(other) || isUnder(one, other) || isUnder(other, one);
    }

    /** The candidate that the name is most likely a misspelling of, if any. Names that differ only in digits are not. */
    public static Optional<String> nearest(String name, Collection<String> candidates) {
        String stem = withoutDigits(name);
        return candidates.stream()
                .filter(other -> !withoutDigits(other).equals(stem))
                .filter(other -> edits(name, other) <= Math.max(1, Math.min(name.length(), other.length()) / 3))
                .min(Comparator.comparingInt(other -> edits(name, other)));
    }

    private static String withoutDigits(String name) {
        return name.replaceAll("[0-9]", "");
    }

    /** The letters to add, remove, change or swap with the next, ignoring case. */
    private static int edits(String name, String other) {
        String one = name.toLowerCase(Locale.ROOT);
        String two = other.toLowerCase(Locale.ROOT);
        int[][] cost = new int[one.length() + 1][two.length() + 1];
        for (int i = 0; i <= one.length(); i++) {
            for (int j = 0; j <= two.length(); j++) {
                if (i == 0 || j == 0) {
                    cost[i][j] = i + j;
                    continue;
                }
                int changed = cost[i - 1][j - 1] + (one.charAt(i - 1) == two.charAt(j - 1) ? 0 : 1);
                boolean areSwapped = i > 1
                        && j > 1
                        && one.charAt(i - 1) == two.charAt(j - 2)
                        && one.charAt(i - 2) == two.charAt(j - 1);
                cost[i][j] = Math.min(
                        areSwapped ? cost[i - 2][j - 2] + 1 : changed, Math.min(cost[i - 1][j], cost[i][j - 1]) + 1);
            }
        }
        return cost[one.length()][two.length()];
    }
}
