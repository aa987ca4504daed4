/* A held column's values: in place where they can be, and otherwise gathered. */
#pragma once

#include "hold.h"

PyObject *hold_values(PyObject *self, PyObject *args);
PyObject *hold_array(PyObject *self, PyObject *index);
