package io.headrace.cli.parquet;

import dev.hardwood.InputFile;
import dev.hardwood.internal.metadata.DataPageHeaderV2;
import dev.hardwood.internal.metadata.PageHeader;
import dev.hardwood.internal.thrift.PageHeaderReader;
import dev.hardwood.internal.thrift.ThriftCompactReader;
import dev.hardwood.metadata.ColumnChunk;
import dev.hardwood.metadata.ColumnMetaData;
import dev.hardwood.metadata.CompressionCodec;
import dev.hardwood.metadata.PageType;
import io.headrace.error.BadInputException;
import java.io.IOException;
import java.nio.ByteBuffer;

/**
 * Checks the sizes in a column's page headers, which Hardwood trusts. It spins for ever on a page that passes its
 * chunk's end, and lets Snappy's native code write as many bytes as the page's data claims.
 */
final class PageCheck {
    private PageCheck() {}

    static void check(InputFile file, ColumnChunk chunk) throws IOException {
        ColumnMetaData column = chunk.metaData();
        if (column.codec() == CompressionCodec.BROTLI || column.codec() == CompressionCodec.LZO) {
            throw new BadInputException(
                    "it is compressed with " + column.codec() + ", and `load` reads SNAPPY, ZSTD, GZIP and LZ4");
        }
        if (column.numValues() == 0) {
            return;
        }
        ByteBuffer pages = file.readRange(chunk.chunkStartOffset(), Math.toIntExact(column.totalCompressedSize()));
        for (int at = 0; at < pages.limit(); ) {
            var reader = new ThriftCompactReader(pages.slice(at, pages.limit() - at));
            PageHeader header = PageHeaderReader.read(reader);
            at += reader.getBytesRead();
            int size = header.compressedPageSize();
            if (size < 0
                    || size > pages.limit() - at
                    || header.uncompressedPageSize() > column.totalUncompressedSize()
                    || valuesOf(header) > column.numValues()
                    || (column.codec() == CompressionCodec.SNAPPY && !snappyAgrees(header, pages.slice(at, size)))) {
                throw new IOException(
                        "a page of column `" + column.pathInSchema() + "` is not of the size that it states");
            }
            at += size;
        }
    }

    private static int valuesOf(PageHeader header) {
        return switch (header.type()) {
            case DATA_PAGE -> header.dataPageHeader().numValues();
            case DATA_PAGE_V2 -> header.dataPageHeaderV2().numValues();
            default -> 0;
        };
    }

    /** Snappy's data begins with its length. In a page of version 2, levels that are not compressed come first. */
    private static boolean snappyAgrees(PageHeader header, ByteBuffer page) throws IOException {
        DataPageHeaderV2 second = header.type() == PageType.DATA_PAGE_V2 ? header.dataPageHeaderV2() : null;
        int levels = second == null ? 0 : second.definitionLevelsByteLength() + second.repetitionLevelsByteLength();
        return (second != null && !second.isCompressed())
                || levels == page.limit()
                || new ThriftCompactReader(page.slice(levels, page.limit() - levels)).readVarint()
                        == header.uncompressedPageSize() - levels;
    }
}
