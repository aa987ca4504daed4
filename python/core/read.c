#include "read.h"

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

static PyObject *copy_rows(const Read *read) {
    const Slab *slab = read->hold->connection->slab;
    int64_t total = 0;
    for (Py_ssize_t row = 0; row < read->column.rows; row++) {
        int64_t length = length_of(read, row);
        if (length == 0) {
            continue;
        }
        if (!slab_contains(slab, offset_of(read, row), length)) {
            return NULL;
        }
        /* Rows that were drawn at random miss the cache. Asking for them all now lets the misses overlap. */
        __builtin_prefetch(slab->values + offset_of(read, row), 0, 2);
        total += length;
    }
    PyObject *values = PyBytes_FromStringAndSize(NULL, total);
    if (values == NULL) {
        return NULL;
    }
    char *target = PyBytes_AsString(values);
    PyThreadState *thread = total >= GIL_FREE_COPY_BYTES ? PyEval_SaveThread() : NULL;
    for (Py_ssize_t row = 0; row < read->column.rows; row++) {
        int64_t length = length_of(read, row);
        if (length != 0) {
            target = mempcpy(target, slab->values + offset_of(read, row), (size_t)length);
        }
    }
    if (thread != NULL) {
        PyEval_RestoreThread(thread);
    }
    if (!require_open(read->hold->connection)) {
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

PyObject *hold_values(PyObject *self, PyObject *args) {
    Read read = {.hold = (Hold *)self};
    if (!PyArg_ParseTuple(args, "iL", &read.index, &read.unit_bytes) || !require_held(read.hold) ||
        !find_column(read.hold->reply, read.index, &read.column)) {
        return NULL;
    }
    read.sizes_per_row = read.column.sizes_bytes / (Py_ssize_t)sizeof(int32_t) / Py_MAX(read.column.rows, 1);
    if (read.column.head & MANIFEST_PACKED) {
        return view_of_all(&read);
    }
    return read.column.head & MANIFEST_CHUNKED ? view_of_each(&read) : gather(&read);
}
