package io.headrace.internal.layout;

import static io.headrace.spec.DataType.FLOAT64;
import static io.headrace.spec.DataType.JSON;
import static io.headrace.spec.DataType.NESTED;
import static io.headrace.spec.DataType.NULL;
import static io.headrace.spec.DataType.OBJECT;

import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Which writes a field can take, and what its type then becomes. Every value that it has must read back equal. */
public final class Widening {
    private Widening() {}

    /** The field's type after the write: the same object if that changes nothing, and null if it must be refused. */
    public static @Nullable Field join(Field current, Field written, boolean isDeclared) {
        if (current.equals(written)) {
            return current;
        }
        if (current.type() == NULL || written.type() == NULL) {
            return joinNulls(current, written);
        }
        DataType type = typeOfBoth(current, written);
        if (type == null || (isDeclared && type != current.type()) || current.rank() != written.rank()) {
            return null;
        }
        boolean needsWiderShape = false;
        for (int axis = 0; axis < current.rank(); axis++) {
            if (current.dimension(axis) != written.dimension(axis)) {
                boolean fits = current.dimension(axis) == Field.VARIES;
                if (!current.hasLooseShape() && !(fits && written.hasLooseShape())) {
                    return null;
                }
                needsWiderShape |= !fits;
            }
        }
        boolean hasLooseNumbers = current.hasLooseNumbers() && written.hasLooseNumbers();
        if (type == current.type() && !needsWiderShape && hasLooseNumbers == current.hasLooseNumbers()) {
            return current;
        }
        Field both = Field.of(type, shapeOfBoth(current, written));
        both = hasLooseNumbers ? both.withLooseNumbers() : both;
        return current.hasLooseShape() ? both.withLooseShape() : both;
    }

    /** Why a write is refused, and the declaration that would allow it. */
    public static String mismatch(String name, Field current, Field written) {
        String conflict = "field `" + name + "` is " + current + ", and this write is " + written + "; ";
        if (current.type() == NESTED || written.type() == NESTED) {
            return conflict + "a nested field is written only leaf by leaf, from a dict of columns";
        }
        if (current.type() == NULL || written.type() == NULL) {
            return conflict + "empty lists go only with JSON, objects, or arrays whose first dimension varies";
        }
        if (current.type() != written.type() || current.rank() != written.rank()) {
            return conflict + "convert the values, or declare the field as " + written;
        }
        Field both = Field.of(current.type(), shapeOfBoth(current, written));
        return conflict + (both.equals(current) ? "write it as " : "to allow both, declare the field as ") + both;
    }

    private static @Nullable Field joinNulls(Field current, Field written) {
        if (written.type() == NULL && canHold(current, written)) {
            return current;
        }
        return current.type() == NULL && (current.rank() == 0 || canHold(written, current)) ? written : null;
    }

    private static boolean canHold(Field field, Field nulls) {
        if (nulls.rank() == 0) {
            return field.type() != NESTED;
        }
        return field.type() == JSON
                || field.type() == OBJECT
                || (field.rank() > 0 && field.dimension(0) == Field.VARIES);
    }

    private static @Nullable DataType typeOfBoth(Field one, Field other) {
        if (one.type() == other.type() || growsInto(other, one.type())) {
            return one.type();
        }
        return growsInto(one, other.type()) ? other.type() : null;
    }

    private static boolean growsInto(Field field, DataType wider) {
        return wider == FLOAT64 ? field.hasLooseNumbers() : wider == OBJECT && field.type() == JSON;
    }

    private static int[] shapeOfBoth(Field one, Field other) {
        int[] shape = one.shape();
        Arrays.setAll(shape, axis -> shape[axis] == other.dimension(axis) ? shape[axis] : Field.VARIES);
        return shape;
    }
}
