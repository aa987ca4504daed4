#include "call.h"

#include <stdio.h>

/* How long a waiting call is left alone by one that has already made way itself. */
#define TURN_NS (50 * MILLISECOND_NS)

Call *call_new(size_t length) {
    if (length > CHANNEL_MAX_MESSAGE_BYTES) {
        return (Call *)raise_bad_input("one call can describe at most 1 GiB of ids, sizes and keys: split it");
    }
    Call *call = PyMem_Malloc(sizeof(Call) + length);
    if (call == NULL) {
        return (Call *)PyErr_NoMemory();
    }
    *call = (Call){.command = (char *)(call + 1), .length = length, .deadline_ns = FOREVER};
    return call;
}

static void call_free(Call *call) {
    Py_XDECREF(call->reply);
    Py_XDECREF(call->spent);
    Py_XDECREF(call->columns);
    Py_XDECREF((PyObject *)call->batch);
    Py_XDECREF((PyObject *)call->hold);
    PyMem_Free(call);
}

static void enqueue(Connection *connection, Call *call) {
    Call **link = &connection->queue;
    while (*link != NULL) {
        link = &(*link)->next;
    }
    *link = call;
    call->next = NULL;
    call->state = CALL_QUEUED;
    call->cancel_kind = 0;
}

static void dequeue(Connection *connection, const Call *call) {
    Call **link = &connection->queue;
    while (*link != call) {
        link = &(*link)->next;
    }
    *link = call->next;
}

static void cancel_current(Connection *connection, int kind) {
    if (connection->current->cancel_kind < kind) {
        connection->current->cancel_kind = kind;
        if (connection->line != NULL) {
            line_interrupt(connection->line);
        } else {
            channel_send(&connection->channel, kind, "", 0);
        }
    }
}

static void send_current(Connection *connection) {
    const Call *call = connection->current;
    if (call->is_withdrawn) {
        channel_withdraw(&connection->channel);
    }
    channel_send(&connection->channel, ENVELOPE_CALL, call->command, call->length);
    if (call->cancel_kind != 0) {
        channel_send(&connection->channel, call->cancel_kind, "", 0);
    }
}

static bool has_made_way(const Call *call) {
    return call->status == NETWORK_INTERRUPTED ? call->cancel_kind == ENVELOPE_CANCEL
                                               : call->cancel_kind != 0 && !call->is_due && call_gave_up_waiting(call);
}

static void answer_current(Connection *connection, int32_t status, const char *reply, int32_t reply_bytes) {
    Call *call = connection->current;
    connection->current = NULL;
    connection->events++;
    call->status = status;
    if (has_made_way(call)) {
        call->has_yielded = true;
        enqueue(connection, call);
        return;
    }
    Py_XDECREF(call->reply);
    call->reply = PyBytes_FromStringAndSize(reply, reply_bytes);
    call->state = CALL_ANSWERED;
    connection->on_call_end(connection, call);
    /* Memory has run out, and the call's waiter will raise MemoryError. */
    if (call->reply == NULL) {
        PyErr_Clear();
    }
    if (call->is_ownerless) {
        call_free(call);
    }
}

/* As the host would. */
static void refuse_current(Connection *connection, int32_t status, const char *need, size_t bytes, int error) {
    char refusal[256];
    char *text = refusal + sizeof(int32_t);
    int32_t length =
        snprintf(text, sizeof refusal - sizeof(int32_t),
                 "this call needs %.20s of %zu bytes, which cannot be had: %.80s", need, bytes, strerror(error));
    put_i32(refusal, length);
    connection->current->is_due = true;
    answer_current(connection, status, refusal, length + (int32_t)sizeof(int32_t));
}

/* These two send the current call under a new number, or refuse it. */
static void start_in_channel(Connection *connection, int32_t reply_limit) {
    Channel *channel = &connection->channel;
    int32_t old_limit = channel->reply_limit;
    channel->reply_limit = reply_limit;
    int error = channel_make_room(channel, connection->current->length);
    if (error == 0) {
        channel->number++;
        connection->current->sent_ns = now_ns();
        send_current(connection);
        return;
    }
    channel->reply_limit = old_limit;
    refuse_current(connection, COMMAND_STORE_FULL, "a client's file",
                   CHANNEL_REPLY_BODY + (size_t)reply_limit + connection->current->length, error);
}

