/*
 * ROCr itself, for the backend's own source files: the other headers here hold HSA objects as plain integers, so that
 * no HSA header reaches the layers above. We build against 5.2.3's interface; later additions are named here.
 */
#pragma once

#include <hsa/amd_hsa_queue.h>
#include <hsa/amd_hsa_signal.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#include "hsa_backend/agent_info.h"
#include "hsa_backend/status.h"

struct hb_agent;

enum {
    ROCR_AGENT_INFO_MEMORY_AVAILABLE = 0xA015,
    ROCR_POOL_EXTENDED_FINE_GRAINED = 8,
    ROCR_ALLOCATE_FINE_GRAINED = 1,
    ROCR_ALLOCATE_CONTIGUOUS = 2,
    ROCR_ALLOCATE_EXECUTABLE = 4,
    ROCR_ALLOCATE_UNCACHED = 8,
    ROCR_EVENT_HARDWARE_EXCEPTION = 1,
};

/* Logs "cannot <action>: <ROCr's words>" and translates the status. */
COLD enum hb_status rocr_failure(hsa_status_t status, const char *action);

static inline enum hb_status rocr_check(hsa_status_t status, const char *action)
{
    return likely(status == HSA_STATUS_SUCCESS) ? HB_OK : rocr_failure(status, action);
}

/* ROCr's own types for the handles in a struct hb_agent and a struct hb_signal. */
#define rocr_agent(agent) ((hsa_agent_t){(agent)->handle})
#define rocr_pool(agent, kind) ((hsa_amd_memory_pool_t){(agent)->pools[kind]})
#define rocr_signal(signal) ((hsa_signal_t){(signal)->handle})

bool rocr_pool_reachable(hsa_agent_t agent, hsa_amd_memory_pool_t pool);
/* False when there is no path from the agent to the pool. */
bool rocr_pool_link(hsa_agent_t agent, hsa_amd_memory_pool_t pool, struct hb_link *link);

/* What ROCr is asked for, to get a kind of memory. */
struct rocr_source {
    hsa_amd_memory_pool_t pool;
    uint32_t flags;
};

struct rocr_source rocr_source_of(const struct hb_agent *agent, enum hb_memory_kind kind);

const char *rocr_status_text(hsa_status_t status);

/* Says so, and gives true, if the driver has a GPU whose target this ROCr does not know. */
COLD bool rocr_explain_unknown_target(void);

/* The callback for hsa_queue_create(); `data` is the struct hb_queue. */
void rocr_queue_error(hsa_status_t status, hsa_queue_t *ring, void *data);
