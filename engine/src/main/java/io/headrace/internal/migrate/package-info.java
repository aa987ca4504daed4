/** Reads what earlier releases stored, and gives it in today's terms. Nothing else knows the earlier formats. */
@NullMarked
package io.headrace.internal.migrate;

import org.jspecify.annotations.NullMarked;
