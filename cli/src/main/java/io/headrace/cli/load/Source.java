package io.headrace.cli.load;

import io.headrace.cli.console.Inputs;
import io.headrace.cli.jsonl.JsonLines;
import io.headrace.cli.jsonl.Rows;
import io.headrace.cli.jsonl.TextInput;
import io.headrace.cli.parquet.ParquetRows;
import io.headrace.error.BadInputException;
import java.io.BufferedInputStream;
import java.io.File;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;

/** One of the command's inputs, as it was when the command began. */
record Source(String name, Kind kind, long bytes, long modifiedMs) {
    enum Kind {
        /** Standard input or another pipe, which can be read only once. */
        PIPE,
        /** JSON Lines, which can be opened at any line. */
        LINES,
        /** Gzip or a JSON array, which can be read only from its start. */
        PACKED,
        /** It can be opened at any row group. */
        PARQUET
    }

    /** Refuses a file that cannot be read. */
    static Source of(String name) throws IOException {
        File file = new File(name);
        if (name.equals(Inputs.STANDARD_INPUT) || (file.exists() && !file.isFile() && !file.isDirectory())) {
            return new Source(name, Kind.PIPE, 0, 0);
        }
        try (InputStream input = new BufferedInputStream(Inputs.open(name))) {
            return new Source(name, kindOf(name, input), file.length(), file.lastModified());
        }
    }

    boolean isFile() {
        return kind != Kind.PIPE;
    }

    /** Opens a file at its start, or at a row before which it {@link #canBeCut}. */
    Rows openAt(long offset, long rowsBefore) throws IOException {
        if (kind == Kind.PARQUET) {
            return new ParquetRows(name, bytes, rowsBefore);
        }
        FileInputStream input = Inputs.open(name);
        if (kind == Kind.PACKED) {
            TextInput text = new TextInput(name, input);
            return new JsonLines(name, text.lines(), text, 0);
        }
        input.skipNBytes(offset);
        return new JsonLines(name, input, rowsBefore);
    }

    /** Whether the file can be opened at the current one of its rows, which is not the first. */
    boolean canBeCut(Rows rows) {
        return kind == Kind.LINES || (rows instanceof ParquetRows parquet && parquet.isAtRowGroup());
    }

    /** The start of the first line at or after this offset. It gives up in a line that is too long to be read. */
    long startOfLineFrom(long offset) throws IOException {
        if (offset == 0) {
            return 0;
        }
        try (InputStream input = new BufferedInputStream(Inputs.open(name))) {
            input.skipNBytes(offset - 1);
            long start = offset;
            while (start < Math.min(bytes, offset + JsonLines.MAX_LINE_BYTES + 1) && input.read() != '\n') {
                start++;
            }
            return start;
        }
    }

    void requireUnchanged() throws IOException {
        if (!equals(of(name))) {
            throw new BadInputException(name + " has changed since this load began");
        }
    }

    private static Kind kindOf(String name, InputStream input) throws IOException {
        if (TextInput.isParquet(input)) {
            return Kind.PARQUET;
        }
        return new TextInput(name, input).isPlain() ? Kind.LINES : Kind.PACKED;
    }
}
