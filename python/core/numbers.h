/* Python's own numbers, as the elements of an array. */
#pragma once

#include "support.h"

/* The format is a letter of the `struct` module's. Returns false, with no exception, unless each item of the list is a
 * number of the format's own kind that it plainly holds. It runs no Python code, so the list cannot change meanwhile.
 */
bool pack_numbers(PyObject *list, char format, Py_ssize_t item_bytes, char *target);
