package io.headrace.spec;

/** The steps around a drawn one, from {@code first} to {@code last} inclusive. The drawn step is 0. */
public record Window(int first, int last) {
    /** As messages say it. */
    static final String RULE = "the first and the last step, in that order, each from -" + Limits.WINDOW_REACH + " to "
            + Limits.WINDOW_REACH;

    public int steps() {
        return last - first + 1;
    }

    boolean isValid() {
        return -Limits.WINDOW_REACH <= first && first <= last && last <= Limits.WINDOW_REACH;
    }

    @Override
    public String toString() {
        return "(" + first + ", " + last + ")";
    }
}
