/** Measures a consumer's two sides, plans from their speeds, and puts plans in force. */
@NullMarked
package io.headrace.internal.pace;

import org.jspecify.annotations.NullMarked;
