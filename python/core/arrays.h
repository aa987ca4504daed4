/* NumPy's arrays and PyTorch's tensors, known only as Python sees them: the core links to neither library. */
#pragma once

#include "support.h"

bool import_arrays(void);
/* An array itself, or a tensor's own memory as one. NULL for anything else, subclasses too, with or without an error.
 */
PyObject *plain_array_of(PyObject *value);
