/* The observers of the process. Each is added once, before it has anything to see, and stays. */
#pragma once

#include "ctx/core/observation.h"
#include "ctx/core/runtime.h"

enum {
    MAX_OBSERVERS = 5
};

/* A call that observers are told of. It lives on the caller's stack. */
struct observation {
    struct observed_call call;
    unsigned gate; /* as the call found it */
    uintptr_t entered[MAX_OBSERVERS];
};

/* The observer is told of the calls that begin while `gate`, a bit of runtime_gate, is set, and of every dispatch. */
void observers_add(const struct observer *observer, unsigned gate);
void observers_add_preloaded(void);

void observers_enter(struct observation *observation);
void observers_leave(const struct observation *observation);

/* Whether observers_part() is worth its arguments. */
static inline bool observers_want_parts(void)
{
    return unlikely(atomic_load_explicit(&runtime_gate, memory_order_relaxed) & RUNTIME_GATE_PRELOADED);
}

COLD void observers_part(const struct effect *effect);
