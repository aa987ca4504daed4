/* Texts that were read, as Python's. */
#pragma once

#include "support.h"

PyObject *decode_texts(PyObject *module, PyObject *args);
