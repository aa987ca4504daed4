package io.headrace.internal.os;

import java.util.ArrayList;
import java.util.List;

/** Turns a missing JVM flag into a message that names it, before a library fails on it obscurely. */
public final class JvmFlags {
    private JvmFlags() {}

    /** Throws {@link IllegalStateException} if Agrona cannot work in this JVM. */
    public static void requireAgrona() {
        if (!isGranted("exports", "java.base", "jdk.internal.misc")) {
            throw new IllegalStateException("Headrace needs these JVM flags:"
                    + " --add-opens=java.base/jdk.internal.misc=ALL-UNNAMED --enable-native-access=ALL-UNNAMED");
        }
    }

    /**
     * Call before any Chronicle class loads. Also turns off its usage reports and its banner.
     *
     * @throws IllegalStateException if Chronicle Map cannot work in this JVM
     */
    public static void prepareChronicle() {
        List<String> missing = new ArrayList<>();
        need(missing, "opens", "java.base", "java.lang");
        need(missing, "opens", "java.base", "java.lang.reflect");
        need(missing, "exports", "java.base", "sun.nio.ch");
        need(missing, "exports", "java.base", "jdk.internal.ref");
        // It looks for the compiler as it starts, though it has nothing to compile.
        if (ModuleLayer.boot().findModule("jdk.compiler").isEmpty()) {
            missing.add("--add-modules=jdk.compiler");
        }
        if (!missing.isEmpty()) {
            throw new IllegalStateException(
                    "Chronicle Map needs a JDK and these JVM flags: " + String.join(" ", missing));
        }
        System.setProperty("chronicle.analytics.disable", "true");
        System.setProperty("chronicle.announcer.disable", "true");
    }

    /** Whether a library may use {@code sun.misc.Unsafe} without a warning from the JVM. */
    public static boolean allowUnsafe() {
        return "allow".equals(System.getProperty("sun.misc.unsafe.memory.access"));
    }

    private static void need(List<String> missing, String access, String module, String packageName) {
        if (!isGranted(access, module, packageName)) {
            missing.add("--add-" + access + "=" + module + "/" + packageName + "=ALL-UNNAMED");
        }
    }

    private static boolean isGranted(String access, String module, String packageName) {
        Module self = JvmFlags.class.getModule();
        return ModuleLayer.boot()
                .findModule(module)
                .map(found ->
                        access.equals("opens") ? found.isOpen(packageName, self) : found.isExported(packageName, self))
                .orElse(false);
    }
}
