package io.headrace.generator;

import static io.headrace.generator.Layout.quoted;
import static java.util.stream.Collectors.joining;

import io.headrace.spec.Option;
import java.time.Duration;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The table of options as Python literals, laid out as ruff would. */
final class PythonOptions {
    private static final int LINE_CHARS = 120;

    private PythonOptions() {}

    static String text() {
        StringBuilder out = new StringBuilder();
        for (Option.Scope scope : Option.Scope.values()) {
            out.append(
                    "\n# Option: each row has the members of `_values._options.Option`.\n" + scope + "_OPTIONS = {\n");
            scope.options().forEach(option -> out.append(row(option)));
            out.append("}\n");
        }
        return out.toString();
    }

    private static String row(Option option) {
        List<String> members = List.of(
                quoted(option.type().name().toLowerCase(Locale.ROOT)),
                literal(option.isRequired()),
                literal(option.defaultValue()),
                literal(option.least()),
                literal(option.most()),
                option.choices().stream().map(PythonOptions::literal).collect(joining(", ", "(", ")")),
                literal(option.unlimited()),
                quoted(option.requirement()));
        String head = "    " + quoted(option.toString()) + ": (";
        String line = head + String.join(", ", members) + "),";
        return line.length() <= LINE_CHARS
                ? line + "\n"
                : members.stream()
                        .map(member -> "        " + member + ",\n")
                        .collect(joining("", head + "\n", "    ),\n"));
    }

    /** Python gives None for a list that is left empty, and seconds for a time. */
    private static String literal(@Nullable Object value) {
        return switch (value) {
            case null -> "None";
            case List<?> _ -> "None";
            case Boolean flag -> flag ? "True" : "False";
            case Duration time -> Double.toString(time.toNanos() / 1e9);
            case Number number -> number.toString();
            default -> quoted(value.toString());
        };
    }
}
