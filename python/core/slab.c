#include "slab.h"

#include "layout.h"

#include <sys/mman.h>

PyTypeObject *slab_type;

static char *mapping_of(const Slab *slab) { return slab->values - SLAB_DATA; }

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
    Slab *slab = (Slab *)PyType_GenericAlloc(type, 0);
    if (slab == NULL) {
        munmap(file, (size_t)file_bytes);
        return NULL;
    }
    slab->values = file + SLAB_DATA;
    slab->bytes = (size_t)file_bytes - SLAB_DATA;
    return (PyObject *)slab;
}

static void slab_dealloc(Slab *slab) {
    munmap(mapping_of(slab), SLAB_DATA + slab->bytes);
    free_object(slab);
}

/* Swaps the file, in one step, for private memory that has a copy of each kept span. Arrays then outlive the store's
 * reuse of their pages, and a write still in progress on another thread lands nowhere. */
static PyObject *slab_detach(PyObject *self, PyObject *Py_UNUSED(args)) {
    Slab *slab = (Slab *)self;
    size_t bytes = SLAB_DATA + slab->bytes;
    char *copy = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (copy == MAP_FAILED) {
        return PyErr_SetFromErrno(PyExc_OSError);
    }
    for (const Span *span = slab->kept; span != NULL; span = span->next) {
        memcpy(copy + SLAB_DATA + span->offset, slab->values + span->offset, (size_t)span->bytes);
    }
    if (mremap(copy, bytes, bytes, MREMAP_MAYMOVE | MREMAP_FIXED, mapping_of(slab)) == MAP_FAILED) {
        PyErr_SetFromErrno(PyExc_OSError);
        munmap(copy, bytes);
        return NULL;
    }
    Py_RETURN_NONE;
}

static PyObject *slab_extent(PyObject *self, PyObject *Py_UNUSED(args)) {
    const Slab *slab = (Slab *)self;
    return Py_BuildValue("Nn", PyLong_FromVoidPtr(slab->values), (Py_ssize_t)slab->bytes);
}

bool slab_contains(const Slab *slab, int64_t offset, int64_t bytes) {
    if (offset < 0 || bytes < 0 || bytes > (int64_t)slab->bytes - offset) {
        PyErr_SetString(PyExc_IndexError, "a value lies outside the slab");
        return false;
    }
    return true;
}

void slab_keep(Slab *slab, Span *span) {
    span->next = slab->kept;
    span->link = &slab->kept;
    if (span->next != NULL) {
        span->next->link = &span->next;
    }
    slab->kept = span;
}

void slab_forget(Span *span) {
    *span->link = span->next;
    if (span->next != NULL) {
        span->next->link = span->link;
    }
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
