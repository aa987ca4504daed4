/* Memory for replies that cross the network. Plain C: nothing here knows of Python. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

#define SPARE_BUFFERS 4

typedef struct {
    char *start;
    size_t bytes, capacity;
} Buffer;

/* Large buffers that nothing refers to any more, the newest first. Fresh pages would cost more than the copy into them.
 * Zeroes are a valid start. */
typedef struct {
    Buffer buffers[SPARE_BUFFERS];
} Spares;

/* It is aligned as a reply's columns are. Returns false if memory has run out. */
bool buffer_take(Spares *spares, size_t bytes, Buffer *buffer);
/* Leaves the buffer empty, as it may be already. With no spares, it is freed. */
void buffer_give_back(Spares *spares, Buffer *buffer);
void spares_free(Spares *spares);
