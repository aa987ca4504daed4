package io.headrace.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.spec.Names;
import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.PrintStream;
import java.util.Collection;
import java.util.regex.Pattern;

/** Messages for people, on standard error. Each is one line, whatever text of the user's it quotes. */
public final class Console {
    /** Control characters, line and paragraph separators, and the marks that reorder text. */
    private static final Pattern UNPRINTABLE = Pattern.compile("[\\p{Cc}\\p{Zl}\\p{Zp}\\u202a-\\u202e\\u2066-\\u2069]");

    private static final int EXCERPT_CHARS = 80;
    private static final String CLEAR_LINE = "\r\033[K";

    private static boolean showsStatus;

    private Console() {}

    /** Makes both streams UTF-8, whatever the locale. */
    public static void useUtf8() {
        System.setOut(new PrintStream(new FileOutputStream(FileDescriptor.out), true, UTF_8));
        System.setErr(new PrintStream(new FileOutputStream(FileDescriptor.err), true, UTF_8));
    }

    public static synchronized void note(String message) {
        status("");
        System.err.println(printable(message));
    }

    /** Shows a line that the next message replaces. Only for a {@link Terminal}. */
    public static synchronized void status(String line) {
        if (showsStatus || !line.isEmpty()) {
            System.err.print(CLEAR_LINE + printable(line));
        }
        showsStatus = !line.isEmpty();
    }

    public static void warning(String message) {
        note("headrace: warning: " + message);
    }

    /** For a name that is no error, but would make the result mislead. */
    public static void warnUnlessAmong(String kind, String name, Collection<String> known) {
        if (!name.isEmpty() && !known.contains(name)) {
            warning("the store has no " + kind + " `" + name + "`"
                    + Names.nearest(name, known)
                            .map(nearest -> "; did you mean `" + nearest + "`?")
                            .orElse(""));
        }
    }

    public static void error(String message) {
        note("headrace: " + message);
    }

    /** Reports a fault that is not the user's, with its stack trace. */
    public static void bug(Throwable fault) {
        error("internal error: " + fault);
        for (Throwable cause = fault; cause != null; cause = cause.getCause()) {
            for (StackTraceElement frame : cause.getStackTrace()) {
                note("    at " + frame);
            }
            if (cause.getCause() != null) {
                note("caused by " + cause.getCause());
            }
        }
    }

    /** Such as "1 sample" or "2 samples". */
    public static String count(long number, String noun) {
        return number + " " + noun + (number == 1 ? "" : "s");
    }

    /** As much of the text as a message should quote. */
    public static String excerpt(String text) {
        return text.length() <= EXCERPT_CHARS ? text : text.substring(0, EXCERPT_CHARS) + "...";
    }

    /** The text, with each character that a terminal would act on written as an escape. */
    public static String printable(String text) {
        return UNPRINTABLE.matcher(text).replaceAll(match -> switch (match.group()) {
            case "\n" -> "\\\\n";
            case "\r" -> "\\\\r";
            case "\t" -> "\\\\t";
            default -> "\\\\u%04x".formatted((int) match.group().charAt(0));
        });
    }
}
