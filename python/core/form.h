/* A field's known type, against which values are measured in one pass. It takes only those that suit it as they are,
 * and makes of them the very column that `_columns.py` would. Whatever it declines goes there, to be converted or
 * refused. */
#pragma once

#include "support.h"

extern PyTypeObject *form_type;
extern PyType_Spec form_spec;

PyObject *measure_columns(PyObject *module, PyObject *const *args, Py_ssize_t count);
