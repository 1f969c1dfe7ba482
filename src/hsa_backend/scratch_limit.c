#include "hsa_backend/scratch_limit.h"

#include <dlfcn.h>

#include "hsa_backend/rocr.h"

enum {
    AGENT_SCRATCH_LIMIT_MAX = 0xA116,
    AGENT_SCRATCH_LIMIT_CURRENT = 0xA117,
};

typedef hsa_status_t set_function(hsa_agent_t agent, size_t bytes);

enum hb_status hb_scratch_limits(const struct hb_agent *agent, uint64_t *current, uint64_t *most)
{
    bool refused = hsa_agent_get_info(rocr_agent(agent), (hsa_agent_info_t)AGENT_SCRATCH_LIMIT_CURRENT, current) ||
                   hsa_agent_get_info(rocr_agent(agent), (hsa_agent_info_t)AGENT_SCRATCH_LIMIT_MAX, most);
    return refused ? HB_UNSUPPORTED : HB_OK;
}

enum hb_status hb_scratch_limit_set(const struct hb_agent *agent, size_t bytes)
{
    set_function *set = (set_function *)dlsym(RTLD_DEFAULT, "hsa_amd_agent_set_async_scratch_limit");
    if (!set)
        return HB_UNSUPPORTED;
    return rocr_check(
        set(rocr_agent(agent), bytes),
        "set the limit of scratch memory, which needs gfx94x or gfx95x with recent firmware, and at most its maximum");
}
