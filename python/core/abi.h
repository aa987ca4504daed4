/* Python.h, corrected so that a build with the headers of any Python from 3.10 on runs on every one of them. */
#pragma once

#define Py_LIMITED_API 0x030A0000
#define PY_SSIZE_T_CLEAN
#include <Python.h>

/* The headers of 3.12 and 3.13 return these without a new reference, which only their own Pythons can survive. */
#undef Py_RETURN_NONE
#undef Py_RETURN_TRUE
#undef Py_RETURN_FALSE
#define Py_RETURN_NONE return Py_NewRef(Py_None)
#define Py_RETURN_TRUE return Py_NewRef(Py_True)
#define Py_RETURN_FALSE return Py_NewRef(Py_False)

/* Up to 3.12 only the functions of these names accept a format with '#', and later headers no longer choose them. */
#if PY_VERSION_HEX >= 0x030D0000
#define PyArg_ParseTuple _PyArg_ParseTuple_SizeT
#define Py_BuildValue _Py_BuildValue_SizeT
#define PyObject_CallFunction _PyObject_CallFunction_SizeT
#define PyObject_CallMethod _PyObject_CallMethod_SizeT
PyAPI_FUNC(int) PyArg_ParseTuple(PyObject *arguments, const char *format, ...);
PyAPI_FUNC(PyObject *) Py_BuildValue(const char *format, ...);
PyAPI_FUNC(PyObject *) PyObject_CallFunction(PyObject *function, const char *format, ...);
PyAPI_FUNC(PyObject *) PyObject_CallMethod(PyObject *object, const char *name, const char *format, ...);
#endif

/* The buffer protocol joined the stable ABI in 3.11, exactly as 3.10 has it. */
typedef struct {
    void *buf;
    PyObject *obj;
    Py_ssize_t len, itemsize;
    int readonly, ndim;
    char *format;
    Py_ssize_t *shape, *strides, *suboffsets;
    void *internal;
} Py_buffer;

enum { PyBUF_SIMPLE = 0, PyBUF_FORMAT = 0x4, PyBUF_C_CONTIGUOUS = 0x38 };
#ifndef Py_bf_getbuffer
#define Py_bf_getbuffer 1
#endif

PyAPI_FUNC(int) PyObject_CheckBuffer(PyObject *object);
PyAPI_FUNC(int) PyObject_GetBuffer(PyObject *object, Py_buffer *buffer, int flags);
PyAPI_FUNC(int)
    PyBuffer_FillInfo(Py_buffer *buffer, PyObject *owner, void *start, Py_ssize_t bytes, int is_read_only, int flags);
PyAPI_FUNC(void) PyBuffer_Release(Py_buffer *buffer);
