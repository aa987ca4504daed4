/** The calls. Each has a check that cannot write, which chooses a step that cannot refuse. */
@NullMarked
package io.headrace.internal.command;

import org.jspecify.annotations.NullMarked;
