#include "read.h"

#include "arrays.h"
#include "gather.h"
#include "manifest.h"
#include "view.h"

typedef struct {
    Hold *hold;
    int index;
    ManifestColumn column;
    long long unit_bytes; /* Of a value whose sizes are all 1. */
    Py_ssize_t sizes_per_row;
} Read;

static int64_t offset_of(const Read *read, Py_ssize_t row) {
    return get_i64(read->column.offsets + row * sizeof(int64_t));
}

static int64_t length_of(const Read *read, Py_ssize_t row) {
    const char *marks = read->column.marks;
    if (marks != NULL && marks[row] != MARK_VALUE && marks[row] != MARK_EARLIER) {
        return 0;
    }
    int64_t length = read->unit_bytes;
    for (Py_ssize_t i = row * read->sizes_per_row; i < (row + 1) * read->sizes_per_row; i++) {
        length *= get_i32(read->column.sizes + i * sizeof(int32_t));
    }
    return length;
}

static PyObject *view_of_all(const Read *read) {
    int64_t total = read->sizes_per_row == 0 ? read->column.rows * read->unit_bytes : 0;
    for (Py_ssize_t row = 0; read->sizes_per_row > 0 && row < read->column.rows; row++) {
        total += length_of(read, row);
    }
    return view_new(read->hold, read->index, total == 0 ? 0 : offset_of(read, 0), total);
}

static PyObject *view_of_each(const Read *read) {
    PyObject *views = PyList_New(read->column.rows);
    /* Making the list may have run a finalizer, which may have ended the batch. */
    if (views != NULL && !require_held(read->hold)) {
        Py_CLEAR(views);
    }
    for (Py_ssize_t row = 0; views != NULL && row < read->column.rows; row++) {
        int64_t length = length_of(read, row);
        PyObject *view = view_new(read->hold, read->index, length == 0 ? 0 : offset_of(read, row), length);
        if (view == NULL || PyList_SetItem(views, row, view) != 0) {
            Py_CLEAR(views);
        }
    }
    return views;
}

/* Returns their bytes in all, or -1. */
static int64_t find_sources(const Read *read, Source *sources) {
    const Hold *hold = read->hold;
    const char *values = is_remote(hold) ? hold->values.start : hold->connection->slab->values;
    bool is_even = read->sizes_per_row == 0 && read->column.marks == NULL;
    int64_t total = 0;
    for (Py_ssize_t row = 0; row < read->column.rows; row++) {
        int64_t length = is_even ? read->unit_bytes : length_of(read, row);
        int64_t offset = length == 0 ? 0 : offset_of(read, row);
        if (!hold_contains(hold, offset, length)) {
            return -1;
        }
        sources[row] = (Source){values + offset, (size_t)length};
        total += length;
    }
    return total;
}

static PyObject *copy_rows(const Read *read) {
    size_t rows = (size_t)read->column.rows;
    Source *sources = PyMem_New(Source, rows);
    if (sources == NULL) {
        return PyErr_NoMemory();
    }
    int64_t total = find_sources(read, sources);
    PyObject *values = total < 0 ? NULL : PyBytes_FromStringAndSize(NULL, total);
    if (values != NULL) {
        char *target = PyBytes_AsString(values);
        PyThreadState *thread = total >= GIL_FREE_COPY_BYTES ? PyEval_SaveThread() : NULL;
        prefetch_sources(sources, rows);
        copy_sources(sources, rows, target);
        if (thread != NULL) {
            PyEval_RestoreThread(thread);
        }
    }
    PyMem_Free(sources);
    if (values != NULL && !require_open(read->hold->connection)) {
        Py_CLEAR(values);
    }
    return values;
}

static PyObject *gather(const Read *read) {
    /* An empty view keeps the pages, should another thread ack the batch during the copy. */
    PyObject *pin = view_new(read->hold, read->index, 0, 0);
    PyObject *values = pin == NULL ? NULL : copy_rows(read);
    read->hold->unviewed_bytes += values == NULL ? 0 : PyBytes_Size(values);
    Py_XDECREF(pin);
    return values;
}

static PyObject *values_of(Read *read) {
    if (!require_held(read->hold)) {
        return NULL;
    }
    read->sizes_per_row = read->column.sizes_bytes / (Py_ssize_t)sizeof(int32_t) / Py_MAX(read->column.rows, 1);
    if (read->column.head & MANIFEST_PACKED) {
        return view_of_all(read);
    }
    return read->column.head & MANIFEST_CHUNKED ? view_of_each(read) : gather(read);
}

PyObject *hold_values(PyObject *self, PyObject *args) {
    Read read = {.hold = (Hold *)self};
    bool is_found = PyArg_ParseTuple(args, "iL", &read.index, &read.unit_bytes) &&
                    find_column(read.hold->reply, read.index, &read.column);
    return is_found ? values_of(&read) : NULL;
}

/* The rows, any window's steps, and then the type's dimensions; or None if any of those varies. It works out the unit
 * as it goes. */
static PyObject *dense_shape_of(Read *read) {
    const char *rank = read->column.type + sizeof(int32_t);
    Py_ssize_t steps = read->column.steps, leading[] = {read->column.rows / Py_MAX(steps, 1), steps};
    int first = steps == 0 ? 1 : 2;
    PyObject *shape = PyTuple_New(first + get_i32(rank));
    for (int axis = 0; shape != NULL && axis < first + get_i32(rank); axis++) {
        Py_ssize_t size = axis < first ? leading[axis] : get_i32(rank + (1 + axis - first) * sizeof(int32_t));
        if (size < 0) {
            Py_DECREF(shape);
            Py_RETURN_NONE;
        }
        read->unit_bytes *= axis < first ? 1 : size;
        PyObject *number = PyLong_FromSsize_t(size);
        if (number == NULL || PyTuple_SetItem(shape, axis, number) != 0) {
            Py_CLEAR(shape);
        }
    }
    return shape;
}

PyObject *hold_array(PyObject *self, PyObject *index) {
    Read read = {.hold = (Hold *)self, .index = (int)PyLong_AsLong(index)};
    if (PyErr_Occurred() != NULL || !find_column(read.hold->reply, read.index, &read.column)) {
        return NULL;
    }
    const Element *element = element_of(get_i32(read.column.type));
    if (element == NULL || read.column.marks != NULL) {
        Py_RETURN_NONE;
    }
    read.unit_bytes = element->bytes;
    PyObject *shape = dense_shape_of(&read);
    if (shape == NULL || shape == Py_None) {
        return shape;
    }
    PyObject *values = values_of(&read);
    PyObject *array = values == NULL ? NULL : array_over(values, element, shape);
    Py_XDECREF(values);
    Py_DECREF(shape);
    return array;
}
