#include "gather.h"

#include <string.h>

#define LINE_BYTES 64
#define PAGE_BYTES 4096
/* Past this much of a value, the processor's own prefetcher has caught on, as far as the end of the page. */
#define LEADING_BYTES (4 * LINE_BYTES)

void prefetch_sources(const Source *sources, size_t count) {
    for (const Source *source = sources; source < sources + count; source++) {
        uintptr_t start = (uintptr_t)source->start, end = start + source->bytes;
        for (uintptr_t at = start; at < end;
             at = (at | (at - start < LEADING_BYTES ? LINE_BYTES - 1 : PAGE_BYTES - 1)) + 1) {
            __builtin_prefetch((const void *)at, 0, 2);
        }
    }
}

void copy_sources(const Source *sources, size_t count, char *target) {
    for (const Source *source = sources; source < sources + count; target += source++->bytes) {
        switch (source->bytes) { /* A copy whose length is a constant costs no call. */
        case 1:
            memcpy(target, source->start, 1);
            break;
        case 4:
            memcpy(target, source->start, 4);
            break;
        case 8:
            memcpy(target, source->start, 8);
            break;
        default:
            memcpy(target, source->start, source->bytes);
        }
    }
}
