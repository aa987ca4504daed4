package io.headrace.gpu;

import static java.lang.foreign.ValueLayout.JAVA_LONG;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.headrace.gpu.testing.CudaDouble;
import io.headrace.gpu.testing.Gpu;
import io.headrace.internal.cuda.Device;
import io.headrace.internal.cuda.Event;
import io.headrace.internal.cuda.Stream;
import java.lang.foreign.Arena;
import java.lang.foreign.MemorySegment;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** The other tests prove little unless the double really is strict. */
@Gpu
class CudaDoubleTest {
    @BeforeEach
    void requireDouble() {
        CudaDouble.requireDouble();
    }

    @Test
    void itDefersCopiesAndCatchesEachMisuse() {
        try (Arena arena = Arena.ofConfined();
                Device device = Device.open(0);
                Device other = Device.open(1);
                Stream stream = Stream.create(device);
                Event foreign = new Event(other)) {
            MemorySegment host = arena.allocateFrom(JAVA_LONG, 7, 0);
            long objects = CudaDouble.get("objects");
            long address = device.allocate(8);
            assertThat(device.pin(host)).isNull();
            assertThat(CudaDouble.get("objects")).isEqualTo(objects + 2);

            stream.copyToDevice(address, host.address(), 8);
            stream.copyToHost(host.address() + 8, address, 8);
            assertThat(host.getAtIndex(JAVA_LONG, 1)).isZero();
            assertFault(() -> device.unpin(host), "INVALID_VALUE");
            stream.await();
            assertThat(host.getAtIndex(JAVA_LONG, 1)).isEqualTo(7);

            assertFault(() -> foreign.record(stream), "INVALID_HANDLE");
            assertFault(() -> other.free(address), "INVALID_CONTEXT");
            assertFault(() -> stream.copyToDevice(address, host.address(), 9), "INVALID_VALUE");
            assertFault(() -> stream.copyOnDevice(address, host.address(), 8), "INVALID_VALUE");
            assertThat(device.pin(host)).isEqualTo("CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED");
            stream.copyToHost(host.address(), address, 8);
            device.free(address);
            assertFault(stream::await, "ILLEGAL_ADDRESS");
            assertFault(() -> device.free(address), "INVALID_VALUE");
            device.unpin(host);
        }
        assertThat(CudaDouble.get("faults")).isEqualTo(8);
        CudaDouble.set("faults", 0);
    }

    private static void assertFault(ThrowingCallable misuse, String result) {
        assertThatThrownBy(misuse).hasMessageEndingWith("CUDA_ERROR_" + result);
    }
}
