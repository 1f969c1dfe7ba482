/* The one runtime of the process: its start, and what happens at fork and exit. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "hip/hip_runtime_api.h"
#include "util/macros.h"

enum {
    RUNTIME_GATE_NOT_READY = 1, /* not started yet, failed to start, or a forked child */
    RUNTIME_GATE_TRACE = 2,     /* calls are being traced */
    RUNTIME_GATE_CAPTURE = 4,   /* a stream is capturing, so some calls may be forbidden */
    RUNTIME_GATE_LOG = 8,       /* AMD_LOG_LEVEL asks for calls or kernels */
};

/* Zero when a call may go straight to its shim. The acquire load of a caller pairs with the end of runtime_start(). */
CORE_EXPORT extern atomic_uint runtime_gate;

/* Reads the environment, once, and sets RUNTIME_GATE_TRACE if it asks for that. Does not touch the GPU. */
CORE_EXPORT void runtime_configure(void);

/* Starts ROCr and finds the devices, once. Every later call gives the same answer, except in a forked child. */
CORE_EXPORT hipError_t runtime_start(void);

/* Whether the runtime has started in this process, and not in its parent. Starts nothing. */
static inline bool runtime_ready(void)
{
    return !(atomic_load_explicit(&runtime_gate, memory_order_acquire) & RUNTIME_GATE_NOT_READY);
}

static inline bool runtime_capturing(void)
{
    return unlikely(atomic_load_explicit(&runtime_gate, memory_order_relaxed) & RUNTIME_GATE_CAPTURE);
}

/*
 * Lets a device's work finish before code goes away, at exit or dlclose. That must not hang on work that can never
 * finish, so it gives up after a few seconds, and then gives false from there on.
 */
struct device;
bool runtime_drain(struct device *device);

/* Whether this is a child that was forked after the start. */
bool runtime_forked(void);
/* Whether the main thread has called exit(), or another's has come as far as the handler that the start registered. */
bool runtime_exiting(void);
