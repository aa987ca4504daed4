#include "hold.h"

#include "manifest.h"
#include "wait.h"

/* Fewer bytes than a page are not worth a call of their own. */
#define NARROWING_BYTES 4096
/* A batch's views mostly die together. So while no more than this share of the slab is at stake, the death of the first
 * waits for the connection's next call, and the last one's release can do for them all. */
#define TRIFLING_SHARE 4096

PyTypeObject *hold_type;

bool hold_contains(const Hold *hold, int64_t offset, int64_t bytes) {
    return lies_within(is_remote(hold) ? hold->values.bytes : hold->connection->slab->bytes, offset, bytes);
}

static void recycle_if_unused(Hold *hold) {
    if (hold->values.start != NULL && hold->state == HOLD_ENDED && hold->views == 0) {
        line_recycle(hold->connection->line, &hold->values);
    }
}

/* Fills in the columns that the call leaves held: those with living views. */
static void name_kept_columns(Hold *hold, Call *call) {
    if (is_remote(hold)) {
        return;
    }
    char *bits = memset(call->command + KEPT_COLUMNS_AT, 0, LIMITS_FIELDS / 8);
    for (int column = 0; hold->views > 0 && column < hold->column_count; column++) {
        int bit = Py_MIN(column, LIMITS_FIELDS - 1);
        bits[bit / 8] |= (char)((hold->column_views[column] > 0) << bit % 8);
    }
    put_i32(call->command, call_head(call) | COMMAND_KEEP_VIEW);
    call->keeps_view = hold->views > 0;
    hold->unviewed_bytes = 0;
}

static Call *release_call(const Hold *hold, int32_t flags) {
    Call *call = call_new(ending_bytes(hold));
    if (call != NULL) {
        put_i32(call->command, COMMAND_RELEASE | flags);
        put_i32(call->command + sizeof(int32_t), hold->id);
    }
    return call;
}

/* Releases all but the columns that have views. It does not wait for the answer, so that a view's death costs no round
 * trip. */
static void let_go(Hold *hold, int32_t flags) {
    /* A gateway holds nothing for a get. */
    bool is_held = !is_remote(hold) || hold->state == HOLD_LENT;
    hold->state = hold->views > 0 && !is_remote(hold) ? HOLD_KEPT : HOLD_ENDED;
    recycle_if_unused(hold);
    if (hold->connection->to_narrow == hold) {
        hold->connection->to_narrow = NULL;
    }
    if (!is_held || hold->connection->state != CONNECTION_OPEN) {
        return;
    }
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    Call *call = release_call(hold, flags);
    if (call != NULL) {
        name_kept_columns(hold, call);
        call->is_ownerless = true;
        call_submit(hold->connection, call);
    }
    PyErr_Restore(type, value, traceback);
}

static Hold *hold_new(Connection *connection, int opcode, PyObject *reply) {
    Hold *hold = (Hold *)PyType_GenericAlloc(hold_type, 0);
    if (hold == NULL) {
        return NULL;
    }
    const char *at = PyBytes_AsString(reply);
    hold->connection = (Connection *)Py_NewRef((PyObject *)connection);
    hold->reply = Py_NewRef(reply);
    hold->id = get_i32(at);
    hold->state = opcode == COMMAND_TAKE || opcode == COMMAND_ACK ? HOLD_LENT : HOLD_OWNED;
    if (opcode != COMMAND_RESERVE) {
        hold->column_count = get_i32(pass_ids(at + sizeof(int32_t), &hold->rows));
    }
    if (is_remote(hold)) {
        hold->values = line_take_payload(connection->line);
    }
    return hold;
}

void hold_abandon(Hold *batch, int32_t flags) {
    let_go(batch, flags);
    await_sent(batch->connection);
}

void hold_dealloc(Hold *hold) {
    if (hold->state == HOLD_OWNED) {
        let_go(hold, 0);
    } else if (hold->state == HOLD_LENT) {
        let_go(hold, COMMAND_UNSEEN);
    }
    await_sent(hold->connection);
    PyMem_Free(hold->column_views);
    Py_DECREF(hold->reply);
    Py_DECREF(hold->connection);
    free_object(hold);
}

bool hold_on_view_start(Hold *hold, int column) {
    if (column < 0 || column >= hold->column_count) {
        PyErr_SetString(PyExc_IndexError, "the manifest has no such column");
        return false;
    }
    if (hold->column_views == NULL) {
        hold->column_views = PyMem_Calloc((size_t)hold->column_count, sizeof *hold->column_views);
        if (hold->column_views == NULL) {
            PyErr_NoMemory();
            return false;
        }
    }
    hold->column_views[column]++;
    hold->views++;
    return true;
}

