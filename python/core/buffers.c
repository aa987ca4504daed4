#include "buffers.h"

#include "layout.h"

#include <stdlib.h>
#include <string.h>

/* The allocator itself reuses what is smaller. */
#define LEAST_SPARE_BYTES (128 << 10)

bool buffer_take(Spares *spares, size_t bytes, Buffer *buffer) {
    for (Buffer *spare = spares->buffers; spare < spares->buffers + SPARE_BUFFERS; spare++) {
        if (spare->start != NULL && bytes <= spare->capacity && bytes >= spare->capacity / 2) {
            *buffer = (Buffer){spare->start, bytes, spare->capacity};
            memmove(spare, spare + 1, (size_t)(spares->buffers + SPARE_BUFFERS - spare - 1) * sizeof *spare);
            spares->buffers[SPARE_BUFFERS - 1] = (Buffer){0};
            return true;
        }
    }
    /* The next batch of ragged rows may be a little longer. */
    size_t capacity = bytes < LEAST_SPARE_BYTES ? bytes + 1 : bytes + bytes / 8;
    void *start;
    bool is_made = posix_memalign(&start, NETWORK_ALIGNMENT, capacity) == 0;
    *buffer = is_made ? (Buffer){start, bytes, capacity} : (Buffer){0};
    return is_made;
}

void buffer_give_back(Spares *spares, Buffer *buffer) {
    if (spares == NULL || buffer->capacity <= LEAST_SPARE_BYTES) {
        free(buffer->start);
    } else {
        free(spares->buffers[SPARE_BUFFERS - 1].start);
        memmove(spares->buffers + 1, spares->buffers, (SPARE_BUFFERS - 1) * sizeof *buffer);
        spares->buffers[0] = *buffer;
    }
    *buffer = (Buffer){0};
}

void spares_free(Spares *spares) {
    for (Buffer *spare = spares->buffers; spare < spares->buffers + SPARE_BUFFERS; spare++) {
        buffer_give_back(NULL, spare);
    }
}
