package io.headrace.internal.os;

import java.lang.foreign.Linker;
import java.lang.invoke.MethodHandle;

/** Where the calling thread runs. Asking makes no system call, and does not allocate. */
public final class Cores {
    // With the signature of Futex's call, so that the JVM generates no more code.
    private static final MethodHandle GET_CPU = Linker.nativeLinker()
            .downcallHandle(Libc.function("sched_getcpu"), Libc.SIX_WORDS, Linker.Option.firstVariadicArg(1));

    private Cores() {}

    /** Counting from 1; 0 if the kernel does not say. */
    public static int current() {
        try {
            return (int) (long) GET_CPU.invokeExact(0L, 0L, 0L, 0L, 0L, 0L) + 1;
        } catch (Throwable e) {
            throw new IllegalStateException("cannot call sched_getcpu", e);
        }
    }
}
