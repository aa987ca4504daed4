/* Finds pages for a column. Small columns are packed into the connection's run, and so cost no call of their own. */
#pragma once

#include "hold.h"

/* What the sequencer needs to know of a write, to tell how deep into the store it may go. */
typedef struct {
    uint8_t fields[LIMITS_FIELDS / 8];
    long long sample;
    int64_t total_bytes;
    int64_t deadline_ns;
} Request;

Hold *grant_with_room(Connection *connection, const Request *request, int64_t bytes, int64_t *offset);
