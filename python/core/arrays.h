/* NumPy's arrays and PyTorch's tensors, known only as Python sees them: the core links to neither library. */
#pragma once

#include "support.h"

typedef struct {
    PyObject *dtype;
    Py_ssize_t bytes;
} Element;

/* The package calls it once, as it is imported. */
PyObject *learn_arrays(PyObject *module, PyObject *args);
/* NULL unless the type with this code is one of NumPy's own numbers. */
const Element *element_of(int32_t code);
PyObject *array_over(PyObject *buffer, const Element *element, PyObject *shape);
PyObject *ids_over(PyObject *buffer, Py_ssize_t count);
/* An array itself, or a tensor's own memory as one. NULL for anything else, subclasses too, with or without an error.
 */
PyObject *plain_array_of(PyObject *value);
