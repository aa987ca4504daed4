package io.headrace.generator;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;

/** The committed files are what the Java layouts give. {@code scripts/generate-layouts} has this rewrite them first. */
class GeneratedLayoutsTest {
    @Test
    void theCHeaderIsCurrent() throws IOException {
        assertCurrent("python/core/layout.h", CHeader.text());
    }

    @Test
    void thePythonModuleIsCurrent() throws IOException {
        assertCurrent("python/headrace/_layout.py", PythonModule.text());
    }

    private static void assertCurrent(String name, String text) throws IOException {
        Path file = Path.of(System.getProperty("headrace.root"), name);
        if (Boolean.getBoolean("headrace.generate")) {
            Files.writeString(file, text);
        }
        assertThat(file).as("%s is stale: run scripts/generate-layouts", name).hasContent(text);
    }
}
