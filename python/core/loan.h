/* What a Batch alone refers to, so that its death gives the batch back. Views refer to the hold, and may outlive it.
 * A `__del__` would do the same, but would swallow any Ctrl-C that came while it ran. */
#pragma once

#include "hold.h"

extern PyTypeObject *loan_type;
extern PyType_Spec loan_spec;

PyObject *hold_loan(PyObject *self, PyObject *forgotten);
PyObject *connection_holds_batch(PyObject *self, PyObject *forgotten);
