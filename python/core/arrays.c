#include "arrays.h"

static PyObject *array_type, *tensor_type, *numpy_name, *torch_name;

bool import_arrays(void) {
    numpy_name = PyUnicode_InternFromString("numpy");
    torch_name = PyUnicode_InternFromString("torch");
    PyObject *numpy = numpy_name == NULL || torch_name == NULL ? NULL : PyImport_Import(numpy_name);
    array_type = numpy == NULL ? NULL : PyObject_GetAttrString(numpy, "ndarray");
    Py_XDECREF(numpy);
    return array_type != NULL;
}

/* PyTorch is imported only by a program that uses it. */
static bool is_tensor(PyObject *value) {
    PyObject *torch = tensor_type == NULL ? PyImport_GetModule(torch_name) : NULL;
    if (torch != NULL) {
        tensor_type = PyObject_GetAttrString(torch, "Tensor");
        Py_DECREF(torch);
    }
    return (PyObject *)Py_TYPE(value) == tensor_type;
}

PyObject *plain_array_of(PyObject *value) {
    if ((PyObject *)Py_TYPE(value) == array_type) {
        return Py_NewRef(value);
    }
    return is_tensor(value) ? PyObject_CallMethodObjArgs(value, numpy_name, NULL) : NULL;
}
