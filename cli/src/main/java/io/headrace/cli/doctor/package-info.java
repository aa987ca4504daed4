/** {@code headrace doctor}: checks the machine, and says what to do about it. */
@NullMarked
package io.headrace.cli.doctor;

import org.jspecify.annotations.NullMarked;
