#include "arrays.h"

#define CODES 32

static PyObject *array_type, *array_of_tensor;
static Element elements[CODES], id_element;

static bool learn_element(PyObject *dtype, Element *element) {
    PyObject *bytes = PyObject_GetAttrString(dtype, "itemsize");
    *element = (Element){Py_NewRef(dtype), bytes == NULL ? -1 : PyLong_AsSsize_t(bytes)};
    Py_XDECREF(bytes);
    return element->bytes >= 0;
}

PyObject *learn_arrays(PyObject *Py_UNUSED(module), PyObject *args) {
    PyObject *type, *function, *id_dtype, *dtypes;
    if (!PyArg_ParseTuple(args, "OOOO!", &type, &function, &id_dtype, &PyList_Type, &dtypes) ||
        !learn_element(id_dtype, &id_element)) {
        return NULL;
    }
    array_type = Py_NewRef(type);
    array_of_tensor = Py_NewRef(function);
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

PyObject *plain_array_of(PyObject *value) {
    bool is_array = (PyObject *)Py_TYPE(value) == array_type;
    PyObject *array = is_array ? Py_NewRef(value) : PyObject_CallFunctionObjArgs(array_of_tensor, value, NULL);
    if (array == Py_None) {
        Py_CLEAR(array);
    }
    return array;
}
