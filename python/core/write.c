#include "write.h"

#include "column.h"
#include "grant.h"
#include "wait.h"

#define PLACE_BYTES (sizeof(int32_t) + sizeof(int64_t))

typedef struct {
    const char *start;
    Py_ssize_t bytes;
} Part;

/* A column, and where it goes. */
typedef struct {
    const Column *values;
    Part head;
    Shape shape;
    int64_t offset;
    const Hold *grant; /* NULL if it has no bytes, or no room yet. */
    Pieces pieces;
} Placement;

#define OPENING_PARTS 3

typedef struct {
    Connection *connection;
    Part opening[OPENING_PARTS]; /* The command, up to the columns. */
    Hold *batch;                 /* Of an ack. */
    Request request;
    PyObject *values; /* The list of the columns. */
    Placement *columns;
    Py_ssize_t column_count;
    PyObject *grants; /* A list, with each grant once. */
} Write;

static int field_of(const Placement *column) { return get_i32(column->head.start) & ~COMMAND_HAS_NULLS; }

static Placement placement_of(const Column *values) {
    return (Placement){
        .values = values,
        .head = {PyBytes_AsString(values->head), PyBytes_Size(values->head)},
        .shape = {values->bytes, values->rows, PyBytes_AsString(values->sizes), PyBytes_Size(values->sizes)},
    };
}

/* The list is the caller's alone, and keeps the columns alive. */
static bool open_columns(Write *write, PyObject *list) {
    write->values = list;
    write->column_count = PyList_Size(list);
    write->grants = PyList_New(0);
    write->columns = PyMem_New(Placement, (size_t)write->column_count);
    if (write->grants == NULL || write->columns == NULL) {
        PyErr_NoMemory();
        return false;
    }
    for (Py_ssize_t i = 0; i < write->column_count; i++) {
        PyObject *values = PyList_GetItem(list, i);
        if (!Py_IS_TYPE(values, column_type)) {
            return PyErr_BadArgument();
        }
        write->columns[i] = placement_of((Column *)values);
        write->request.total_bytes += write->columns[i].shape.bytes;
        const int id = field_of(&write->columns[i]);
        if (id < LIMITS_FIELDS) {
            write->request.fields[id / 8] |= (uint8_t)(1 << id % 8);
        }
    }
    return true;
}

/* A grant that the command did not give up is released as its last reference goes. */
static void close_write(Write *write) {
    PyMem_Free(write->columns);
    Py_XDECREF(write->grants);
}

static bool lacks_room(const Placement *column) { return column->grant == NULL && column->shape.bytes > 0; }

static Piece piece_of(const Placement *column, Py_ssize_t index) {
    return column->pieces.count == 1 ? (Piece){column->offset, column->shape.bytes} : piece_at(column->pieces, index);
}

/* Leaves the column without room if that would take an eviction, and none is allowed yet. */
static bool place(Write *write, Placement *column) {
    Hold *grant = grant_with_room(write->connection, &write->request, &column->shape, &column->offset);
    if (grant == NULL) {
        return !PyErr_Occurred();
    }
    bool is_usable = PySequence_Contains(write->grants, (PyObject *)grant) == 1 ||
                     PyList_Append(write->grants, (PyObject *)grant) == 0;
    column->grant = grant;
    column->pieces = grant_pieces(grant);
    for (Py_ssize_t i = 0; is_usable && i < column->pieces.count; i++) {
        Piece piece = piece_of(column, i);
        is_usable = slab_contains(write->connection->slab, piece.offset, piece.bytes);
    }
    Py_DECREF(grant);
    return is_usable;
}

/* Returns how many columns still lack room, or -1. */
static int place_columns(Write *write) {
    int unplaced = 0;
    for (Placement *column = write->columns; column < write->columns + write->column_count; column++) {
        if (lacks_room(column) && !place(write, column)) {
            return -1;
        }
        unplaced += lacks_room(column);
    }
    return unplaced;
}

static void copy_column(const Placement *column, char *values) {
    Piece piece = {0, 0};
    Py_ssize_t next_piece = 0;
    for (const Py_buffer *buffer = column->values->pieces; buffer < column_end(column->values); buffer++) {
        for (int64_t copied = 0, step; copied < buffer->len; copied += step) {
            if (piece.bytes == 0) {
                piece = piece_of(column, next_piece++);
            }
            step = Py_MIN(piece.bytes, buffer->len - copied);
            memcpy(values + piece.offset, (const char *)buffer->buf + copied, (size_t)step);
            piece = (Piece){piece.offset + step, piece.bytes - step};
        }
    }
}

