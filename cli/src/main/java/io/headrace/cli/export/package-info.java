/** The export command: a store or a snapshot as one file of data. */
@NullMarked
package io.headrace.cli.export;

import org.jspecify.annotations.NullMarked;
