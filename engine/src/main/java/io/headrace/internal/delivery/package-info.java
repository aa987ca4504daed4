/** Batches: what there is for a take, what its reply says, and the loan until its ack. */
@NullMarked
package io.headrace.internal.delivery;

import org.jspecify.annotations.NullMarked;
