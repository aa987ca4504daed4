package io.headrace.model;

import io.headrace.spec.Window;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Which samples are steps of which episodes, and what follows from that for the consumers that read windows. */
public final class EpisodeModel {
    private static final long EDGE = -1;
    private static final long GONE = -2;
    private static final long OPEN = -3;

    public record Name(String partition, long id) {}

    /** With every step that it has had. */
    private static final class Episode {
        final List<Long> steps = new ArrayList<>();
        boolean isOpen;
        int producer;
    }

    private final Model store;
    private final Map<Name, Episode> open = new LinkedHashMap<>();
    private final Map<Long, Episode> byStep = new HashMap<>();
    private final Map<Integer, Long> processes = new HashMap<>();

    EpisodeModel(Model store) {
        this.store = store;
    }

    void onConnect(int client, long process) {
        processes.put(client, process);
    }

    /** Each with the client that put its latest step. */
    public Map<Name, Integer> producers() {
        Map<Name, Integer> producers = new LinkedHashMap<>();
        open.forEach((name, episode) -> producers.put(name, episode.producer));
        return producers;
    }

    boolean refuses(int client, Call.Put put) {
        return put.episodes().isEmpty()
                ? put.size() > 0 && isWatched(put.partition())
                : put.episodes().stream()
                        .map(step -> open.get(new Name(put.partition(), step.episode())))
                        .anyMatch(episode -> episode != null
                                && !processes.get(episode.producer).equals(processes.get(client)));
    }

    void put(int client, Call.Put put, List<Long> ids) {
        for (int row = 0; row < put.episodes().size(); row++) {
            Call.Step step = put.episodes().get(row);
            Name name = new Name(put.partition(), step.episode());
            Episode episode = open.computeIfAbsent(name, _ -> new Episode());
            episode.steps.add(ids.get(row));
            episode.isOpen = true;
            episode.producer = client;
            byStep.put(ids.get(row), episode);
            if (step.isLast()) {
                end(name::equals);
            }
        }
    }

    public void end(Predicate<Name> isOver) {
        List.copyOf(open.keySet()).stream().filter(isOver).forEach(name -> open.remove(name).isOpen = false);
    }

    void endThoseOf(int client) {
        end(name -> open.get(name).producer == client);
    }

    /** A snapshot ends every episode. */
    void copy(EpisodeModel saved, Map<Long, Long> newIds) {
        end(_ -> true);
        Map<Episode, Episode> copies = new HashMap<>();
        newIds.forEach((id, newId) -> {
            if (saved.byStep.containsKey(id)) {
                byStep.put(newId, copies.computeIfAbsent(saved.byStep.get(id), episode -> {
                    Episode copy = new Episode();
                    episode.steps.forEach(step -> copy.steps.add(newIds.getOrDefault(step, GONE)));
                    return copy;
                }));
            }
        });
    }

    boolean isWatched(String partition) {
        return store.consumers().stream().anyMatch(consumer -> hasWindows(consumer) && consumer.reads(partition));
    }

    boolean hasWholeWindow(ConsumerModel consumer, long id) {
        return !hasWindows(consumer)
                || windowOf(consumer, id, 1).stream()
                        .allMatch(step -> step == EDGE || (step >= 0 && consumer.hasWindowFields(store.sample(step))));
    }

    boolean awaitsAStep(ConsumerModel consumer, long id) {
        return hasWindows(consumer) && windowOf(consumer, id, 1).contains(OPEN);
    }

    /** Those that the consumer must drop. Oldest first, it waits for them to come back. */
    public List<Row> broken(ConsumerModel consumer) {
        return consumer.unfinished()
                .filter(row ->
                        hasWindows(consumer) && windowOf(consumer, row.id(), 1).contains(GONE))
                .filter(row -> consumer.replay.isRandom()
                        || (consumer.replay.lentOf(row.id()) == 0 && !consumer.isDelayed(row.id())))
                .toList();
    }

    /** The samples that only windows could be keeping. */
    public List<Long> finished() {
        return store.ids().stream()
                .filter(id -> isWatched(store.partitionOf(id)) && !store.isRetained(id))
                .filter(id -> store.essential().allMatch(consumer -> consumer.isDoneWith(id)))
                .toList();
    }

    public boolean isInAWindow(long id) {
        return store.consumers().stream()
                .filter(consumer -> hasWindows(consumer) && consumer.reads(store.partitionOf(id)))
                .anyMatch(consumer -> windowOf(consumer, id, -1).stream()
                        .anyMatch(step -> step == OPEN || (step >= 0 && !consumer.isDoneWith(step))));
    }

    /** The row with a value for each step of each window, in place of its own. */
    Row withWindows(Row row, ConsumerModel consumer) {
        Map<String, Value> values = new HashMap<>(row.values());
        consumer.spec.windows().forEach((field, window) -> {
            values.remove(field);
            for (int offset = window.first(); offset <= window.last(); offset++) {
                int nearest = offset;
                while (stepAt(row.id(), nearest) == EDGE) {
                    nearest -= Integer.signum(offset);
                }
                values.put(
                        Row.nameOfStep(field, offset - window.first(), nearest == offset),
                        store.sample(stepAt(row.id(), nearest)).values().get(field));
            }
        });
        return new Row(row.id(), row.key(), row.group(), row.version(), values);
    }

    /** With a direction of -1, the steps whose windows have this one. */
    private List<Long> windowOf(ConsumerModel consumer, long id, int direction) {
        var windows = consumer.spec.windows().values();
        return IntStream.rangeClosed(
                        windows.stream().mapToInt(Window::first).reduce(0, Math::min),
                        windows.stream().mapToInt(Window::last).reduce(0, Math::max))
                .mapToObj(offset -> stepAt(id, offset * direction))
                .toList();
    }

    /** Or the first thing in the way. */
    private long stepAt(long id, int offset) {
        Episode episode = byStep.get(id);
        if (episode == null) {
            return offset == 0 ? id : EDGE;
        }
        int index = episode.steps.indexOf(id);
        for (int hop = 0; hop < Math.abs(offset); hop++) {
            index += Integer.signum(offset);
            if (index < 0 || index == episode.steps.size()) {
                return index >= 0 && episode.isOpen ? OPEN : EDGE;
            }
            if (!store.isLive(episode.steps.get(index))) {
                return GONE;
            }
        }
        return episode.steps.get(index);
    }

    private static boolean hasWindows(ConsumerModel consumer) {
        return !consumer.spec.windows().isEmpty();
    }
}
