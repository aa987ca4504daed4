/** The scan command: a look inside a store. */
@NullMarked
package io.headrace.cli.scan;

import org.jspecify.annotations.NullMarked;
