/*
 * The interface between hip-bench and its modules. A module is a shared library that does the work of some rows on one
 * interface: HIP, raw HSA or CUDA. Each row runs in a process of its own, so a row frees nothing and may keep state in
 * statics.
 */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A row has either `call` or `figure`. The other functions are optional. */
struct bench_work {
    const char *row; /* its name in catalog.c */
    void (*set_up)(void);
    void (*call)(void);
    /* Waits for the GPU, between batches of calls. It is not measured. */
    void (*drain)(void);
    /* Fails unless `calls` calls have had their effect. */
    void (*verify)(uint64_t calls);
    /* Gives the row's value, in the catalog's unit. */
    double (*figure)(void);
};

struct bench_module {
    /* Starts the interface, runs one kernel and checks its result. Gives the name of the device. */
    const char *(*start)(void);
    /* Tables that each end with a NULL `row`, and then NULL. */
    const struct bench_work *const *tables;
};

extern const struct bench_module bench_module;

/* hip-bench defines these for modules to call. The first two end the row's process. */
__attribute__((__noreturn__, format(printf, 1, 2))) void bench_fail(const char *format, ...);
__attribute__((__noreturn__)) void bench_not_supported(const char *call);
double bench_thread_seconds(void);
double bench_process_seconds(void);
double bench_resident_kib(void);

#ifdef __cplusplus
}
#endif
