package io.headrace.internal.host;

import java.lang.Thread.UncaughtExceptionHandler;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** Fails the job if the main thread made the store and then dies, since workers that wait would keep the JVM alive. */
public final class UncaughtWatch {
    private static final Set<Host> WATCHED = ConcurrentHashMap.newKeySet();

    private final Host host;

    private record Handler(UncaughtExceptionHandler next) implements UncaughtExceptionHandler {
        @Override
        public void uncaughtException(Thread thread, Throwable error) {
            WATCHED.forEach(host -> host.onCreatorFailed("its creator threw " + error));
            next.uncaughtException(thread, error);
        }
    }

    public UncaughtWatch(Host host) {
        this.host = host;
        Thread thread = Thread.currentThread();
        if (thread.getName().equals("main")) {
            WATCHED.add(host);
            if (!(thread.getUncaughtExceptionHandler() instanceof Handler)) {
                thread.setUncaughtExceptionHandler(new Handler(thread.getUncaughtExceptionHandler()));
            }
        }
    }

    public void end() {
        WATCHED.remove(host);
    }
}
