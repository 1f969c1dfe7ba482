/* What the checker knows of the calling thread. A signal handler may read it. */
#pragma once

#include <stdbool.h>

struct thread_state {
    unsigned calls;         /* the HIP calls that it is in */
    unsigned signals;       /* the checker's handlers that it is in */
    bool in_host_function;  /* it runs a function that the program gave to a stream or a graph */
    bool used_watched_page; /* in that function */
    bool has_queued_work;
    bool has_stepped; /* the checker has set its trap flag at some time */
};

extern _Thread_local struct thread_state thread_state __attribute__((tls_model("initial-exec")));
