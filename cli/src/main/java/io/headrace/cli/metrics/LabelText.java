package io.headrace.cli.metrics;

import io.headrace.cli.console.Console;
import java.util.regex.Pattern;

/** Users' names as label values. Of the control characters, Prometheus's text format escapes only the line feed. */
final class LabelText {
    private static final Pattern LIKE_AN_ESCAPE = Pattern.compile("\\\\[rtu]");

    private LabelText() {}

    /** Different names give different values. */
    static String of(String name) {
        String rest = name.replace('\n', ' ');
        return Console.printable(rest).equals(rest)
                        && !LIKE_AN_ESCAPE.matcher(name).find()
                ? name
                : Console.printable(name.replace("\\", "\\\\"));
    }
}
