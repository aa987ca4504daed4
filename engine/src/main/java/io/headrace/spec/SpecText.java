package io.headrace.spec;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.headrace.error.BadInputException;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/**
 * A whole spec as ASCII text. This is a stored format: what a released version wrote must always read the same.
 *
 * <pre>
 * capacity 4096                  an option of the store, by its name in {@link Option}
 * field image uint8 -1 -1 3      a declared field: its name, type and dimensions, with -1 for one that varies
 * consumer my%20trainer          begins a consumer
 * inputs image reward            an option of the latest consumer
 * batch 32
 * </pre>
 *
 * Each line ends with a line feed, and has words with one space between. A word is percent-encoded UTF-8. A list has a
 * word for each item, a map has each key followed by its window's two steps or its share, and any other value is one word: {@code true} or {@code false}, a decimal number, a choice, a
 * name, or the option's word for no limit. Sizes are in bytes and times in nanoseconds. An option at its default is
 * left out. Fields and consumers keep their order, from which their ids come.
 */
public final class SpecText {
    private static final String FIELD = "field";
    private static final String CONSUMER = "consumer";

    private SpecText() {}

    public static String write(StoreSpec spec) {
        StringBuilder text = new StringBuilder();
        writeOptions(text, Option.Scope.STORE, spec.options);
        spec.fields().forEach((name, field) -> {
            List<Object> words = new ArrayList<>(List.of(name, field.type()));
            Arrays.stream(field.shape()).forEach(words::add);
            writeLine(text, FIELD, words);
        });
        spec.consumers().forEach(consumer -> text.append(write(consumer)));
        return text.toString();
    }

    /** Just one consumer's lines. */
    public static String write(ConsumerSpec consumer) {
        StringBuilder text = new StringBuilder();
        writeLine(text, CONSUMER, List.of(consumer.name()));
        writeOptions(text, Option.Scope.CONSUMER, consumer.options);
        return text.toString();
    }

    public static ConsumerSpec readConsumer(String text) {
        List<ConsumerSpec> consumers = readLines(text, StoreSpec.builder());
        if (consumers.size() != 1) {
            throw new BadInputException("this must be one consumer, and is " + consumers.size());
        }
        return consumers.getFirst();
    }

    /** Refuses an unknown option, a wrong value or a damaged line with {@link BadInputException}. */
    public static StoreSpec read(String text) {
        StoreSpec.Builder spec = StoreSpec.builder();
        readLines(text, spec).forEach(spec::consumer);
        return spec.build();
    }

    private static List<ConsumerSpec> readLines(String text, StoreSpec.Builder spec) {
        List<ConsumerSpec.Builder> consumers = new ArrayList<>();
        for (String line : text.lines().toList()) {
            try {
                readLine(words(line), spec, consumers);
            } catch (IllegalArgumentException | IndexOutOfBoundsException _) {
                throw new BadInputException("`" + line + "` is not a line of a spec");
            }
        }
        return consumers.stream().map(ConsumerSpec.Builder::build).toList();
    }

    /** The decoded words of one line. */
    public static List<String> words(String line) {
        String[] words = line.split(" ", -1);
        Arrays.setAll(words, i -> URLDecoder.decode(words[i], UTF_8));
        return List.of(words);
    }

    private static void writeOptions(StringBuilder text, Option.Scope scope, OptionValues options) {
        for (Option option : scope.options()) {
            if (options.isSet(option)) {
                List<?> words = switch (options.get(option)) {
                    case List<?> items -> items;
                    case Map<?, ?> map -> wordsOf(map);
                    case Duration time -> List.of(time.toNanos());
                    case Object value -> List.of(value);
                };
                writeLine(text, option.toString(), words);
            }
        }
    }

    private static void writeLine(StringBuilder text, String first, List<?> words) {
        text.append(first);
        for (Object word : words) {
            text.append(' ').append(URLEncoder.encode(word.toString(), UTF_8).replace("+", "%20"));
        }
        text.append('\n');
    }

    private static void readLine(List<String> line, StoreSpec.Builder spec, List<ConsumerSpec.Builder> consumers) {
        List<String> words = line.subList(1, line.size());
        switch (line.getFirst()) {
            case FIELD -> {
                int[] shape = words.stream().skip(2).mapToInt(Integer::parseInt).toArray();
                spec.field(words.get(0), Field.of(DataType.named(words.get(1)), shape));
            }
            case CONSUMER -> consumers.add(ConsumerSpec.builder(only(words)));
            default -> {
                Option option = Option.named(line.getFirst());
                Object value = option.type().isList() ? words : value(option, words);
                if (option.scope() == Option.Scope.STORE || consumers.isEmpty()) {
                    spec.set(option, value);
                } else {
                    consumers.getLast().set(option, value);
                }
            }
        }
    }

    /** A word that spells no flag or choice is passed on, for the builder to refuse. */
    private static Object value(Option option, List<String> words) {
        if (words.size() == 1 && words.getFirst().equals(option.unlimited())) {
            return words.getFirst();
        }
        return switch (option.type()) {
            case FLAG -> spelled(only(words), List.of(true, false));
            case CHOICE -> spelled(only(words), option.choices());
            case INT, LONG -> Long.valueOf(only(words));
            case SIZE -> ByteSize.parse(only(words));
            case REAL -> Double.valueOf(only(words));
            case TIME -> Duration.ofNanos(Long.parseLong(only(words)));
            case INPUT, INPUTS, FIELDS, PATTERNS -> only(words);
            case WINDOWS ->
                mapOf(words, 2, steps -> new Window(Integer.parseInt(steps.get(0)), Integer.parseInt(steps.get(1))));
            case SHARES -> mapOf(words, 1, share -> Double.valueOf(only(share)));
        };
    }

    private static Map<String, Object> mapOf(List<String> words, int wordsPerValue, Function<List<String>, ?> reader) {
        Map<String, Object> map = new HashMap<>();
        for (int key = 0; key < words.size(); key += 1 + wordsPerValue) {
            map.put(words.get(key), reader.apply(words.subList(key + 1, key + 1 + wordsPerValue)));
        }
        return map;
    }

    private static List<Object> wordsOf(Map<?, ?> map) {
        List<Object> words = new ArrayList<>();
        map.forEach((key, value) -> words.addAll(
                value instanceof Window(int first, int last) ? List.of(key, first, last) : List.of(key, value)));
        return words;
    }

    private static Object spelled(String word, List<?> choices) {
        for (Object choice : choices) {
            if (choice.toString().equals(word)) {
                return choice;
            }
        }
        return word;
    }

    private static String only(List<String> words) {
        if (words.size() != 1) {
            throw new IllegalArgumentException();
        }
        return words.getFirst();
    }
}
