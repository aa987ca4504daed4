package io.headrace.internal.select;

import io.headrace.internal.table.ConsumerTable;
import io.headrace.internal.table.Tables;
import java.util.function.LongSupplier;

/** What a selector is made from. {@code inputs} is read only, and {@code clock} gives ns. */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record Setting(
        ConsumerTable table,
        int[] inputs,
        Tables tables,
        Partitions partitions,
        Groups groups,
        LongSupplier clock,
        PrivateMemory memory) {}
