/** The state machine: it puts the parts together, runs calls under the journal, and wakes those that wait. */
@NullMarked
package io.headrace.internal.machine;

import org.jspecify.annotations.NullMarked;
