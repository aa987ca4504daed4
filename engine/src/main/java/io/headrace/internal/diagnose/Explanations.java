package io.headrace.internal.diagnose;

import static io.headrace.internal.layout.CommandLayout.NO_HOLD;

import io.headrace.internal.env.Clock;
import io.headrace.internal.layout.CatalogLayout;
import io.headrace.internal.layout.HoldLayout;
import io.headrace.internal.layout.IdRuns;
import io.headrace.internal.samples.ConsumerState;
import io.headrace.internal.samples.Consumers;
import io.headrace.internal.samples.Keys;
import io.headrace.internal.samples.LiveRuns;
import io.headrace.internal.select.Backlog;
import io.headrace.internal.select.Groups;
import io.headrace.internal.select.Partition;
import io.headrace.internal.select.Selector;
import io.headrace.internal.slab.Pages;
import io.headrace.internal.table.Catalog;
import io.headrace.internal.table.Fields;
import io.headrace.internal.table.Holds;
import io.headrace.internal.table.Publications;
import io.headrace.internal.table.Slots;
import io.headrace.internal.table.Tables;
import io.headrace.spec.ByteSize;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.Names;
import io.headrace.spec.WhenFull;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.StringJoiner;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Says in words what a call is waiting for. */
public final class Explanations {
    private static final int SAMPLES_NAMED = 8;

    private final Groups groups;
    private final Consumers consumers;
    private final Fields fields;
    private final Pages pages;
    private final Holds holds;
    private final Publications published;
    private final WhenFull whenFull;
    private final Clock clock;
    private final Keys keys;
    private final Slots slots;
    private final Catalog catalog;
    private final int producers;

    public Explanations(Tables tables, Groups groups, Consumers consumers, Keys keys, Clock clock) {
        this.keys = keys;
        slots = tables.slots();
        catalog = tables.catalog();
        producers = tables.spec().producers().orElse(0);
        this.groups = groups;
        this.consumers = consumers;
        this.clock = clock;
        fields = tables.fields();
        pages = tables.pages();
        holds = tables.holds();
        published = tables.publications();
        whenFull = tables.spec().whenFull();
    }

    /** Such as "train has 40 of 256; 216 samples lack `reward`". */
    public String progressOf(ConsumerState consumer) {
        return progressOf(consumer, null);
    }

    /** The same, for one partition if it is named. */
    public String progressOf(ConsumerState consumer, @Nullable String partition) {
        StringJoiner text = new StringJoiner("; ");
        text.add(consumer.spec.name() + " has " + supply(consumer, partition) + spread(consumer, partition));
        addLimits(consumer, partition, text);
        for (int input : consumer.inputs) {
            int lacking = consumer.lacking(input);
            if (lacking > 0) {
                text.add(lacking + (lacking == 1 ? " sample lacks `" : " samples lack `") + fields.name(input) + "`"
                        + sourceOf(input));
            }
        }
        if (consumer.selector.windows() != null && consumer.lacking() > 0) {
            text.add(consumer.lacking()
                    + " of its steps are not ready: each needs its inputs, and the rest of its `window` or"
                    + " the end of its episode");
        }
        int incomplete = consumer.incompleteGroups();
        if (incomplete > 0) {
            text.add(incomplete + (incomplete == 1 ? " group is" : " groups are") + " incomplete" + example(consumer));
        }
        if (consumer.delayed() > 0) {
            text.add(consumer.delayed() + " wait to be retried");
        }
        if (consumer.lent() > 0) {
            text.add(consumer.lent() + " lent");
        }
        addUnfinishedProducers(text);
        return text.toString();
    }

    private void addUnfinishedProducers(StringJoiner text) {
        int[] unfinished = IntStream.range(0, producers)
                .filter(producer -> !catalog.hasFinished(producer))
                .toArray();
        if (unfinished.length > 0 && !catalog.isSealed()) {
            text.add(unfinished.length + " of " + producers
                    + " producers have not called `finish`; the first is number " + unfinished[0]);
        }
    }

    /** No batch mixes partitions, so what counts is the fullest. */
    private static String supply(ConsumerState consumer, @Nullable String partition) {
        return consumer.selector.describeSupply(backlogsIn(consumer, partition));
    }

    private void addLimits(ConsumerState consumer, @Nullable String partition, StringJoiner text) {
        Selector selector = consumer.selector;
        ConsumerSpec spec = consumer.spec;
        backlogsIn(consumer, partition)
                .max(Comparator.comparingInt(Backlog::ready))
                .ifPresent(backlog -> {
                    if (spec.minSize() > 1 && selector.isTooSmall(backlog)) {
                        text.add(backlog.ready() + " samples are ready, and `min_size` is " + spec.minSize());
                    }
                    if (selector.isAheadOfPuts(backlog)) {
                        text.add("it has drawn its quota of "
                                + spec.samplesPerInsert().orElseThrow()
                                + " for each put (`samples_per_insert`), and waits for more puts"
                                + reuseAdvice(consumer));
                    }
                });
        long waitNs = consumer.rateCap.waitNs(clock.nowNs());
        if (waitNs > 0) {
            text.add(String.format(
                    Locale.ROOT,
                    "its rate cap of %s draws a second (`max_rate`%s) allows the next batch in %.3f s",
                    consumer.rateCap.drawsPerSecond(),
                    consumer.table.quota().isPlanned() ? ", set by its plan" : "",
                    waitNs / 1e9));
        }
    }

