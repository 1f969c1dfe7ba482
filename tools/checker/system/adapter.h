/*
 * Lets the checker observe AMD's runtime, which knows of no observers. hip-run preloads this library for --runtime
 * system. It defines each HIP function that has an effect on memory or order, with a hook that is generated from the
 * table of entry points. The definitions have no symbol version, so the loader binds an import of any version to them.
 */
#pragma once

#include "checker/base.h"
#include "ctx/core/observation.h"

struct adapted_call {
    struct observed_call call;
    bool per_thread; /* a _spt twin, for which the null stream is the thread's own */
    bool observed;
    uintptr_t entered;
};

void adapter_enter(struct adapted_call *adapted);
void adapter_leave(struct adapted_call *adapted, const hipError_t *result);

/* The definition in the program's runtime; NULL if it has none. */
void *runtime_function(void **cache, const char *name);
