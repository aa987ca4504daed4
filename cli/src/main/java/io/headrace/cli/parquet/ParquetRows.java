package io.headrace.cli.parquet;

import com.fasterxml.jackson.core.JsonFactory;
import com.fasterxml.jackson.core.JsonGenerator;
import com.fasterxml.jackson.core.JsonParser;
import com.fasterxml.jackson.core.JsonToken;
import com.fasterxml.jackson.core.StreamWriteFeature;
import com.fasterxml.jackson.databind.util.TokenBuffer;
import dev.hardwood.InputFile;
import dev.hardwood.metadata.ColumnChunk;
import dev.hardwood.metadata.RowGroup;
import dev.hardwood.reader.ColumnReaders;
import dev.hardwood.reader.ParquetFileReader;
import dev.hardwood.reader.RowGroupPredicate;
import dev.hardwood.schema.ColumnProjection;
import io.headrace.cli.jsonl.Notation;
import io.headrace.cli.jsonl.Rows;
import io.headrace.error.BadInputException;
import io.headrace.error.WaitInterruptedException;
import io.headrace.spec.Field;
import java.io.CharArrayWriter;
import java.io.IOException;
import java.nio.CharBuffer;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** The rows of a Parquet file. Binary values are embedded objects among the tokens. */
public final class ParquetRows implements Rows {
    private static final long BATCH_BYTES = 4 << 20;
    /** A value in a dictionary may be far larger than its share of the file. */
    private static final int MOST_BATCH_ROWS = 256;

    private static final JsonFactory JSON = JsonFactory.builder()
            .enable(StreamWriteFeature.USE_FAST_DOUBLE_WRITER)
            .build();

    static {
        // The pages that each column decodes ahead. A page may hold a thousand images, and the default is 8.
        System.getProperties().putIfAbsent("hardwood.internal.maxOutstanding", "2");
    }

    /** A step of Hardwood's, which shows damage by any kind of exception. */
    private interface Step<T> {
        T run() throws IOException;
    }

    private final String name;
    private final long fileBytes;
    private final InputFile input;
    private final ParquetFileReader file;
    private final long rows;
    private final long rowsBefore;
    /** By how many rows come before each. */
    private final NavigableMap<Long, RowGroup> rowGroups = new TreeMap<>();

    private final Map<String, Field> types = new LinkedHashMap<>();
    private final CharArrayWriter text = new CharArrayWriter();
    private final Garbage garbage = new Garbage();
    private @Nullable ColumnReaders columns;
    private ExportedColumns members = new ExportedColumns(new HashMap<>(), Map.of());
    private @Nullable TokenBuffer tokens;
    private long number;
    private long rowBytes;
    private long reportedBytes;
    private int index;
    private int batchRows;

    /** @param rowsBefore how many to pass over, which must be whole row groups */
    public ParquetRows(String name, long fileBytes, long rowsBefore) {
        this.rowsBefore = rowsBefore;
        number = rowsBefore;
        this.name = name;
        this.fileBytes = fileBytes;
        input = InputFile.of(Path.of(name));
        file = guard(() -> ParquetFileReader.open(input));
        rows = file.getFileMetaData().numRows();
        long before = 0;
        for (RowGroup group : file.getFileMetaData().rowGroups()) {
            rowGroups.put(before, group);
            before += group.numRows();
        }
    }

    /** Whether the current row is the first of a row group. */
    public boolean isAtRowGroup() {
        return rowGroups.containsKey(number - 1);
    }

    @Override
    public boolean next() throws IOException {
        tokens = null;
        if (++index >= batchRows && !guard(this::nextBatch)) {
            return false;
        }
        number++;
        return true;
    }

    @Override
    public <T> T parse(ObjectReader<T> reader) throws IOException {
        try (JsonParser parser = tokens().asParser()) {
            parser.nextToken();
            try {
                return reader.read(parser);
            } catch (BadInputException e) {
                throw refusal(String.valueOf(e.getMessage()));
            }
        }
    }

    @Override
    public @Nullable CharBuffer source(JsonParser parser) throws IOException {
        boolean isPlain = true;
        text.reset();
        try (JsonGenerator json = JSON.createGenerator(text)) {
            for (JsonToken token = parser.currentToken(); ; token = parser.nextToken()) {
                isPlain &= token != JsonToken.VALUE_EMBEDDED_OBJECT
                        && !parser.isNaN()
                        && !(token == JsonToken.FIELD_NAME
                                && parser.currentName().startsWith(Notation.PREFIX));
                json.copyCurrentEvent(parser);
                if (json.getOutputContext().inRoot()) {
                    break;
                }
            }
        }
        return isPlain ? CharBuffer.wrap(text.toCharArray()) : null;
    }

