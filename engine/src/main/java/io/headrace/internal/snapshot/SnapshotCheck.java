package io.headrace.internal.snapshot;

import static io.headrace.internal.layout.MalformedException.require;

import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.ColumnName;
import io.headrace.internal.layout.CommandLayout;
import io.headrace.internal.layout.ConsumerLayout;
import io.headrace.internal.layout.DropCause;
import io.headrace.internal.layout.Fact;
import io.headrace.internal.layout.MalformedException;
import io.headrace.internal.layout.SnapshotLayout;
import io.headrace.internal.select.Partition;
import io.headrace.internal.table.Quota;
import io.headrace.internal.table.Versions;
import io.headrace.spec.StoreSpec;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.IntToLongFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32C;

/** Throws {@link MalformedException} if a snapshot contradicts itself, so that what is restored passes the audit. */
final class SnapshotCheck {
    private record Group(long partition, long group) {}

    private record Members(int count, int state, long returns, long draws) {}

    private final Snapshot snapshot;
    private final int samples;
    private final IntToLongFunction partitionOf;
    private final IntToLongFunction groupOf;
    private final IntToLongFunction leftGroupOf;
    /** By number. */
    private final List<String> partitions;

    SnapshotCheck(Snapshot snapshot) {
        this.snapshot = snapshot;
        samples = snapshot.samples();
        partitionOf = snapshot.column(Fact.PARTITION);
        groupOf = snapshot.column(Fact.GROUP);
        leftGroupOf = snapshot.column(Fact.LEFT_GROUP);
        partitions = Stream.concat(Stream.of(""), snapshot.sealedByPartition().keySet().stream())
                .toList();
    }

    void run() {
        List<Snapshot.Consumer> consumers = snapshot.consumers();
        require(
                consumers.stream().map(Snapshot.Consumer::name).distinct().count() == consumers.size(),
                "a consumer twice");
        checkWords(SnapshotLayout.STORE_WORDS, snapshot::word);
        snapshot.columns().forEach(this::checkColumn);
        checkSamples();
        checkVersions();
        for (int index = 0; index < consumers.size(); index++) {
            checkTotals(consumers.get(index), snapshot.column(Fact.DRAWS, index));
            checkProgress(index);
        }
        checkGroups();
        Snapshot.Values keys = snapshot.fields().get(CommandLayout.KEYS);
        if (keys != null) {
            checkKeys(keys);
        }
    }

    private static void checkWords(List<SnapshotLayout.Word> words, IntToLongFunction saved) {
        for (SnapshotLayout.Word word : words) {
            require(word.isValid().test(saved.applyAsLong(word.offset())), "a wrong value of " + word.name());
        }
    }

    private void checkColumn(ColumnName name, IntToLongFunction values) {
        int owner = name.owner();
        boolean hasOwner = switch (name.fact().scope()) {
            case SAMPLE -> owner == Fact.SHARED;
            case CONSUMER -> owner >= 0 && owner < snapshot.consumers().size();
            case FIELD -> owner >= 0 && owner < snapshot.fields().size();
        };
        require(hasOwner, "a column of nobody's");
        require(IntStream.range(0, samples).mapToLong(values).allMatch(name.fact()::isValid), "a wrong " + name.fact());
    }

    private void checkSamples() {
        StoreSpec spec = snapshot.additions().spec();
        List<Boolean> areRetained = partitions.stream()
                .map(name -> spec != null && Partition.isRetained(spec, name))
                .toList();
        // A step that is finished stays for the windows of its neighbours.
        boolean hasSteps = snapshot.columns().containsKey(ColumnName.of(Fact.STEP_LINKS));
        for (int sample = 0; sample < samples; sample++) {
            require(sample == 0 || snapshot.birth(sample - 1) <= snapshot.birth(sample), "samples out of order");
            require(partitionOf.applyAsLong(sample) < partitions.size(), "a wrong partition");
            boolean isWanted = hasSteps || areRetained.get((int) partitionOf.applyAsLong(sample));
            for (Snapshot.Consumer consumer : snapshot.consumers()) {
                isWanted |= consumer.states().applyAsInt(sample) != SnapshotLayout.DONE;
            }
            require(isWanted, "a sample that every consumer is done with");
        }
    }

    private void checkVersions() {
        List<IntToLongFunction> ofWrites = snapshot.columns().entrySet().stream()
                .filter(column -> column.getKey().fact().isVersionOfAWrite())
                .map(Map.Entry::getValue)
                .toList();
        IntToLongFunction versionOf = snapshot.column(Fact.VERSION);
        for (int sample = 0; sample < samples; sample++) {
            long lowest = Fact.NONE;
            for (IntToLongFunction write : ofWrites) {
                lowest = Versions.lower(lowest, write.applyAsLong(sample));
            }
            require(versionOf.applyAsLong(sample) == lowest, "a version that none of its writes gave");
        }
    }

