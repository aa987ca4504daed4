/* A remote client's socket, which carries one call at a time. Python dials, and plugs in a new socket when one fails;
 * the call is then sent again under its number.
 *
 * The GIL guards it, except that one waiting thread at a time is its watcher: that one lets go of the GIL, and has the
 * socket and the frames to itself until it is back. */
#pragma once

#include "support.h"

#include "frames.h"
#include "idle.h"
#include "layout.h"

typedef struct {
    PyObject ob_base;
    int socket;      /* Negative while it is down. */
    int next_socket; /* Plugged in, and not yet taken up. */
    int bell;        /* An eventfd, which brings the watcher back. */
    bool is_closed;
    _Atomic bool has_failed;
    bool is_watched;
    _Atomic uint32_t turns; /* Raised when the waiters that are not watching should look again. */
    uint32_t doorbell;      /* They sleep on it. */

    long long number;    /* Of the last call. */
    long long last_sent; /* The highest number that any socket has been given. */
    int64_t heard_ns;
    bool is_pending, is_withdrawn;
    enum { UNINTERRUPTED, INTERRUPT_DUE, INTERRUPT_SENT } interruption;
    int64_t deadline_ns;
    Buffer frame;        /* The call's header and command. */
    PyObject *columns;   /* Its payload: a list, or NULL. */
    struct iovec *parts; /* Room for the frame and each piece of the payload. */
    Stretches unsent;
    char interrupt[NETWORK_CALL_BYTES];

    PyObject *note; /* What the call is still waiting for, as bytes, until a waiter reports it. */
    Spares spares;
    Incoming in;
} Line;

typedef struct {
    int32_t status;
    const char *body;
    int32_t body_bytes;
} Answer;

static inline bool line_is_up(const Line *line) {
    return (line->socket >= 0 && !line->has_failed) || line->next_socket >= 0;
}

/* Returns 0 or an errno. It must have no call. */
int line_begin_call(Line *line, const char *command, size_t command_bytes, PyObject *columns, int64_t deadline_ns);
/* If the call waits, it is answered as INTERRUPTED. */
void line_interrupt(Line *line);
/* Its caller has gone, and may change its values: whatever of them is unsent stays so. */
void line_withdraw(Line *line);
/* Does whatever can be done without waiting. The answer lasts until this or line_begin_call is next called. */
bool line_has_answer(Line *line, Answer *answer);
/* Of the last answer. It is the taker's until it goes to line_recycle. */
Buffer line_take_payload(Line *line);
void line_recycle(Line *line, Buffer *payload);

/* Returns when there may be news, the line is nudged, a signal arrives or the time is up. */
void line_rest(Line *line, int64_t until_ns);
void line_nudge(Line *line);
void line_cut(Line *line);
/* Leaves the connection to any other descriptor of it. */
void line_close(Line *line);
/* In a forked child, where the frames may be in any state. */
void line_disown(Line *line);
