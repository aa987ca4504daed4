#include "line_type.h"

#include "line.h"

#include <fcntl.h>
#include <structmember.h>
#include <sys/eventfd.h>

PyTypeObject *line_type;

static PyObject *line_new(PyTypeObject *type, PyObject *Py_UNUSED(args), PyObject *Py_UNUSED(keywords)) {
    Line *line = (Line *)PyType_GenericAlloc(type, 0);
    if (line != NULL) {
        line->socket = line->next_socket = -1;
        line->bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
        if (line->bell < 0) {
            PyErr_SetFromErrno(PyExc_OSError);
            Py_CLEAR(line);
        }
    }
    return (PyObject *)line;
}

static void line_dealloc(Line *line) {
    line_close(line);
    free_object(line);
}

static PyObject *plug(PyObject *self, PyObject *socket) {
    Line *line = (Line *)self;
    int descriptor = PyObject_AsFileDescriptor(socket);
    if (descriptor < 0) {
        return NULL;
    }
    if (line->is_closed || line_is_up(line)) {
        Py_RETURN_FALSE;
    }
    line->next_socket = fcntl(descriptor, F_DUPFD_CLOEXEC, 0);
    if (line->next_socket < 0) {
        return PyErr_SetFromErrno(PyExc_OSError);
    }
    line_nudge(line);
    Py_RETURN_TRUE;
}

static PyObject *cut(PyObject *self, PyObject *Py_UNUSED(args)) {
    line_cut((Line *)self);
    Py_RETURN_NONE;
}

static PyObject *unplug(PyObject *self, PyObject *Py_UNUSED(args)) {
    Line *line = (Line *)self;
    bool is_between_frames = line_is_up(line) && (line->next_socket >= 0 || !is_left(&line->unsent));
    line_close(line);
    return PyBool_FromLong(is_between_frames);
}

static PyObject *take_note(PyObject *self, PyObject *Py_UNUSED(args)) {
    PyObject *note = ((Line *)self)->note;
    ((Line *)self)->note = NULL;
    return note != NULL ? note : Py_NewRef(Py_None);
}

static PyObject *is_up(PyObject *self, PyObject *Py_UNUSED(args)) { return PyBool_FromLong(line_is_up((Line *)self)); }

static PyObject *is_receiving(PyObject *self, PyObject *Py_UNUSED(args)) {
    const Line *line = (Line *)self;
    return PyBool_FromLong(line->is_pending && line->in.has_header);
}

static PyMethodDef methods[] = {
    {"plug", plug, METH_O, NULL},
    {"cut", cut, METH_NOARGS, NULL},
    {"unplug", unplug, METH_NOARGS, NULL},
    {"take_note", take_note, METH_NOARGS, NULL},
    {"is_up", is_up, METH_NOARGS, NULL},
    {"is_receiving", is_receiving, METH_NOARGS, NULL},
    {0},
};

static PyMemberDef members[] = {{"last_sent", T_LONGLONG, offsetof(Line, last_sent), READONLY, NULL}, {0}};

PyType_Spec line_spec = {
    .name = "headrace._core.Line",
    .basicsize = sizeof(Line),
    .slots = (PyType_Slot[]){{Py_tp_new, line_new},
                             {Py_tp_dealloc, line_dealloc},
                             {Py_tp_methods, methods},
                             {Py_tp_members, members},
                             {0}},
};
