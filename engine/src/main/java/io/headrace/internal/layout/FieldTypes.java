package io.headrace.internal.layout;

import io.headrace.error.BadInputException;
import io.headrace.spec.DataType;
import io.headrace.spec.Field;
import java.util.Arrays;

/** A field's type, as the code that files and commands give it. */
public final class FieldTypes {
    private FieldTypes() {}

    public static DataType ofCode(int code) {
        return Arrays.stream(DataType.values())
                .filter(type -> type.code() == code)
                .findFirst()
                .orElseThrow(() -> new BadInputException("no type has the code " + code));
    }

    /** The type's code, or-ed with what is loose. */
    public static int codeOf(Field field) {
        return field.type().code()
                | (field.hasLooseNumbers() ? CommandLayout.LOOSE_NUMBERS : 0)
                | (field.hasLooseShape() ? CommandLayout.LOOSE_SHAPE : 0);
    }

    public static Field of(int code, int[] shape) {
        Field field = Field.of(ofCode(code & ~(CommandLayout.LOOSE_NUMBERS | CommandLayout.LOOSE_SHAPE)), shape);
        field = (code & CommandLayout.LOOSE_NUMBERS) == 0 ? field : field.withLooseNumbers();
        return (code & CommandLayout.LOOSE_SHAPE) == 0 ? field : field.withLooseShape();
    }
}
