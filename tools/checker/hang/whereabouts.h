/* Where each thread is, as far as the checker's observer of calls can tell. Nothing here takes a lock. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "checker/report/host_site.h"

struct effect;

struct whereabouts {
    const char *call;      /* The HIP call that it is in, or NULL. */
    const char *last_call; /* The same, or the one that it has left. */
    struct host_site site; /* Of that one, if it is known. */
    uint64_t calls;        /* Changes whenever it enters or leaves the runtime. */
    uint64_t delay;        /* While the checker holds it back, its place among all delays, from 1. */
    bool may_spin;         /* The call has little work of its own, so it is waiting if it keeps a processor busy. */
    bool is_in_host_function;
};

/* These are about the calling thread. */
void whereabouts_enter_call(const char *name, const struct effect *effect);
void whereabouts_set_site(struct host_site site);
void whereabouts_leave_call(void);
/* Around a function that the program gave to a stream or a graph. */
void whereabouts_set_host_function(bool is_running);
/* Gives its `delay`. */
uint64_t whereabouts_set_delayed(bool is_delayed);

/* All zeros for a thread that has never used the runtime. */
struct whereabouts whereabouts_of(int thread);
bool host_function_is_running(void);
/* Whether the program has used an event or a semaphore that another process can set. */
bool may_wait_for_other_process(void);
