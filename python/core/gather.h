/* Copies a column whose values lie apart into one piece. */
#pragma once

#include "support.h"

PyObject *hold_gather(PyObject *self, PyObject *args);
