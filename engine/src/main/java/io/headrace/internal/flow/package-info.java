/** When a write may go on, and when a wait can never end: limits, eviction, stalls and lost writers. */
@NullMarked
package io.headrace.internal.flow;

import org.jspecify.annotations.NullMarked;
