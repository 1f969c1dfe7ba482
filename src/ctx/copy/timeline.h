/* Notes calls, kernels and copies for hip-run --trace. While RUNTIME_GATE_TRACE is clear, only names are noted. */
#pragma once

#include <stdbool.h>

#include "ctx/core/host_epoch.h"
#include "hip/hip_runtime_api.h"
#include "util/macros.h"

struct hb_signal;
struct stream;

/* Set once, by timeline_configure(). The functions after that one may be called only if it is true. */
extern bool timeline_on;

/* Opens the file that the environment names, if any. Does not touch the GPU. */
void timeline_configure(void);

/* Comes after the devices are found, and before any has a queue. */
hipError_t timeline_start(void);

/* A call in progress. It lives on the caller's stack. */
struct timeline_frame {
    struct timeline_call *call; /* NULL when the file is full */
    struct timeline_call *outer;
    uint64_t host_epoch;
};

void timeline_enter(struct timeline_frame *frame, const char *name, uint64_t time);
void timeline_leave(const struct timeline_frame *frame, uint64_t time, const char *arguments, const char *result,
                    bool succeeded);

void timeline_name_kernel(uint64_t object, const char *name);
/* A copy that hb_sdma_copy() has started. The caller holds the stream's lock. */
COLD void timeline_add_copy(const struct stream *stream, const void *to, const void *from, size_t size,
                            struct hb_signal *done);

/* Notes the times of all work that has ended, now. */
void timeline_flush(void);
