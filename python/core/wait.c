#include "wait.h"

#define PATROL_NS (50 * MILLISECOND_NS)
#define DOZE_NS (500 * MILLISECOND_NS)
#define REPORT_NS (60 * SECOND_NS)
/* How long to wait for a living host, where the caller can go on without its answer. */
#define PATIENCE_NS SECOND_NS
#define FAREWELL_NS (2 * SECOND_NS)

/* How things stood when a waiter last looked. It is read without the GIL. */
typedef struct {
    Connection *connection;
    int64_t number;
    uint32_t events;
} Sight;

static Sight look(Connection *connection) {
    return (Sight){connection, connection->channel.number, connection->events};
}

static bool has_news(const void *context) {
    const Sight *sight = context;
    return channel_has_reply(&sight->connection->channel, sight->number) || sight->connection->events != sight->events;
}

/* Spinning on the sequencer's core would only keep it from answering, and a network is too slow to spin for. */
static bool spin_for_news(const Sight *sight) {
    Connection *connection = sight->connection;
    if (connection->line != NULL) {
        return false;
    }
    return channel_shares_core(&connection->channel) ? has_news(sight) : idle_spin(&connection->idle, has_news, sight);
}

/* Once a call has waited for long, its answer is not worth yielding for: an idle client must cost no CPU. */
static void rest(Connection *connection, int64_t until_ns, Condition is_met, const void *context) {
    bool is_fresh = connection->current != NULL && now_ns() - connection->current->sent_ns < PATROL_NS;
    PyThreadState *thread = PyEval_SaveThread();
    if (!is_fresh || !idle_yield(&connection->idle, channel_shares_core(&connection->channel), is_met, context)) {
        idle_sleep(connection->channel.file + CHANNEL_DOORBELL, until_ns, is_met, context);
    }
    PyEval_RestoreThread(thread);
}

static void rest_for_news(const Sight *sight, int64_t until_ns) {
    Connection *connection = sight->connection;
    if (connection->line == NULL) {
        rest(connection, until_ns, has_news, sight);
    } else if (connection->events == sight->events) {
        line_rest(connection->line, until_ns);
    }
}

static bool is_within_reach(const Connection *connection) {
    return connection->line != NULL ? line_is_up(connection->line) : channel_is_host_alive(&connection->channel);
}

/* Whether there is something for the watch to deal with at once. */
static bool needs_patrol(const Connection *connection) {
    return connection->line != NULL ? !line_is_up(connection->line) || connection->line->note != NULL
                                    : channel_has_host_stopped(&connection->channel);
}

/* Waits a little for the current call's answer. Returns false if the host has gone, or has had since then to give it.
 */
static bool step(Connection *connection, int64_t since_ns) {
    Sight sight = look(connection);
    if (connection->state == CONNECTION_INHERITED) {
        return false;
    }
    if (!spin_for_news(&sight)) {
        int64_t at_ns = now_ns();
        if (at_ns - since_ns >= PATIENCE_NS || !is_within_reach(connection)) {
            return false;
        }
        rest_for_news(&sight, at_ns + PATROL_NS);
    }
    pump(connection);
    return true;
}

/* Leaves no call in the queue with nobody to send it. Finalizers call this, so an exception may be set. */
void await_sent(Connection *connection) {
    if (connection->queue == NULL) {
        return;
    }
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    while (connection->queue != NULL && connection->current != NULL && connection->waiters == 0 &&
           step(connection, connection->current->sent_ns)) {
    }
    PyErr_Restore(type, value, traceback);
}

static bool has_ownerless_call(const Connection *connection) {
    const Call *call = connection->queue;
    while (call != NULL && !call->is_ownerless) {
        call = call->next;
    }
    return connection->current != NULL && (call != NULL || connection->current->is_ownerless);
}

void await_ownerless(Connection *connection) {
    int64_t start_ns = now_ns();
    pump(connection);
    while (has_ownerless_call(connection) && step(connection, start_ns)) {
    }
}

void await_current(Connection *connection) {
    int64_t start_ns = now_ns();
    if (connection->current != NULL) {
        call_hurry(connection, connection->current, ENVELOPE_INTERRUPT);
    }
    while (connection->current != NULL && step(connection, start_ns)) {
    }
}

static bool is_forgotten(const void *channel) { return channel_is_forgotten(channel); }

void await_forgotten(Connection *connection) {
    const Channel *channel = &connection->channel;
    int64_t until_ns = now_ns() + FAREWELL_NS;
    while (!channel_is_forgotten(channel) && channel_is_host_alive(channel) && now_ns() < until_ns) {
        rest(connection, now_ns() + PATROL_NS, is_forgotten, channel);
    }
}

/* Ends a wait over the exception that is set. An error of the store's yields to an answer that came with it. */
static bool give_up(Connection *connection, Call *call) {
    bool is_interrupt = !PyErr_ExceptionMatches(error_type);
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    if (call->state == CALL_SENT) {
        int64_t start_ns = now_ns();
        call_hurry(connection, call, ENVELOPE_INTERRUPT);
        pump(connection);
        while (call->state == CALL_SENT && (is_interrupt || connection->state == CONNECTION_CLOSED) &&
               step(connection, start_ns)) {
        }
    }
    PyErr_Restore(type, value, traceback);
    if (is_interrupt || call->state != CALL_ANSWERED || call_gave_up_waiting(call)) {
        return false;
    }
    PyErr_Clear();
    return true;
}

