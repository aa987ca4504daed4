/* What every file that uses Python needs. */
#pragma once

#include "abi.h"

#include <stdbool.h>
#include <string.h>

/* For a table of methods, with METH_FASTCALL. */
#define FAST_FUNCTION(function) ((PyCFunction)(void (*)(void))(function))

extern PyObject *error_type;

bool import_errors(void);
PyObject *raise_status(int status, const char *text, Py_ssize_t text_bytes);
PyObject *raise_bad_input(const char *text);
/* Converts seconds from now, or None, for PyArg_ParseTuple. */
int to_deadline(PyObject *timeout, void *deadline_ns);
void free_object(void *object);
