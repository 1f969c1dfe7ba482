/* One time slice of a workgroup: the interpreter, and the device as the interpreter sees it. */
#pragma once

#include "gpu/dispatch.h"
#include "memory/buffer.h"

/* What one of the device's threads keeps from slice to slice. It starts as zeros, and must not move. */
struct slice_runner {
    struct isa_host host;
    struct isa_executor *executors[MAX_GPUS];
    uint64_t page_table_generation;
    struct workgroup *group;
    struct gpu *gpu;
    struct mapping recent;
    struct isa_fault fault;
    uint64_t instructions; /* Of the last slice. */
    bool synchronised;
};

enum slice_result {
    SLICE_ENDED,
    SLICE_WORKED,
    SLICE_WAITED, /* The waves ran a few instructions and slept: they are polling. */
    SLICE_FAULTED,
};

/* Called without the device's lock, but counted as running, so that sched_pause() waits for it. */
enum slice_result slice_run(struct slice_runner *runner, struct workgroup *group);
