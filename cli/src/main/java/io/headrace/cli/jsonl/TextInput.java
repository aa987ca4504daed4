package io.headrace.cli.jsonl;

import static java.nio.charset.StandardCharsets.US_ASCII;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import java.io.BufferedInputStream;
import java.io.FilterInputStream;
import java.io.IOException;
import java.io.InputStream;

/** JSON Lines or a JSON array, with or without gzip, as a stream of JSON Lines. Its first bytes tell which it is. */
public final class TextInput implements JsonLines.Origin {
    private static final byte[] GZIP = {0x1f, (byte) 0x8b};
    private static final byte[] PARQUET = "PAR1".getBytes(US_ASCII);
    private static final byte[] BYTE_ORDER_MARK = "\ufeff".getBytes(UTF_8);
    private static final int MOST_PADDING = 4096;

    private final InputStream lines;
    private final boolean isCompressed;
    private final boolean isArray;
    private long fileBytes;

    public TextInput(String name, InputStream file) throws IOException {
        InputStream input = new BufferedInputStream(counted(file));
        isCompressed = startsWith(input, GZIP);
        if (isCompressed) {
            input = new BufferedInputStream(Gunzip.open(name, input));
        }
        if (isParquet(input)) {
            throw new BadInputException(name + " is Parquet, which is read from its end first, and so must be a file"
                    + (isCompressed ? " without gzip around it" : ""));
        }
        isArray = startsWithBracket(input);
        if (isArray && startsWith(input, BYTE_ORDER_MARK)) {
            input.skipNBytes(BYTE_ORDER_MARK.length);
        }
        lines = isArray ? new ArrayLines(name, input) : input;
    }

    /** The stream must support marks, and is left where it was. */
    public static boolean isParquet(InputStream input) throws IOException {
        return startsWith(input, PARQUET);
    }

    public InputStream lines() {
        return lines;
    }

    /** Whether the lines are the file's own bytes. */
    public boolean isPlain() {
        return !isCompressed && !isArray;
    }

    @Override
    public String unit() {
        return isArray ? "item" : "line";
    }

    @Override
    public long fileBytes(long streamBytes) {
        return fileBytes;
    }

    private InputStream counted(InputStream file) {
        return new FilterInputStream(file) {
            @Override
            public int read(byte[] target, int offset, int length) throws IOException {
                int count = super.read(target, offset, length);
                fileBytes += Math.max(0, count);
                return count;
            }
        };
    }

    /** Reads no further than the first byte that differs, since a pipe may have sent no more. */
    private static boolean startsWith(InputStream input, byte[] start) throws IOException {
        input.mark(start.length);
        int equal = 0;
        while (equal < start.length && input.read() == Byte.toUnsignedInt(start[equal])) {
            equal++;
        }
        input.reset();
        return equal == start.length;
    }

    private static boolean startsWithBracket(InputStream input) throws IOException {
        int marked = startsWith(input, BYTE_ORDER_MARK) ? BYTE_ORDER_MARK.length : 0;
        input.mark(marked + MOST_PADDING);
        input.readNBytes(marked);
        int first = input.read();
        for (int read = 1; read < MOST_PADDING && " \t\r\n".indexOf(first) >= 0; read++) {
            first = input.read();
        }
        input.reset();
        return first == '[';
    }
}
