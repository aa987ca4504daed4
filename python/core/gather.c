#include "gather.h"

#include "view.h"

typedef struct {
    Py_ssize_t count;
    const char *offsets, *lengths;
    Py_ssize_t length_stride; /* 0 if all have one length. */
} Rows;

static int64_t offset_of(const Rows *rows, Py_ssize_t row) { return get_i64(rows->offsets + row * sizeof(int64_t)); }

static int64_t length_of(const Rows *rows, Py_ssize_t row) {
    return get_i64(rows->lengths + row * rows->length_stride);
}

static PyObject *gather(Hold *hold, const Rows *rows) {
    const Slab *slab = hold->connection->slab;
    int64_t total = 0;
    for (Py_ssize_t row = 0; row < rows->count; row++) {
        int64_t length = length_of(rows, row);
        if (length == 0) {
            continue;
        }
        if (!slab_contains(slab, offset_of(rows, row), length)) {
            return NULL;
        }
        /* Rows that were drawn at random miss the cache. Asking for them all now lets the misses overlap. */
        __builtin_prefetch(slab->values + offset_of(rows, row), 0, 2);
        total += length;
    }
    PyObject *values = PyBytes_FromStringAndSize(NULL, total);
    if (values == NULL) {
        return NULL;
    }
    char *target = PyBytes_AsString(values);
    PyThreadState *thread = total >= GIL_FREE_COPY_BYTES ? PyEval_SaveThread() : NULL;
    for (Py_ssize_t row = 0; row < rows->count; row++) {
        if (length_of(rows, row) != 0) {
            target = mempcpy(target, slab->values + offset_of(rows, row), (size_t)length_of(rows, row));
        }
    }
    if (thread != NULL) {
        PyEval_RestoreThread(thread);
    }
    if (!require_open(hold->connection)) {
        Py_CLEAR(values);
    }
    return values;
}

PyObject *hold_gather(PyObject *self, PyObject *args) {
    Hold *hold = (Hold *)self;
    int column;
    Rows rows = {.count = hold->rows};
    Py_ssize_t offsets_at, lengths_bytes, column_bytes = rows.count * (Py_ssize_t)sizeof(int64_t);
    if (!PyArg_ParseTuple(args, "iny#", &column, &offsets_at, &rows.lengths, &lengths_bytes) || !require_held(hold)) {
        return NULL;
    }
    if (offsets_at < 0 || offsets_at > PyBytes_Size(hold->reply) - column_bytes ||
        (lengths_bytes != column_bytes && lengths_bytes != sizeof(int64_t))) {
        return raise_bad_input("a gather needs an offset and a length for each row");
    }
    rows.offsets = PyBytes_AsString(hold->reply) + offsets_at;
    rows.length_stride = lengths_bytes == column_bytes ? sizeof(int64_t) : 0;
    /* An empty view keeps the pages, should another thread ack the batch during the copy. */
    PyObject *pin = view_new(hold, column, 0, 0);
    PyObject *values = pin == NULL ? NULL : gather(hold, &rows);
    hold->unviewed_bytes += values == NULL ? 0 : PyBytes_Size(values);
    Py_XDECREF(pin);
    return values;
}
