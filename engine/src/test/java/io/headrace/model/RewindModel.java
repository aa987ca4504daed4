package io.headrace.model;

import java.util.HashMap;
import java.util.Map;

/** The store's version, and the versions that rewinds have made void. */
final class RewindModel {
    long version;
    long rewinds;

    private long voidAbove;
    private long voidUpTo;
    /** By client, the highest version of a published value that it has read. */
    private final Map<Integer, Long> highestRead = new HashMap<>();
    /** The same, once that has been rolled back. */
    private final Map<Integer, Long> rolledBack = new HashMap<>();

    private final Map<Integer, Long> processOf = new HashMap<>();

    void advance(long to) {
        version = Math.max(version, to);
        onReached(to);
    }

    void onReached(long reached) {
        voidAbove = Math.max(voidAbove, reached);
    }

    void onConnect(int client, long process) {
        forget(client);
        processOf.put(client, process);
    }

    void onPublished(int client) {
        rolledBack.remove(client);
    }

    void onRead(int client, long read, long rewindsBefore) {
        if (rewindsBefore == rewinds) {
            rolledBack.keySet().removeIf(other -> shareAProcess(client, other));
        }
        if (!rolledBack.containsKey(client)) {
            highestRead.merge(client, read, Math::max);
        }
    }

    void forget(int client) {
        highestRead.remove(client);
        rolledBack.remove(client);
    }

    void rewind(long to, long highestPublished) {
        voidUpTo = Math.max(voidUpTo, Math.max(version, highestPublished));
        voidAbove = to;
        version = to;
        rewinds++;
        highestRead.forEach((client, read) -> {
            if (read > to) {
                rolledBack.put(client, read);
            }
        });
        highestRead.keySet().removeAll(rolledBack.keySet());
    }

    /** Whether a write under this version drops its samples. */
    boolean isVoid(int client, long written) {
        return (written > voidAbove && written <= voidUpTo)
                || rolledBack.keySet().stream()
                        .anyMatch(other -> shareAProcess(client, other) && rolledBack.get(other) == written);
    }

    private boolean shareAProcess(int client, int other) {
        return processOf.get(client).equals(processOf.get(other));
    }
}
