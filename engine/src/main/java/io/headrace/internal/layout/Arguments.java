package io.headrace.internal.layout;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import io.headrace.internal.os.Region;
import io.headrace.spec.Limits;
import io.headrace.spec.Names;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;

/**
 * Reads the arguments that clients pass on from their users unchecked. A wrong one is the user's mistake and not the
 * client's, so it throws {@link BadInputException}: the call is refused, and the client stays.
 */
public final class Arguments {
    private static final int REASON_CODE_POINTS = 400;

    private Arguments() {}

    public static long version(Decoder in) {
        long version = in.getLong();
        if (version < 0) {
            throw new BadInputException("a version cannot be negative, and this is " + version);
        }
        return version;
    }

    /** The role is what the name is for, as in "a field's name". */
    public static String name(String role, Decoder in) {
        return Names.check(role, nameOrEmpty(role, in));
    }

    public static String nameOrEmpty(String role, Decoder in) {
        int length = in.peekInt();
        if (length > Limits.NAME_BYTES) {
            requireName(role, in.memory(), in.skip((long) Integer.BYTES + length) + Integer.BYTES, length);
        }
        return in.getText(Limits.NAME_BYTES);
    }

    public static byte[] key(Decoder in) {
        int length = in.getCount(Integer.MAX_VALUE);
        return key(in.memory(), in.skip(length), length);
    }

    public static byte[] key(Region memory, long offset, int length) {
        requireName("a key", memory, offset, length);
        return memory.getBytes(offset, length);
    }

    /** A name that must be UTF-8. */
    public static byte[] text(String role, Region memory, long offset, int length) {
        requireName(role, memory, offset, length);
        byte[] bytes = memory.getBytes(offset, length);
        Decoder.textOf(bytes);
        return bytes;
    }

    /** The start of a text that may have any length. */
    public static String reason(Decoder in) {
        int length = in.getCount(Integer.MAX_VALUE);
        String start =
                new String(in.memory().getBytes(in.skip(length), Math.min(length, 4 * REASON_CODE_POINTS)), UTF_8);
        int[] kept = start.codePoints().limit(REASON_CODE_POINTS).toArray();
        return new String(kept, 0, kept.length);
    }

    public static void requirePathBytes(int length) {
        if (length > CommandLayout.MAX_PATH_BYTES) {
            throw new BadInputException("a path can have at most " + CommandLayout.MAX_PATH_BYTES + " bytes");
        }
    }

    public static Path path(Decoder in) {
        requirePathBytes(in.peekInt());
        String path = in.getText(CommandLayout.MAX_PATH_BYTES);
        if (!path.startsWith("/") || path.indexOf(0) >= 0) {
            throw new MalformedException("something that is not an absolute path");
        }
        try {
            return Path.of(path);
        } catch (InvalidPathException e) {
            throw new BadInputException("the host cannot use this path: " + e.getReason());
        }
    }

    public static List<String> fieldNames(Decoder in) {
        return Stream.generate(() -> name("a field's name", in))
                .limit(in.getCount(Limits.FIELDS))
                .toList();
    }

    public static byte[] meta(Decoder in) {
        if (in.peekInt() > Limits.META_BYTES) {
            throw new BadInputException("a snapshot can have at most " + (Limits.META_BYTES >> 20) + " MiB of meta");
        }
        return in.getBytes(Limits.META_BYTES);
    }

    /** Of a name that is too long, only the start is read. */
    private static void requireName(String role, Region memory, long offset, int length) {
        if (length == 0 || length > Limits.NAME_BYTES) {
            byte[] start = memory.getBytes(offset, Math.min(length, Limits.NAME_BYTES));
            Names.checkLength(role, new String(start, UTF_8), length);
        }
    }
}
