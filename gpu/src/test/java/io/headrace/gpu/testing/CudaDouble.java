package io.headrace.gpu.testing;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.headrace.testing.Background;
import io.headrace.testing.Eventually;
import io.headrace.testing.Programs;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeEachCallback;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.function.Executable;

/** Builds and loads src/test/c/libcuda.c, which JCuda then binds by its name, and fails a test that faults or leaks. */
public final class CudaDouble implements BeforeEachCallback, AfterEachCallback {
    public static final boolean IS_REAL = "real".equals(System.getProperty("headrace.gpu"));

    private static Path built;
    private static SymbolLookup library;

    private long objectsBefore;

    public static void requireDouble() {
        assumeFalse(IS_REAL, "this test looks inside the driver's double");
    }

    public static long get(String name) {
        return variable(name).get(JAVA_LONG, 0);
    }

    public static void set(String name, long value) {
        variable(name).set(JAVA_LONG, 0, value);
    }

    /** The bytes copied to a device straight from a pinned mapping, or -1 if it is not pinned. */
    public static long uploadedFrom(MemorySegment mapping) throws Throwable {
        return (long) Linker.nativeLinker()
                .downcallHandle(
                        library.findOrThrow("double_uploaded_from"), FunctionDescriptor.of(JAVA_LONG, JAVA_LONG))
                .invokeExact(mapping.address());
    }

    @Override
    public void beforeEach(ExtensionContext context) throws Exception {
        if (!IS_REAL) {
            load();
            set("faults", 0);
            set("pageable_bytes", 0);
            set("device_bytes", Long.MAX_VALUE);
            set("largest_registration", Long.MAX_VALUE);
            objectsBefore = get("objects");
        }
    }

    @Override
    public void afterEach(ExtensionContext context) {
        if (!IS_REAL) {
            assertThat(get("faults"))
                    .as("misuses of the driver, told on stderr")
                    .isZero();
            assertThat(get("objects") - objectsBefore).as("leaked objects").isZero();
        }
    }

    private static MemorySegment variable(String name) {
        return library.findOrThrow("double_" + name).reinterpret(Long.BYTES);
    }

    private static synchronized void load() {
        if (library == null) {
            library = SymbolLookup.libraryLookup(build(), Arena.global());
        }
    }

    /** Compiles it once, and returns where it is. */
    public static synchronized Path build() {
        if (built == null) {
            Path module = Path.of(System.getProperty("headrace.root"), "gpu");
            String compile = "cd \"$0\" && cc -shared -fPIC -O1 -Wall -Wextra -Werror -pthread -Wl,-soname,libcuda.so.1"
                    + " -o target/libcuda.so.1 src/test/c/libcuda.c";
            Programs.run(List.of("sh", "-c", compile, module.toString()), "");
            built = module.resolve("target/libcuda.so.1");
        }
        return built;
    }

    /** Runs the call on another thread, and {@code meanwhile} once that is stalled in "pinning" or "events". */
    public static <T> T whileStalled(String kind, Callable<T> call, Executable meanwhile) throws Throwable {
        set("stalls_" + kind, 1);
        Background<T> stalled = new Background<>(call);
        try {
            Eventually.holds("the call is stalled in the driver", () -> get("stalled") == 1);
            meanwhile.execute();
        } finally {
            set("stalls_" + kind, 0);
        }
        return stalled.result();
    }
}