static void start_on_line(Connection *connection) {
    Call *call = connection->current;
    call->sent_ns = now_ns();
    int error = line_begin_call(connection->line, call->command, call->length, call->columns, call->deadline_ns);
    if (error != 0) {
        refuse_current(connection, COMMAND_BAD_INPUT, "a frame", call->length, error);
    }
}

static void read_reply(Connection *connection) {
    const char *file = connection->channel.whole;
    int32_t status = get_i32(file + CHANNEL_REPLY_STATUS);
    if (status == CHANNEL_REPLY_TOO_LONG) {
        start_in_channel(connection, get_i32(file + CHANNEL_REPLY_BODY));
        nudge(connection);
    } else {
        answer_current(connection, status, file + CHANNEL_REPLY_BODY, get_i32(file + CHANNEL_REPLY_LENGTH));
    }
}

static bool must_make_way(const Connection *connection) {
    if (connection->queue == NULL || call_opcode(connection->current) == COMMAND_RELEASE) {
        return false;
    }
    for (const Call *call = connection->queue; call != NULL; call = call->next) {
        if (!call->has_yielded) {
            return true;
        }
    }
    return now_ns() - connection->current->sent_ns >= TURN_NS;
}

/* The reply is read first, since a dead host may have left one. */
static void follow_channel(Connection *connection) {
    Channel *channel = &connection->channel;
    if (connection->current != NULL && channel_has_reply(channel, channel->number)) {
        read_reply(connection);
    }
    if (channel_join_epoch(channel) && connection->current != NULL) {
        send_current(connection);
    }
}

/* Does whatever can be done without waiting. */
void pump(Connection *connection) {
    Answer answer;
    if (connection->state == CONNECTION_INHERITED) {
        return;
    }
    if (connection->line == NULL) {
        follow_channel(connection);
    } else if (connection->current != NULL && line_has_answer(connection->line, &answer)) {
        answer_current(connection, answer.status, answer.body, answer.body_bytes);
    }
    while (connection->current == NULL && connection->queue != NULL && connection->state == CONNECTION_OPEN) {
        connection->current = connection->queue;
        dequeue(connection, connection->current);
        connection->current->state = CALL_SENT;
        if (connection->line != NULL) {
            start_on_line(connection);
        } else {
            start_in_channel(connection, connection->channel.reply_limit);
        }
    }
    if (connection->current != NULL && must_make_way(connection)) {
        cancel_current(connection, ENVELOPE_CANCEL);
    }
}

void call_submit(Connection *connection, Call *call) {
    enqueue(connection, call);
    pump(connection);
}

/* Asks for the answer now: the result if there is one, and otherwise a refusal. A gateway keeps a call's
 * deadline by itself. */
void call_hurry(Connection *connection, Call *call, int cancel_kind) {
    call->is_due = true;
    call->has_yielded = false;
    if (call->state != CALL_SENT) {
        put_i32(call->command, call_head(call) | COMMAND_POLL);
    } else if (connection->state != CONNECTION_INHERITED &&
               (connection->line == NULL || cancel_kind == ENVELOPE_INTERRUPT)) {
        cancel_current(connection, cancel_kind);
    }
}

static void withdraw_current(Connection *connection) {
    if (connection->line != NULL) {
        line_withdraw(connection->line);
    } else {
        channel_withdraw(&connection->channel);
    }
}

/* Its owner has finished with it. One that the host may still answer lives until then, but only to learn whether it
 * had landed: the owner is about to raise. */
void call_drop(Connection *connection, Call *call) {
    if (call->state == CALL_SENT) {
        call->is_ownerless = call->is_withdrawn = true;
        if (connection->state != CONNECTION_INHERITED) {
            withdraw_current(connection);
        }
        call_hurry(connection, call, ENVELOPE_INTERRUPT);
        return;
    }
    if (call->state == CALL_QUEUED) {
        dequeue(connection, call);
    }
    if (call->state != CALL_ANSWERED) {
        connection->on_call_end(connection, call);
    }
    call_free(call);
}

/* Of a connection that is no longer open. */
void drop_ownerless_calls(Connection *connection) {
    for (Call *call = connection->queue, *next; call != NULL; call = next) {
        next = call->next;
        if (call->is_ownerless) {
            call_drop(connection, call);
        }
    }
    Call *current = connection->current;
    if (current != NULL && current->is_ownerless) {
        connection->current = NULL;
        call_free(current);
    }
}
