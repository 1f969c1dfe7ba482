#include "pretend.h"

#include <dlfcn.h>
#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

enum {
    AGENT_MEMORY_AVAILABLE = 0xA015,
    AGENT_MEMORY_PROPERTIES = 0xA114,
    APU_BIT = 2,
};

struct pretend pretend;

hsa_status_t hsa_system_get_info(hsa_system_info_t attribute, void *value)
{
    if (!pretend.xnack || attribute != HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT)
        return ((__typeof__(hsa_system_get_info) *)dlsym(RTLD_NEXT, __func__))(attribute, value);
    *(bool *)value = true;
    return HSA_STATUS_SUCCESS;
}

hsa_status_t hsa_agent_get_info(hsa_agent_t agent, hsa_agent_info_t attribute, void *value)
{
    if (pretend.apu && (int)attribute == AGENT_MEMORY_PROPERTIES)
        *(uint8_t *)value = APU_BIT;
    else if (pretend.available_bytes && (int)attribute == AGENT_MEMORY_AVAILABLE)
        *(uint64_t *)value = pretend.available_bytes;
    else if (pretend.cooperative_units && (int)attribute == HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT)
        *(uint32_t *)value = pretend.cooperative_units;
    else
        return ((__typeof__(hsa_agent_get_info) *)dlsym(RTLD_NEXT, __func__))(agent, attribute, value);
    return HSA_STATUS_SUCCESS;
}
