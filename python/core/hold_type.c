#include "hold_type.h"

#include "hold.h"
#include "loan.h"
#include "read.h"
#include "split.h"
#include "write.h"

#include <structmember.h>

static PyObject *hold_is_lent(PyObject *self, PyObject *Py_UNUSED(args)) {
    Hold *hold = (Hold *)self;
    hold_settle(hold);
    return PyBool_FromLong(hold->state == HOLD_LENT);
}

static PyObject *hold_has_ended(PyObject *self, PyObject *Py_UNUSED(args)) {
    return PyBool_FromLong(((Hold *)self)->state != HOLD_LENT && ((Hold *)self)->state != HOLD_ENDING);
}

static PyMethodDef methods[] = {
    {"ack", hold_ack, METH_VARARGS, NULL},
    {"release", hold_release, METH_NOARGS, NULL},
    {"is_lent", hold_is_lent, METH_NOARGS, NULL},
    {"values", hold_values, METH_VARARGS, NULL},
    {"array", hold_array, METH_O, NULL},
    {"split", hold_split, METH_VARARGS, NULL},
    {"has_ended", hold_has_ended, METH_NOARGS, NULL},
    {"loan", hold_loan, METH_O, NULL},
    {0},
};

static PyMemberDef members[] = {
    {"manifest", T_OBJECT_EX, offsetof(Hold, reply), READONLY, NULL},
    {"connection", T_OBJECT_EX, offsetof(Hold, connection), READONLY, NULL},
    {"rows", T_PYSSIZET, offsetof(Hold, rows), READONLY, NULL},
    {"column_count", T_INT, offsetof(Hold, column_count), READONLY, NULL},
    {"is_seen", T_BOOL, offsetof(Hold, is_seen), 0, NULL},
    {0},
};

PyType_Spec hold_spec = {
    .name = "headrace._core.Hold",
    .basicsize = sizeof(Hold),
    .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_dealloc, hold_dealloc}, {Py_tp_methods, methods}, {Py_tp_members, members}, {0}},
};