static bool keeps_too_much(const Hold *hold) {
    return hold->state == HOLD_KEPT && (hold->views == 0 || hold->unviewed_bytes >= NARROWING_BYTES);
}

static bool may_narrow_later(const Hold *hold) {
    const Connection *connection = hold->connection;
    return hold->views > 0 && (connection->to_narrow == NULL || connection->to_narrow == hold) &&
           connection->waiters == 0 && hold->unviewed_bytes <= (int64_t)(connection->slab->bytes / TRIFLING_SHARE);
}

void hold_on_view_end(Hold *hold, int column, int64_t bytes) {
    hold->views--;
    hold->unviewed_bytes += bytes;
    recycle_if_unused(hold);
    if (--hold->column_views[column] > 0 || !keeps_too_much(hold)) {
        return;
    }
    if (may_narrow_later(hold)) {
        hold->connection->to_narrow = hold;
    } else {
        let_go(hold, 0);
        await_sent(hold->connection);
    }
}

void narrow_now(Connection *connection) {
    if (connection->to_narrow != NULL) {
        let_go(connection->to_narrow, 0);
        await_sent(connection);
    }
}

/* An ack that was given up leaves the batch lent, unless it had landed; only the host can say which. */
void hold_settle(Hold *batch) {
    if (batch->state == HOLD_ENDING) {
        await_ownerless(batch->connection);
    }
}

bool require_held(const Hold *hold) {
    if (!require_open(hold->connection)) {
        return false;
    }
    if (hold->state == HOLD_ENDING) {
        raise_bad_input("this batch is being acked or released, and the host has not answered yet");
        return false;
    }
    if (hold->state != HOLD_LENT && hold->state != HOLD_OWNED) {
        raise_bad_input("this batch has been acked or released; get its fields before that, and they stay valid");
        return false;
    }
    return true;
}

/* No view can be made from here on, so the call knows which pages must outlast the batch. */
bool hold_begin_ending(Hold *batch, Call *call) {
    if (!require_held(batch)) {
        return false;
    }
    batch->state = HOLD_ENDING;
    call->batch = (Hold *)Py_NewRef((PyObject *)batch);
    name_kept_columns(batch, call);
    return true;
}

static void finish_ending(Hold *batch, const Call *call, bool succeeded) {
    batch->state = !succeeded ? HOLD_LENT : call->keeps_view ? HOLD_KEPT : HOLD_ENDED;
    recycle_if_unused(batch);
    if (keeps_too_much(batch) || (!succeeded && batch->is_release_due)) {
        let_go(batch, 0);
    }
}

/* If memory runs out here, the call is left without a reply. */
void update_holds(Connection *connection, Call *call) {
    bool succeeded =
        call->state == CALL_ANSWERED && call->status == COMMAND_OK && !(call_head(call) & COMMAND_REHEARSAL);
    int opcode = succeeded && call->reply != NULL ? call_opcode(call) : 0;
    if (opcode == COMMAND_TAKE || opcode == COMMAND_GET || opcode == COMMAND_LATEST || opcode == COMMAND_RESERVE ||
        (opcode == COMMAND_ACK && PyBytes_Size(call->reply) > 0)) {
        call->hold = hold_new(connection, opcode, call->reply);
        if (call->hold == NULL) {
            Py_CLEAR(call->reply);
        }
    }
    for (Py_ssize_t i = 0; succeeded && call->spent != NULL && i < PyList_Size(call->spent); i++) {
        ((Hold *)PyList_GetItem(call->spent, i))->state = HOLD_ENDED;
    }
    if (call->batch != NULL) {
        finish_ending(call->batch, call, succeeded);
    }
}

static void end_get(Hold *hold) {
    bool is_all_viewed = hold->views > 0 && !is_remote(hold);
    for (int column = 0; is_all_viewed && column < hold->column_count; column++) {
        is_all_viewed = hold->column_views[column] > 0;
    }
    hold->state = HOLD_KEPT;
    if (!is_all_viewed) {
        let_go(hold, 0);
        await_sent(hold->connection);
    }
}

PyObject *hold_release(PyObject *self, PyObject *Py_UNUSED(args)) {
    Hold *batch = (Hold *)self;
    if (batch->state == HOLD_OWNED) {
        end_get(batch);
    }
    batch->is_release_due = batch->state == HOLD_ENDING;
    if (batch->state != HOLD_LENT || batch->connection->state != CONNECTION_OPEN) {
        Py_RETURN_NONE;
    }
    Call *call = release_call(batch, batch->is_seen ? 0 : COMMAND_UNSEEN);
    if (call == NULL) {
        return NULL;
    }
    bool succeeded = hold_begin_ending(batch, call) && perform(batch->connection, call, FOREVER);
    call_drop(batch->connection, call);
    return succeeded ? Py_NewRef(Py_None) : NULL;
}
