package io.headrace.network;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.headrace.Client;
import io.headrace.Listen;
import io.headrace.spec.StoreSpec;
import io.headrace.testing.Eventually;
import io.headrace.testing.StoreFixture;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;

/** A store that listens on loopback, and the ways to its gateway. */
abstract class NetworkFixture extends StoreFixture {
    /** Returns a local client. */
    final Client listen(StoreSpec.Builder spec) {
        return listen(spec, Listen.on("0"));
    }

    final Client listen(StoreSpec.Builder spec, Listen how) {
        Client local = host(spec);
        store.listen(how);
        return local;
    }

    final Client remote() {
        return closeLater(Client.attach(store.address(), store.token()));
    }

    final Wiretap wiretap() throws IOException {
        return closeLater(new Wiretap(store.address()));
    }

    final Client through(Wiretap tap) {
        return closeLater(Client.attach(tap.address(), store.token()));
    }

    /** Of this test's store, whichever host started it. */
    final Optional<ProcessHandle> gateway() {
        return ProcessHandle.allProcesses()
                .filter(process -> commandOf(process).contains("GatewayMain\0" + name() + "\0"))
                .findFirst();
    }

    static String commandOf(ProcessHandle process) {
        try {
            return Files.readString(Path.of("/proc/" + process.pid() + "/cmdline"), ISO_8859_1);
        } catch (IOException _) {
            return "";
        }
    }

    static void awaitWaitingWorker(Client local) {
        Eventually.holds("a worker waits", () -> local.stats().consumer("train").waitingWorkers() == 1);
    }
}
