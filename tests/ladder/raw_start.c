/* The least that a program on raw HSA does before its first kernel: it starts ROCr and makes a queue. */
#include <hsa/hsa.h>

static hsa_status_t make_queue(hsa_agent_t agent, void *queue)
{
    hsa_device_type_t type;
    hsa_status_t status = hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
    if (status != HSA_STATUS_SUCCESS || type != HSA_DEVICE_TYPE_GPU)
        return status;
    return hsa_queue_create(agent, 64, HSA_QUEUE_TYPE_MULTI, NULL, NULL, UINT32_MAX, UINT32_MAX, queue);
}

int main(void)
{
    hsa_queue_t *queue = NULL;
    return hsa_init() == HSA_STATUS_SUCCESS && hsa_iterate_agents(make_queue, &queue) == HSA_STATUS_SUCCESS && queue
               ? 0
               : 1;
}
