package io.headrace.perf;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ScratchTest {
    @Test
    void whatALinkPointsToIsNotDeletedWithIt(@TempDir Path directory) throws IOException {
        Path jdk = Files.createDirectory(directory.resolve("jdk"));
        Path release = Files.writeString(jdk.resolve("release"), "25");
        Path scratch = directory.resolve("scratch");
        Files.createSymbolicLink(
                Files.createDirectories(scratch.resolve("runtime")).resolve("java"), jdk);

        Scratch.delete(scratch);

        assertThat(scratch).doesNotExist();
        assertThat(release).hasContent("25");
    }
}
