#include "grant.h"

#include "wait.h"

#define SMALL_COLUMN_BYTES (64 << 10)
#define CACHE_LINE_ALIGNED_FROM_BYTES 512
#define FIRST_PIECE (2 * (Py_ssize_t)sizeof(int32_t))

Pieces grant_pieces(const Hold *grant) {
    return (Pieces){PyBytes_AsString(grant->reply) + FIRST_PIECE,
                    (PyBytes_Size(grant->reply) - FIRST_PIECE) / (Py_ssize_t)sizeof(Piece)};
}

Piece piece_at(Pieces pieces, Py_ssize_t index) {
    const char *at = pieces.first + index * (Py_ssize_t)sizeof(Piece);
    return (Piece){get_i64(at), get_i64(at + sizeof(int64_t))};
}

/* Returns NULL with no exception set if it would have to evict, or if it polls and the store is full. */
static Hold *reserve(Connection *connection, const Request *request, const Shape *column, int32_t flags,
                     bool *is_full) {
    int64_t amounts[] = {column->bytes, request->total_bytes - column->bytes, request->sample};
    int32_t counts[] = {column->rows, (int32_t)((size_t)column->sizes_bytes / sizeof(int32_t))};
    Call *call = call_new(sizeof(int32_t) + sizeof amounts + sizeof request->fields + sizeof counts +
                          (size_t)column->sizes_bytes);
    if (call == NULL) {
        return NULL;
    }
    put_i32(call->command, COMMAND_RESERVE | flags | (request->may_evict ? COMMAND_MAY_EVICT : 0));
    char *at = mempcpy(call->command + sizeof(int32_t), amounts, sizeof amounts);
    at = mempcpy(at, request->fields, sizeof request->fields);
    memcpy(mempcpy(at, counts, sizeof counts), column->sizes, (size_t)column->sizes_bytes);
    Hold *grant = NULL;
    bool is_answered = (flags & COMMAND_POLL ? await_answer : perform)(connection, call, request->deadline_ns);
    *is_full = is_answered && call->status > COMMAND_ENDED;
    if (is_answered && call->hold != NULL) {
        grant = (Hold *)Py_NewRef((PyObject *)call->hold);
        Piece first = piece_at(grant_pieces(grant), 0);
        grant->next = first.offset;
        grant->end = first.offset + first.bytes;
        bool is_run = get_i32(PyBytes_AsString(grant->reply) + sizeof(int32_t)) != 0;
        if (is_run && connection->run == NULL && connection->state == CONNECTION_OPEN) {
            connection->run = (Hold *)Py_NewRef((PyObject *)grant);
        }
    }
    call_drop(connection, call);
    return grant;
}

Hold *grant_with_room(Connection *connection, const Request *request, const Shape *column, int64_t *offset) {
    Hold *grant = connection->run;
    int64_t alignment = column->bytes < CACHE_LINE_ALIGNED_FROM_BYTES ? 8 : 64;
    bool is_small = column->bytes <= SMALL_COLUMN_BYTES;
    if (grant != NULL && ((grant->next + alignment - 1) & -alignment) + column->bytes <= grant->end) {
        Py_INCREF((PyObject *)grant);
    } else {
        /* The run may be what is in the way, and must not be held through a wait. */
        bool may_wait = grant == NULL || is_small;
        grant = may_wait ? NULL : reserve(connection, request, column, COMMAND_POLL, &may_wait);
        if (may_wait) {
            Py_CLEAR(connection->run);
            grant = reserve(connection, request, column, is_small ? COMMAND_WANTS_RUN : 0, &may_wait);
        }
    }
    if (grant != NULL) {
        *offset = (grant->next + alignment - 1) & -alignment;
        grant->next = *offset + column->bytes;
    }
    return grant;
}
