#include "slab.h"

#include "layout.h"

#include <pthread.h>
#include <sys/mman.h>

#define PRIVATE_MEMORY (MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

PyTypeObject *slab_type;
static Slab *slabs;
/* Guards the lists of slabs and of spans from a thread that forks without the GIL. */
static pthread_mutex_t lists = PTHREAD_MUTEX_INITIALIZER;

static char *mapping_of(char *values) { return values - SLAB_DATA; }

static size_t mapped_bytes(const Slab *slab) { return SLAB_DATA + slab->bytes; }

static PyObject *slab_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    int descriptor;
    Py_ssize_t file_bytes;
    if (!PyArg_ParseTuple(args, "in", &descriptor, &file_bytes)) {
        return NULL;
    }
    char *file = mmap(NULL, (size_t)file_bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    if (file == MAP_FAILED) {
        return PyErr_SetFromErrno(PyExc_OSError);
    }
    char *read_only = mmap(NULL, (size_t)file_bytes, PROT_READ, MAP_SHARED, descriptor, 0);
    if (read_only == MAP_FAILED) {
        PyErr_SetFromErrno(PyExc_OSError);
        munmap(file, (size_t)file_bytes);
        return NULL;
    }
    Guard *guard = guard_start(read_only, (size_t)file_bytes);
    Slab *slab = (Slab *)(guard == NULL ? PyErr_NoMemory() : PyType_GenericAlloc(type, 0));
    if (slab == NULL) {
        guard_end(&guard);
        munmap(read_only, (size_t)file_bytes);
        munmap(file, (size_t)file_bytes);
        return NULL;
    }
    slab->values = file + SLAB_DATA;
    slab->read_only_values = read_only + SLAB_DATA;
    slab->bytes = (size_t)file_bytes - SLAB_DATA;
    slab->guard = guard;
    pthread_mutex_lock(&lists);
    slab->next_in_process = slabs;
    slabs = slab;
    pthread_mutex_unlock(&lists);
    return (PyObject *)slab;
}

static void slab_dealloc(Slab *slab) {
    pthread_mutex_lock(&lists);
    Slab **link = &slabs;
    while (*link != slab) {
        link = &(*link)->next_in_process;
    }
    *link = slab->next_in_process;
    pthread_mutex_unlock(&lists);
    guard_end(&slab->guard);
    munmap(mapping_of(slab->read_only_values), mapped_bytes(slab));
    munmap(mapping_of(slab->values), mapped_bytes(slab));
    free_object(slab);
}

/* Private memory as long as the file, with a copy of each kept span and nothing else; or NULL. */
static char *copy_kept(const Slab *slab) {
    char *copy = mmap(NULL, mapped_bytes(slab), PROT_READ | PROT_WRITE, PRIVATE_MEMORY, -1, 0);
    if (copy == MAP_FAILED) {
        return NULL;
    }
    for (const Span *span = slab->kept; span != NULL; span = span->next) {
        memcpy(copy + SLAB_DATA + span->offset, slab->read_only_values + span->offset, (size_t)span->bytes);
    }
    return copy;
}

static bool blank_out(const Slab *slab, char *values, int protection) {
    return mmap(mapping_of(values), mapped_bytes(slab), protection, PRIVATE_MEMORY | MAP_FIXED, -1, 0) != MAP_FAILED;
}

/* Swaps the file for the copy in one step, so that arrays outlive the store's reuse of their pages. The copy too is
 * read-only, since two readers in this process may share its bytes. */
static bool swap_views_for(const Slab *slab, char *copy) {
    size_t bytes = mapped_bytes(slab);
    bool is_swapped =
        copy != NULL && mprotect(copy, bytes, PROT_READ) == 0 &&
        mremap(copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, mapping_of(slab->read_only_values)) != MAP_FAILED;
    if (copy != NULL && !is_swapped) {
        munmap(copy, bytes);
    }
    return is_swapped;
}

/* A write still in progress on another thread then lands nowhere. */
static bool detach_writes(const Slab *slab) { return blank_out(slab, slab->values, PROT_READ | PROT_WRITE); }

static bool detach_views(const Slab *slab) {
    return slab->kept == NULL ? blank_out(slab, slab->read_only_values, PROT_READ)
                              : swap_views_for(slab, copy_kept(slab));
}

static PyObject *slab_detach(PyObject *self, PyObject *Py_UNUSED(args)) {
    Slab *slab = (Slab *)self;
    slab->is_detached = slab->is_detached || (detach_views(slab) && detach_writes(slab));
    return slab->is_detached ? Py_NewRef(Py_None) : PyErr_SetFromErrno(PyExc_OSError);
}

static bool is_viewed_in_place(const Slab *slab) { return slab->kept != NULL && !slab->is_detached; }

/* The parent makes the copy, since it may let go of the pages before the child has run at all. */
static void before_fork(void) {
    pthread_mutex_lock(&lists);
    for (Slab *slab = slabs; slab != NULL; slab = slab->next_in_process) {
        slab->for_child = is_viewed_in_place(slab) ? copy_kept(slab) : NULL;
    }
}

static void after_fork_in_parent(void) {
    for (Slab *slab = slabs; slab != NULL; slab = slab->next_in_process) {
        if (slab->for_child != NULL) {
            munmap(slab->for_child, mapped_bytes(slab));
        }
    }
    pthread_mutex_unlock(&lists);
}

/* With no memory for a copy, a child that reads an array must fault rather than get other samples' values. */
static void after_fork_in_child(void) {
    for (Slab *slab = slabs; slab != NULL; slab = slab->next_in_process) {
        if (!is_viewed_in_place(slab)) {
            continue;
        }
        if (!swap_views_for(slab, slab->for_child)) {
            guard_end(&slab->guard);
            mprotect(mapping_of(slab->read_only_values), mapped_bytes(slab), PROT_NONE);
        }
        if (!detach_writes(slab)) {
            mprotect(mapping_of(slab->values), mapped_bytes(slab), PROT_NONE);
        }
        slab->is_detached = true;
    }
    pthread_mutex_unlock(&lists);
}

void slab_watch_forks(void) { pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child); }

static PyObject *slab_extent(PyObject *self, PyObject *Py_UNUSED(args)) {
    const Slab *slab = (Slab *)self;
    return Py_BuildValue("NNn", PyLong_FromVoidPtr(slab->values), PyLong_FromVoidPtr(slab->read_only_values),
                         (Py_ssize_t)slab->bytes);
}

void slab_keep(Slab *slab, Span *span) {
    pthread_mutex_lock(&lists);
    span->next = slab->kept;
    span->link = &slab->kept;
    if (span->next != NULL) {
        span->next->link = &span->next;
    }
    slab->kept = span;
    pthread_mutex_unlock(&lists);
}

void slab_forget(Span *span) {
    pthread_mutex_lock(&lists);
    *span->link = span->next;
    if (span->next != NULL) {
        span->next->link = span->link;
    }
    pthread_mutex_unlock(&lists);
}

static PyMethodDef slab_methods[] = {
    {"detach", slab_detach, METH_NOARGS, NULL},
    {"extent", slab_extent, METH_NOARGS, NULL},
    {0},
};

PyType_Spec slab_spec = {
    .name = "headrace._core.Slab",
    .basicsize = sizeof(Slab),
    .slots = (PyType_Slot[]){{Py_tp_new, slab_new}, {Py_tp_dealloc, slab_dealloc}, {Py_tp_methods, slab_methods}, {0}},
};
