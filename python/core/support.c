#include "support.h"

#include "idle.h"
#include "layout.h"

PyObject *error_type;
static PyObject *errors;

bool import_errors(void) {
    errors = PyImport_ImportModule("headrace._errors");
    error_type = errors == NULL ? NULL : PyObject_GetAttrString(errors, "Error");
    return error_type != NULL;
}

PyObject *raise_status(int status, const char *text, Py_ssize_t text_bytes) {
    PyObject *error = PyObject_CallMethod(errors, "of_status", "iy#", status, text, text_bytes);
    if (error != NULL) {
        PyErr_SetObject((PyObject *)Py_TYPE(error), error);
        Py_DECREF(error);
    }
    return NULL;
}

PyObject *raise_bad_input(const char *text) { return raise_status(COMMAND_BAD_INPUT, text, (Py_ssize_t)strlen(text)); }

int to_deadline(PyObject *timeout, void *deadline_ns) {
    const double century_s = 3.2e9;
    double seconds = timeout == Py_None ? century_s : PyFloat_AsDouble(timeout);
    if (!(seconds >= 0)) {
        PyErr_Clear();
        raise_bad_input("a timeout is a number of seconds, not less than 0, or None to wait for as long as it takes");
        return 0;
    }
    *(int64_t *)deadline_ns = seconds >= century_s ? FOREVER : now_ns() + (int64_t)(seconds * 1e9);
    return 1;
}

void free_object(void *object) {
    PyTypeObject *type = Py_TYPE((PyObject *)object);
    PyObject_Free(object);
    Py_DECREF(type);
}
