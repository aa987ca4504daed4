/** The values of object fields, and their encoding: see {@link io.headrace.value.ObjectCodec}. */
@NullMarked
package io.headrace.value;

import org.jspecify.annotations.NullMarked;
