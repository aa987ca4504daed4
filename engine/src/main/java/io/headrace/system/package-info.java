/** What on a Linux machine can harm a store: the memory limit, Ray's object store and systemd's clean-up. */
@NullMarked
package io.headrace.system;

import org.jspecify.annotations.NullMarked;
