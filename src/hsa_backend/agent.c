#include "hsa_backend/agent.h"

#include "hsa_backend/rocr.h"

struct hb_agent *hb_agents;
unsigned hb_agent_count;
uint64_t hb_ticks_per_second;

bool hb_agent_can_reach(const struct hb_agent *agent, const struct hb_agent *owner)
{
    return rocr_pool_reachable(rocr_agent(agent), rocr_pool(owner, HB_MEMORY_DEVICE));
}

bool hb_agent_link(const struct hb_agent *agent, const struct hb_agent *owner, struct hb_link *link)
{
    return rocr_pool_link(rocr_agent(agent), rocr_pool(owner, HB_MEMORY_DEVICE), link);
}

bool hb_agent_free_memory(const struct hb_agent *agent, size_t *bytes)
{
    uint64_t available = 0;
    if (hsa_agent_get_info(rocr_agent(agent), (hsa_agent_info_t)ROCR_AGENT_INFO_MEMORY_AVAILABLE, &available))
        return false;
    *bytes = available;
    return true;
}
