#pragma once

#include "ctx/core/error.h"

/* From here on a GPU fault is a message and a sticky error of that device. */
hipError_t fault_listen(void);
