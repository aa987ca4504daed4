package io.headrace.rendezvous;

import io.headrace.internal.peers.Texts;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * Which keys are a run's. A key does not show where its prefix ends, so each has a mark beside it, which holds the
 * prefix of the run that first wrote it. A key with no mark is another client's, and counts as the run's only if the
 * prefix ends in a separator.
 */
final class RedisOwnership {
    private static final String MARK = "headrace:owner:";
    private static final byte[] MARK_BYTES = Texts.utf8(MARK);

    private final String prefix;
    private final byte[] owner;
    private final long lifetimeMs;

    /** @param lifetimeMs 0 for no limit */
    RedisOwnership(String prefix, long lifetimeMs) {
        this.prefix = prefix;
        this.lifetimeMs = lifetimeMs;
        owner = Texts.utf8(prefix);
    }

    /** To be sent before each write, so that no key is ever without its mark. */
    List<CommandArguments> marking(String name) {
        String mark = markOf(Texts.utf8(prefix + name));
        return List.of(
                new CommandArguments(Command.SET).add(mark).add(owner).add("NX"),
                lifetimeMs > 0
                        ? new CommandArguments(Command.PEXPIRE).add(mark).add(lifetimeMs)
                        : new CommandArguments(Command.PERSIST).add(mark));
    }

    static String markOf(byte[] key) {
        return MARK + HexFormat.of().formatHex(Texts.sha256().digest(key), 0, 16);
    }

    /** The run's own, among keys that start with its prefix. */
    List<byte[]> ownAmong(List<byte[]> keys, Connection redis) {
        List<byte @Nullable []> owners = ownersOf(keys, redis);
        boolean isSeparated = prefix.endsWith("/") || prefix.endsWith(":");
        return IntStream.range(0, keys.size())
                .filter(i -> owners.get(i) == null
                        ? isSeparated && Arrays.mismatch(keys.get(i), MARK_BYTES) != MARK_BYTES.length
                        : Arrays.equals(owners.get(i), owner))
                .mapToObj(keys::get)
                .toList();
    }

    private static List<byte @Nullable []> ownersOf(List<byte[]> keys, Connection redis) {
        var get = new CommandArguments(Command.MGET);
        keys.forEach(key -> get.add(markOf(key)));
        redis.sendCommand(get);
        try {
            return new ArrayList<byte @Nullable []>(redis.getBinaryMultiBulkReply());
        } catch (JedisDataException e) {
            if (!String.valueOf(e.getMessage()).startsWith("NOPERM")) {
                throw e;
            }
            // A user who is confined to the prefix has no marks.
            return Collections.<byte @Nullable []>nCopies(keys.size(), null);
        }
    }
}
