/* Notes calls, kernels and copies for hip-run --trace. While RUNTIME_GATE_TRACE is clear, only names are noted. */
#pragma once

#include "ctx/core/observer.h"

struct hb_signal;
struct stream;

/* Set once, by timeline_configure(). The functions after that one may be called only if it is true. */
extern bool timeline_on;

/* Opens the file that the environment names, if any. Does not touch the GPU. */
void timeline_configure(void);

/* Comes after the devices are found, and before any has a queue. */
hipError_t timeline_start(void);

/* The two halves of an observer of calls. `outer` is the result of the first. */
uintptr_t timeline_enter(const struct observed_call *call);
void timeline_leave(uintptr_t outer, uint64_t time, const char *arguments, const char *result, bool succeeded);

void timeline_name_kernel(uint64_t object, const char *name);
/* A copy that hb_sdma_copy() has started. The caller holds the stream's lock. */
COLD void timeline_add_copy(const struct stream *stream, const void *to, const void *from, size_t size,
                            struct hb_signal *done);

/* Notes the times of all work that has ended, now. */
void timeline_flush(void);
