/* The View type: read-only bytes of the slab, on which arrays are built. A view keeps its column's pages. */
#pragma once

#include "hold.h"

extern PyTypeObject *view_type;
extern PyType_Spec view_spec;

PyObject *view_new(Hold *hold, int column, int64_t offset, int64_t bytes);
