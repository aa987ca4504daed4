#include "texts.h"

#include "words.h"

static PyObject *decode_each(const Py_buffer *data, const Py_buffer *lengths) {
    Py_ssize_t rows = lengths->len / (Py_ssize_t)sizeof(int32_t);
    PyObject *texts = PyList_New(rows);
    for (Py_ssize_t row = 0, at = 0; texts != NULL && row < rows; row++) {
        Py_ssize_t length = get_i32((const char *)lengths->buf + row * sizeof(int32_t));
        PyObject *text = length < 0 || length > data->len - at
                             ? PyErr_Format(PyExc_IndexError, "a text lies outside its column")
                             : PyUnicode_DecodeUTF8((const char *)data->buf + at, length, "replace");
        at += length;
        if (text == NULL || PyList_SetItem(texts, row, text) != 0) {
            Py_CLEAR(texts);
        }
    }
    return texts;
}

PyObject *decode_texts(PyObject *Py_UNUSED(module), PyObject *args) {
    Py_buffer data, lengths;
    if (!PyArg_ParseTuple(args, "y*y*", &data, &lengths)) {
        return NULL;
    }
    PyObject *texts = decode_each(&data, &lengths);
    PyBuffer_Release(&data);
    PyBuffer_Release(&lengths);
    return texts;
}
