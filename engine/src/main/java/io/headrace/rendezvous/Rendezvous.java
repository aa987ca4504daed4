package io.headrace.rendezvous;

import io.headrace.error.BadInputException;
import io.headrace.error.TimedOutException;
import io.headrace.error.WaitInterruptedException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/**
 * The keys of one run, which all its processes see. Any number of threads may share an instance.
 *
 * <p>A name is any text of 1 to 1,024 bytes, and a value any bytes up to 16 MiB. A call that takes a timeout throws
 * {@link TimedOutException}, naming what is missing, or {@link WaitInterruptedException}; a timeout of zero looks once.
 * The other calls give the back end 5 s.
 */
public interface Rendezvous extends AutoCloseable {
    /**
     * Opens a run's keys.
     *
     * @param location {@code redis://[[user]:password@]host[:port][/database]}, the same with {@code rediss} for TLS,
     *     a {@code file:///} URL, or the path of a directory
     * @param prefix sets this run's keys apart. In Redis a key is the prefix and then the name, so end it with a
     *     separator, as in {@code "job-1/"}
     */
    static Rendezvous open(String location, String prefix) {
        return new BackedRendezvous(Locations.open(location, prefix, null));
    }

    /** Opens a run's keys in Redis, where each key that this instance writes lasts {@code lifetime} from then. */
    static Rendezvous open(String location, String prefix, Duration lifetime) {
        return new BackedRendezvous(Locations.open(location, prefix, lifetime));
    }

    /** Opens a run's keys in a directory, which is made if need be. */
    static Rendezvous open(Path directory, String prefix) {
        return new BackedRendezvous(new DirectoryBackend(directory, prefix));
    }

    /**
     * Sets a key, once.
     *
     * @throws BadInputException if it exists
     */
    void set(String name, byte[] value);

    /** Sets a key unless it exists. Of all the callers that race for a key, one gets {@code true}. */
    boolean trySet(String name, byte[] value);

    /** Waits for a key, and returns its value. */
    byte[] get(String name, Duration timeout);

    /** A key's value, if it exists now. */
    Optional<byte[]> peek(String name);

    /**
     * Adds to a counter atomically, and returns the new total. A counter starts at 0, and its value is decimal text.
     *
     * @throws BadInputException if the key holds something else, or the total would not fit in a {@code long}
     */
    long add(String name, long amount);

    /** Whether all these keys exist. */
    boolean check(Collection<String> names);

    /** Waits until each of these keys has been seen to exist. */
    void await(Collection<String> names, Duration timeout);

    /** Removes a key, so that it can be set again. Returns whether it existed. */
    boolean delete(String name);

    /** How many keys the run has. */
    long count();

    /** Removes all the run's keys. It is not atomic: call it when the run is over. */
    void clear();

    /**
     * Gives this rank's value to the others, and returns everyone's, by rank.
     *
     * <p>Every value comes from a rank that answered during this call, never from what an earlier attempt left behind.
     * So a name can be used again, by the same processes or after a restart, at any world size up to 1,024. The keys
     * used are {@code name/0}, {@code name/1} and so on.
     */
    List<byte[]> exchange(String name, int rank, int worldSize, byte[] value, Duration timeout);

    /** Waits until every rank has arrived. It is an {@link #exchange} of nothing, and as safe to repeat. */
    default void barrier(String name, int rank, int worldSize, Duration timeout) {
        exchange(name, rank, worldSize, new byte[0], timeout);
    }

    /** Lets go of connections, and fails the calls that are waiting. The keys stay. */
    @Override
    void close();
}
