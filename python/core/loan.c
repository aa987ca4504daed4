#include "loan.h"

struct Loan {
    PyObject ob_base;
    Hold *batch;
    PyObject *forgotten; /* Its consumer's list of the manifests of batches that their user never ended. */
    Loan *next, **link;
};

PyTypeObject *loan_type;

PyObject *hold_loan(PyObject *self, PyObject *forgotten) {
    Loan *loan = (Loan *)PyType_GenericAlloc(loan_type, 0);
    if (loan != NULL) {
        loan->batch = (Hold *)Py_NewRef(self);
        loan->forgotten = Py_NewRef(forgotten);
        loan->link = &loan->batch->connection->loans;
        loan->next = *loan->link;
        *loan->link = loan;
        if (loan->next != NULL) {
            loan->next->link = &loan->next;
        }
    }
    return (PyObject *)loan;
}

PyObject *connection_holds_batch(PyObject *self, PyObject *forgotten) {
    const Loan *loan = ((Connection *)self)->loans;
    while (loan != NULL &&
           (loan->batch->state != HOLD_LENT || (forgotten != Py_None && forgotten != loan->forgotten))) {
        loan = loan->next;
    }
    return PyBool_FromLong(loan != NULL);
}

/* A batch that dies as Ctrl-C unwinds the stack has not been forgotten: its user may never have got it. */
static void note_forgotten(const Loan *loan) {
    if (PyErr_Occurred() == NULL || PyErr_ExceptionMatches(PyExc_Exception)) {
        PyObject *type, *value, *traceback;
        PyErr_Fetch(&type, &value, &traceback);
        PyList_Append(loan->forgotten, loan->batch->reply);
        PyErr_Restore(type, value, traceback);
    }
}

static void loan_dealloc(Loan *loan) {
    Hold *batch = loan->batch;
    *loan->link = loan->next;
    if (loan->next != NULL) {
        loan->next->link = loan->link;
    }
    batch->is_release_due = batch->state == HOLD_ENDING;
    if (batch->state == HOLD_LENT && batch->connection->state == CONNECTION_OPEN) {
        bool has_failed = batch->is_seen && batch->connection->is_failing;
        if (batch->is_seen && !has_failed) {
            note_forgotten(loan);
        }
        hold_abandon(batch, has_failed ? 0 : COMMAND_UNSEEN);
    }
    Py_DECREF(loan->forgotten);
    Py_DECREF(batch);
    free_object(loan);
}

PyType_Spec loan_spec = {
    .name = "headrace._core.Loan",
    .basicsize = sizeof(Loan),
    .flags = Py_TPFLAGS_DISALLOW_INSTANTIATION,
    .slots = (PyType_Slot[]){{Py_tp_dealloc, loan_dealloc}, {0}},
};