/* The watch raises, or returns whether what the call waits for is known to have happened. */
static int patrol(Connection *connection, const Call *call, int64_t overdue_ns, bool is_timed) {
    int32_t argument = call->length >= 2 * sizeof(int32_t) ? get_i32(call->command + sizeof(int32_t)) : 0;
    PyObject *is_over =
        PyObject_CallMethod(connection->watch, "patrol", "iidii", call_opcode(call), argument, (double)overdue_ns / 1e9,
                            is_timed, connection->line == NULL && channel_is_dismissed(&connection->channel));
    int result = is_over == NULL ? -1 : PyObject_IsTrue(is_over);
    Py_XDECREF(is_over);
    return result;
}

/* A call that has waited long is looked at less often, or a crowd of them would keep a core busy. */
static int64_t patrol_interval_ns(const Connection *connection, const Call *call, int64_t at_ns) {
    int64_t interval_ns =
        call->state == CALL_SENT && !call->is_due && connection->queue == NULL ? (at_ns - call->sent_ns) / 4 : 0;
    return interval_ns < PATROL_NS ? PATROL_NS : interval_ns > DOZE_NS ? DOZE_NS : interval_ns;
}

/* Waits for the answer, and asks for it at the deadline. Returns 1 if the watch finds the wait over without one. */
static int await_until(Connection *connection, Call *call, int64_t deadline_ns, bool is_timed) {
    int64_t patrol_ns = now_ns() + PATROL_NS;
    for (Sight sight = look(connection); call->state != CALL_ANSWERED; pump(connection)) {
        int64_t at_ns = now_ns();
        if (!call->is_due && at_ns >= deadline_ns) {
            call_hurry(connection, call, ENVELOPE_CANCEL);
            patrol_ns = patrol_ns < at_ns + PATROL_NS ? patrol_ns : at_ns + PATROL_NS;
            continue;
        }
        bool was_nudged = sight.events != connection->events;
        sight = look(connection);
        if (PyErr_CheckSignals() < 0 || !require_open(connection)) {
            return -1;
        }
        if (was_nudged || at_ns >= patrol_ns || needs_patrol(connection)) {
            patrol_ns = at_ns + patrol_interval_ns(connection, call, at_ns);
            int is_over = patrol(connection, call, at_ns - deadline_ns, is_timed);
            if (is_over != 0) {
                return is_over;
            }
        }
        rest_for_news(&sight, call->is_due || patrol_ns < deadline_ns ? patrol_ns : deadline_ns);
    }
    return 0;
}

/* A wait with no timeout is cancelled each minute, to hear what it is waiting for, and is then taken up again. */
static int await_reporting(Connection *connection, Call *call) {
    int32_t head = call_head(call);
    for (;;) {
        int outcome = await_until(connection, call, now_ns() + REPORT_NS, false);
        if (outcome != 0 || !call->is_due || !call_gave_up_waiting(call) || call->reply == NULL) {
            return outcome;
        }
        PyObject *none =
            require_open(connection) ? PyObject_CallMethod(connection->watch, "report", "O", call->reply) : NULL;
        if (none == NULL) {
            return -1;
        }
        Py_DECREF(none);
        put_i32(call->command, head);
        call->is_due = false;
        call_submit(connection, call);
    }
}

static bool await_slowly(Connection *connection, Call *call, int64_t deadline_ns) {
    connection->waiters++;
    /* A gateway says unasked what a call is waiting for. */
    int outcome = deadline_ns == FOREVER && connection->line == NULL
                      ? await_reporting(connection, call)
                      : await_until(connection, call, deadline_ns, deadline_ns != FOREVER);
    bool succeeded = outcome >= 0 || give_up(connection, call);
    connection->waiters--;
    if (outcome > 0 && call->state != CALL_ANSWERED) {
        call->status = COMMAND_ENDED;
    }
    return succeeded;
}

bool await_answer(Connection *connection, Call *call, int64_t deadline_ns) {
    if (!require_open(connection)) {
        return false;
    }
    call->deadline_ns = deadline_ns;
    if (deadline_ns == FOREVER) {
        put_i32(call->command, call_head(call) | COMMAND_UNTIMED);
    } else if (deadline_ns <= now_ns()) {
        call_hurry(connection, call, ENVELOPE_CANCEL);
    }
    call_submit(connection, call);
    bool succeeded = true;
    while (call->state != CALL_ANSWERED) {
        Sight sight = look(connection);
        if (!spin_for_news(&sight)) {
            succeeded = await_slowly(connection, call, deadline_ns);
            break;
        }
        pump(connection);
    }
    if (call->state != CALL_QUEUED) {
        await_sent(connection);
    }
    if (succeeded && call->state == CALL_ANSWERED && call->reply == NULL) {
        PyErr_NoMemory();
        return false;
    }
    return succeeded;
}

bool perform(Connection *connection, Call *call, int64_t deadline_ns) {
    if (!await_answer(connection, call, deadline_ns)) {
        return false;
    }
    if (call->status > COMMAND_ENDED && (!call_gave_up_waiting(call) || require_open(connection))) {
        const char *refusal = PyBytes_AsString(call->reply);
        raise_status(call->status, refusal + sizeof(int32_t), get_i32(refusal));
    }
    return call->status <= COMMAND_ENDED;
}
