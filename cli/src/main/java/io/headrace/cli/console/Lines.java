package io.headrace.cli.console;

import java.util.ArrayList;
import java.util.List;
import org.jline.utils.AttributedString;
import org.jline.utils.AttributedStyle;

/** Fits text to a terminal's columns, of which a character may take none, one or two. */
public final class Lines {
    private Lines() {}

    /** All text enters a view here, so that no name can hold an escape sequence. */
    public static AttributedString text(String text, AttributedStyle style) {
        return new AttributedString(Console.printable(text), style);
    }

    public static AttributedString text(String text) {
        return text(text, AttributedStyle.DEFAULT);
    }

    public static AttributedString join(AttributedString... parts) {
        return AttributedString.join(AttributedString.EMPTY, parts);
    }

    public static AttributedString spaces(int count) {
        return new AttributedString(" ".repeat(Math.max(0, count)));
    }

    public static AttributedString cut(AttributedString line, int columns) {
        return line.columnLength() <= columns ? line : join(line.columnSubSequence(0, columns - 1), text("…"));
    }

    /** Breaks at spaces, and cuts a word that is longer than a line. */
    public static List<AttributedString> wrap(AttributedString text, int columns) {
        List<AttributedString> lines = new ArrayList<>();
        AttributedString rest = text;
        while (rest.columnLength() > columns) {
            String plain = rest.toString();
            int space =
                    plain.lastIndexOf(' ', rest.columnSubSequence(0, columns).length());
            int end = space > 0 ? space : plain.indexOf(' ', 1);
            if (end < 0) {
                break;
            }
            lines.add(cut(rest.subSequence(0, end), columns));
            rest = rest.subSequence(end + 1, rest.length());
        }
        lines.add(cut(rest, columns));
        return lines;
    }
}
