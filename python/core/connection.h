/* The state of one client. The GIL guards all of it: a thread lets go of the GIL only to copy values or to watch for a
 * reply, and whichever thread then sees the reply files it with its call. So a connection needs no lock, and can be
 * used by a signal handler or a finalizer in the middle of a wait. */
#pragma once

#include "support.h"

#include "channel.h"
#include "idle.h"
#include "line.h"
#include "slab.h"

typedef struct Connection Connection;
/* Of the layers above, which alone look inside them. */
typedef struct Call Call;
typedef struct Hold Hold;
typedef struct Loan Loan;

typedef enum {
    CONNECTION_OPEN,
    CONNECTION_CLOSED,
    CONNECTION_INHERITED, /* This process is a forked child, and the connection is its parent's. */
} ConnectionState;

struct Connection {
    PyObject ob_base;
    ConnectionState state;
    Line *line; /* NULL if it is local. A remote one has no channel, control, slab or run. */
    Channel channel;
    Idle idle;
    Py_buffer control;
    Slab *slab;
    PyObject *watch;
    Hold *run;               /* The grant into which small columns are packed. */
    Hold *to_narrow;         /* One that keeps a little more than is viewed, until the next call. */
    Loan *loans;             /* Those that are alive, whether or not their batches have ended. */
    char is_failing;         /* While set, a batch that is dropped counts as a delivery: its worker has raised. */
    Call *current;           /* Sent, and not answered. */
    Call *queue;             /* Not sent yet. */
    int waiters;             /* Threads that are waiting for a call, and so keep the queue moving. */
    _Atomic uint32_t events; /* Raised when a waiter should look again. */
    /* Hears of each call as it is answered, or is dropped with no answer. */
    void (*on_call_end)(Connection *, Call *);
    Connection *next_in_process;
};

bool require_open(const Connection *connection);
/* Makes any waiting thread look again. */
void nudge(Connection *connection);
