/*
 * Finds out whether any thread of the process can still act. A thread cannot if it is blocked on a futex of this
 * process with no timeout, or if it waits inside the HIP runtime. Every other thread, even one that only sleeps, may
 * yet set a flag or launch a kernel.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct effect;

/* The checker's observer of calls says with these where the calling thread is. They take no lock. */
void hang_call_begins(const char *name, const struct effect *effect);
void hang_call_ends(void);
/* Around a function that the program gave to a stream or a graph. */
void hang_host_function(bool is_running);

/* The rest is for the one thread that looks for hangs. */

struct host_thread {
    int id;
    const char *call; /* The HIP call that it is in, or NULL. */
    bool is_in_runtime;
    bool is_in_host_function;
    bool may_spin;     /* The call has little work of its own, so it is waiting if it keeps a processor busy. */
    uint64_t calls;    /* Changes whenever it enters or leaves the runtime. */
    uint64_t switches; /* How often it has left a processor. */
    uint64_t ticks;    /* Of processor time. */
    bool is_blocked;
    unsigned naps; /* How often it was found in a sleep with a timeout. */
    bool is_settled;
};

/* What the threads have done since the first look. It starts as all zeros. */
struct host_watch {
    struct host_thread *threads;
    size_t count;
    size_t capacity;
    unsigned looks;
};

enum host_state {
    HOST_MAY_ACT, /* Something has acted since the first look, or can. */
    HOST_UNCLEAR, /* Look again. */
    HOST_WAITS,   /* Every thread has waited ever since the first look. */
};

bool host_function_is_running(void);
enum host_state host_watch_look(struct host_watch *watch);
void host_watch_reset(struct host_watch *watch);

/* Whether the address lies in a mapping that another process may write. True if that cannot be found out. */
bool host_may_share(uint64_t address);
