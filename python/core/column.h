/* One field's values in a write, measured and ready to be laid end to end. It keeps them alive, and copies none. */
#pragma once

#include "support.h"

typedef struct {
    PyVarObject ob_base; /* Its size is the number of pieces. */
    PyObject *head;      /* Bytes: the field, the type and any nulls, as a command has them. */
    PyObject *sizes;     /* Bytes: an int32 for each dimension that varies, row by row. */
    int32_t rows;
    long long bytes;
    Py_buffer pieces[];
} Column;

extern PyTypeObject *column_type;
extern PyType_Spec column_spec;

/* Its sizes and pieces are still to be filled in. */
Column *column_new(PyObject *head, Py_ssize_t rows, Py_ssize_t sizes_bytes, Py_ssize_t piece_count);
/* Returns the end of the copy. */
char *column_copy_to(const Column *column, char *target);

static inline const Py_buffer *column_end(const Column *column) { return column->pieces + column->ob_base.ob_size; }
