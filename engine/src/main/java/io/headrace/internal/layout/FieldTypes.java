package io.headrace.internal.layout;

import io.headrace.error.BadInputException;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import java.util.Arrays;

/** A field's type, by its code and in a refusal. */
public final class FieldTypes {
    private FieldTypes() {}

    public static DataType ofCode(int code) {
        return Arrays.stream(DataType.values())
                .filter(type -> type.code() == code)
                .findFirst()
                .orElseThrow(() -> new BadInputException("no type has the code " + code));
    }

    /** A field's type once it is cut into chunks, whose first dimension varies. */
    public static Field ofChunks(Field whole) {
        int[] shape = whole.shape();
        shape[0] = Field.VARIES;
        return Field.of(whole.type(), shape);
    }

    /** Why a write is refused, and the declaration that would allow it. */
    public static String mismatch(String name, Field fixed, Field written) {
        String conflict = "field `" + name + "` is " + fixed + ", and this write is " + written + "; ";
        int[] shape = fixed.shape();
        int[] writtenShape = written.shape();
        if (fixed.type() != written.type() || shape.length != writtenShape.length) {
            return conflict + "convert the values, or declare the field as " + written;
        }
        Arrays.setAll(shape, i -> shape[i] == writtenShape[i] ? shape[i] : Field.VARIES);
        Field both = Field.of(fixed.type(), shape);
        return conflict + (both.equals(fixed) ? "write it as " : "to allow both, declare the field as ") + both;
    }
}
