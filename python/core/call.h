/* A connection's calls. The host takes one at a time, so the rest queue. A call that is waiting for data or room makes
 * way for them: it is cancelled and queued again, which lets one thread ack a batch while another waits for the next.
 * Nothing here waits. */
#pragma once

#include "connection.h"

typedef enum { CALL_IDLE, CALL_QUEUED, CALL_SENT, CALL_ANSWERED } CallState;

struct Call {
    CallState state;
    char *command;
    size_t length;
    int cancel_kind;  /* What has followed it into the ring, or 0. */
    bool is_due;      /* Its caller wants an answer now. Otherwise a cancel only makes way for another call. */
    bool has_yielded; /* It has made way at least once. */
    bool is_ownerless;
    bool is_withdrawn;
    int64_t sent_ns;
    int64_t deadline_ns;
    PyObject *columns; /* Of a remote write: a list of those that follow the command. */
    Hold *batch;       /* The batch that it ends. */
    bool keeps_view;   /* Whether it leaves any column of that batch held. */
    PyObject *spent;   /* A list of the grants that it gives up. */
    int32_t status;
    PyObject *reply;
    Hold *hold; /* The hold that its reply made. */
    Call *next;
};

static inline int32_t call_head(const Call *call) { return get_i32(call->command); }
static inline int call_opcode(const Call *call) { return call_head(call) & COMMAND_OPCODE_MASK; }
static inline bool call_gave_up_waiting(const Call *call) {
    return call->status == COMMAND_TIMED_OUT || call->status == COMMAND_STORE_FULL ||
           call->status == NETWORK_INTERRUPTED;
}

Call *call_new(size_t length);
void call_submit(Connection *connection, Call *call);
void call_hurry(Connection *connection, Call *call, int cancel_kind);
void call_drop(Connection *connection, Call *call);
void pump(Connection *connection);
void drop_ownerless_calls(Connection *connection);
