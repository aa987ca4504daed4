#include "view.h"

typedef struct {
    PyObject ob_base;
    Hold *hold;
    int column;
    Span span;
} View;

PyTypeObject *view_type;

PyObject *view_new(Hold *hold, int column, int64_t offset, int64_t bytes) {
    View *view = hold_contains(hold, offset, bytes) ? (View *)PyType_GenericAlloc(view_type, 0) : NULL;
    if (view == NULL) {
        return NULL;
    }
    if (!hold_on_view_start(hold, column)) {
        free_object(view);
        return NULL;
    }
    view->column = column;
    view->hold = (Hold *)Py_NewRef((PyObject *)hold);
    view->span = (Span){.offset = offset, .bytes = bytes};
    if (!is_remote(hold)) {
        slab_keep(hold->connection->slab, &view->span);
    }
    return (PyObject *)view;
}

static void view_dealloc(View *view) {
    Hold *hold = view->hold;
    if (!is_remote(hold)) {
        slab_forget(&view->span);
    }
    hold_on_view_end(hold, view->column, view->span.bytes);
    free_object(view);
    Py_DECREF(hold);
}

static int view_get_buffer(PyObject *self, Py_buffer *buffer, int flags) {
    const View *view = (View *)self;
    const Hold *hold = view->hold;
    char *values = is_remote(hold) ? hold->values.start : hold->connection->slab->read_only_values;
    return PyBuffer_FillInfo(buffer, self, values + view->span.offset, view->span.bytes, 1, flags);
}

PyType_Spec view_spec = {
    .name = "headrace._core.View",
    .basicsize = sizeof(View),
    .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_dealloc, view_dealloc}, {Py_bf_getbuffer, view_get_buffer}, {0}},
};
