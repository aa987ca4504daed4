package io.headrace.internal.client;

import io.headrace.error.BadInputException;

/** The one rule for text that the host cannot check: Java would encode an unpaired surrogate as a question mark. */
public final class Utf8 {
    private Utf8() {}

    /** Returns the text, or refuses it. Allocates nothing. */
    public static String check(String role, String text) {
        if (!canHold(text)) {
            throw refusal(role);
        }
        return text;
    }

    public static boolean canHold(String text) {
        for (int i = 0; i < text.length(); i++) {
            if (Character.isSurrogate(text.charAt(i)) && !Character.isSupplementaryCodePoint(text.codePointAt(i++))) {
                return false;
            }
        }
        return true;
    }

    public static BadInputException refusal(String role) {
        return new BadInputException(role + " has an unpaired surrogate, which UTF-8 cannot hold");
    }
}
