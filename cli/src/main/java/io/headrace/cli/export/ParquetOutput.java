package io.headrace.cli.export;

import dev.hardwood.OutputFile;
import dev.hardwood.metadata.CompressionCodec;
import dev.hardwood.writer.ParquetFileWriter;
import dev.hardwood.writer.RowWriter;
import dev.hardwood.writer.StructBuilder;
import dev.hardwood.writer.WriterConfig;
import io.headrace.cli.jsonl.Notation;
import io.headrace.cli.page.Cells;
import io.headrace.cli.page.FieldTree;
import io.headrace.cli.page.Labels;
import io.headrace.cli.page.Page;
import io.headrace.cli.parquet.ExportedColumns;
import io.headrace.cli.print.JsonOutput;
import io.headrace.spec.Field;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/** Writes samples as Parquet, and holds one row group at a time. */
final class ParquetOutput implements Output {
    private static final long ROW_GROUP_BYTES = 32 << 20;
    /** About what the writer keeps for each number or text, beside its bytes. */
    private static final int OVERHEAD_BYTES = 8;

    private static final String KEY = DottedNames.escape(Notation.KEY);
    private static final String GROUP = DottedNames.escape(Notation.GROUP);
    private static final String GROUP_TEXT = DottedNames.escape(Notation.GROUP_TEXT);
    private static final String VERSION = DottedNames.escape(Notation.VERSION);
    private static final String PARTITION = DottedNames.escape(Notation.PARTITION);
    private static final String ABSENT = DottedNames.escape(Notation.ABSENT);

    private final FileChannel file;
    private final Map<String, Field> types;
    private final List<FieldTree> fields;
    private final ParquetFileWriter writer;
    private final RowWriter rows;
    private final List<String> absent = new ArrayList<>();
    private long heldBytes;

    ParquetOutput(FileChannel file, Map<String, Field> types) throws IOException {
        this.file = file;
        this.types = types;
        fields = FieldTree.outermost(types);
        writer = ParquetFileWriter.create(
                new Channel(file),
                ParquetSchema.of(fields),
                WriterConfig.builder().codec(CompressionCodec.ZSTD).build());
        writer.keyValueMetadata(ExportedColumns.metadataOf(types));
        rows = writer.rowWriter();
    }

    @Override
    public boolean write(Page page) throws IOException {
        if (!page.fields().equals(types)) {
            return false;
        }
        for (int row = 0; row < page.size(); row++) {
            writeRow(page, row);
            // The writer stages a thousand rows before it looks at their size, which is too many if they are images.
            if (heldBytes >= ROW_GROUP_BYTES) {
                writer.endRowGroup();
                heldBytes = 0;
            }
        }
        return true;
    }

    @Override
    public void finish() throws IOException {
        writer.close();
        DottedNames.restore(file);
    }

    private void writeRow(Page page, int row) throws IOException {
        absent.clear();
        rows.writeRow(struct -> {
            writeFields(fields, page, row, struct);
            writeLabels(page.labels().apply(row), struct);
            struct.setList(ABSENT, list -> absent.forEach(list::addString));
        });
    }

    private void writeFields(List<FieldTree> members, Page page, int row, StructBuilder struct) {
        for (int member = 0; member < members.size(); member++) {
            FieldTree field = members.get(member);
            heldBytes += OVERHEAD_BYTES;
            if (page.lacks(field.name(), row)) {
                absent.add(field.name());
            } else if (!field.leaves().isEmpty()) {
                struct.setStruct(member, inner -> writeFields(field.leaves(), page, row, inner));
            } else if (page.cells(field.name()).present().test(row)) {
                writeValue(field, page, row, struct, member);
            }
        }
    }

    private void writeValue(FieldTree field, Page page, int row, StructBuilder struct, int member) {
        Cells cells = page.cells(field.name());
        long bytes = cells.byteSizes().applyAsLong(row);
        heldBytes += bytes;
        switch (field.field().type()) {
            case TEXT, BYTES -> struct.setBinary(member, cells.bytes(row));
            case JSON, OBJECT, NESTED -> struct.setBinary(member, json(field, page, row));
            default -> {
                new ParquetNumbers(cells, row).writeTo(struct, member);
                heldBytes += bytes / field.field().type().elementBytes() * OVERHEAD_BYTES;
            }
        }
    }

    private static byte[] json(FieldTree field, Page page, int row) {
        try {
            return JsonOutput.of(page, field, row);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    private static void writeLabels(Labels labels, StructBuilder struct) {
        if (labels.key() != null) {
            struct.setString(KEY, labels.key());
        }
        if (labels.group() instanceof Long group) {
            struct.setLong(GROUP, group);
        }
        if (labels.group() instanceof String group) {
            struct.setString(GROUP_TEXT, group);
        }
        if (labels.version() != null) {
            struct.setLong(VERSION, labels.version());
        }
        if (labels.partition() != null) {
            struct.setString(PARTITION, labels.partition());
        }
    }

    /** Leaves it to the file's owner to make, close and discard it. */
    private static final class Channel implements OutputFile {
        private final FileChannel file;
        private long position;

        Channel(FileChannel file) {
            this.file = file;
        }

        @Override
        public void write(ByteBuffer bytes) throws IOException {
            while (bytes.hasRemaining()) {
                position += file.write(bytes);
            }
        }

        @Override
        public long position() {
            return position;
        }

        @Override
        public void create() {}

        @Override
        public void close() {}

        @Override
        public void discard() {}
    }
}
