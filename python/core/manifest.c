#include "manifest.h"

#include "arrays.h"
#include "layout.h"
#include "words.h"

const char *pass_ids(const char *ids, Py_ssize_t *rows) {
    const char *run = ids + sizeof(int32_t);
    Py_ssize_t sum = 0;
    for (int32_t runs = get_i32(ids); runs > 0; runs--, run += HOLD_RUN_BYTES) {
        sum += get_i32(run + sizeof(int64_t));
    }
    *rows = sum;
    return run;
}

PyObject *ids_in(PyObject *Py_UNUSED(module), PyObject *const *args, Py_ssize_t count) {
    if (count != 2 || !PyBytes_Check(args[0]) || !PyLong_Check(args[1])) {
        return PyErr_Format(PyExc_TypeError, "ids_in takes a reply and a place in it");
    }
    const char *runs = PyBytes_AsString(args[0]) + PyLong_AsSsize_t(args[1]);
    Py_ssize_t rows;
    const char *end = pass_ids(runs, &rows);
    PyObject *memory = PyByteArray_FromStringAndSize(NULL, rows * (Py_ssize_t)sizeof(int64_t));
    if (memory == NULL) {
        return NULL;
    }
    int64_t *id = (int64_t *)PyByteArray_AsString(memory);
    for (const char *run = runs + sizeof(int32_t); run < end; run += HOLD_RUN_BYTES) {
        int64_t first = get_i64(run);
        for (int32_t i = 0, length = get_i32(run + sizeof(int64_t)); i < length; i++) {
            *id++ = first + i;
        }
    }
    PyObject *ids = ids_over(memory, rows);
    Py_DECREF(memory);
    return ids;
}

static void split_body(const char *at, const char *end, ManifestColumn *column) {
    column->name = at;
    if (column->head & MANIFEST_NAMED) {
        column->name_bytes = get_i32(at);
        column->name = at + sizeof(int32_t);
    }
    column->type = column->name + column->name_bytes;
    column->type_bytes = (2 + get_i32(column->type + sizeof(int32_t))) * (Py_ssize_t)sizeof(int32_t);
    column->offsets = column->type + column->type_bytes;
    if (column->head & MANIFEST_WINDOWED) {
        column->steps = get_i32(column->offsets);
        column->rows *= column->steps;
        column->inside = column->offsets + sizeof(int32_t);
        column->offsets = column->inside + column->rows;
    }
    column->sizes = column->offsets + (column->head & MANIFEST_PACKED ? 1 : column->rows) * sizeof(int64_t);
    if (column->head & MANIFEST_MARKED) {
        column->marks = column->sizes;
        column->sizes += column->rows;
    }
    column->sizes_bytes = end - column->sizes;
}

bool find_column(PyObject *manifest, int index, ManifestColumn *column) {
    *column = (ManifestColumn){0};
    const char *at = PyBytes_AsString(manifest);
    at = pass_ids(at + sizeof(int32_t), &column->rows);
    if (index < 0 || index >= get_i32(at)) {
        PyErr_SetString(PyExc_IndexError, "the manifest has no such column");
        return false;
    }
    for (at += sizeof(int32_t); index > 0; index--) {
        at += MANIFEST_COLUMN_HEAD_BYTES + get_i32(at + sizeof(int32_t));
    }
    column->head = get_i32(at);
    const char *body = at + MANIFEST_COLUMN_HEAD_BYTES;
    split_body(body, body + get_i32(at + sizeof(int32_t)), column);
    return true;
}

static bool find_named_by(PyObject *args, ManifestColumn *column) {
    PyObject *manifest;
    int index;
    return PyArg_ParseTuple(args, "Si", &manifest, &index) && find_column(manifest, index, column);
}

PyObject *type_of_column(PyObject *Py_UNUSED(module), PyObject *args) {
    ManifestColumn column;
    PyObject *type =
        find_named_by(args, &column) ? PyBytes_FromStringAndSize(NULL, sizeof(int32_t) + column.type_bytes) : NULL;
    if (type != NULL) {
        put_i32(PyBytes_AsString(type), column.head);
        memcpy(PyBytes_AsString(type) + sizeof(int32_t), column.type, (size_t)column.type_bytes);
    }
    return type;
}

PyObject *parts_of_column(PyObject *Py_UNUSED(module), PyObject *args) {
    ManifestColumn column;
    if (!find_named_by(args, &column)) {
        return NULL;
    }
    return Py_BuildValue("s#y#y#", column.name, column.name_bytes, column.marks, column.rows, column.sizes,
                         column.sizes_bytes);
}

PyObject *window_of_column(PyObject *Py_UNUSED(module), PyObject *args) {
    ManifestColumn column;
    return find_named_by(args, &column) ? Py_BuildValue("ny#", column.steps, column.inside, column.rows) : NULL;
}
