package io.headrace.cli.doctor;

/** What one check has found. If it is a problem, the text also says what to do. */
record Finding(String check, boolean isProblem, String text) {
    static Finding fine(String check, String text) {
        return new Finding(check, false, text);
    }

    static Finding problem(String check, String text) {
        return new Finding(check, true, text);
    }
}
