/** Says in words what calls wait for, and checks the store against itself. It changes nothing. */
@NullMarked
package io.headrace.internal.diagnose;

import org.jspecify.annotations.NullMarked;
