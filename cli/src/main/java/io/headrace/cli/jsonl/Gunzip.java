package io.headrace.cli.jsonl;

import io.headrace.error.BadInputException;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.GZIPInputStream;
import java.util.zip.ZipException;

/** A gzip stream whose faults are bad input. */
final class Gunzip extends GZIPInputStream {
    private static final int BUFFER_BYTES = 64 << 10;
    private static final int TRAILER_BYTES = 8;

    private final String name;

    private Gunzip(String name, InputStream input) throws IOException {
        super(input, BUFFER_BYTES);
        this.name = name;
    }

    static InputStream open(String name, InputStream input) throws IOException {
        try {
            return new Gunzip(name, input);
        } catch (EOFException | ZipException e) {
            throw refusal(name, e);
        }
    }

    @Override
    public int read(byte[] target, int offset, int length) throws IOException {
        try {
            int count = super.read(target, offset, length);
            // The library passes over these in silence, though they may be lines.
            if (count < 0 && (inf.getRemaining() > TRAILER_BYTES || in.read() >= 0)) {
                throw new ZipException("other bytes follow its end");
            }
            return count;
        } catch (EOFException | ZipException e) {
            throw refusal(name, e);
        }
    }

    /** The library answers 1 even if a read would wait, which would make a buffer hold back a slow pipe's lines. */
    @Override
    public int available() {
        return 0;
    }

    private static BadInputException refusal(String name, IOException fault) {
        return new BadInputException(name + ": the gzip data is "
                + (fault instanceof EOFException ? "cut short" : "damaged: " + fault.getMessage()));
    }
}
