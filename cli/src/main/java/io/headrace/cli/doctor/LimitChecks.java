package io.headrace.cli.doctor;

import io.headrace.spec.ByteSize;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.function.LongFunction;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The limits that a host started from this shell would have. */
final class LimitChecks {
    /** A host has a file for each field, consumer and client. The JVM raises the soft limit to the hard one. */
    private static final long OPEN_FILES = 4096;

    private static final long THREADS = 1024;
    /** Python maps a store's values up to three times, and the interpreter needs addresses of its own. */
    private static final int MAPPINGS = 3;

    private static final long OTHER_ADDRESSES = 2L << 30;

    private LimitChecks() {}

    static List<Finding> run(long storeBytes) throws IOException {
        String limits = Files.readString(Path.of("/proc/self/limits"));
        return List.of(
                check(limits, "open files", "-n", OPEN_FILES, Long::toString),
                check(limits, "processes", "-u", THREADS, Long::toString),
                check(limits, "file size", "-f", storeBytes, ByteSize::format),
                check(limits, "address space", "-v", MAPPINGS * storeBytes + OTHER_ADDRESSES, ByteSize::format));
    }

    private static Finding check(String limits, String name, String flag, long needed, LongFunction<String> format) {
        Matcher soft = Pattern.compile("(?m)^Max " + name + " +(\\d{1,18}) ").matcher(limits);
        if (!soft.find()) {
            return Finding.fine(name, "no limit");
        }
        long limit = Long.parseLong(soft.group(1));
        String text = "limited to " + format.apply(limit);
        return limit >= needed
                ? Finding.fine(name, text)
                : Finding.problem(
                        name,
                        text + ", and a job may need " + format.apply(needed) + ". Raise it with `ulimit " + flag
                                + "`, or in Docker with --ulimit");
    }
}
