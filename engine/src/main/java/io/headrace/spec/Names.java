package io.headrace.spec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;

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
}