static void copy_columns(const Write *write) {
    PyThreadState *thread = write->request.total_bytes >= GIL_FREE_COPY_BYTES ? PyEval_SaveThread() : NULL;
    for (Py_ssize_t i = 0; i < write->column_count; i++) {
        copy_column(&write->columns[i], write->connection->slab->values);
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

/* A rehearsal carries its keys, which may not be in the slab yet. */
static bool is_inline(const Placement *column, bool is_rehearsal) {
    return is_rehearsal && field_of(column) == LIMITS_FIELDS;
}

/* A remote write has no places and no grants, since the gateway finds the room. */
static Call *encode(const Write *write, bool is_rehearsal) {
    bool is_placed = write->connection->line == NULL;
    PyObject *spent = is_rehearsal ? PyList_New(0) : spent_grants(write);
    if (spent == NULL) {
        return NULL;
    }
    const Placement *end = write->columns + write->column_count;
    Py_ssize_t spent_count = PyList_Size(spent);
    size_t length = (1 + is_placed + (size_t)spent_count) * sizeof(int32_t);
    for (int i = 0; i < OPENING_PARTS; i++) {
        length += (size_t)write->opening[i].bytes;
    }
    for (const Placement *column = write->columns; column < end; column++) {
        length += (size_t)column->head.bytes + is_placed * PLACE_BYTES + (size_t)column->shape.sizes_bytes;
        length += is_inline(column, is_rehearsal) ? (size_t)column->shape.bytes : 0;
    }
    Call *call = call_new(length);
    if (call == NULL) {
        Py_DECREF(spent);
        return NULL;
    }
    call->spent = spent;
    call->columns = is_placed ? NULL : Py_NewRef(write->values);
    char *at = call->command;
    for (int i = 0; i < OPENING_PARTS; i++) {
        at = write->opening[i].bytes == 0 ? at : mempcpy(at, write->opening[i].start, (size_t)write->opening[i].bytes);
    }
    put_i32(call->command, call_head(call) | (is_rehearsal ? COMMAND_REHEARSAL : 0));
    put_i32(at, (int32_t)write->column_count);
    at += sizeof(int32_t);
    for (const Placement *column = write->columns; column < end; column++) {
        at = mempcpy(at, column->head.start, (size_t)column->head.bytes);
        if (is_placed) {
            put_i32(at, column->grant == NULL ? COMMAND_NO_HOLD : column->grant->id);
            put_i64(at + sizeof(int32_t), column->offset);
            at += PLACE_BYTES;
        }
        at = mempcpy(at, column->shape.sizes, (size_t)column->shape.sizes_bytes);
        at = is_inline(column, is_rehearsal) ? column_copy_to(column->values, at) : at;
    }
    if (is_placed) {
        put_i32(at, (int32_t)spent_count);
    }
    for (Py_ssize_t i = 0; i < spent_count; i++) {
        put_i32(at += sizeof(int32_t), ((Hold *)PyList_GetItem(spent, i))->id);
    }
    return call;
}

/* Returns the reply, or the batch that it has brought. */
static PyObject *send_write(Write *write, bool is_rehearsal) {
    Call *call = encode(write, is_rehearsal);
    if (call == NULL) {
        return NULL;
    }
    bool succeeded = (write->batch == NULL || hold_begin_ending(write->batch, call)) &&
                     perform(write->connection, call, write->request.deadline_ns);
    PyObject *reply = succeeded ? Py_NewRef(call->hold != NULL ? (PyObject *)call->hold : call->reply) : NULL;
    call_drop(write->connection, call);
    return reply;
}

/* Room is found for every column before any is copied, so a write that is refused has wasted no time. Nor has it cost
 * any samples: the host evicts for it only once it has passed a rehearsal. */
static bool copy_into_slab(Write *write) {
    int unplaced = place_columns(write);
    if (unplaced > 0) {
        PyObject *nothing = send_write(write, true);
        write->request.may_evict = true;
        unplaced = nothing == NULL ? -1 : place_columns(write);
        Py_XDECREF(nothing);
    }
    if (unplaced == 0) {
        copy_columns(write);
    }
    return unplaced == 0;
}

static PyObject *carry_out(Write *write, PyObject *columns) {
    narrow_now(write->connection);
    bool is_ready = require_open(write->connection) && open_columns(write, columns) &&
                    (write->connection->line != NULL || copy_into_slab(write));
    PyObject *reply = is_ready ? send_write(write, false) : NULL;
    close_write(write);
    return reply;
}

PyObject *connection_write(PyObject *self, PyObject *args) {
    Write write = {.connection = (Connection *)self};
    PyObject *columns;
    if (!PyArg_ParseTuple(args, "y#O!LO&", &write.opening[0].start, &write.opening[0].bytes, &PyList_Type, &columns,
                          &write.request.sample, to_deadline, &write.request.deadline_ns)) {
        return NULL;
    }
    return carry_out(&write, columns);
}

PyObject *hold_ack(PyObject *self, PyObject *args) {
    Hold *batch = (Hold *)self;
    char ending[ENDING_BYTES] = {0};
    Write write = {.connection = batch->connection,
                   .opening = {{ending, (Py_ssize_t)ending_bytes(batch)}},
                   .batch = batch,
                   .request.deadline_ns = FOREVER};
    Part *partition = &write.opening[1], *options = &write.opening[2];
    int flags;
    const char *fields;
    Py_ssize_t fields_bytes;
    PyObject *columns;
    hold_settle(batch);
    if (!PyArg_ParseTuple(args, "O!iy#y#|y#", &PyList_Type, &columns, &flags, &options->start, &options->bytes, &fields,
                          &fields_bytes, &partition->start, &partition->bytes) ||
        !require_held(batch)) {
        return NULL;
    }
    memcpy(write.request.fields, fields, Py_MIN((size_t)fields_bytes, sizeof write.request.fields));
    write.request.sample = batch->rows == 0 ? 0 : get_i64(PyBytes_AsString(batch->reply) + 2 * sizeof(int32_t));
    put_i32(ending, COMMAND_ACK | flags | (partition->start == NULL ? 0 : COMMAND_THEN_TAKE) |
                        (partition->bytes == 0 ? 0 : COMMAND_HAS_PARTITION));
    put_i32(ending + sizeof(int32_t), batch->id);
    PyObject *next = carry_out(&write, columns);
    if (next == NULL || Py_IS_TYPE(next, hold_type)) {
        return next;
    }
    Py_DECREF(next);
    Py_RETURN_NONE;
}
