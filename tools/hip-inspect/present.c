#include "hip-inspect/present.h"

#include <hsa/hsa.h>

#include "codeobj/target.h"
#include "common/cli.h"
#include "common/probe.h"
#include "common/virtual_target.h"

/* Takes only an agent's first ISA, which is the processor's own. Newer ROCr lists generic targets after it. */
static hsa_status_t add_isa(hsa_isa_t isa, void *verdicts)
{
    char name[CO_TARGET_SIZE] = {0};
    uint32_t length = 0;

    if (hsa_isa_get_info_alt(isa, HSA_ISA_INFO_NAME_LENGTH, &length) == HSA_STATUS_SUCCESS && length < sizeof(name) &&
        hsa_isa_get_info_alt(isa, HSA_ISA_INFO_NAME, name) == HSA_STATUS_SUCCESS)
        verdicts_add(verdicts, co_target_of_name(name));
    return HSA_STATUS_INFO_BREAK;
}

static hsa_status_t add_agent(hsa_agent_t agent, void *verdicts)
{
    hsa_device_type_t type;

    if (hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type) == HSA_STATUS_SUCCESS && type == HSA_DEVICE_TYPE_GPU)
        hsa_agent_iterate_isas(agent, add_isa, verdicts);
    return HSA_STATUS_SUCCESS;
}

void present_gpus_add(struct verdicts *verdicts)
{
    struct probe_reason reason;
    bool has_driver = probe_on_virtual_gpu() || probe_amd_gpu("", &reason);

    if (has_driver && hsa_init() == HSA_STATUS_SUCCESS) {
        hsa_iterate_agents(add_agent, verdicts);
        hsa_shut_down();
    }
    if (verdicts->count > 0)
        return;

    verdicts->source = GPUS_VIRTUAL;
    verdicts->why_no_gpu = cli_format("%s", has_driver ? "ROCr finds none; it may be older than the GPU" : reason.text);
    for (size_t i = 0; i < chip_count; i++) {
        char *target = virtual_target_id(&chips[i]);
        verdicts_add(verdicts, target);
        free(target);
    }
}
