#include "grant.h"

#include "wait.h"

#define SMALL_COLUMN_BYTES (64 << 10)
#define CACHE_LINE_ALIGNED_FROM_BYTES 512

/* Returns NULL with no exception set if the store is full and `may_fail` allows that. */
static Hold *reserve(Connection *connection, const Request *request, int64_t bytes, int32_t flags, bool may_fail) {
    Call *call = call_new(sizeof(int32_t) + 3 * sizeof(int64_t) + sizeof request->fields);
    if (call == NULL) {
        return NULL;
    }
    int64_t arguments[] = {bytes, request->total_bytes - bytes, request->sample};
    put_i32(call->command, COMMAND_RESERVE | flags);
    memcpy(call->command + sizeof(int32_t), arguments, sizeof arguments);
    memcpy(call->command + sizeof(int32_t) + sizeof arguments, request->fields, sizeof request->fields);
    Hold *grant = NULL;
    if ((may_fail ? await_answer : perform)(connection, call, request->deadline_ns) && call->hold != NULL) {
        grant = (Hold *)Py_NewRef((PyObject *)call->hold);
        const char *reply = PyBytes_AsString(grant->reply) + sizeof(int32_t);
        grant->next = get_i64(reply + sizeof(int32_t));
        grant->end = grant->next + get_i64(reply + sizeof(int32_t) + sizeof(int64_t));
        if (get_i32(reply) != 0 && connection->run == NULL && connection->state == CONNECTION_OPEN) {
            connection->run = (Hold *)Py_NewRef((PyObject *)grant);
        }
    }
    call_drop(connection, call);
    return grant;
}

Hold *grant_with_room(Connection *connection, const Request *request, int64_t bytes, int64_t *offset) {
    Hold *grant = connection->run;
    int64_t alignment = bytes < CACHE_LINE_ALIGNED_FROM_BYTES ? 8 : 64;
    bool is_small = bytes <= SMALL_COLUMN_BYTES;
    if (grant != NULL && ((grant->next + alignment - 1) & -alignment) + bytes <= grant->end) {
        Py_INCREF((PyObject *)grant);
    } else {
        /* The run may be what is in the way, and must not be held through a wait. */
        grant = grant != NULL && !is_small ? reserve(connection, request, bytes, COMMAND_POLL, true) : NULL;
        if (grant == NULL && !PyErr_Occurred()) {
            Py_CLEAR(connection->run);
            grant = reserve(connection, request, bytes, is_small ? COMMAND_WANTS_RUN : 0, false);
        }
    }
    if (grant != NULL) {
        *offset = (grant->next + alignment - 1) & -alignment;
        grant->next = *offset + bytes;
    }
    return grant;
}
