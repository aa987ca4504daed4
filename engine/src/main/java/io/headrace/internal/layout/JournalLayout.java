package io.headrace.internal.layout;

import io.headrace.internal.os.FileStamp;

/**
 * The undo log of the command in progress, which grows.
 *
 * <pre>
 *  0  stamp
 *  8  entries  i64  raised after an entry is written and before its word changes. Setting it to 0 is the commit
 * 16  entries: table in the top 16 bits and offset in the rest i64, old word i64
 * </pre>
 */
public final class JournalLayout {
    public static final String NAME = "journal";
    public static final FileStamp STAMP = new FileStamp("HRJO", 1);

    public static final int COUNT = 8;
    public static final int ENTRIES = 16;
    public static final int ENTRY_BYTES = 16;
    public static final int TABLE_SHIFT = 48;

    public static final int CATALOG_TABLE = 0;
    public static final int HOLDS_TABLE = 1;
    public static final int SLOTS_TABLE = 2;
    public static final int PARTITIONS_TABLE = 3;
    public static final int EPISODES_TABLE = 4;
    public static final int FIRST_CONSUMER_TABLE = 256;
    public static final int FIRST_FIELD_TABLE = 512;
    public static final int FIRST_COLUMN_TABLE = 1024;

    private JournalLayout() {}

    public static String fileName(int table) {
        return switch (table) {
            case CATALOG_TABLE -> CatalogLayout.NAME;
            case HOLDS_TABLE -> "holds";
            case SLOTS_TABLE -> "slots";
            case PARTITIONS_TABLE -> PartitionLayout.NAME;
            case EPISODES_TABLE -> EpisodeLayout.NAME;
            default -> numberedFileName(table);
        };
    }

    private static String numberedFileName(int table) {
        if (table >= FIRST_COLUMN_TABLE) {
            return "column-" + (table - FIRST_COLUMN_TABLE);
        }
        return table >= FIRST_FIELD_TABLE
                ? "field-" + (table - FIRST_FIELD_TABLE)
                : "consumer-" + (table - FIRST_CONSUMER_TABLE);
    }
}
