package io.headrace.simulation;

import io.headrace.internal.env.Environment;
import io.headrace.internal.env.KeyIndex;
import io.headrace.internal.env.OpenSnapshot;
import io.headrace.internal.host.Snapshots;
import io.headrace.internal.machine.StateMachine;
import io.headrace.internal.os.NoSpaceException;
import io.headrace.internal.table.TableImage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.InvalidPathException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/** Keeps slow work until the test chooses to run it. It writes no snapshots; a subclass may. */
class SimulatedEnvironment implements Environment {
    private record Chore<T>(Callable<T> work, Consumer<T> onSuccess, Consumer<Throwable> onFailure) {
        /** Returns what the host is to be told. */
        Runnable run() {
            try {
                T result = work.call();
                return () -> onSuccess.accept(result);
            } catch (IOException | InvalidPathException e) {
                return () -> onFailure.accept(e);
            } catch (Exception e) {
                throw new AssertionError("a chore failed by itself", e);
            }
        }
    }

    private final List<Chore<?>> chores = new ArrayList<>();

    final int choreCount() {
        return chores.size();
    }

    final void finishChore(int index) {
        chores.remove(index).run().run();
    }

    /** Runs the host until neither it nor a chore has anything left to do. */
    final void settle(StateMachine host, long nowNs) {
        while (host.advance(nowNs) > 0 || !chores.isEmpty()) {
            if (!chores.isEmpty()) {
                finishChore(0);
            }
        }
    }

    /** The work is done, as it may partly be before a disk fills, and the host hears that it failed. */
    final void failChore(int index) {
        Chore<?> chore = chores.remove(index);
        chore.run();
        chore.onFailure.accept(new NoSpaceException("the simulated disk is full"));
    }

    /** The work is done just before the host dies, and nobody hears of it. */
    final void abandonChores() {
        while (!chores.isEmpty()) {
            chores.removeFirst().run();
        }
    }

    @Override
    public <T> void inBackground(Callable<T> work, Consumer<T> onSuccess, Consumer<Throwable> onFailure) {
        chores.add(new Chore<>(work, onSuccess, onFailure));
    }

    @Override
    public void warn(String message) {}

    @Override
    public void writeSnapshot(TableImage image, Path path, byte[] meta, BooleanSupplier isWanted) throws IOException {}

    @Override
    public OpenSnapshot openSnapshot(Path path) {
        return Snapshots.open(path);
    }

    @Override
    public KeyIndex newKeyIndex(int capacity) {
        Map<ByteBuffer, Long> ids = new HashMap<>();
        return new KeyIndex() {
            @Override
            public long get(byte[] key) {
                return ids.getOrDefault(ByteBuffer.wrap(key), -1L);
            }

            @Override
            public void put(byte[] key, long id) {
                ids.put(ByteBuffer.wrap(key.clone()), id);
                if (ids.size() > capacity) {
                    throw new AssertionError("the key index has more keys than the store has slots");
                }
            }

            @Override
            public void remove(byte[] key) {
                ids.remove(ByteBuffer.wrap(key));
            }
        };
    }
}
