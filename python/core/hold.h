/* A claim on pages, and how it ends. */
#pragma once

#include "call.h"

typedef enum {
    HOLD_OWNED,  /* A grant, or the samples of a get. It is released when its object dies. */
    HOLD_LENT,   /* A batch. */
    HOLD_ENDING, /* A batch whose ack or release is on its way. */
    HOLD_KEPT,   /* A batch that has ended. It is released when its last view dies. */
    HOLD_ENDED,
} HoldState;

struct Hold {
    PyObject ob_base;
    Connection *connection;
    int32_t id;
    HoldState state;
    PyObject *reply; /* The bytes of the reply that made it. */
    Py_ssize_t views;
    char is_seen;      /* Of a batch: whether it has reached the user. */
    Py_ssize_t rows;   /* Of a batch or a get. */
    int column_count;  /* The same. */
    int64_t next, end; /* Of a grant: its unwritten bytes. */
};

extern PyTypeObject *hold_type;

/* A connection's on_call_end. It runs whether or not anybody still waits for the call. */
void update_holds(Connection *connection, Call *call);
void hold_dealloc(Hold *hold);
void hold_on_view_end(Hold *hold);
bool require_held(const Hold *hold);
bool hold_begin_ending(Hold *batch, Call *call);
PyObject *hold_release(PyObject *self, PyObject *args);
