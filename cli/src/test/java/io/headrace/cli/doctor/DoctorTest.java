package io.headrace.cli.doctor;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.headrace.Store;
import io.headrace.cli.testing.CommandTest;
import io.headrace.cli.testing.Result;
import io.headrace.cli.testing.Running;
import io.headrace.system.Logind;
import io.headrace.system.MemoryLimit;
import io.headrace.testing.Eventually;
import io.headrace.testing.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The doctor's checks, and the host's own, on a machine whose system files the test writes. */
class DoctorTest extends CommandTest {
    private static final long MIB = 1 << 20;

    private Path root;
    private Path home;

    @BeforeEach
    void makeMachine() throws IOException {
        root = directory.resolve("machine");
        home = Files.createTempDirectory(Path.of("/dev/shm"), "headrace-doctor");
        System.setProperty("headrace.systemRoot", root.toString());
        cli.env("JDK_JAVA_OPTIONS", "-Dheadrace.systemRoot=" + root).env("HEADRACE_HOME", home.toString());
    }

    @AfterEach
    void forgetMachine() {
        System.clearProperty("headrace.systemRoot");
        cli.close();
        Programs.run(List.of("rm", "-r", home.toString()), "");
    }

    @Test
    void aSoundMachineHasNoProblemAndItsDriverIsNamed() throws IOException {
        Path source = Path.of(System.getProperty("headrace.root"), "gpu/src/test/c/libcuda.c");
        Programs.run(List.of("cc", "-shared", "-fPIC", "-o", directory + "/libcuda.so.1", source.toString()), "");
        write("proc/self/cgroup", "0::/\n");
        write("sys/fs/cgroup/memory.max", "max\n");

        Result result = cli.env("LD_LIBRARY_PATH", directory.toString()).run("doctor", "--memory", "1MiB");

        assertThat(result.assertSuccess().out())
                .containsPattern("ok +GPU driver +CUDA 12.6, with 2 GPUs visible")
                .containsPattern("ok +memory limit +this process's cgroup has none")
                .doesNotContain("PROBLEM");
    }

    @Test
    void eachProblemComesWithWhatToDo() throws Exception {
        limitMemory(512 * MIB);
        startRay();
        startLogind();
        Store.create(home + "/kept", spec().consumer("c", 1).keep(true).build()).close();
        Running killed = cli.start("serve", specFile("it's left", "1MiB"));
        Eventually.holds("the store is made", () -> Files.exists(home.resolve("it's left/control")));
        cli.run("seal", "it's left").assertSuccess();
        killed.kill();

        Result result = cli.under("prlimit", "--nofile=512", "--fsize=" + 64 * MIB)
                .run("doctor", "--json", "--memory", "1024TiB");

        Map<String, String> problems = new TreeMap<>();
        for (JsonNode finding : result.json()) {
            if (!finding.get("ok").asBoolean()) {
                problems.merge(
                        finding.get("check").asText(), finding.get("text").asText(), String::concat);
            }
        }
        assertThat(result.status()).isOne();
        assertThat(problems.get("shared memory")).contains("--shm-size");
        assertThat(problems.get("memory limit")).contains("312.0 MiB free of 512.0 MiB", "--memory");
        assertThat(problems.get("Ray")).contains("object_store_memory");
        assertThat(problems.get("logout")).contains("loginctl enable-linger");
        assertThat(problems.get("open files")).contains("limited to 512", "ulimit -n");
        assertThat(problems.get("file size")).contains("limited to 64.0 MiB", "ulimit -f");
        assertThat(problems.get("stores"))
                .endsWith("`headrace rm -- 'it'\\''s left'` deletes it")
                .doesNotContain("kept");
        assertThat(result.out()).contains("is kept for its next run");
    }

