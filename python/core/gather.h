/* Copies a column's scattered values end to end. Plain C: nothing here knows of Python. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    const char *start;
    size_t bytes;
} Source;

/* Values that were drawn at random miss the cache and the TLB. Asking for them all first lets the misses overlap. */
void prefetch_sources(const Source *sources, size_t count);
void copy_sources(const Source *sources, size_t count, char *target);
