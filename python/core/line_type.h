/* A line, as the Python that dials for it sees it. */
#pragma once

#include "support.h"

extern PyTypeObject *line_type;
extern PyType_Spec line_spec;
