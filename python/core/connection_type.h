/* The Connection type: one client of a store. */
#pragma once

#include "support.h"

extern PyTypeObject *connection_type;
extern PyType_Spec connection_spec;

void disown_connections(void);
