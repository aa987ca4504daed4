package io.headrace.cli.export;

import dev.hardwood.internal.thrift.FileMetaDataReader;
import dev.hardwood.internal.thrift.FileMetaDataWriter;
import dev.hardwood.internal.thrift.ThriftCompactReader;
import dev.hardwood.internal.thrift.ThriftCompactWriter;
import dev.hardwood.metadata.ColumnChunk;
import dev.hardwood.metadata.ColumnMetaData;
import dev.hardwood.metadata.FieldPath;
import dev.hardwood.metadata.FileMetaData;
import dev.hardwood.metadata.RowGroup;
import dev.hardwood.metadata.SchemaElement;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;

/**
 * Parquet allows a dot in a column's name, but Hardwood's writer takes it for a step in a path. So it is given escaped
 * names, and the footer, which is the only place where they stand, is written again with the real ones.
 */
final class DottedNames {
    /** The footer's length, and the magic number. */
    private static final int TAIL_BYTES = 8;

    private DottedNames() {}

    static String escape(String name) {
        return name.replace("%", "%25").replace(".", "%2E");
    }

    static void restore(FileChannel file) throws IOException {
        ByteBuffer tail = read(file, file.size() - TAIL_BYTES, TAIL_BYTES);
        long footerAt = file.size() - TAIL_BYTES - tail.getInt(0);
        FileMetaData escaped = FileMetaDataReader.read(new ThriftCompactReader(read(file, footerAt, tail.getInt(0))));
        var thrift = new ThriftCompactWriter();
        FileMetaDataWriter.write(thrift, unescape(escaped));
        byte[] footer = thrift.toByteArray();
        ByteBuffer end =
                ByteBuffer.allocate(footer.length + TAIL_BYTES).put(footer).put(tail.putInt(0, footer.length));
        Channels.newOutputStream(file.truncate(footerAt).position(footerAt)).write(end.array());
    }

    private static ByteBuffer read(FileChannel file, long at, int bytes) throws IOException {
        return ByteBuffer.wrap(Channels.newInputStream(file.position(at)).readNBytes(bytes))
                .order(ByteOrder.LITTLE_ENDIAN);
    }

    private static String unescape(String name) {
        return name.replace("%2E", ".").replace("%25", "%");
    }

    private static FileMetaData unescape(FileMetaData file) {
        return new FileMetaData(
                file.version(),
                file.schema().stream().map(DottedNames::unescape).toList(),
                file.numRows(),
                file.rowGroups().stream()
                        .map(group -> new RowGroup(
                                group.columns().stream()
                                        .map(DottedNames::unescape)
                                        .toList(),
                                group.totalByteSize(),
                                group.numRows()))
                        .toList(),
                file.keyValueMetadata(),
                file.createdBy(),
                file.columnOrders());
    }

    private static SchemaElement unescape(SchemaElement element) {
        return new SchemaElement(
                unescape(element.name()),
                element.type(),
                element.typeLength(),
                element.repetitionType(),
                element.numChildren(),
                element.convertedType(),
                element.scale(),
                element.precision(),
                element.fieldId(),
                element.logicalType());
    }

    private static ColumnChunk unescape(ColumnChunk chunk) {
        return new ColumnChunk(
                unescape(chunk.metaData()),
                chunk.offsetIndexOffset(),
                chunk.offsetIndexLength(),
                chunk.columnIndexOffset(),
                chunk.columnIndexLength(),
                chunk.filePath());
    }

    private static ColumnMetaData unescape(ColumnMetaData column) {
        return new ColumnMetaData(
                column.type(),
                column.encodings(),
                new FieldPath(column.pathInSchema().elements().stream()
                        .map(DottedNames::unescape)
                        .toList()),
                column.codec(),
                column.numValues(),
                column.totalUncompressedSize(),
                column.totalCompressedSize(),
                column.keyValueMetadata(),
                column.dataPageOffset(),
                column.dictionaryPageOffset(),
                column.statistics(),
                column.geospatialStatistics(),
                column.bloomFilterOffset(),
                column.bloomFilterLength(),
                column.encodingStats(),
                column.sizeStatistics());
    }
}
