package io.headrace.cli.settings;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import io.headrace.cli.console.Console;
import java.math.BigInteger;
import java.time.Duration;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Function;
import java.util.stream.IntStream;

/** A value in a tree of settings. Nothing is coerced: any mistake is a {@link BadSettingException} that names it. */
public final class Setting {
    private static final BigInteger MAX_UNSIGNED = BigInteger.TWO.pow(Long.SIZE).subtract(BigInteger.ONE);

    private final String key;
    private final String path;
    private final JsonNode node;

    private Setting(String key, String path, JsonNode node) {
        this.key = key;
        this.path = path;
        this.node = node;
    }

    public static Setting root(JsonNode object) {
        return new Setting("", "", object);
    }

    /** Refuses anything but a table whose keys are all among these. */
    public Setting withKeys(String... known) {
        List<String> keys = List.of(known);
        require(node.isObject(), "a table");
        node.fieldNames().forEachRemaining(name -> {
            if (!keys.contains(name)) {
                throw get(name).refusal("is unknown; the keys here are " + String.join(", ", keys));
            }
        });
        return this;
    }

    /** An entry of this table, which may be missing. */
    public Setting get(String name) {
        return new Setting(name, path.isEmpty() ? name : path + "." + name, node.path(name));
    }

    public boolean isPresent() {
        return !node.isMissingNode();
    }

    public void ifPresent(Consumer<Setting> action) {
        if (isPresent()) {
            action.accept(this);
        }
    }

    public <T> T orElse(T fallback, Function<Setting, T> reader) {
        return node.isMissingNode() ? fallback : reader.apply(this);
    }

    public void forEachEntry(BiConsumer<String, Setting> action) {
        require(node.isObject(), "a table");
        node.fieldNames().forEachRemaining(name -> action.accept(name, get(name)));
    }

    public <T> List<T> list(Function<Setting, T> reader) {
        require(node.isArray(), "a list");
        return IntStream.range(0, node.size())
                .mapToObj(i -> reader.apply(new Setting(key, path + "[" + i + "]", node.get(i))))
                .toList();
    }

    public boolean isText() {
        return node.isTextual();
    }

    public String text() {
        require(isText(), "text in quotes");
        String text = node.textValue();
        if (!new String(text.getBytes(UTF_8), UTF_8).equals(text)) {
            throw refusal("has an unpaired surrogate");
        }
        return text;
    }

    public boolean flag() {
        require(node.isBoolean(), "true or false");
        return node.booleanValue();
    }

    public int intValue() {
        return Math.toIntExact(whole(Integer.MIN_VALUE, Integer.MAX_VALUE));
    }

    public long longValue() {
        return whole(Long.MIN_VALUE, Long.MAX_VALUE);
    }

    public long whole(long least, long most) {
        return whole(BigInteger.valueOf(least), BigInteger.valueOf(most));
    }

    /** The bits of a number from 0 to 2^64 - 1. */
    public long unsigned() {
        return whole(BigInteger.ZERO, MAX_UNSIGNED);
    }

    public double real() {
        require(node.isNumber(), "a number");
        return node.doubleValue();
    }

    /** The choice that this text spells. */
    public <T> T oneOf(List<T> choices) {
        return choices.stream()
                .filter(choice -> choice.toString().equals(node.textValue()))
                .findFirst()
                .orElseThrow(() -> mismatch("one of " + choices));
    }

    public Duration seconds() {
        require(node.isNumber() && !Double.isNaN(node.doubleValue()), "a number of seconds");
        return Duration.ofNanos(Math.round(node.doubleValue() * 1e9));
    }

    /** An error that starts with this setting's full name. */
    public BadSettingException refusal(String cause) {
        return new BadSettingException(key, "`" + Console.excerpt(path) + "` " + cause);
    }

    private long whole(BigInteger least, BigInteger most) {
        require(node.isIntegralNumber(), "a whole number");
        BigInteger number = node.bigIntegerValue();
        if (number.compareTo(least) < 0 || number.compareTo(most) > 0) {
            throw mismatch(number.compareTo(least) < 0 ? "at least " + least : "at most " + most);
        }
        return number.longValue();
    }

    private void require(boolean isRight, String expected) {
        if (!isRight) {
            throw node.isMissingNode() ? refusal("is missing") : mismatch(expected);
        }
    }

    private BadSettingException mismatch(String expected) {
        return refusal("must be " + expected + ", not " + Console.excerpt(node.toString()));
    }
}
