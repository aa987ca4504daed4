package io.headrace.gpu;

import static org.assertj.core.api.Assertions.assertThat;

import io.headrace.gpu.testing.CudaDouble;
import io.headrace.testing.PeerProcess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import jcuda.JCudaVersion;
import jcuda.LibUtils;
import jcuda.LibUtilsCuda;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class NativeLibraryTest {
    @Test
    void aFileUnderJCudasNameInTheSharedDirectoryIsNotLoadedAndNothingIsLeft(@TempDir Path shared) throws Exception {
        String name = LibUtils.createPlatformLibraryName("JCudaDriver-" + JCudaVersion.get());
        Path halfWritten = Files.writeString(shared.resolve(LibUtils.createLibraryFileName(name)), "\177ELF");
        assertThat(LibUtilsCuda.class.getResource("/lib/" + halfWritten.getFileName()))
                .isNotNull();
        List<String> java = PeerProcess.java(
                "@" + System.getProperty("headrace.root") + "/jvm.options", "-Djava.io.tmpdir=" + shared);

        try (var process = new PeerProcess(java, NativeLibraryTest.class, CudaDouble.build())) {
            assertThat(process.readLine()).isEqualTo(shared.toString());
        }

        assertThat(shared.toFile().listFiles()).containsExactly(halfWritten.toFile());
    }

    static void main(String[] driver) {
        System.load(driver[0]);
        BufferResource.builder().device(0, 1).build().close();
        System.out.println(System.getProperty("java.io.tmpdir"));
    }
}