    private void checkTotals(Snapshot.Consumer consumer, IntToLongFunction drawsOf) {
        checkWords(SnapshotLayout.CONSUMER_WORDS, consumer::word);
        require(Quota.isSound(consumer::word), "a wrong plan");
        long remaining = 0;
        long draws = 0;
        for (int sample = 0; sample < samples; sample++) {
            int state = consumer.states().applyAsInt(sample);
            require(state >= SnapshotLayout.WANTED && state <= SnapshotLayout.DONE, "a wrong state of a sample");
            remaining += state == SnapshotLayout.DONE ? 0 : 1;
            draws += drawsOf.applyAsLong(sample);
            require(draws >= 0 && draws < SnapshotLayout.MAX_TOTAL, "a wrong count of draws");
        }
        long finished = consumer.word(ConsumerLayout.ACKED) - consumer.word(ConsumerLayout.REUSED);
        long withCause = Arrays.stream(DropCause.values())
                .mapToLong(cause -> Math.min(consumer.word(cause.offset()), SnapshotLayout.MAX_TOTAL / 16))
                .sum();
        require(withCause <= consumer.word(ConsumerLayout.DROPPED), "more causes than drops");
        long passedOver = consumer.word(ConsumerLayout.DROPPED) + consumer.word(ConsumerLayout.UNREAD);
        require(
                finished >= 0 && finished + passedOver + remaining == snapshot.word(CatalogLayout.PUT),
                "totals that do not add up");
    }

    /** A consumer is done with all that it does not read, and has got equally far with the members of a group. */
    private void checkProgress(int index) {
        Snapshot.Consumer consumer = snapshot.consumers().get(index);
        IntToLongFunction drawsOf = snapshot.column(Fact.DRAWS, index);
        IntToLongFunction returnsOf = snapshot.column(Fact.RETURNS, index);
        List<Boolean> reads = partitions.stream()
                .map(name -> Partition.reads(consumer.patterns(), name))
                .toList();
        Map<Group, Members> groups = new HashMap<>();
        for (int sample = 0; sample < samples; sample++) {
            int state = consumer.states().applyAsInt(sample);
            if (!reads.get((int) partitionOf.applyAsLong(sample))) {
                require(state == SnapshotLayout.DONE, "a sample for a consumer that does not read its partition");
            } else if (consumer.groupSize() > 1 && hasLeftGroup(sample)) {
                require(state == SnapshotLayout.DONE, "a sample that is wanted without its group");
            } else if (consumer.groupSize() > 1) {
                long returns = state == SnapshotLayout.CAME_BACK ? returnsOf.applyAsLong(sample) : 0;
                long draws = drawsOf.applyAsLong(sample);
                Members members = groups.merge(
                        groupOf(sample),
                        new Members(1, state, returns, draws),
                        (first, _) -> new Members(first.count + 1, first.state, first.returns, first.draws));
                require(
                        members.count <= consumer.groupSize()
                                && members.equals(new Members(members.count, state, returns, draws)),
                        "a broken group");
            }
        }
    }

    private void checkGroups() {
        int[] groupSizes = partitions.stream().mapToInt(this::groupSizeIn).toArray();
        Set<Group> dropped = new HashSet<>();
        for (Snapshot.DroppedGroup group : snapshot.droppedGroups()) {
            require(
                    group.partition() >= 0
                            && group.partition() < groupSizes.length
                            && group.membersPut() > 0
                            && group.membersPut() < groupSizes[group.partition()]
                            && dropped.add(new Group(group.partition(), group.group())),
                    "a wrong dropped group");
        }
        boolean hasGroups = Fact.OF_MEMBERS.stream().map(ColumnName::of).allMatch(snapshot.columns()::containsKey);
        for (int sample = 0; sample < samples; sample++) {
            int groupSize = groupSizes[(int) partitionOf.applyAsLong(sample)];
            require(
                    groupSize == 1
                            || (groupSize > 1
                                    && hasGroups
                                    && (dropped.isEmpty()
                                            || hasLeftGroup(sample)
                                            || !dropped.contains(groupOf(sample)))),
                    "a sample with no group, or with a dropped one");
        }
    }

    private int groupSizeIn(String partition) {
        List<Snapshot.Consumer> readers = snapshot.consumers().stream()
                .filter(consumer -> Partition.reads(consumer.patterns(), partition))
                .toList();

        return readers.stream().mapToInt(Snapshot.Consumer::groupSize).reduce(1, Partition::agreedGroupSize);
    }

    private boolean hasLeftGroup(int sample) {
        return leftGroupOf.applyAsLong(sample) != 0;
    }

    private Group groupOf(int sample) {
        return new Group(partitionOf.applyAsLong(sample), groupOf.applyAsLong(sample));
    }

    /** Only keys whose hashes meet are compared, since a set of them all could outgrow the heap. */
    private void checkKeys(Snapshot.Values keys) {
        IntStream.Builder all = IntStream.builder();
        forEachKey(keys, key -> all.add(hashOf(key)));
        int[] hashes = all.build().sorted().toArray();
        int[] shared = IntStream.range(1, hashes.length)
                .filter(i -> hashes[i] == hashes[i - 1])
                .map(i -> hashes[i])
                .toArray();
        Set<ByteBuffer> seen = new HashSet<>();
        forEachKey(
                keys,
                key -> require(
                        Arrays.binarySearch(shared, hashOf(key)) < 0 || seen.add(ByteBuffer.wrap(key)), "a key twice"));
    }

    private void forEachKey(Snapshot.Values keys, Consumer<byte[]> action) {
        long valueAt = keys.valuesAt();
        for (long sizeAt = keys.sizesAt(); sizeAt < keys.valuesAt(); sizeAt += Integer.BYTES) {
            byte[] key = snapshot.file().getBytes(valueAt, snapshot.file().getInt(sizeAt));
            action.accept(key);
            valueAt += key.length;
        }
    }

    private static int hashOf(byte[] key) {
        CRC32C hash = new CRC32C();
        hash.update(key);
        return (int) hash.getValue();
    }
}
