/* Finds pages for a column. Small columns are packed into the connection's run, and so cost no call of their own. */
#pragma once

#include "hold.h"

/* What the sequencer needs to know of a write, to tell how deep into the store it may go. */
typedef struct {
    uint8_t fields[LIMITS_FIELDS / 8];
    long long sample;
    int64_t total_bytes;
    int64_t deadline_ns;
    bool may_evict;
} Request;

/* How a column divides into values. */
typedef struct {
    int64_t bytes;
    int32_t rows;
    const char *sizes;
    Py_ssize_t sizes_bytes;
} Shape;

typedef struct {
    int64_t offset, bytes;
} Piece;

/* Returns NULL with no exception set if the host would have to evict, and the request does not allow that. */
Hold *grant_with_room(Connection *connection, const Request *request, const Shape *column, int64_t *offset);

/* A grant of several pieces is all for one column, whose bytes fill them in turn. */
typedef struct {
    const char *first; /* In the grant's reply. */
    Py_ssize_t count;
} Pieces;

Pieces grant_pieces(const Hold *grant);
Piece piece_at(Pieces pieces, Py_ssize_t index);
