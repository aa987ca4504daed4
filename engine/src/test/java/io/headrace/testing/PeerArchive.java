package io.headrace.testing;

import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.Client;
import io.headrace.Store;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** The classes that most peers load, linked once and archived. A JVM that maps them starts sooner. */
final class PeerArchive {
    /** For a JVM that has {@link PeerProcess#ALL_FLAGS}. They include the class path. */
    static final List<String> FLAGS = make(Path.of("target", "peer-archive").toAbsolutePath());

    private PeerArchive() {}

    static final class Rehearsal {
        public static void main(String[] arguments) throws Exception {
            Peer.decode(Peer.encode(() -> {})).run();
            var spec = StoreFixture.small().consumer("train", 1, "x", "blob").build();
            try (Store store = Store.create(arguments[0], spec)) {
                for (Lane lane : Lane.values()) {
                    try (Client client = lane.connect(store)) {
                        Blobs.put(client, 100, 1);
                        assertThat(Numbers.next(client, "train")).containsExactly(1);
                    }
                }
            }
        }
    }

    private static List<String> make(Path directory) {
        String classPath = PackedClassPath.in(directory);
        String archive = directory + "/classes.jsa";
        String script = System.getProperty("headrace.root") + "/scripts/archive-classes";
        List<String> command = new ArrayList<>(List.of(script, archive, Rehearsal.class.getName()));
        command.addAll(PeerProcess.java(PeerProcess.ALL_FLAGS, "-cp", classPath));
        Programs.run(command, "");
        return List.of("-XX:SharedArchiveFile=" + archive, "-cp", classPath);
    }
}
