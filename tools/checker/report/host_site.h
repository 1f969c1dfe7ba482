/* Backtraces of the host. Equal ones are stored once, so it costs little to keep one for each launch and allocation. */
#pragma once

#include <stdint.h>

/* Copy it by value. Zero means none. */
struct host_site {
    uint32_t id;
};

struct stack;

/* Takes the calling thread's backtrace. Any of the checker's locks may be held. */
void host_site_capture(struct host_site *site);
/* The same from the handler of a fault: the backtrace starts at `pc`, the instruction that faulted. */
void host_site_capture_fault(struct host_site *site, uintptr_t pc);

/* Loads the unwinder, which must not happen for the first time under a lock or in a signal handler. */
void host_site_prepare(void);

/* The program's frames, without those of the checker and the HIP runtime. Needs report_lock(). */
void host_site_resolve(struct host_site site, struct stack *stack);
