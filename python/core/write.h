/* Puts, amends and acks: copies each column into the slab, and sends the command that says where they lie. */
#pragma once

#include "support.h"

PyObject *connection_write(PyObject *self, PyObject *args);
PyObject *hold_ack(PyObject *self, PyObject *args);
