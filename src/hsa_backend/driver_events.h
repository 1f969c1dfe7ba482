/*
 * Faults and resets straight from the kernel driver. ROCr listens for only one memory fault in a process, and its
 * version 5.2.3 for no reset at all; the driver tells every listener of each.
 */
#pragma once

#include "hsa_backend/agent.h"

struct driver_event {
    struct hb_agent *agent;
    enum {
        DRIVER_FAULT,
        DRIVER_FAULT_SOMEWHERE, /* a memory fault whose address and reasons the driver has not kept */
        DRIVER_RESET,
    } kind;
    uint64_t address;
    uint32_t reasons; /* hsa_amd_memory_fault_reason_t */
};

/*
 * Calls `handle` on a thread of its own from here on, maybe more than once for one event. Where the driver refuses,
 * ROCr's reports have to do.
 */
void driver_events_listen(void (*handle)(const struct driver_event *event));
