package io.headrace.cli.spec;

import io.headrace.cli.settings.Setting;
import io.headrace.error.BadInputException;
import io.headrace.spec.ByteSize;
import io.headrace.spec.ConsumerSpec;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import io.headrace.spec.Option;
import io.headrace.spec.StoreSpec;
import io.headrace.spec.Window;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiConsumer;
import java.util.function.Function;
import java.util.stream.Stream;

/** Reads a store's spec from settings that are named as the rows of {@link Option} are. */
public final class SpecReader {
    private SpecReader() {}

    /** The store is kept, unless the settings say otherwise. Its name and its ports are left to the caller. */
    public static StoreSpec read(Setting settings) {
        settings.withKeys(Stream.of(
                        Stream.of("name"),
                        keys(Option.Scope.STORE),
                        Stream.of("fields", "consumers", "metrics", "listen", "tls"))
                .flatMap(Function.identity())
                .toArray(String[]::new));
        StoreSpec.Builder spec = StoreSpec.builder().keep(true);
        readOptions(settings, Option.Scope.STORE, spec::set);
        settings.get("fields")
                .ifPresent(fields -> fields.forEachEntry((name, field) -> spec.field(name, field(field))));
        Setting consumers = settings.get("consumers");
        if (consumers.isPresent() || !settings.get(Option.RETAIN.toString()).isPresent()) {
            consumers.forEachEntry((name, consumer) -> spec.consumer(consumer(name, consumer)));
        }
        return spec.build();
    }

    /** Either {@code "float32"} or {@code { type = "int32", shape = [-1] }}. */
    private static Field field(Setting field) {
        String type = field.isText()
                ? field.text()
                : field.withKeys("type", "shape").get("type").text();
        List<Integer> shape = field.get("shape").orElse(List.of(), sizes -> sizes.list(Setting::intValue));
        try {
            return Field.of(
                    DataType.named(type),
                    shape.stream().mapToInt(Integer::intValue).toArray());
        } catch (BadInputException e) {
            throw field.refusal("is wrong: " + e.getMessage());
        }
    }

    public static ConsumerSpec consumer(String name, Setting settings) {
        settings.withKeys(keys(Option.Scope.CONSUMER).toArray(String[]::new));
        ConsumerSpec.Builder consumer = ConsumerSpec.builder(name);
        readOptions(settings, Option.Scope.CONSUMER, consumer::set);
        return consumer.build();
    }

    private static Stream<String> keys(Option.Scope scope) {
        return scope.options().stream().map(Option::toString);
    }

    private static void readOptions(Setting settings, Option.Scope scope, BiConsumer<Option, Object> builder) {
        for (Option option : scope.options()) {
            Setting setting = settings.get(option.toString());
            if (option.isRequired() || setting.isPresent()) {
                builder.accept(option, value(option, setting));
            }
        }
    }

    private static Object value(Option option, Setting setting) {
        if (option.unlimited() != null && setting.isText()) {
            if (!setting.text().equals(option.unlimited())) {
                throw setting.refusal("must be a whole number, or \"" + option.unlimited() + "\"");
            }
            return setting.text();
        }
        return switch (option.type()) {
            case FLAG -> setting.flag();
            case INT -> setting.intValue();
            case LONG -> setting.longValue();
            case SIZE -> setting.isText() ? ByteSize.parse(setting.text()) : setting.longValue();
            case REAL -> setting.real();
            case TIME -> setting.seconds();
            case CHOICE -> setting.oneOf(option.choices());
            case INPUT -> setting.text();
            case INPUTS, FIELDS, PATTERNS -> setting.list(Setting::text);
            case WINDOWS -> mapOf(setting, SpecReader::windowOf);
            case SHARES -> mapOf(setting, Setting::real);
        };
    }

    private static Map<String, Object> mapOf(Setting table, Function<Setting, Object> reader) {
        Map<String, Object> map = new LinkedHashMap<>();
        table.forEachEntry((key, value) -> map.put(key, reader.apply(value)));
        return map;
    }

    private static Window windowOf(Setting setting) {
        List<Integer> steps = setting.list(Setting::intValue);
        if (steps.size() != 2) {
            throw setting.refusal("must be the first and the last step, such as [-3, 1]");
        }
        return new Window(steps.getFirst(), steps.getLast());
    }
}
