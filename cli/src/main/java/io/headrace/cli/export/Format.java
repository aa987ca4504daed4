package io.headrace.cli.export;

import io.headrace.cli.page.Page;
import io.headrace.cli.print.LinePrinter;
import io.headrace.error.BadInputException;
import io.headrace.spec.Field;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import java.util.zip.GZIPOutputStream;

/** The kinds of file that {@code export} writes. */
enum Format {
    PARQUET,
    LINES,
    GZIPPED_LINES;

    private static final int GZIP_BUFFER_BYTES = 64 << 10;

    static Format of(Path file) {
        String name = file.toString().toLowerCase(Locale.ROOT);
        if (name.endsWith(".parquet")) {
            return PARQUET;
        }
        if (name.matches("(?s).*\\.(jsonl|ndjson)(\\.gz)?")) {
            return name.endsWith(".gz") ? GZIPPED_LINES : LINES;
        }
        throw new BadInputException(
                "the name " + file + " must end in .parquet, .jsonl or .jsonl.gz, to tell the format");
    }

    Output begin(FileChannel file, Map<String, Field> fields) throws IOException {
        return switch (this) {
            case PARQUET -> new ParquetOutput(file, fields);
            case LINES -> new Lines(Channels.newOutputStream(file));
            case GZIPPED_LINES -> new Lines(new GZIPOutputStream(Channels.newOutputStream(file), GZIP_BUFFER_BYTES));
        };
    }

    private static final class Lines implements Output {
        private final OutputStream out;
        private final LinePrinter printer;

        Lines(OutputStream out) throws IOException {
            this.out = out;
            printer = new LinePrinter(out, LinePrinter.Style.EXPORT);
        }

        @Override
        public boolean write(Page page) throws IOException {
            printer.print(page, page.size());
            return true;
        }

        @Override
        public void finish() throws IOException {
            if (out instanceof GZIPOutputStream gzip) {
                gzip.finish();
            }
        }
    }
}
