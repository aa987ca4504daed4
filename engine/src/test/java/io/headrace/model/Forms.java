package io.headrace.model;

import static io.headrace.spec.Field.VARIES;

import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;

/**
 * The model keeps each field in the type that {@link Workload#FIELDS} gives it, and groups as numbers. Clients write the
 * narrowest type that the rows allow, as Python does, and some groups as texts; this translates both ways.
 */
public final class Forms {
    /** Groups from here on are given as texts. */
    static final long FIRST_TEXT_GROUP = 1_000_000;

    /** A column as it is written. A null has sizes of 0. */
    public record Column(Field type, List<Value> values) {
        public List<Integer> sizes() {
            return values.stream()
                    .flatMap(value -> value.isNull()
                            ? IntStream.range(0, type.sizesPerValue()).mapToObj(_ -> 0)
                            : value.sizes().stream())
                    .toList();
        }

        public boolean hasNulls() {
            return values.stream().anyMatch(Value::isNull);
        }

        public int bytes() {
            return values.stream().mapToInt(Value::length).sum();
        }
    }

    private Forms() {}

    public static Column written(String name, List<Value> values) {
        Field type = Workload.FIELDS.get(name);
        List<Value> present = values.stream().filter(value -> !value.isNull()).toList();
        if (present.isEmpty()) {
            return new Column(type.equals(Field.NESTED) ? type : Field.NULL, values);
        }
        if (name.equals("tokens") && present.stream().allMatch(value -> value.length() == 0)) {
            return new Column(Field.of(DataType.NULL, VARIES), values);
        }
        if (name.equals("score")
                && present.stream().allMatch(value -> ordered(value).getDouble() % 1 == 0)) {
            return new Column(
                    Field.of(DataType.INT64).withLooseNumbers(),
                    values.stream()
                            .map(value -> value.isNull()
                                    ? value
                                    : new Value(List.of(), word().putLong(0, (long)
                                            ordered(value).getDouble())))
                            .toList());
        }
        return name.equals("image") ? image(values, present) : new Column(type, values);
    }

    private static Column image(List<Value> values, List<Value> present) {
        int width = present.getFirst().sizes().getLast();
        if (present.stream().anyMatch(value -> value.sizes().getLast() != width)) {
            return new Column(Workload.FIELDS.get("image").withLooseShape(), values);
        }
        return new Column(
                Field.of(DataType.INT16, VARIES, width, 3).withLooseShape(),
                values.stream()
                        .map(value ->
                                value.isNull() ? value : new Value(value.sizes().subList(0, 1), value.bytes()))
                        .toList());
    }

    /** A value that was read in this type. A chunk's first dimension varies, whatever its field's does. */
    public static Value read(String name, Field type, Value value) {
        if (type.type() == DataType.INT64) {
            return new Value(value.sizes(), value.bytes(), true);
        }
        if (!name.equals("image")) {
            return value;
        }
        Iterator<Integer> given = value.sizes().iterator();
        List<Integer> sizes = new ArrayList<>();
        IntStream.range(0, 2)
                .forEach(axis -> sizes.add(type.dimension(axis) == VARIES ? given.next() : type.dimension(axis)));
        return new Value(sizes, value.bytes());
    }

    /** Whether some of its writes could have left the field with this type. */
    static boolean mayBeTypeOf(String name, Field type) {
        return type.equals(Workload.FIELDS.get(name))
                || (name.equals("score") && type.equals(Field.of(DataType.INT64)))
                || (name.equals("image") && type.equals(Field.of(DataType.INT16, VARIES, type.dimension(1), 3)));
    }

    static Value score(double number) {
        return new Value(List.of(), word().putDouble(0, number));
    }

    public static boolean areTexts(List<Long> groups) {
        return !groups.isEmpty() && groups.getFirst() >= FIRST_TEXT_GROUP;
    }

    public static String textOf(long group) {
        return "é" + group;
    }

    public static long groupOf(long number, String text) {
        return text == null || text.isEmpty() ? number : Long.parseLong(text.substring(1));
    }

    private static ByteBuffer word() {
        return ByteBuffer.allocate(Long.BYTES).order(ByteOrder.LITTLE_ENDIAN);
    }

    private static ByteBuffer ordered(Value value) {
        return value.bytes().duplicate().order(ByteOrder.LITTLE_ENDIAN);
    }
}
