/** The process that serves a store's remote clients, each as an ordinary local one, and what keeps it running. */
@NullMarked
package io.headrace.internal.gateway;

import org.jspecify.annotations.NullMarked;
