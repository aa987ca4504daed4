package io.headrace.internal.warmup;

import io.headrace.internal.host.ChronicleKeyIndex;
import io.headrace.internal.os.JvmFlags;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;

/** Loads Chronicle Map ahead of the first key. That cannot be cut short, so it has a thread that nobody waits for. */
final class KeyClasses {
    private static final String LOGGER_PROVIDERS = "/META-INF/services/org.slf4j.spi.SLF4JServiceProvider";
    private static final FutureTask<Boolean> LOADING = new FutureTask<>(KeyClasses::loadIfSilent);

    private KeyClasses() {}

    static void startLoading() {
        if (!LOADING.isDone()) {
            Thread.ofPlatform().name("headrace-key-classes").daemon().start(LOADING);
        }
    }

    static boolean areLoaded() {
        return LOADING.state() == Future.State.SUCCESS && LOADING.resultNow();
    }

    /** A host that may never use keys must not get the JVM's warning about them, nor SLF4J's. */
    private static boolean loadIfSilent() {
        if (!JvmFlags.allowUnsafe() || KeyClasses.class.getResource(LOGGER_PROVIDERS) == null) {
            return false;
        }
        JvmFlags.prepareChronicle();
        try (ChronicleKeyIndex index = new ChronicleKeyIndex(0)) {
            index.put(new byte[1], 0);
            index.remove(new byte[1]);
        }
        return true;
    }
}
