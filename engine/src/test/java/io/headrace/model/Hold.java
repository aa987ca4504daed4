package io.headrace.model;

import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** Rows that a client may read. The consumer is null for the result of a get. The fields are those asked for. */
public record Hold(
        int client, int number, Kind kind, ConsumerModel consumer, List<String> fields, List<Row> rows, long sinceNs) {
    public enum Kind {
        BATCH,
        EXPIRED,
        /** A batch whose consumer has been removed. */
        DISOWNED,
        VIEW
    }

    List<Long> ids() {
        return rows.stream().map(Row::id).toList();
    }

    Hold as(Kind newKind, long nowNs) {
        return new Hold(client, number, newKind, consumer, fields, rows, nowNs);
    }

    Hold viewOf(Set<Integer> columns) {
        List<String> kept = columns.stream()
                .filter(column -> column < fields.size())
                .map(fields::get)
                .toList();
        return new Hold(
                client,
                number,
                Kind.VIEW,
                consumer,
                fields,
                rows.stream().map(row -> row.only(kept)).toList(),
                sinceNs);
    }

    /** The rows as the client reads them now, less what it has let go of. */
    public List<Row> within(List<Row> read) {
        return IntStream.range(0, rows.size())
                .mapToObj(row -> read.get(row).only(rows.get(row).values().keySet()))
                .toList();
    }

    @Override
    public String toString() {
        return kind + " " + number + " of client " + client;
    }
}
