/*
 * A context is a device with settings of its own. As in AMD's runtime, the contexts of a device share its memory,
 * streams and modules. Each thread has a stack of them, which begins as the primary context of its device.
 */
#pragma once

#include "ctx/core/device.h"
#include "util/handle.h"

struct context {
    struct handle_slot slot;
    struct device *device;
    atomic_uint flags;
    atomic_uint cache_config;
    atomic_uint shared_config;
    atomic_uint retained; /* of a primary context */
    atomic_bool used;     /* since the last reset */
};

hipError_t context_create(struct device *device, unsigned flags, struct context **out);
hipError_t context_destroy(struct context *context);
/* Gives the context the settings that it starts with. */
void context_restore(struct context *context);

/* NULL, with a message, for a handle that is not alive. */
struct context *context_from_handle(hipCtx_t handle);

/* The top of the calling thread's stack, or NULL. It may have been destroyed by another thread. */
hipCtx_t context_top(void);
/* The context whose settings hold for this thread on `device`: the top one if it is of that device. */
struct context *context_of(struct device *device);

hipError_t context_push(struct context *context);
hipError_t context_pop(hipCtx_t *popped);
/* Replaces the top of the stack. */
hipError_t context_set(struct context *context);

static inline void context_note_use(struct context *context)
{
    if (!atomic_load_explicit(&context->used, memory_order_relaxed))
        context->used = true;
}
