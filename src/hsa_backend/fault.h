/* GPU faults. ROCr aborts on one unless somebody listens; we listen, mark the GPU lost and wake whoever waits. */
#pragma once

#include "hsa_backend/agent.h"

enum {
    HB_FAULT_KERNELS = 8
};

struct hb_fault {
    struct hb_agent *agent;
    const char *cause;
    bool has_address;
    uint64_t address;                   /* the driver may report only the page */
    uint64_t kernels[HB_FAULT_KERNELS]; /* the kernel objects in flight, likeliest first */
    unsigned kernel_count;
    bool more_kernels;
};

/*
 * `report` runs on a thread of ROCr's or ours, once for each lost GPU, before any waiter learns of the fault. It gives
 * false for a GPU that is no device of the program's, whose fault is then left to whoever else uses ROCr.
 */
enum hb_status hb_fault_listen(bool (*report)(const struct hb_fault *fault));
