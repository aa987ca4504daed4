#include "column.h"

#include <structmember.h>

PyTypeObject *column_type;

Column *column_new(PyObject *head, Py_ssize_t rows, Py_ssize_t sizes_bytes, Py_ssize_t piece_count) {
    Column *column = (Column *)PyType_GenericAlloc(column_type, piece_count);
    if (column == NULL) {
        return NULL;
    }
    column->head = Py_NewRef(head);
    column->rows = (int32_t)rows;
    column->sizes = PyBytes_FromStringAndSize(NULL, sizes_bytes);
    if (column->sizes == NULL) {
        Py_CLEAR(column);
    }
    return column;
}

static PyObject *column_of_pieces(PyTypeObject *Py_UNUSED(type), PyObject *args, PyObject *Py_UNUSED(keywords)) {
    PyObject *head, *pieces;
    const char *sizes;
    Py_ssize_t sizes_bytes;
    int rows;
    if (!PyArg_ParseTuple(args, "SO!y#i", &head, &PyList_Type, &pieces, &sizes, &sizes_bytes, &rows)) {
        return NULL;
    }
    Py_ssize_t count = PyList_Size(pieces);
    Column *column = column_new(head, rows, sizes_bytes, count);
    if (column == NULL) {
        return NULL;
    }
    memcpy(PyBytes_AsString(column->sizes), sizes, (size_t)sizes_bytes);
    for (Py_ssize_t i = 0; i < count; i++) {
        if (PyObject_GetBuffer(PyList_GetItem(pieces, i), &column->pieces[i], PyBUF_SIMPLE) != 0) {
            Py_DECREF(column);
            return NULL;
        }
        column->bytes += column->pieces[i].len;
    }
    return (PyObject *)column;
}

static void column_dealloc(Column *column) {
    for (Py_buffer *piece = column->pieces; piece < column_end(column); piece++) {
        PyBuffer_Release(piece);
    }
    Py_DECREF(column->head);
    Py_XDECREF(column->sizes);
    free_object(column);
}

char *column_copy_to(const Column *column, char *target) {
    for (const Py_buffer *piece = column->pieces; piece < column_end(column); piece++) {
        target = piece->len == 0 ? target : mempcpy(target, piece->buf, (size_t)piece->len);
    }
    return target;
}

static PyObject *column_joined(PyObject *self, PyObject *Py_UNUSED(args)) {
    const Column *column = (Column *)self;
    if (column->ob_base.ob_size == 1 && PyObject_CheckBuffer(column->pieces[0].obj)) {
        return Py_NewRef(column->pieces[0].obj);
    }
    PyObject *joined = PyBytes_FromStringAndSize(NULL, column->bytes);
    if (joined != NULL) {
        column_copy_to(column, PyBytes_AsString(joined));
    }
    return joined;
}

static PyMethodDef methods[] = {{"joined", column_joined, METH_NOARGS, NULL}, {0}};

static PyMemberDef members[] = {
    {"head", T_OBJECT_EX, offsetof(Column, head), READONLY, NULL},
    {"sizes", T_OBJECT_EX, offsetof(Column, sizes), READONLY, NULL},
    {"rows", T_INT, offsetof(Column, rows), READONLY, NULL},
    {"total_bytes", T_LONGLONG, offsetof(Column, bytes), READONLY, NULL},
    {0},
};

PyType_Spec column_spec = {
    .name = "headrace._core.Column",
    .basicsize = sizeof(Column),
    .itemsize = sizeof(Py_buffer),
    .slots = (PyType_Slot[]){{Py_tp_new, column_of_pieces},
                             {Py_tp_dealloc, column_dealloc},
                             {Py_tp_methods, methods},
                             {Py_tp_members, members},
                             {0}},
};
