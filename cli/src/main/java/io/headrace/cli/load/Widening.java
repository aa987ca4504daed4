package io.headrace.cli.load;

import io.headrace.Client;
import io.headrace.Draft;
import io.headrace.error.BadInputException;
import io.headrace.error.StoreFullException;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The types that a field might change to. Only its store knows which of them the values that it has will allow. */
final class Widening {
    private Widening() {}

    /** Those that might hold both a field's values and one more, the narrowest first. */
    static List<Field> candidates(Field field, Field value) {
        List<Field> wider = new ArrayList<>();
        if (field.type().isArray() && value.type().isArray() && field.rank() == value.rank()) {
            int[] shape = field.shape();
            Arrays.setAll(shape, axis -> shape[axis] == value.dimension(axis) ? shape[axis] : Field.VARIES);
            boolean needsFloats = field.type() == DataType.INT64 && value.type() == DataType.FLOAT64;
            wider.add(Field.of(needsFloats ? DataType.FLOAT64 : field.type(), shape));
        }
        // Bytes may have come as base64, which the others would keep as text.
        if (field.type() != DataType.BYTES && field.type() != DataType.OBJECT) {
            wider.addAll(List.of(Field.JSON, Field.OBJECT));
        }
        wider.remove(field);
        return wider;
    }

    /** Whether it has the same shape and kind of numbers, with more bits. */
    static boolean hasWiderNumbers(Field one, Field other) {
        return one.type().elementBytes() > other.type().elementBytes()
                && Arrays.equals(one.shape(), other.shape())
                && kindOf(one.type()).equals(kindOf(other.type()));
    }

    /** Asks by beginning a write that is never sent. */
    static boolean isAccepted(Client client, String name, Field field) {
        try (Draft draft = client.draft(1, Duration.ZERO)) {
            if (field.type() == DataType.NESTED) {
                draft.nested(name);
            } else {
                draft.column(name, field, new int[field.sizesPerValue()], new boolean[1]);
            }
            return true;
        } catch (StoreFullException _) {
            return true;
        } catch (BadInputException _) {
            return false;
        }
    }

    private static String kindOf(DataType type) {
        return type.toString().replaceAll("^b|\\d", "");
    }
}
