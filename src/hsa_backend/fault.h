/* GPU faults. ROCr aborts on one unless somebody listens; we listen, mark the GPU lost and wake whoever waits. */
#pragma once

#include "hsa_backend/agent.h"

struct hb_fault {
    struct hb_agent *agent;
    const char *cause;
    bool has_address;
    uint64_t address; /* the driver may report only the page */
};

/* `report` runs on a thread of ROCr, once for each lost GPU, before any waiter learns of the fault. */
enum hb_status hb_fault_listen(void (*report)(const struct hb_fault *fault));
