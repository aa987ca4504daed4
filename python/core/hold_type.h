/* The Hold type, as Python sees it. */
#pragma once

#include "support.h"

extern PyType_Spec hold_spec;