    private String reuseAdvice(ConsumerState consumer) {
        boolean neverFinishes = whenFull == WhenFull.BLOCK
                && consumer.selector.quota() > consumer.spec.samplesPerInsert().orElseThrow();
        return neverFinishes
                ? "; its `reuse` is higher, so samples pile up unfinished: make the two equal, or set when_full=evict"
                : "";
    }

    private static Stream<Backlog> backlogsIn(ConsumerState consumer, @Nullable String partition) {
        return consumer.selector.backlogs().stream()
                .filter(backlog -> partition == null || backlog.partition().name.equals(partition));
    }

    private static String spread(ConsumerState consumer, @Nullable String partition) {
        long count = consumer.selector.backlogs().stream()
                .filter(backlog -> backlog.ready() > 0)
                .count();
        String where = count > 1 && consumer.spec.mix().isEmpty() ? " in the fullest of " + count + " partitions" : "";
        return (partition == null ? where : " in " + Partition.describe(partition))
                + (consumer.shares.anyWaits()
                        ? "; shares of earlier steps wait for their ranks"
                                + (consumer.spec.replicas() > 1 ? " or replicas" : "")
                        : "");
    }

    private String example(ConsumerState consumer) {

        return consumer.selector.backlogs().stream()
                .filter(backlog -> backlog.remaining() > 0)
                .map(Backlog::partition)
                .flatMap(partition -> groups.unfinished(partition)
                        .filter(group -> !groups.isDropped(partition, group))
                        .limit(1)
                        .mapToObj(group -> " (group " + group + " has " + groups.membersPut(partition, group) + " of "
                                + partition.groupSize + ")"))
                .findFirst()
                .orElse("");
    }

    private String sourceOf(int field) {
        for (ConsumerState stage : consumers.all()) {
            if (stage.declaredOutputs.contains(field)) {
                return ", which " + stage.spec.name() + " outputs";
            }
        }
        List<String> written = Arrays.stream(fields.tables())
                .map(table -> fields.name(table.id()))
                .toList();
        return fields.table(field) != null
                ? ""
                : Names.nearest(fields.name(field), written)
                        .map(nearest -> ", which nobody has written (but `" + nearest + "` has been)")
                        .orElse("");
    }

    /** Such as " while it held the samples `a`, 17 and 30 more", by key or else by id; or empty. */
    public String heldBy(int place) {
        StringJoiner named = new StringJoiner(", ", " while it held the samples ", "").setEmptyValue("");
        IdRuns ids = new IdRuns();
        LiveRuns live = new LiveRuns(slots);
        long count = 0;
        for (int hold = holds.first(place); hold != NO_HOLD; hold = holds.next(hold)) {
            if (holds.kind(hold) == HoldLayout.BATCH) {
                holds.readIds(hold, ids);
                for (live.of(ids); live.next(); count += live.to() - live.from()) {
                    for (int slot = live.from();
                            slot < Math.min(live.to(), live.from() + SAMPLES_NAMED - count);
                            slot++) {
                        String key = keys.keyOf(slot);
                        named.add(key == null ? Long.toString(slots.id(slot)) : "`" + key + "`");
                    }
                }
            }
        }
        return named + (count > SAMPLES_NAMED ? " and " + (count - SAMPLES_NAMED) + " more" : "");
    }

    /** The progress of each consumer that keeps samples alive. */
    public String backlog() {
        StringJoiner text = new StringJoiner(". ").setEmptyValue("No consumer has samples left");
        for (ConsumerState consumer : consumers.essential()) {
            if (consumer.remaining() > 0) {
                text.add(progressOf(consumer));
            }
            if (consumer.selector.windows() != null) {
                text.add("Steps that " + consumer.spec.name() + " has finished stay while a `window` needs them");
            }
        }
        return text.toString();
    }

    /** How full the slab is, and how much of it readers keep after they have finished with their samples. */
    public String memory(int limitPages) {
        String text = bytes(pages.usedCount()) + " of " + bytes(pages.count()) + " is in use";
        if (limitPages < pages.count()) {
            text += ", and this write may reach " + bytes(limitPages) + ": the rest is kept for later stages"
                    + (published.pages() == 0 ? "" : " and published values");
        } else if (published.pages() > 0) {
            text += ", of which published values have " + bytes(published.pages());
        }
        long viewed = Math.min(viewedPages(), pages.usedCount());
        return viewed == 0 ? text : text + ". Views that readers still hold keep " + bytes(viewed);
    }

    private long viewedPages() {

        long viewed = 0;
        for (int place = 0; place <= CatalogLayout.HOST_PLACE; place++) {
            for (int hold = holds.first(place); hold != NO_HOLD; hold = holds.next(hold)) {
                boolean isView = holds.kind(hold) == HoldLayout.VIEW
                        || holds.kind(hold) == HoldLayout.EXPIRED
                        || holds.kind(hold) == HoldLayout.DISOWNED;
                for (int range = 0; isView && range < holds.rangeCount(hold); range++) {
                    viewed += holds.endPage(hold, range) - holds.firstPage(hold, range);
                }
            }
        }
        return viewed;
    }

    private String bytes(long count) {
        return ByteSize.format(count << pages.shift());
    }
}
