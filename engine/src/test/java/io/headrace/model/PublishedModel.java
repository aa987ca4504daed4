package io.headrace.model;

import java.nio.ByteBuffer;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/** The values that have been published. Where one is cut into parts is up to the store. */
public final class PublishedModel {
    static final String COLUMN = "published";

    public record Publication(long version, ByteBuffer bytes) {
        public static Publication of(long version, List<Value> parts) {
            ByteBuffer all =
                    ByteBuffer.allocate(parts.stream().mapToInt(Value::length).sum());
            parts.forEach(part -> all.put(part.bytes().duplicate()));
            return new Publication(version, all.flip());
        }
    }

    private final RewindModel versions;
    private final Map<String, Publication> byName = new TreeMap<>();
    private final Map<String, Long> rewindsBefore = new HashMap<>();
    /** By client and name: the rewinds before it last had that value, or under the empty name before it attached. */
    private final Map<Integer, Map<String, Long>> rewindsKnown = new HashMap<>();

    PublishedModel(RewindModel versions) {
        this.versions = versions;
    }

    public Map<String, Publication> all() {
        return byName;
    }

    void onConnect(int client) {
        rewindsKnown.put(client, new HashMap<>(Map.of("", versions.rewinds)));
    }

    void publish(int client, Call.Publish call) {
        put(call.name(), Publication.of(call.version(), call.arrays()));
        versions.onPublished(client);
    }

    void put(String name, Publication value) {
        byName.put(name, value);
        rewindsBefore.put(name, versions.rewinds);
        versions.onReached(value.version);
    }

    /** After a rewind, the next value counts as newer whatever its number. */
    boolean hasNews(int client, Call.Latest call) {
        Map<String, Long> known = rewindsKnown.get(client);
        return byName.containsKey(call.name())
                && (byName.get(call.name()).version > call.newerThan()
                        || rewindsBefore.get(call.name()) > known.getOrDefault(call.name(), known.get("")));
    }

    /** Returns a copy of the rows, which is what the client must read for as long as it holds them. */
    List<Row> checkLatest(int client, Call.Latest call, Reply reply) {
        List<Value> parts =
                reply.rows().stream().map(row -> row.values().get(COLUMN)).toList();
        long version = reply.numbers().getFirst();
        Expect.same("the latest value", Publication.of(version, parts), byName.get(call.name()));
        rewindsKnown.get(client).put(call.name(), versions.rewinds);
        versions.onRead(client, version, rewindsBefore.get(call.name()));
        return Reply.ofPublished(
                        reply.hold(),
                        version,
                        parts.stream()
                                .map(part -> new Value(part.sizes(), Publication.of(version, List.of(part)).bytes))
                                .toList())
                .rows();
    }

    /** Rolls the store back, and withdraws the values of later versions. */
    void rewind(long to) {
        versions.rewind(
                to,
                byName.values().stream().mapToLong(Publication::version).max().orElse(0));
        byName.values().removeIf(value -> value.version > to);
    }
}
