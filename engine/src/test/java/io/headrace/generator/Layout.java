package io.headrace.generator;

import io.headrace.internal.os.FileStamp;
import java.lang.reflect.Field;
import java.lang.reflect.Modifier;
import java.util.LinkedHashMap;
import java.util.Map;

/** The public constants of one Java class, as literals that mean the same in C and in Python. */
record Layout(Class<?> source) {
    /** {@code ControlFile} is {@code Control}. */
    String name() {
        return source.getSimpleName().replaceFirst("(Layout|File|Descriptor|Buffer)$", "");
    }

    /** Numbers, texts and stamps, by name. A stamp is a string of its eight bytes, with a prefix. */
    Map<String, String> literals(String bytesPrefix) {
        Map<String, String> literals = new LinkedHashMap<>();
        for (Field field : source.getFields()) {
            if (Modifier.isStatic(field.getModifiers())) {
                switch (valueOf(field)) {
                    case Number number -> literals.put(field.getName(), number.toString());
                    case String text -> literals.put(field.getName(), quoted(text));
                    case FileStamp stamp -> literals.put(field.getName(), bytesPrefix + quoted(stamp));
                    default -> {}
                }
            }
        }
        return literals;
    }

    static String quoted(String text) {
        return '"' + text.replace("\\", "\\\\").replace("\"", "\\\"") + '"';
    }

    private static String quoted(FileStamp stamp) {
        StringBuilder bytes = new StringBuilder(stamp.magic());
        for (int shift = 0; shift < Integer.SIZE; shift += Byte.SIZE) {
            bytes.append('\\').append(Integer.toOctalString((stamp.version() >>> shift) & 0xff));
        }
        return "\"" + bytes + '"';
    }

    private static Object valueOf(Field constant) {
        try {
            return constant.get(null);
        } catch (IllegalAccessException e) {
            throw new IllegalArgumentException(constant + " is in a class that is not public", e);
        }
    }
}
