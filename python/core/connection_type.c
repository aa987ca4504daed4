#include "connection_type.h"

#include "hold.h"
#include "line_type.h"
#include "loan.h"
#include "wait.h"
#include "write.h"

#include <errno.h>
#include <structmember.h>

PyTypeObject *connection_type;
static Connection *connections;

/* Runs in a forked child, whose copy of a descriptor would hide its parent's death. */
void disown_connections(void) {
    for (Connection *connection = connections; connection != NULL; connection = connection->next_in_process) {
        connection->state = CONNECTION_INHERITED;
        if (connection->line != NULL) {
            line_disown(connection->line);
        } else {
            channel_close_descriptors(&connection->channel);
        }
    }
}

static PyObject *enrol(Connection *connection, PyObject *watch) {
    connection->watch = Py_NewRef(watch);
    connection->on_call_end = update_holds;
    connection->next_in_process = connections;
    connections = connection;
    return (PyObject *)connection;
}

static PyObject *connection_over(PyObject *type, PyObject *args) {
    PyObject *line, *watch;
    Connection *connection = PyArg_ParseTuple(args, "O!O", line_type, &line, &watch)
                                 ? (Connection *)PyType_GenericAlloc((PyTypeObject *)type, 0)
                                 : NULL;
    if (connection == NULL) {
        return NULL;
    }
    connection->line = (Line *)Py_NewRef(line);
    return enrol(connection, watch);
}

static PyObject *connection_new(PyTypeObject *type, PyObject *args, PyObject *Py_UNUSED(keywords)) {
    int directory_descriptor;
    Py_buffer control;
    PyObject *slab, *watch;
    if (!PyArg_ParseTuple(args, "iw*O!O", &directory_descriptor, &control, slab_type, &slab, &watch)) {
        return NULL;
    }
    Connection *connection = (Connection *)PyType_GenericAlloc(type, 0);
    if (connection != NULL) {
        errno = control.len < CONTROL_BYTES ? EINVAL
                                            : channel_open(&connection->channel, directory_descriptor, control.buf);
        if (errno == 0) {
            connection->control = control;
            connection->slab = (Slab *)Py_NewRef(slab);
            return enrol(connection, watch);
        }
        PyErr_SetFromErrno(PyExc_OSError);
        free_object(connection);
    }
    PyBuffer_Release(&control);
    return NULL;
}

static void connection_dealloc(Connection *connection) {
    Connection **link = &connections;
    while (*link != connection) {
        link = &(*link)->next_in_process;
    }
    *link = connection->next_in_process;
    drop_ownerless_calls(connection);
    if (connection->line != NULL) {
        Py_DECREF(connection->line);
    } else {
        channel_close_descriptors(&connection->channel);
        channel_unmap(&connection->channel);
        PyBuffer_Release(&connection->control);
        Py_DECREF(connection->slab);
    }
    Py_DECREF(connection->watch);
    free_object(connection);
}

static PyObject *connection_call(PyObject *self, PyObject *const *args, Py_ssize_t count) {
    Connection *connection = (Connection *)self;
    char *command;
    Py_ssize_t length;
    int64_t deadline_ns = FOREVER;
    if ((count < 1 && !PyErr_BadArgument()) || PyBytes_AsStringAndSize(args[0], &command, &length) != 0 ||
        (count > 1 && !to_deadline(args[1], &deadline_ns))) {
        return NULL;
    }
    narrow_now(connection);
    Call *call = call_new((size_t)length);
    if (call == NULL) {
        return NULL;
    }
    memcpy(call->command, command, (size_t)length);
    PyObject *result = NULL;
    if (perform(connection, call, deadline_ns)) {
        result = call->status == COMMAND_ENDED ? Py_None : call->hold != NULL ? (PyObject *)call->hold : call->reply;
        Py_INCREF(result);
    }
    call_drop(connection, call);
    return result;
}

static PyObject *connection_settle(PyObject *self, PyObject *Py_UNUSED(args)) {
    narrow_now((Connection *)self);
    await_ownerless((Connection *)self);
    Py_RETURN_NONE;
}

static PyObject *connection_nudge(PyObject *self, PyObject *Py_UNUSED(args)) {
    if (((Connection *)self)->state == CONNECTION_OPEN) {
        nudge((Connection *)self);
    }
    Py_RETURN_NONE;
}

static PyObject *connection_stop(PyObject *self, PyObject *Py_UNUSED(args)) {
    Connection *connection = (Connection *)self;
    if (connection->state == CONNECTION_OPEN) {
        connection->state = CONNECTION_CLOSED;
        Py_CLEAR(connection->run);
        nudge(connection);
        await_current(connection);
    }
    Py_RETURN_NONE;
}

static PyObject *connection_hang_up(PyObject *self, PyObject *args) {
    Connection *connection = (Connection *)self;
    const char *reason;
    Py_ssize_t reason_bytes;
    if (!PyArg_ParseTuple(args, "z#", &reason, &reason_bytes)) {
        return NULL;
    }
    if (connection->state != CONNECTION_CLOSED) {
        Py_RETURN_NONE;
    }
    if (connection->line != NULL) {
        drop_ownerless_calls(connection);
        return PyObject_CallMethod(connection->watch, "say_goodbye", "z#", reason, reason_bytes);
    }
    if (connection->channel.lock_descriptor >= 0) {
        drop_ownerless_calls(connection);
        channel_say_farewell(&connection->channel, reason, (size_t)reason_bytes);
        await_forgotten(connection);
        channel_close_descriptors(&connection->channel);
    }
    Py_RETURN_NONE;
}

static PyMethodDef methods[] = {
    {"over", connection_over, METH_VARARGS | METH_CLASS, NULL},
    {"call", FAST_FUNCTION(connection_call), METH_FASTCALL, NULL},
    {"write", connection_write, METH_VARARGS, NULL},
    {"holds_batch", connection_holds_batch, METH_O, NULL},
    {"settle", connection_settle, METH_NOARGS, NULL},
    {"nudge", connection_nudge, METH_NOARGS, NULL},
    {"stop", connection_stop, METH_NOARGS, NULL},
    {"hang_up", connection_hang_up, METH_VARARGS, NULL},
    {0},
};

static PyMemberDef members[] = {{"is_failing", T_BOOL, offsetof(Connection, is_failing), 0, NULL}, {0}};

PyType_Spec connection_spec = {
    .name = "headrace._core.Connection",
    .basicsize = sizeof(Connection),
    .slots = (PyType_Slot[]){{Py_tp_new, connection_new},
                             {Py_tp_dealloc, connection_dealloc},
                             {Py_tp_methods, methods},
                             {Py_tp_members, members},
                             {0}},
};
