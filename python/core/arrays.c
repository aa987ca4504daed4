#include "arrays.h"

#define CODES 32

static PyObject *array_type, *tensor_type, *numpy_name, *torch_name;
static Element elements[CODES], id_element;

static bool learn_element(PyObject *dtype, Element *element) {
    PyObject *bytes = PyObject_GetAttrString(dtype, "itemsize");
    *element = (Element){Py_NewRef(dtype), bytes == NULL ? -1 : PyLong_AsSsize_t(bytes)};
    Py_XDECREF(bytes);
    return element->bytes >= 0;
}

PyObject *learn_arrays(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *type, *id_dtype, *dtypes;
    if (!PyArg_ParseTuple(args, "OOO!", &type, &id_dtype, &PyList_Type, &dtypes) ||
        (numpy_name = PyUnicode_InternFromString("numpy")) == NULL ||
        (torch_name = PyUnicode_InternFromString("torch")) == NULL || !learn_element(id_dtype, &id_element)) {
        return NULL;
    }
    array_type = Py_NewRef(type);
    for (Py_ssize_t code = 1; code < CODES && code <= PyList_Size(dtypes); code++) {
        PyObject *dtype = PyList_GetItem(dtypes, code - 1);
        if (dtype != Py_None && !learn_element(dtype, &elements[code])) {
            return NULL;
        }
    }
    Py_RETURN_NONE;
}

const Element *element_of(int32_t code) {
    return code > 0 && code < CODES && elements[code].dtype != NULL ? &elements[code] : NULL;
}

PyObject *array_over(PyObject *buffer, const Element *element, PyObject *shape) {
    return PyObject_CallFunctionObjArgs(array_type, shape, element->dtype, buffer, NULL);
}

PyObject *ids_over(PyObject *buffer, Py_ssize_t count) {
    PyObject *length = PyLong_FromSsize_t(count);
    PyObject *ids = length == NULL ? NULL : array_over(buffer, &id_element, length);
    Py_XDECREF(length);
    return ids;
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
