/* What one node of a graph does. It is checked when it is made, and owns copies of all that it points to. */
#pragma once

#include "ctx/copy/copy.h"
#include "ctx/launch/launch.h"

struct graph;
struct graph_memory;

struct kernel_work {
    struct launch launch;   /* its arguments are packed, behind `pointers` */
    void **pointers;        /* room for a pointer to each argument, for the program to look through */
    hipFunction_t function; /* tells whether `launch.function` is still loaded */
    const void *named;      /* how the program named the kernel: that, or its address on the host */
    int cooperative;
    int priority;
    hipAccessPolicyWindow window;
};

struct copy_work {
    struct box_copy box;
    hipMemcpy3DParms described; /* as the program reads it back */
};

struct fill_work {
    struct hb_pitched to;
    struct hb_extent extent;
    uint32_t pattern;
    hipMemsetParams described;
};

struct memory_work {
    struct graph_memory *memory;
    hipMemAllocNodeParams described; /* of an allocation */
};

struct work {
    hipGraphNodeType type; /* copies of symbols are hipGraphNodeTypeMemcpy */
    struct device *device; /* where it must run, or NULL for anywhere */
    union {
        struct kernel_work kernel;
        struct copy_work copy;
        struct fill_work fill;
        struct memory_work memory;
        hipHostNodeParams host;
        hipBatchMemOpNodeParams batch;
        hipEvent_t event;
        struct graph *child;
    };
};

#define WORK_EMPTY ((struct work){.type = hipGraphNodeTypeEmpty})
#define graph_out_of_memory() error_report(hipErrorOutOfMemory, "out of host memory for a graph")

/* These set `*work` only if they succeed. `device` is where the work runs if its memory does not decide that. */
hipError_t work_kernel(struct work *work, const struct launch *launch);
hipError_t work_copy(struct work *work, struct device *device, const struct box_copy *box);
hipError_t work_fill(struct work *work, struct device *device, struct hb_pitched to, uint32_t pattern,
                     struct hb_extent extent);
hipError_t work_batch(struct work *work, struct device *device, const hipBatchMemOpNodeParams *batch);
hipError_t work_event(struct work *work, hipGraphNodeType type, hipEvent_t handle);
/* Takes over the reference to `memory`, even if it fails. `described` is NULL for a free. */
hipError_t work_memory(struct work *work, struct graph_memory *memory, const hipMemAllocNodeParams *described);

/* As work_duplicate() and work_clear() of graph.h, for any work but a child graph. */
hipError_t work_duplicate_flat(struct work *work, const struct work *original);
void work_clear_flat(struct work *work);
/* Copies `other` into the memory that `work` has, where the first of these says that it can. */
bool work_can_overwrite(const struct work *work, const struct work *other);
/* Gives false if a kernel's shape and arguments were the same already. */
bool work_overwrite(struct work *work, const struct work *other);

void kernel_work_copy_attributes(struct kernel_work *to, const struct kernel_work *from);

/* Fails for a kernel whose module has gone. */
hipError_t work_check_loaded(const struct work *work);
/* Queues any work but a child graph. */
hipError_t work_submit(struct stream *stream, const struct work *work);
