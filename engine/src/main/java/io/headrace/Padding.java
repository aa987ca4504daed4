package io.headrace;

import io.headrace.error.BadInputException;
import java.util.OptionalInt;

/**
 * How {@link Column#padded} fills out rows. The side and the length are for the first dimension that varies, and any
 * other is filled at its end. Immutable.
 *
 * {@snippet :
 * batch.column("prompt").padded(Padding.LEFT.fill(50256).length(512))
 * }
 */
public final class Padding {
    /** With zeros after each row, up to the longest. */
    public static final Padding RIGHT = new Padding(false, 0, OptionalInt.empty());
    /** With zeros before each row, up to the longest. */
    public static final Padding LEFT = new Padding(true, 0, OptionalInt.empty());

    final boolean isLeft;
    final Number fill;
    final OptionalInt length;

    private Padding(boolean isLeft, Number fill, OptionalInt length) {
        this.isLeft = isLeft;
        this.fill = fill;
        this.length = length;
    }

    /** The field's type must hold it, though a float may be rounded. */
    public Padding fill(Number fill) {
        return new Padding(isLeft, fill, length);
    }

    /** A longer row is refused, never cut. */
    public Padding length(int length) {
        if (length < 0) {
            throw new BadInputException("a length cannot be " + length);
        }
        return new Padding(isLeft, fill, OptionalInt.of(length));
    }
}
