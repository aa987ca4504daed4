#include "split.h"

#include "gather.h"
#include "manifest.h"
#include "view.h"

typedef struct {
    char *target;
    size_t bytes;
} Member;

/* Returns the bytes of a record, or -1. */
static int64_t make_members(PyObject *widths, Py_ssize_t rows, PyObject *buffers, Member *members) {
    int64_t record_bytes = 0;
    for (Py_ssize_t i = 0; i < PyTuple_Size(widths); i++) {
        Py_ssize_t bytes = PyLong_AsSsize_t(PyTuple_GetItem(widths, i));
        if (bytes < 0 || bytes > INT32_MAX) {
            PyErr_SetString(PyExc_ValueError, "a width must be a number of bytes");
            return -1;
        }
        PyObject *buffer = PyByteArray_FromStringAndSize(NULL, rows * bytes);
        if (buffer == NULL || PyList_SetItem(buffers, i, buffer) != 0) {
            return -1;
        }
        members[i] = (Member){PyByteArray_AsString(buffer), (size_t)bytes};
        record_bytes += bytes;
    }
    return record_bytes;
}

static bool find_records(const Hold *hold, const ManifestColumn *column, int64_t bytes, Source *sources) {
    const char *values = is_remote(hold) ? hold->values.start : hold->connection->slab->values;
    for (Py_ssize_t row = 0; row < column->rows; row++) {
        int64_t offset = column->head & MANIFEST_PACKED ? get_i64(column->offsets) + row * bytes
                                                        : get_i64(column->offsets + row * sizeof(int64_t));
        if (!hold_contains(hold, offset, bytes)) {
            return false;
        }
        sources[row] = (Source){values + offset, (size_t)bytes};
    }
    return true;
}

static void copy_members(Source *sources, size_t rows, const Member *members, Py_ssize_t count) {
    prefetch_sources(sources, rows);
    size_t passed = 0;
    for (const Member *member = members; member < members + count; passed = member++->bytes) {
        for (size_t row = 0; row < rows; row++) {
            sources[row] = (Source){sources[row].start + passed, member->bytes};
        }
        copy_sources(sources, rows, member->target);
    }
}

static bool fill(Hold *hold, const ManifestColumn *column, PyObject *widths, PyObject *buffers) {
    Member *members = PyMem_New(Member, (size_t)PyTuple_Size(widths));
    Source *sources = PyMem_New(Source, (size_t)column->rows);
    int64_t bytes = -1;
    if (members == NULL || sources == NULL) {
        PyErr_NoMemory();
    } else {
        bytes = make_members(widths, column->rows, buffers, members);
    }
    bool is_found = bytes >= 0 && require_held(hold) && find_records(hold, column, bytes, sources);
    if (is_found) {
        Py_ssize_t count = PyTuple_Size(widths);
        PyThreadState *thread = bytes * column->rows >= GIL_FREE_COPY_BYTES ? PyEval_SaveThread() : NULL;
        copy_members(sources, (size_t)column->rows, members, count);
        if (thread != NULL) {
            PyEval_RestoreThread(thread);
        }
        hold->unviewed_bytes += bytes * column->rows;
    }
    PyMem_Free(sources);
    PyMem_Free(members);
    return is_found && require_open(hold->connection);
}

PyObject *hold_split(PyObject *self, PyObject *args) {
    Hold *hold = (Hold *)self;
    int index;
    PyObject *widths;
    ManifestColumn column;
    if (!PyArg_ParseTuple(args, "iO!", &index, &PyTuple_Type, &widths) || !find_column(hold->reply, index, &column)) {
        return NULL;
    }
    if (column.marks != NULL || column.sizes_bytes > 0) {
        return PyErr_Format(PyExc_ValueError, "only a dense column with no nulls can be split");
    }
    PyObject *buffers = PyList_New(PyTuple_Size(widths));
    /* An empty view keeps the pages, should another thread ack the batch during the copy. */
    PyObject *pin = buffers != NULL && require_held(hold) ? view_new(hold, index, 0, 0) : NULL;
    if (pin == NULL || !fill(hold, &column, widths, buffers)) {
        Py_CLEAR(buffers);
    }
    Py_XDECREF(pin);
    return buffers;
}
