/* A claim on pages, and how it ends. */
#pragma once

#include "call.h"

typedef enum {
    HOLD_OWNED,  /* A grant, or the samples of a get. It is released when its object dies. */
    HOLD_LENT,   /* A batch. */
    HOLD_ENDING, /* A batch whose ack or release is on its way. */
    HOLD_KEPT,   /* A batch or get that has ended. It keeps the columns that views are left of, until none is. */
    HOLD_ENDED,
} HoldState;

struct Hold {
    PyObject ob_base;
    Connection *connection;
    int32_t id;
    HoldState state;
    PyObject *reply; /* The bytes of the reply that made it. */
    Py_ssize_t views;
    Py_ssize_t *column_views; /* The count for each column, from the first view on. */
    int64_t unviewed_bytes;   /* Of the views that have died since the host was last told which columns to keep. */
    bool is_release_due;      /* It was released while an ack that had been given up was still unanswered. */
    char is_seen;             /* Of a batch: whether it has reached the user. */
    Py_ssize_t rows;          /* Of a batch or a get. */
    int column_count;         /* The same. */
    Buffer values;            /* Of a remote batch or get, until it has ended and no view is left. */
    int64_t next, end;        /* Of a grant: its unwritten bytes. */
};

/* An ack or a release begins with its opcode, the hold and, unless its values are copies, the columns to keep. */
#define KEPT_COLUMNS_AT (2 * sizeof(int32_t))
#define ENDING_BYTES (KEPT_COLUMNS_AT + LIMITS_FIELDS / 8)

extern PyTypeObject *hold_type;

static inline bool is_remote(const Hold *hold) { return hold->connection->line != NULL; }
static inline size_t ending_bytes(const Hold *hold) { return is_remote(hold) ? KEPT_COLUMNS_AT : ENDING_BYTES; }
/* Raises if not. */
bool hold_contains(const Hold *hold, int64_t offset, int64_t bytes);

/* A connection's on_call_end. It runs whether or not anybody still waits for the call. */
void update_holds(Connection *connection, Call *call);
void hold_dealloc(Hold *hold);
bool hold_on_view_start(Hold *hold, int column);
void hold_on_view_end(Hold *hold, int column, int64_t bytes);
/* Sends the release that a view's death has put off, if there is one. */
void narrow_now(Connection *connection);
void hold_settle(Hold *batch);
/* Gives a lent batch back without waiting for the answer. */
void hold_abandon(Hold *batch, int32_t flags);
bool require_held(const Hold *hold);
bool hold_begin_ending(Hold *batch, Call *call);
PyObject *hold_release(PyObject *self, PyObject *args);
