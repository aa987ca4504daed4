package io.headrace.cli.console;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The terminal that one of this process's descriptors is open on. */
public enum Terminal {
    INPUT(0),
    OUTPUT(1),
    ERROR(2);

    private static final int USUAL_ROWS = 24;
    private static final int USUAL_COLUMNS = 80;

    /** In characters. */
    public record Size(int rows, int columns) {}

    private final int descriptor;

    Terminal(int descriptor) {
        this.descriptor = descriptor;
    }

    /** {@link System#console} cannot tell, since it looks at two streams together. */
    public boolean exists() {
        try {
            return Files.readSymbolicLink(link()).toString().matches("/dev/(pts/|tty).*");
        } catch (IOException _) {
            return false;
        }
    }

    public Size size() throws IOException {
        String[] size = stty("size").split(" ", -1);
        return new Size(orIfUnset(size[0], USUAL_ROWS), orIfUnset(size[1], USUAL_COLUMNS));
    }

    public String stty(String... arguments) throws IOException {
        List<String> command = new ArrayList<>(List.of(arguments));
        command.addFirst("stty");
        File device = link().toFile();
        Process stty = new ProcessBuilder(command)
                .redirectInput(this == INPUT ? ProcessBuilder.Redirect.INHERIT : ProcessBuilder.Redirect.from(device))
                .redirectErrorStream(true)
                .start();
        String output = new String(stty.getInputStream().readAllBytes(), UTF_8).strip();
        if (stty.onExit().join().exitValue() != 0) {
            throw new IOException("cannot use the terminal: " + output);
        }
        return output;
    }

    private Path link() {
        return Path.of("/proc/self/fd/" + descriptor);
    }

    private static int orIfUnset(String size, int usual) {
        return size.equals("0") ? usual : Integer.parseInt(size);
    }
}
