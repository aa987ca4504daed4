#include "write.h"

#include "grant.h"
#include "wait.h"

#define COLUMN_HEAD_BYTES (2 * sizeof(int32_t) + sizeof(int64_t))

/* Python gives one as (field id, buffer or list of buffers to lay end to end, the bytes of its sizes). */
typedef struct {
    int32_t field;
    const char *sizes;
    Py_ssize_t sizes_bytes;
    Py_buffer *pieces;
    Py_ssize_t piece_count;
    int64_t bytes;
    int64_t offset;
    int32_t hold;
} Column;

typedef struct {
    Connection *connection;
    Request request;
    Column *columns;
    Py_ssize_t column_count;
    PyObject *grants; /* A list, with each grant once. */
} Write;

static bool open_column(Column *column, PyObject *tuple) {
    PyObject *values;
    if (!PyArg_ParseTuple(tuple, "iOy#", &column->field, &values, &column->sizes, &column->sizes_bytes)) {
        return false;
    }
    bool is_list = PyList_CheckExact(values);
    Py_ssize_t count = is_list ? PyList_Size(values) : 1;
    column->pieces = PyMem_New(Py_buffer, (size_t)count);
    if (column->pieces == NULL) {
        PyErr_NoMemory();
        return false;
    }
    for (; column->piece_count < count; column->piece_count++) {
        Py_buffer *piece = &column->pieces[column->piece_count];
        if (PyObject_GetBuffer(is_list ? PyList_GetItem(values, column->piece_count) : values, piece, PyBUF_SIMPLE)) {
            return false;
        }
        column->bytes += piece->len;
    }
    return true;
}

static bool open_columns(Write *write, PyObject *tuples) {
    Py_ssize_t count = PyList_Size(tuples);
    write->grants = PyList_New(0);
    write->columns = PyMem_Calloc((size_t)count, sizeof(Column));
    if (write->grants == NULL || write->columns == NULL) {
        PyErr_NoMemory();
        return false;
    }
    write->column_count = count;
    for (Py_ssize_t i = 0; i < count; i++) {
        Column *column = &write->columns[i];
        if (!open_column(column, PyList_GetItem(tuples, i))) {
            return false;
        }
        write->request.total_bytes += column->bytes;
        const int id = column->field & COMMAND_FIELD_ID_MASK;
        if (id < LIMITS_FIELDS) {
            write->request.fields[id / 8] |= (uint8_t)(1 << id % 8);
        }
    }
    return true;
}

/* A grant that the command did not give up is released as its last reference goes. */
static void close_write(Write *write) {
    for (Py_ssize_t i = 0; i < write->column_count; i++) {
        for (Py_ssize_t piece = 0; piece < write->columns[i].piece_count; piece++) {
            PyBuffer_Release(&write->columns[i].pieces[piece]);
        }
        PyMem_Free(write->columns[i].pieces);
    }
    PyMem_Free(write->columns);
    Py_XDECREF(write->grants);
}

static bool place(Write *write, Column *column) {
    column->hold = COMMAND_NO_HOLD;
    if (column->bytes == 0) {
        return true;
    }
    Hold *grant = grant_with_room(write->connection, &write->request, column->bytes, &column->offset);
    if (grant == NULL) {
        return false;
    }
    column->hold = grant->id;
    bool is_listed = PySequence_Contains(write->grants, (PyObject *)grant) == 1 ||
                     PyList_Append(write->grants, (PyObject *)grant) == 0;
    Py_DECREF(grant);
    return is_listed && slab_contains(write->connection->slab, column->offset, column->bytes);
}

static void copy_columns(const Write *write) {
    PyThreadState *thread = write->request.total_bytes >= GIL_FREE_COPY_BYTES ? PyEval_SaveThread() : NULL;
    for (const Column *column = write->columns; column < write->columns + write->column_count; column++) {
        char *target = write->connection->slab->values + column->offset;
        for (const Py_buffer *piece = column->pieces; piece < column->pieces + column->piece_count; piece++) {
            memcpy(target, piece->buf, (size_t)piece->len);
            target += piece->len;
        }
    }
    if (thread != NULL) {
        PyEval_RestoreThread(thread);
    }
}

/* The grants to which nothing else refers, so neither the run nor one that another thread is writing to. */
static PyObject *spent_grants(const Write *write) {
    PyObject *spent = PyList_New(0);
    for (Py_ssize_t i = 0; spent != NULL && i < PyList_Size(write->grants); i++) {
        PyObject *grant = PyList_GetItem(write->grants, i);
        if (Py_REFCNT(grant) == 1 && PyList_Append(spent, grant) != 0) {
            Py_CLEAR(spent);
        }
    }
    return spent;
}

