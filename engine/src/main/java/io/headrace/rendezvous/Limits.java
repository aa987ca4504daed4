package io.headrace.rendezvous;

import io.headrace.error.BadInputException;
import io.headrace.internal.peers.Texts;

/** What both back ends refuse. */
final class Limits {
    private static final int MAX_NAME_BYTES = 1024;
    private static final int MAX_VALUE_BYTES = 16 << 20;
    private static final int MAX_WORLD_SIZE = 1024;

    private Limits() {}

    static String name(String name) {
        return text("a key's name", name);
    }

    static String prefix(String prefix) {
        return text("a run's prefix", prefix);
    }

    static byte[] value(byte[] value) {
        if (value.length > MAX_VALUE_BYTES) {
            throw new BadInputException("a value is at most 16 MiB, and this one has " + value.length + " bytes");
        }
        return value;
    }

    static void rank(int rank, int worldSize) {
        if (worldSize < 1 || worldSize > MAX_WORLD_SIZE) {
            throw new BadInputException("a world has 1 to " + MAX_WORLD_SIZE + " ranks, not " + worldSize);
        }
        if (rank < 0 || rank >= worldSize) {
            throw new BadInputException(
                    "a world of " + worldSize + " has the ranks 0 to " + (worldSize - 1) + ", not " + rank);
        }
    }

    private static String text(String what, String text) {
        int lengthBytes = Texts.utf8(text).length;
        if (lengthBytes == 0 || lengthBytes > MAX_NAME_BYTES) {
            throw new BadInputException(
                    what + " has 1 to " + MAX_NAME_BYTES + " bytes, and " + Texts.quote(text) + " has " + lengthBytes);
        }
        return text;
    }
}
