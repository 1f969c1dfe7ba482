/*
 * Finds out whether any thread of the process can still act. A thread cannot if it is blocked on a futex of this
 * process with no timeout, if it waits inside the HIP runtime, or if it is proved to go round in a circle. Every other
 * thread, even one that only sleeps, may yet set a flag or launch a kernel.
 *
 * This is for the one thread that looks for hangs.
 */
#pragma once

#include "checker/hang/circle.h"
#include "checker/hang/whereabouts.h"

struct host_thread {
    int id;
    struct whereabouts where;
    bool is_in_runtime;
    struct circle_state circle;
    uint64_t switches;     /* How often it has left a processor. */
    uint64_t milliseconds; /* Of processor time. */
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

enum host_state host_watch_look(struct host_watch *watch);
void host_watch_reset(struct host_watch *watch);