/* Returns a call whose command has room for its opening, followed by the write. */
static Call *encode(const Write *write, size_t opening_bytes) {
    PyObject *spent = spent_grants(write);
    if (spent == NULL) {
        return NULL;
    }
    Py_ssize_t spent_count = PyList_Size(spent);
    size_t length = opening_bytes + (2 + (size_t)spent_count) * sizeof(int32_t);
    for (Py_ssize_t i = 0; i < write->column_count; i++) {
        length += COLUMN_HEAD_BYTES + (size_t)write->columns[i].sizes_bytes;
    }
    Call *call = call_new(length);
    if (call == NULL) {
        Py_DECREF(spent);
        return NULL;
    }
    call->spent = spent;
    char *at = call->command + opening_bytes;
    put_i32(at, (int32_t)write->column_count);
    at += sizeof(int32_t);
    for (const Column *column = write->columns; column < write->columns + write->column_count; column++) {
        put_i32(at, column->field);
        put_i32(at + sizeof(int32_t), column->hold);
        put_i64(at + 2 * sizeof(int32_t), column->offset);
        at = mempcpy(at + COLUMN_HEAD_BYTES, column->sizes, (size_t)column->sizes_bytes);
    }
    put_i32(at, (int32_t)spent_count);
    for (Py_ssize_t i = 0; i < spent_count; i++) {
        put_i32(at += sizeof(int32_t), ((Hold *)PyList_GetItem(spent, i))->id);
    }
    return call;
}

/* Room is found for every column before any is copied, so a write that is refused has wasted no time. */
static Call *prepare(Write *write, PyObject *tuples, size_t opening_bytes) {
    if (!require_open(write->connection) || !open_columns(write, tuples)) {
        return NULL;
    }
    for (Py_ssize_t i = 0; i < write->column_count; i++) {
        if (!place(write, &write->columns[i])) {
            return NULL;
        }
    }
    copy_columns(write);
    return encode(write, opening_bytes);
}

PyObject *connection_write(PyObject *self, PyObject *args) {
    Write write = {.connection = (Connection *)self};
    const char *opening;
    Py_ssize_t opening_bytes;
    PyObject *tuples, *reply = NULL;
    if (!PyArg_ParseTuple(args, "y#O!LO&", &opening, &opening_bytes, &PyList_Type, &tuples, &write.request.sample,
                          to_deadline, &write.request.deadline_ns)) {
        return NULL;
    }
    Call *call = prepare(&write, tuples, (size_t)opening_bytes);
    if (call != NULL) {
        memcpy(call->command, opening, (size_t)opening_bytes);
        reply = perform(write.connection, call, write.request.deadline_ns) ? Py_NewRef(call->reply) : NULL;
        call_drop(write.connection, call);
    }
    close_write(&write);
    return reply;
}

PyObject *hold_ack(PyObject *self, PyObject *args) {
    Hold *batch = (Hold *)self;
    Write write = {.connection = batch->connection, .request.deadline_ns = FOREVER};
    const char *verdicts, *version, *fields;
    Py_ssize_t verdicts_bytes, version_bytes, fields_bytes;
    PyObject *tuples;
    hold_settle(batch);
    if (!PyArg_ParseTuple(args, "O!y#y#y#", &PyList_Type, &tuples, &verdicts, &verdicts_bytes, &version, &version_bytes,
                          &fields, &fields_bytes) ||
        !require_held(batch)) {
        return NULL;
    }
    memcpy(write.request.fields, fields, Py_MIN((size_t)fields_bytes, sizeof write.request.fields));
    write.request.sample = batch->rows == 0 ? 0 : get_i64(PyBytes_AsString(batch->reply) + 2 * sizeof(int32_t));
    Call *call = prepare(&write, tuples, ENDING_BYTES + (size_t)verdicts_bytes + (size_t)version_bytes);
    bool succeeded = false;
    if (call != NULL) {
        int32_t flags =
            (verdicts_bytes == 0 ? 0 : COMMAND_HAS_VERDICTS) | (version_bytes == 0 ? 0 : COMMAND_HAS_VERSION);
        put_i32(call->command, COMMAND_ACK | flags);
        put_i32(call->command + sizeof(int32_t), batch->id);
        char *at = mempcpy(call->command + ENDING_BYTES, verdicts, (size_t)verdicts_bytes);
        memcpy(at, version, (size_t)version_bytes);
        succeeded = hold_begin_ending(batch, call) && perform(write.connection, call, FOREVER);
        call_drop(write.connection, call);
    }
    close_write(&write);
    return succeeded ? Py_NewRef(Py_None) : NULL;
}
