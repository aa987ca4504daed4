package io.headrace.internal.cuda;

import static java.lang.foreign.ValueLayout.JAVA_INT;
import static java.lang.foreign.ValueLayout.JAVA_LONG;

import io.headrace.error.HeadraceException;
import java.lang.foreign.Arena;
import java.lang.foreign.FunctionDescriptor;
import java.lang.foreign.Linker;
import java.lang.foreign.MemorySegment;
import java.lang.foreign.SymbolLookup;
import java.util.Optional;

/** Asks the driver about itself without JCuda, which the {@code headrace} command does not carry. */
public final class Probe {
    private static final int NO_DEVICE = 100;

    private final SymbolLookup driver;

    private Probe(SymbolLookup driver) {
        this.driver = driver;
    }

    /** Empty if there is no driver. */
    public static Optional<Probe> open() {
        try {
            return Optional.of(new Probe(SymbolLookup.libraryLookup("libcuda.so.1", Arena.global())));
        } catch (IllegalArgumentException _) {
            return Optional.empty();
        }
    }

    public int version() {
        return ask("cuDriverGetVersion");
    }

    public int devices() {
        int started = call("cuInit", 0);
        if (started == NO_DEVICE) {
            return 0;
        }
        check("cuInit", started);
        return ask("cuDeviceGetCount");
    }

    private int ask(String function) {
        try (Arena arena = Arena.ofConfined()) {
            MemorySegment answer = arena.allocate(JAVA_INT);
            check(function, call(function, answer.address()));
            return answer.get(JAVA_INT, 0);
        }
    }

    private int call(String function, long argument) {
        try {
            return (int) Linker.nativeLinker()
                    .downcallHandle(driver.findOrThrow(function), FunctionDescriptor.of(JAVA_INT, JAVA_LONG))
                    .invokeExact(argument);
        } catch (Throwable e) {
            throw new HeadraceException("the NVIDIA driver's " + function + " cannot be called", e);
        }
    }

    private static void check(String function, int result) {
        if (result != 0) {
            throw new HeadraceException("the NVIDIA driver failed in " + function + " with CUDA error " + result);
        }
    }
}
