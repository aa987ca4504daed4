/** The connected clients, the call that each is making, and what the calls wait for. It knows nothing of samples. */
@NullMarked
package io.headrace.internal.session;

import org.jspecify.annotations.NullMarked;
