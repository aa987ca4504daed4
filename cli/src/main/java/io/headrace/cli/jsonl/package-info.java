/** Reading rows of JSON: from lines or an array, with or without gzip. */
@NullMarked
package io.headrace.cli.jsonl;

import org.jspecify.annotations.NullMarked;
