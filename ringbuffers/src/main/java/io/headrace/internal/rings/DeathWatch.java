package io.headrace.internal.rings;

import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.IntPredicate;

/**
 * Finds the clients whose locks have been released. Asking costs a system call that walks every lock, and a process loses
 * all of its locks at once; so a process with many clients has only a few asked about each time, in turn.
 */
final class DeathWatch {
    /** More than one, since processes in different containers can have the same pid. */
    static final int ASKED_PER_PROCESS = 16;

    private final IntPredicate isLocked;
    private final Map<Long, Deque<Integer>> placesByPid = new HashMap<>();
    private final long[] pids = new long[ControlFile.PLACES];

    DeathWatch(IntPredicate isLocked) {
        this.isLocked = isLocked;
    }

    void add(int place, long pid) {
        pids[place] = pid;
        placesByPid.computeIfAbsent(pid, _ -> new ArrayDeque<>()).add(place);
    }

    void remove(int place) {
        placesByPid.computeIfPresent(pids[place], (_, places) -> {
            places.remove(place);
            return places.isEmpty() ? null : places;
        });
    }

    /** Each is reported until it is removed. */
    List<Integer> findDead() {
        List<Integer> dead = new ArrayList<>();
        for (Deque<Integer> places : placesByPid.values()) {
            boolean anyIsDead = false;
            for (int asked = 0; asked < places.size() && (anyIsDead || asked < ASKED_PER_PROCESS); asked++) {
                int place = places.remove();
                places.add(place);
                if (!isLocked.test(place)) {
                    anyIsDead = true;
                    dead.add(place);
                }
            }
        }
        dead.sort(null);
        return dead;
    }
}
