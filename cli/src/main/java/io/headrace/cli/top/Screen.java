package io.headrace.cli.top;

import io.headrace.cli.console.Lines;
import io.headrace.cli.console.Terminal;
import java.io.Console;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.IntFunction;
import java.util.stream.Collectors;
import org.jline.utils.AttributedString;

/** The whole terminal, until it is closed and is again as it was. JLine's own terminal does not restore every mode. */
final class Screen implements AutoCloseable {
    /** The alternate screen, with no cursor and no wrapping. */
    private static final String ENTER = "\033[?1049h\033[?25l\033[?7l";

    private static final String LEAVE = "\033[?7h\033[?25h\033[?1049l";
    private static final String HOME = "\033[H";
    private static final String CLEAR_LINE = "\033[2K";
    private static final int CTRL_C = 3;

    private final boolean hasColour =
            Objects.requireNonNullElse(System.getenv("NO_COLOR"), "").isEmpty();
    private final String savedModes;
    private String shown = "";

    Screen() throws IOException {
        savedModes = Terminal.INPUT.stty("-g");
        // A read gives up after half a second. Keys send no signals, or Ctrl-Z would leave the shell on this screen.
        Terminal.INPUT.stty("-icanon", "-echo", "-isig", "min", "0", "time", "5");
        System.out.print(ENTER);
    }

    static boolean isAvailable() {
        return Optional.ofNullable(System.console()).filter(Console::isTerminal).isPresent()
                && !"dumb".equals(System.getenv("TERM"));
    }

    /** @param frame makes the lines for a width */
    void show(IntFunction<List<AttributedString>> frame) throws IOException {
        Terminal.Size size = Terminal.INPUT.size();
        int rows = size.rows();
        int columns = size.columns();
        List<AttributedString> lines = new ArrayList<>(frame.apply(columns));
        if (lines.size() > rows) {
            int hidden = lines.size() - rows + 1;
            lines.subList(rows - 1, lines.size()).clear();
            lines.add(Lines.cut(Lines.text("… " + hidden + " more lines"), columns));
        }
        while (lines.size() < rows) {
            lines.add(AttributedString.EMPTY);
        }
        String picture = lines.stream()
                .map(line -> CLEAR_LINE + (hasColour ? line.toAnsi() : line.toString()))
                .collect(Collectors.joining("\r\n", HOME, ""));
        if (!picture.equals(shown)) {
            shown = picture;
            System.out.print(picture);
        }
    }

    /** Waits half a second for a key. Returns whether it is time to stop, as it also is after a signal. */
    boolean awaitQuit() throws IOException {
        int key = System.in.read();
        return key == 'q' || key == CTRL_C || Thread.interrupted();
    }

    @Override
    public void close() throws IOException {
        System.out.print(LEAVE);
        Terminal.INPUT.stty(savedModes);
    }
}
