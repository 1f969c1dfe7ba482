/* What each thread has to itself. It is kept small: initial-exec TLS of a dlopen'ed library is scarce. */
#pragma once

#include <pthread.h>

#include "ctx/core/device.h"

struct launch_configuration {
    dim3 grid, block;
    size_t shared_bytes;
    hipStream_t stream;
};

/* A growing array. */
struct thread_stack {
    void *items;
    size_t depth, capacity;
};

struct thread {
    int device; /* changed by thread_set_device() */
    bool device_chosen;
    bool in_callback;
    uint8_t capture_mode;               /* hipStreamCaptureMode */
    uint8_t clone_depth;                /* of the graph within graphs that it is copying */
    bool no_context;                    /* an empty `contexts` means none, not the device's primary one */
    struct thread_stack contexts;       /* of hipCtx_t */
    struct thread_stack configurations; /* of struct launch_configuration */
    struct thread_stack arguments;      /* bytes, from hipSetupArgument() */
    hipStream_t *streams;               /* hipStreamPerThread, by device */
    hipStream_t current_stream;         /* that of `device`, or NULL */
};

extern _Thread_local struct thread thread_self __attribute__((tls_model("initial-exec")));

/* Its destructor, in ctx/lifecycle/exit.c, frees what `thread_self` points to. */
extern pthread_key_t thread_exit_key;

static inline void thread_clean_up_at_exit(void)
{
    pthread_setspecific(thread_exit_key, &thread_self);
}

static inline struct device *thread_device(void)
{
    return &devices[thread_self.device];
}

static inline void thread_set_device(int ordinal)
{
    thread_self.device = ordinal;
    thread_self.current_stream = NULL;
}

bool thread_stack_grow(struct thread_stack *stack, size_t item_size);

/* The new top item, or NULL for want of memory. */
static inline void *thread_stack_push(struct thread_stack *stack, size_t item_size)
{
    if (unlikely(stack->depth == stack->capacity) && !thread_stack_grow(stack, item_size))
        return NULL;
    return (char *)stack->items + item_size * stack->depth++;
}
