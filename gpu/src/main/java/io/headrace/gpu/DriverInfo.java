package io.headrace.gpu;

import io.headrace.internal.cuda.Probe;
import java.util.Optional;

/**
 * The machine's NVIDIA driver.
 *
 * @param cudaVersion the newest that it supports, as CUDA writes it: 12060 for 12.6
 * @param devices how many GPUs this process can see
 */
public record DriverInfo(int cudaVersion, int devices) {
    private static final int FIRST_WITH_MEMORY_POOLS = 11020;

    /**
     * Empty if there is no driver. It takes no memory on any device.
     *
     * @throws io.headrace.error.HeadraceException if the driver does not start
     */
    public static Optional<DriverInfo> read() {
        return Probe.open().map(driver -> new DriverInfo(driver.version(), driver.devices()));
    }

    /** Such as "12.6". */
    public String version() {
        return cudaVersion / 1000 + "." + cudaVersion % 1000 / 10;
    }

    /** Whether it is new enough for a {@link BufferResource} with a device. */
    public boolean isSupported() {
        return cudaVersion >= FIRST_WITH_MEMORY_POOLS;
    }
}
