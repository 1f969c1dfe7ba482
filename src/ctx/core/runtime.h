/* The state of the process that every layer may ask about. The files of ctx/lifecycle change it. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "util/macros.h"

enum {
    RUNTIME_GATE_NOT_READY = 1,  /* not started yet, failed to start, or a forked child */
    RUNTIME_GATE_TRACE = 2,      /* calls are being traced */
    RUNTIME_GATE_CAPTURE = 4,    /* a stream is capturing, so some calls may be forbidden */
    RUNTIME_GATE_LOG = 8,        /* AMD_LOG_LEVEL asks for calls or kernels */
    RUNTIME_GATE_PRELOADED = 16, /* a preloaded tool observes the calls */
};

/* Zero when a call may go straight to its shim. The acquire load of a caller pairs with the end of runtime_start(). */
CORE_EXPORT extern atomic_uint runtime_gate;

/* Whether the runtime has started in this process, and not in its parent. Starts nothing. */
static inline bool runtime_ready(void)
{
    return !(atomic_load_explicit(&runtime_gate, memory_order_acquire) & RUNTIME_GATE_NOT_READY);
}

static inline bool runtime_capturing(void)
{
    return unlikely(atomic_load_explicit(&runtime_gate, memory_order_relaxed) & RUNTIME_GATE_CAPTURE);
}

extern bool runtime_forked; /* this is a child that was forked after the start */
/* The main thread has called exit(), or another thread's exit() has reached the handler that the start registered. */
extern atomic_bool runtime_exiting;
