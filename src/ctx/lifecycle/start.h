/* The start of the one runtime of the process. */
#pragma once

#include "hip/hip_runtime_api.h"
#include "util/macros.h"

/* Reads the environment, once, and sets RUNTIME_GATE_TRACE if it asks for that. Does not touch the GPU. */
void runtime_configure(void);

/* Starts ROCr and finds the devices, once. Every later call gives the same answer, except in a forked child. */
hipError_t runtime_start(void);
