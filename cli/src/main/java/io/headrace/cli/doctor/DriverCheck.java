package io.headrace.cli.doctor;

import io.headrace.cli.console.Console;
import io.headrace.error.HeadraceException;
import io.headrace.gpu.DriverInfo;
import java.nio.file.Files;
import java.nio.file.Path;

/** A machine needs no GPU, but one that has a GPU should be able to use it. */
final class DriverCheck {
    private static final String CHECK = "GPU driver";

    private DriverCheck() {}

    static Finding run() {
        try {
            return DriverInfo.read().map(DriverCheck::judge).orElseGet(DriverCheck::withNoLibrary);
        } catch (HeadraceException e) {
            return Finding.problem(
                    CHECK, e.getMessage() + ". See what `nvidia-smi` says; after a driver's upgrade, reboot");
        }
    }

    private static Finding judge(DriverInfo driver) {
        String text = "CUDA " + driver.version() + ", with " + Console.count(driver.devices(), "GPU") + " visible";
        return driver.isSupported()
                ? Finding.fine(CHECK, text)
                : Finding.problem(CHECK, text + ". Java's device memory needs CUDA 11.2 or later: upgrade the driver");
    }

    private static Finding withNoLibrary() {
        return Files.exists(Path.of("/dev/nvidiactl"))
                ? Finding.problem(
                        CHECK,
                        "there is an NVIDIA device, but libcuda.so.1 cannot be loaded. In Docker pass --gpus, or else add"
                                + " its directory to LD_LIBRARY_PATH")
                : Finding.fine(CHECK, "there is no NVIDIA driver, which only copies to a GPU need");
    }
}
