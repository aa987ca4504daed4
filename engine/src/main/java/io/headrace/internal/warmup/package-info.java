/** Gets the JVM to compile the host's code before a store's first calls, by making such calls to scratch stores. */
@NullMarked
package io.headrace.internal.warmup;

import org.jspecify.annotations.NullMarked;
