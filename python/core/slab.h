/* The values, mapped twice: for this module to copy to and from, and read-only for the arrays that users get. */
#pragma once

#include "guard.h"
#include "support.h"

/* Copies shorter than this keep the GIL, which could take far longer to get back. */
#define GIL_FREE_COPY_BYTES (256 << 10)

/* Bytes that something in this process is reading. */
typedef struct Span {
    int64_t offset, bytes;
    struct Span *next, **link;
} Span;

typedef struct Slab {
    PyObject ob_base;
    char *values;
    char *read_only_values;
    size_t bytes;
    Guard *guard;
    Span *kept;
    bool is_detached;
    char *for_child; /* During a fork: the copy that the child gets, or NULL. */
    struct Slab *next_in_process;
} Slab;

extern PyTypeObject *slab_type;
extern PyType_Spec slab_spec;

/* These two raise if not. */
static inline bool lies_within(size_t all_bytes, int64_t offset, int64_t bytes) {
    if (offset < 0 || bytes < 0 || bytes > (int64_t)all_bytes - offset) {
        PyErr_SetString(PyExc_IndexError, "a value lies outside the memory that should have it");
        return false;
    }
    return true;
}

static inline bool slab_contains(const Slab *slab, int64_t offset, int64_t bytes) {
    return lies_within(slab->bytes, offset, bytes);
}

/* From the first of these to the second, the span keeps its values through a detach, and in a forked child. */
void slab_keep(Slab *slab, Span *span);
void slab_forget(Span *span);
/* Call once. */
void slab_watch_forks(void);
