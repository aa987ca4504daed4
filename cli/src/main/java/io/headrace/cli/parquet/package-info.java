/** Reading Parquet, through Hardwood. */
@NullMarked
package io.headrace.cli.parquet;

import org.jspecify.annotations.NullMarked;
