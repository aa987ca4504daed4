package io.headrace;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import io.headrace.internal.client.Attachment;
import io.headrace.internal.client.PutOptions;
import io.headrace.internal.client.Utf8;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.spec.Field;
import java.util.List;

/** New samples, which nobody sees until {@link #put}. A draft that is closed without it is given back. */
public final class Draft extends Columns implements AutoCloseable {
    private final PutOptions options = new PutOptions();
    private boolean hasKeys;

    /** An empty holder, for {@link Client#draft(int, Draft, java.time.Duration)}. */
    public Draft() {}

    Draft open(Attachment attachment, int size, long timeoutNs) {
        write.open(attachment, size, CommandLayout.NO_SAMPLE, timeoutNs);
        options.clear();
        hasKeys = false;
        return this;
    }

    /** Names the samples, for {@link Client#find}. The put is refused if any key is live already. */
    public void keys(List<String> keys) {
        requireOneEach(keys.size(), "keys");
        addBytes(
                CommandLayout.KEYS,
                Field.TEXT,
                keys.stream()
                        .map(key -> Utf8.check("a key", key).getBytes(UTF_8))
                        .toList());
        hasKeys = true;
    }

    /** Orders the samples: the least comes first. By default a birth is the time of the put, in ns since 1970. */
    public void births(long[] births) {
        requireOneEach(births.length, "births");
        options.setBirths(births);
    }

    /** Says which group each sample is in. Equal values are one group, within a partition, whoever puts them. */
    public void groups(long[] groups) {
        requireOneEach(groups.length, "groups");
        options.setGroups(groups);
    }

    /** The same, with a text of up to 255 bytes for each, such as a prompt's id. It is never taken for another group's. */
    public void groups(List<String> groups) {
        requireOneEach(groups.size(), "groups");
        options.setGroups(groups);
    }

    /** Gives each sample a priority: finite, and not negative. By default it gets the highest among the live samples. */
    public void priorities(double[] priorities) {
        requireOneEach(priorities.length, "priorities");
        options.setPriorities(priorities);
    }

    /**
     * Makes each sample the next step of an episode, in the order of the rows. An id is free again after its last step, and
     * until then belongs to this process. An episode also ends when the client that put its latest step closes or dies.
     */
    public void episodes(long[] ids, boolean[] last) {
        requireOneEach(ids.length, "episodes");
        requireOneEach(last.length, "flags for `last`");
        options.setEpisodes(ids, last);
    }

    /** Puts the samples in a partition other than the default one. It is made if need be. */
    public void partition(String partition) {
        options.setPartition(partition);
    }

    /** Adds the samples, and returns their ids. If it throws, the draft is still open. */
    public long[] put() {
        long[] ids = new long[size()];
        put(ids);
        return ids;
    }

    /** Like {@link #put()}, but leaves the ids at the start of the caller's array. */
    public void put(long[] ids) {
        if (ids.length < size()) {
            throw new BadInputException("an array of " + ids.length + " has no room for " + size() + " ids");
        }
        options.setUpsert(false);
        write.attachment().put(write, options).expand(ids);
    }

    /**
     * Puts the rows whose {@link #keys} are new, and amends the samples whose keys are live, in one call. Returns all
     * their ids. Writers that race make each key once. Groups and priorities go only to the new samples.
     */
    public long[] upsert() {
        if (!hasKeys) {
            throw new BadInputException("an upsert needs `keys`");
        }
        options.setUpsert(true);
        long[] ids = new long[size()];
        write.attachment().put(write, options).expand(ids);
        return ids;
    }

    @Override
    public void close() {
        write.close(null);
    }

    private void requireOneEach(int count, String what) {
        if (count != size()) {
            throw new BadInputException("there are " + count + " " + what + " for " + size() + " samples");
        }
    }
}