    @Override
    public Map<String, Field> types() {
        return types;
    }

    @Override
    public long number() {
        return number;
    }

    @Override
    public long position() {
        return (number - rowsBefore) * Math.max(1, fileBytes / Math.max(1, rows));
    }

    @Override
    public long rowBytes() throws IOException {
        tokens();
        // An escaped character has six bytes.
        return 2 * rowBytes;
    }

    @Override
    public long newFileBytes() {
        long before = reportedBytes;
        reportedBytes = (long) ((double) (number - rowsBefore) / (double) rows * (double) fileBytes);
        return reportedBytes - before;
    }

    @Override
    public String place(long row) {
        return name + ", row " + row;
    }

    @Override
    public void close() throws IOException {
        if (columns != null) {
            columns.close();
        }
        file.close();
    }

    private TokenBuffer tokens() throws IOException {
        if (tokens == null) {
            TokenBuffer row = new TokenBuffer(null, false);
            rowBytes = guard(() -> members.write(index, row));
            tokens = row;
        }
        return tokens;
    }

    private boolean nextBatch() throws IOException {
        // Hardwood fails on a file that has no columns either.
        if (rows == 0 && rowGroups.values().stream().allMatch(group -> group.numRows() == 0)) {
            return false;
        }
        if (columns == null) {
            // Every file is read from its start before any shard of it is.
            if (rowsBefore == 0) {
                checkPages();
            }
            long start = rowsBefore == 0
                    ? 0
                    : rowGroups
                            .ceilingEntry(rowsBefore)
                            .getValue()
                            .columns()
                            .getFirst()
                            .chunkStartOffset();
            columns = file.buildColumnReaders(ColumnProjection.all())
                    .filter(RowGroupPredicate.byteRange(start, Long.MAX_VALUE))
                    .batchSize(rowsPerBatch())
                    .build();
            Map<String, Node> nodes = Node.membersOf(file.getFileSchema().getRootNode(), columns, 0, 0);
            nodes.forEach((column, node) -> types.put(column, node.field()));
            nodes.forEach(this::addLeafTypes);
            members = new ExportedColumns(nodes, file.getFileMetaData().keyValueMetadata());
            types.putAll(members.types());
        }
        garbage.collectIfMuch();
        index = 0;
        batchRows = columns.nextBatch() ? columns.getRecordCount() : 0;
        if (batchRows == 0 ? number != rows : number + batchRows > rows) {
            throw new IllegalStateException("its columns do not have the " + rows + " rows that it states");
        }
        return batchRows > 0;
    }

    private void checkPages() throws IOException {
        for (RowGroup group : file.getFileMetaData().rowGroups()) {
            for (ColumnChunk chunk : group.columns()) {
                PageCheck.check(input, chunk);
            }
        }
    }

    /** For a struct that goes to a nested field. */
    private void addLeafTypes(String path, Node node) {
        if (node instanceof Node.Struct struct) {
            struct.members().forEach((member, part) -> addLeafTypes(path + "." + member, part));
        } else {
            types.putIfAbsent(path, node.field());
        }
    }

    /** Also refuses, before anything is decompressed, what the footer shows to be beyond reading. */
    private int rowsPerBatch() {
        long largest = 1;
        for (RowGroup group : file.getFileMetaData().rowGroups()) {
            long bytes = 0;
            for (ColumnChunk chunk : group.columns()) {
                bytes += Math.max(
                        chunk.metaData().totalUncompressedSize(),
                        Node.TOKEN_BYTES * chunk.metaData().numValues());
            }
            // In a file a number may have twice the bytes that a row counts for it.
            largest = Math.max(largest, 2 * Node.limited(bytes / 2 / Math.max(1, group.numRows())));
        }
        return Math.clamp(BATCH_BYTES / largest, 1, MOST_BATCH_ROWS);
    }

    private <T> T guard(Step<T> step) {
        try {
            return step.run();
        } catch (BadInputException e) {
            throw new BadInputException((batchRows == 0 ? name : place(number)) + ": " + e.getMessage());
        } catch (IOException | RuntimeException | OutOfMemoryError | StackOverflowError e) {
            // An interrupt ends Hardwood's columns as if they were complete.
            if (Thread.currentThread().isInterrupted()) {
                throw new WaitInterruptedException("interrupted");
            }
            Throwable cause = e;
            while (cause.getCause() != null) {
                cause = cause.getCause();
            }
            String reason = Objects.requireNonNullElse(cause.getMessage(), cause.toString());
            throw new BadInputException(name + " cannot be read as Parquet" + (number == 0 ? "" : " past row " + number)
                    + ": " + (cause instanceof OutOfMemoryError ? "a page is too large for the memory" : reason));
        }
    }
}
