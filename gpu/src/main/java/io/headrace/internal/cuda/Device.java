package io.headrace.internal.cuda;

import static jcuda.driver.JCudaDriver.cuCtxPopCurrent;
import static jcuda.driver.JCudaDriver.cuCtxPushCurrent;
import static jcuda.driver.JCudaDriver.cuDeviceGet;
import static jcuda.driver.JCudaDriver.cuDeviceGetCount;
import static jcuda.driver.JCudaDriver.cuDeviceGetName;
import static jcuda.driver.JCudaDriver.cuDevicePrimaryCtxRelease;
import static jcuda.driver.JCudaDriver.cuDevicePrimaryCtxRetain;
import static jcuda.driver.JCudaDriver.cuInit;
import static jcuda.driver.JCudaDriver.cuMemAllocAsync;
import static jcuda.driver.JCudaDriver.cuMemFreeAsync;
import static jcuda.driver.JCudaDriver.cuMemHostGetDevicePointer;
import static jcuda.driver.JCudaDriver.cuMemHostRegister;
import static jcuda.driver.JCudaDriver.cuMemHostUnregister;

import io.headrace.error.BadInputException;
import io.headrace.error.HeadraceException;
import java.lang.foreign.MemorySegment;
import java.util.function.IntSupplier;
import jcuda.driver.CUcontext;
import jcuda.driver.CUdevice;
import jcuda.driver.JCudaDriver;
import org.jspecify.annotations.Nullable;

/**
 * A GPU's primary context, which is the one that PyTorch and the CUDA runtime use. Any thread may call: the context is
 * made current for each call, and the thread's own is put back.
 */
public final class Device implements AutoCloseable {
    private static final int NAME_BYTES = 256;

    private final int ordinal;
    private final CUdevice device = new CUdevice();
    private final CUcontext context = new CUcontext();
    /** Carries no copies, so waiting for it waits for nothing else. */
    private final Stream allocations;

    private Device(int ordinal) {
        this.ordinal = ordinal;
        Driver.call("cuDeviceGet", () -> cuDeviceGet(device, ordinal));
        Driver.call("cuDevicePrimaryCtxRetain", () -> cuDevicePrimaryCtxRetain(context, device));
        allocations = Stream.create(this);
    }

    public static Device open(int ordinal) {
        String started;
        try {
            NativeLibrary.load();
            started = Driver.resultOf(() -> cuInit(0));
        } catch (LinkageError e) {
            throw new HeadraceException(
                    "no GPU can be used, because the NVIDIA driver (libcuda.so.1) could not be loaded", e);
        }
        if (!started.equals(Driver.SUCCESS)) {
            throw new HeadraceException("no GPU can be used, because the NVIDIA driver reports " + started);
        }
        int[] count = {0};
        Driver.call("cuDeviceGetCount", () -> cuDeviceGetCount(count));
        if (ordinal < 0 || ordinal >= count[0]) {
            throw new BadInputException(
                    "there is no GPU " + ordinal + ": this process sees " + count[0] + ", numbered from 0");
        }
        return new Device(ordinal);
    }

    public int ordinal() {
        return ordinal;
    }

    public String name() {
        byte[] name = new byte[NAME_BYTES];
        Driver.call("cuDeviceGetName", () -> cuDeviceGetName(name, name.length, device));
        return MemorySegment.ofArray(name).getString(0);
    }

    /** Memory that any stream may use at once, or 0 if the device is full. */
    public long allocate(long bytes) {
        var pointer = new Driver.DevicePointer();
        String result = resultOf(() -> cuMemAllocAsync(pointer, bytes, allocations.handle));
        if (result.equals("CUDA_ERROR_OUT_OF_MEMORY")) {
            return 0;
        }
        Driver.check("cuMemAllocAsync", result);
        allocations.await();
        return pointer.address();
    }

    /** All work on the memory must have ended. {@code cuMemFree} is avoided, as it may wait for the whole device. */
    public void free(long address) {
        call("cuMemFreeAsync", () -> cuMemFreeAsync(Driver.devicePointer(address), allocations.handle));
        allocations.await();
    }

    /** Pins a writable mapping for every device's copies. Returns the driver's refusal, or null. */
    public @Nullable String pin(MemorySegment mapping) {
        return register(mapping, JCudaDriver.CU_MEMHOSTREGISTER_PORTABLE);
    }

    /** Pins it for kernels too. Returns the address that they must use, which need not be the host's; 0 if refused. */
    public long pinForKernels(MemorySegment mapping) {
        int flags = JCudaDriver.CU_MEMHOSTREGISTER_PORTABLE | JCudaDriver.CU_MEMHOSTREGISTER_DEVICEMAP;
        if (register(mapping, flags) != null) {
            return 0;
        }
        var pointer = new Driver.DevicePointer();
        String result =
                resultOf(() -> cuMemHostGetDevicePointer(pointer, new Driver.HostPointer(mapping.address()), 0));
        if (!result.equals(Driver.SUCCESS)) {
            unpin(mapping);
            return 0;
        }
        return pointer.address();
    }

    private @Nullable String register(MemorySegment mapping, int flags) {
        String result =
                resultOf(() -> cuMemHostRegister(new Driver.HostPointer(mapping.address()), mapping.byteSize(), flags));
        return result.equals(Driver.SUCCESS) ? null : result;
    }

    /** All copies to and from the mapping must have ended. */
    public void unpin(MemorySegment mapping) {
        call("cuMemHostUnregister", () -> cuMemHostUnregister(new Driver.HostPointer(mapping.address())));
    }

    void call(String function, IntSupplier call) {
        Driver.check(function, resultOf(call));
    }

    String resultOf(IntSupplier call) {
        Driver.call("cuCtxPushCurrent", () -> cuCtxPushCurrent(context));
        try {
            return Driver.resultOf(call);
        } finally {
            Driver.call("cuCtxPopCurrent", () -> cuCtxPopCurrent(new CUcontext()));
        }
    }

    @Override
    public void close() {
        allocations.close();
        Driver.call("cuDevicePrimaryCtxRelease", () -> cuDevicePrimaryCtxRelease(device));
    }
}
