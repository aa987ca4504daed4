package io.headrace.model;

import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;

/** The store's version, and the versions that rewinds have made void. */
final class RewindModel {
    long version;
    long rewinds;

    private long voidAbove;
    private long voidUpTo;
    /** By client, the version that it last published or was given. */
    private final Map<Integer, Long> lastHad = new HashMap<>();

    private final Set<Integer> hadOneRolledBack = new HashSet<>();

    void advance(long to) {
        version = Math.max(version, to);
        onReached(to);
    }

    void onReached(long reached) {
        voidAbove = Math.max(voidAbove, reached);
    }

    void onHad(int client, long had) {
        forget(client);
        lastHad.put(client, had);
    }

    void forget(int client) {
        lastHad.remove(client);
        hadOneRolledBack.remove(client);
    }

    void rewind(long to, long highestPublished) {
        voidUpTo = Math.max(voidUpTo, Math.max(version, highestPublished));
        voidAbove = to;
        version = to;
        rewinds++;
        lastHad.keySet().stream().filter(client -> lastHad.get(client) > to).forEach(hadOneRolledBack::add);
    }

    /** Whether a write under this version drops its samples. */
    boolean isVoid(int client, long written) {
        return (written > voidAbove && written <= voidUpTo)
                || (hadOneRolledBack.contains(client) && lastHad.get(client) == written);
    }
}
