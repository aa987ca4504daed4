/** Samples as the commands read them, from a store and from a snapshot alike. */
@NullMarked
package io.headrace.cli.page;

import org.jspecify.annotations.NullMarked;
