/** The life of samples, from their put until they are freed, for all consumers together. */
@NullMarked
package io.headrace.internal.samples;

import org.jspecify.annotations.NullMarked;
