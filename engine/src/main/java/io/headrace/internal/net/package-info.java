/** What both ends of a network link share: addresses, tokens, TLS, and the proof of who is there. */
@NullMarked
package io.headrace.internal.net;

import org.jspecify.annotations.NullMarked;
