package io.headrace.system;

import static io.headrace.system.SystemFiles.lines;
import static io.headrace.system.SystemFiles.path;
import static io.headrace.system.SystemFiles.text;
import static io.headrace.system.SystemFiles.valueAfter;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** With {@code RemoveIPC}, which is on by default, systemd deletes a user's files in {@code /dev/shm} at the last logout. */
public final class Logind {
    private static final int FIRST_ORDINARY_USER = 1000;
    /** The last wins. */
    private static final List<String> CONFIGURATION_DIRECTORIES =
            List.of("/usr/lib/systemd", "/usr/local/lib/systemd", "/run/systemd", "/etc/systemd");

    private Logind() {}

    /** That a logout would delete this directory, and what to do. Empty if it would not. */
    public static Optional<String> threatTo(Path directory) {
        boolean isExposed = directory.startsWith("/dev/shm")
                && Files.isDirectory(path("/run/systemd/seats"))
                && userId() >= FIRST_ORDINARY_USER
                && !Files.exists(path("/var/lib/systemd/linger/" + System.getProperty("user.name")))
                && removesIpc();
        return isExposed
                ? Optional.of("systemd will delete " + directory + " when this user's last login session ends"
                        + " (RemoveIPC). Run `loginctl enable-linger` once to prevent that")
                : Optional.empty();
    }

    /** A login session lasts as long as its processes. A service, or a job of Slurm or cron, may have none. */
    public static boolean isInLoginSession() {
        return text(path("/proc/self/cgroup")).contains("/user-" + userId() + ".slice/session-");
    }

    private static long userId() {
        String ids = valueAfter("Uid:", lines(path("/proc/self/status"))).strip();
        return SystemFiles.number(ids.split("\t", 2)[0], 0);
    }

    private static boolean removesIpc() {
        Pattern setting = Pattern.compile("(?m)^\\s*RemoveIPC\\s*=\\s*(\\w+)");
        String value = "yes";
        for (Path file : configurationFiles()) {
            for (Matcher found = setting.matcher(text(file)); found.find(); ) {
                value = found.group(1).toLowerCase(Locale.ROOT);
            }
        }
        return !Set.of("no", "n", "false", "f", "off", "0").contains(value);
    }

    /** The main file, and then the drop-ins in the order of their names. */
    private static List<Path> configurationFiles() {
        List<Path> files = new ArrayList<>();
        Map<String, Path> dropIns = new TreeMap<>();
        for (String directory : CONFIGURATION_DIRECTORIES) {
            Path main = path(directory + "/logind.conf");
            if (Files.exists(main)) {
                files.clear();
                files.add(main);
            }
            for (Path dropIn : SystemFiles.entries(path(directory + "/logind.conf.d"))) {
                if (dropIn.toString().endsWith(".conf")) {
                    dropIns.put(dropIn.getFileName().toString(), dropIn);
                }
            }
        }
        files.addAll(dropIns.values());
        return files;
    }
}
