package io.headrace.rendezvous;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import io.headrace.internal.peers.Deadline;
import io.headrace.internal.peers.Texts;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import redis.clients.jedis.CommandArguments;
import redis.clients.jedis.Connection;
import redis.clients.jedis.Protocol.Command;
import redis.clients.jedis.exceptions.JedisDataException;

/**
 * Keys in Redis, laid out as Caffe2's store has them: the prefix and then the name, raw values, decimal counters. Each
 * write is followed by a message on the run's channel, which wakes waiters.
 */
final class RedisBackend implements Backend {
    private static final Duration MAX_LIFETIME = Duration.ofDays(36_500);
    private static final int SCAN_PAGE_KEYS = 1000;

    private final RedisUrl url;
    private final String prefix;
    private final String channel;
    private final long lifetimeMs; // 0 for no limit
    private final RedisOwnership ownership;
    private final RedisConnections connections;
    private final RedisSubscriber subscriber;

    RedisBackend(RedisUrl url, String prefix, @Nullable Duration lifetime) {
        this.url = url;
        this.prefix = Limits.prefix(prefix);
        this.channel = "headrace:" + url.database() + ":" + prefix; // Channels are shared by all databases.
        this.lifetimeMs = lifetime == null ? 0 : TimeUnit.MILLISECONDS.convert(lifetime);
        if (lifetime != null && (lifetimeMs < 1 || lifetimeMs > MAX_LIFETIME.toMillis())) {
            throw new BadInputException("a key's lifetime is 1 ms to 100 years, not " + lifetime);
        }
        this.ownership = new RedisOwnership(prefix, lifetimeMs);
        this.connections = new RedisConnections(url);
        this.subscriber = new RedisSubscriber(connections, channel);
        // A wrong address or password should fail here, and not at the first use.
        connections.repeatable(callLimit(), redis -> redis.executeCommand(command(Command.EXISTS, "")));
    }

    @Override
    public boolean putIfAbsent(String name, byte[] value) {
        List<CommandArguments> set = List.of(set(name, value).add("NX"));
        return connections.once(callLimit(), redis -> writeAndAnnounce(redis, name, set) != null);
    }

    @Override
    public void put(String name, byte[] value, Deadline deadline) {
        List<CommandArguments> set = List.of(set(name, value));
        connections.repeatable(deadline, redis -> writeAndAnnounce(redis, name, set) != null);
    }

    @Override
    public List<byte @Nullable []> read(List<String> names, Deadline deadline) {
        var get = new CommandArguments(Command.MGET);
        names.forEach(name -> get.add(prefix + name));
        return connections.repeatable(deadline, redis -> {
            redis.sendCommand(get);
            return new ArrayList<byte @Nullable []>(redis.getBinaryMultiBulkReply());
        });
    }

    @Override
    public List<String> missing(List<String> names, Deadline deadline) {
        List<Object> replies = connections.repeatable(deadline, redis -> {
            names.forEach(name -> redis.sendCommand(command(Command.EXISTS, name)));
            return requireAccepted(redis.getMany(names.size()));
        });
        return IntStream.range(0, names.size())
                .filter(i -> (Long) replies.get(i) == 0)
                .mapToObj(names::get)
                .toList();
    }

    @Override
    public long add(String name, long amount) {
        List<CommandArguments> commands = new ArrayList<>();
        commands.add(command(Command.INCRBY, name).add(amount));
        if (lifetimeMs > 0) {
            commands.add(command(Command.PEXPIRE, name).add(lifetimeMs));
        }
        return connections.once(callLimit(), redis -> {
            try {
                return (Long) Objects.requireNonNull(writeAndAnnounce(redis, name, commands));
            } catch (JedisDataException e) {
                String reply = String.valueOf(e.getMessage());
                throw reply.contains("not an integer") || reply.contains("overflow")
                        ? Backend.cannotAdd(name, amount)
                        : e;
            }
        });
    }

    @Override
    public boolean delete(String name) {
        return connections.once(callLimit(), redis -> remove(redis, List.of(Texts.utf8(prefix + name))) == 1);
    }

    @Override
    public long count() {
        Set<String> keys = new HashSet<>(); // A scan may return a key twice.
        scan(page -> page.forEach(key -> keys.add(new String(key, ISO_8859_1))));
        return keys.size();
    }

    @Override
    public void clear() {
        scan(page -> connections.repeatable(callLimit(), redis -> remove(redis, page)));
    }

    @Override
    public void listen(Consumer<String> onWrite) {
        subscriber.start(onWrite);
    }

    @Override
    public String describe() {
        return "Redis at " + url + " under " + Texts.quote(prefix);
    }

    @Override
    public void close() {
        subscriber.close();
        connections.close();
    }

    private CommandArguments command(Command command, String name) {
        return new CommandArguments(command).add(prefix + name);
    }

    private CommandArguments set(String name, byte[] value) {
        CommandArguments set = command(Command.SET, name).add(value);
        return lifetimeMs > 0 ? set.add("PX").add(lifetimeMs) : set;
    }

    /** Returns the first command's reply. A user who may not mark or publish can still write: waiters poll as well. */
    private @Nullable Object writeAndAnnounce(Connection redis, String name, List<CommandArguments> commands) {
        List<CommandArguments> marking = ownership.marking(name);
        marking.forEach(redis::sendCommand);
        commands.forEach(redis::sendCommand);
        redis.sendCommand(Command.PUBLISH, channel, name);
        int end = marking.size() + commands.size();
        return requireAccepted(redis.getMany(end + 1).subList(marking.size(), end))
                .getFirst();
    }

    /** Removes keys and then their marks, and returns how many keys there were. */
    private static long remove(Connection redis, List<byte[]> keys) {
        redis.sendCommand(new CommandArguments(Command.UNLINK).addObjects(keys));
        redis.sendCommand(new CommandArguments(Command.UNLINK)
                .addObjects(keys.stream().map(RedisOwnership::markOf).toList()));
        return (Long) requireAccepted(redis.getMany(2).subList(0, 1)).getFirst();
    }

    private static List<Object> requireAccepted(List<Object> replies) {
        for (Object reply : replies) {
            if (reply instanceof JedisDataException refusal) {
                throw refusal;
            }
        }
        return replies;
    }

    /** Goes through the run's own keys. */
    private void scan(Consumer<List<byte[]>> onPage) {
        String pattern = prefix.replaceAll("[\\\\*?\\[\\]]", "\\\\$0") + "*";
        String cursor = "0";
        do {
            CommandArguments scan =
                    new CommandArguments(Command.SCAN).addObjects(cursor, "MATCH", pattern, "COUNT", SCAN_PAGE_KEYS);
            List<?> reply = (List<?>) connections.repeatable(callLimit(), redis -> redis.executeCommand(scan));
            cursor = new String((byte[]) reply.get(0), UTF_8);
            List<byte[]> page =
                    ((List<?>) reply.get(1)).stream().map(byte[].class::cast).toList();
            List<byte[]> own = page.isEmpty()
                    ? page
                    : connections.repeatable(callLimit(), redis -> ownership.ownAmong(page, redis));
            if (!own.isEmpty()) {
                onPage.accept(own);
            }
        } while (!cursor.equals("0"));
    }

    private static Deadline callLimit() {
        return Deadline.after(CALL_LIMIT);
    }
}