    @Test
    void aStoreIsRefusedPastTheCgroupsLimitAndWarnsOfRayAndOfLogouts() throws Exception {
        limitMemory(280 * MIB);
        startRay();
        startLogind();

        call("serve", specFile(home + "/large", "32MiB"))
                .assertFailure(1, "only 80.0 MiB is free under this job's memory limit", "raise the limit");
        assertThat(home).isEmptyDirectory();

        Running serve = cli.start("serve", specFile("small", "8MiB"));
        serve.awaitErr("small: systemd will delete " + home);
        serve.awaitErr("small: Ray's object store may grow to");
    }

    @Test
    void theTightestLimitIsFoundInEitherVersionOfCgroups() throws IOException {
        limitMemory(512 * MIB);
        write("sys/fs/cgroup/pod/job/memory.max", 400 * MIB + "\n");
        assertThat(MemoryLimit.read()).contains(new MemoryLimit(512 * MIB, 312 * MIB));

        write("proc/self/cgroup", "4:memory:/docker/unseen\n1:cpu:/\n0::/\n");
        write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
        assertThat(MemoryLimit.read()).isEmpty();
        write("sys/fs/cgroup/memory/memory.limit_in_bytes", "1000\n");
        write("sys/fs/cgroup/memory/memory.usage_in_bytes", "900\n");
        write("sys/fs/cgroup/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 200\ntotal_active_file 30\n");
        assertThat(MemoryLimit.read()).contains(new MemoryLimit(1000, 330));
    }

    @Test
    void aLogoutThreatensOnlyWhatSystemdWouldDelete() throws IOException {
        startLogind();
        assertThat(Logind.threatTo(home)).isPresent();
        assertThat(Logind.threatTo(Path.of("/run/stores"))).isEmpty();

        write("etc/systemd/logind.conf", "[Login]\nRemoveIPC = no\n");
        assertThat(Logind.threatTo(home)).isEmpty();
        write("usr/lib/systemd/logind.conf.d/10-ipc.conf", "[Login]\nRemoveIPC=yes\n");
        assertThat(Logind.threatTo(home)).isPresent();

        write("proc/self/status", "Uid:\t999\t999\t999\t999\n");
        assertThat(Logind.threatTo(home)).isEmpty();
        write("proc/self/status", "Uid:\t1000\t1000\t1000\t1000\n");
        write("var/lib/systemd/linger/" + System.getProperty("user.name"), "");
        assertThat(Logind.threatTo(home)).isEmpty();

        assertThat(Logind.isInLoginSession()).isFalse();
        write("proc/self/cgroup", "0::/user.slice/user-1000.slice/session-3.scope\n");
        assertThat(Logind.isInLoginSession()).isTrue();
    }

    /** Of the 300 MiB in use, 100 are the page cache. */
    private void limitMemory(long bytes) throws IOException {
        write("proc/self/cgroup", "0::/pod/job\n");
        write("sys/fs/cgroup/pod/job/memory.max", "max\n");
        write("sys/fs/cgroup/pod/memory.max", bytes + "\n");
        write("sys/fs/cgroup/pod/memory.current", 300 * MIB + "\n");
        write("sys/fs/cgroup/pod/memory.stat", "inactive_file " + 60 * MIB + "\nactive_file " + 40 * MIB + "\n");
    }

    private void startRay() throws IOException {
        long all = home.toFile().getTotalSpace();
        write("proc/7/comm", "raylet\n");
        write("proc/7/cmdline", "raylet\0--object_store_memory=" + all + "\0--plasma_directory=/dev/shm\0");
    }

    private void startLogind() throws IOException {
        write("run/systemd/seats/seat0", "");
        write("etc/systemd/logind.conf", "[Login]\n#RemoveIPC=no\n");
        write("proc/self/status", "Name:\tjava\nUid:\t1000\t1000\t1000\t1000\n");
    }

    private String specFile(String name, String memory) throws IOException {
        return file("spec.toml", """
                name = "%s"
                capacity = 10
                keep = false
                memory = "%s"
                consumers.c = { inputs = [], batch = 1 }
                """.formatted(name, memory));
    }

    private void write(String name, String text) throws IOException {
        Files.createDirectories(root.resolve(name).getParent());
        Files.writeString(root.resolve(name), text);
    }
}
