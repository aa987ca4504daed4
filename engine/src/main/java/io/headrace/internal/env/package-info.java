/** What the state machine is told by the world around it: the time, and the results of slow work. */
@NullMarked
package io.headrace.internal.env;

import org.jspecify.annotations.NullMarked;
