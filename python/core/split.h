/* Gathers a column whose values are records, with each member going to a buffer of its own. */
#pragma once

#include "hold.h"

PyObject *hold_split(PyObject *self, PyObject *args);
