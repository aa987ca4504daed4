/* Finds the parts of a field's column in a manifest, as the engine's `ManifestLayout` describes them. */
#pragma once

#include "support.h"

typedef struct {
    int32_t head;
    Py_ssize_t rows;    /* Counting each step of a window. */
    Py_ssize_t steps;   /* In each window, or 0. */
    const char *inside; /* For each step of a window, whether it is in its episode. */
    const char *name, *type, *offsets, *sizes;
    const char *marks; /* NULL if every row is a value. */
    Py_ssize_t name_bytes, type_bytes, sizes_bytes;
} ManifestColumn;

/* Counts the rows in a list of runs, and returns its end. */
const char *pass_ids(const char *ids, Py_ssize_t *rows);
/* Raises if there is none at this place. */
bool find_column(PyObject *manifest, int index, ManifestColumn *column);
PyObject *type_of_column(PyObject *module, PyObject *args);
PyObject *parts_of_column(PyObject *module, PyObject *args);
PyObject *window_of_column(PyObject *module, PyObject *args);
PyObject *ids_in(PyObject *module, PyObject *const *args, Py_ssize_t count);
