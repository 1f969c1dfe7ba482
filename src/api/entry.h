/* What the core offers to the generated wrappers: the gate, the slow path behind it, and each thread's last error. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "ctx/core/observer.h"

/* One for each thread, whichever library it calls through. */
struct entry_errors {
    hipError_t last_result;  /* of the latest call, for hipExtGetLastError() */
    hipError_t last_failure; /* kept until hipGetLastError() reads it */
};

CORE_EXPORT extern _Thread_local struct entry_errors entry_errors __attribute__((tls_model("initial-exec")));

/* Keeps a failure for hipGetLastError(), shows it to a debugger, and gives it back. */
CORE_EXPORT COLD hipError_t entry_record_failure(hipError_t failure);

/* Ends every call. */
static ALWAYS_INLINE hipError_t entry_record(hipError_t result)
{
    entry_errors.last_result = result;
    return unlikely(result != hipSuccess) && result != hipErrorNotReady ? entry_record_failure(result) : result;
}

static inline bool entry_gate_open(void)
{
    return !(atomic_load_explicit(&runtime_gate, memory_order_acquire) & ~(unsigned)RUNTIME_GATE_CAPTURE);
}

/* For the calls that a capture may forbid. */
static inline bool entry_gate_wide_open(void)
{
    return atomic_load_explicit(&runtime_gate, memory_order_acquire) == 0;
}

/*
 * Begins a call on the slow path: tells the observers and, if asked, starts the runtime. A capture may forbid a call
 * that is `unsafe`. The shim may run only after hipSuccess.
 */
CORE_EXPORT hipError_t entry_enter(struct observation *observation, bool needs_runtime, bool unsafe);
CORE_EXPORT void entry_leave(struct observation *observation, const void *result);

/* Says that a function is not built, and gives hipErrorNotSupported. */
CORE_EXPORT COLD hipError_t entry_unsupported(const char *name);

/* The names by the table's ids, empty where an id is unused. As arrays they cost no relocations at load. */
enum {
    ENTRY_NAME_BYTES = 60
};
extern const char entry_names[][ENTRY_NAME_BYTES];
extern const size_t entry_name_count;
