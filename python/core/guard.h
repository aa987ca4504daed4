/* Says why a process dies when it writes to an array of a store. PyTorch and C code ignore NumPy's read-only flag, so
 * only the pages' protection can stop them. */
#pragma once

#include <stddef.h>

typedef struct Guard Guard;

/* Until `guard_end`, a fault in these read-only bytes is explained. NULL if out of memory. Needs the GIL. */
Guard *guard_start(const char *start, size_t bytes);
/* Sets the pointer to NULL, and does nothing if it was. */
void guard_end(Guard **guard);
