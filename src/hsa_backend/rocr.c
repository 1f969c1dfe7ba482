#include "hsa_backend/rocr.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "hsa_backend/topology.h"
#include "util/log.h"

enum {
    MAX_HOPS = 8
};

const char *rocr_status_text(hsa_status_t status)
{
    const char *text = NULL;
    return hsa_status_string(status, &text) == HSA_STATUS_SUCCESS && text ? text : "an unknown status";
}

enum hb_status rocr_failure(hsa_status_t status, const char *action)
{
    log_error("cannot %s: ROCr says %s", action, rocr_status_text(status));
    switch (status) {
    case HSA_STATUS_ERROR_OUT_OF_RESOURCES:
    case HSA_STATUS_ERROR_INVALID_ALLOCATION:
        return HB_NO_MEMORY;
    case HSA_STATUS_ERROR_INVALID_ARGUMENT:
        return HB_INVALID;
    case HSA_STATUS_ERROR_INVALID_CODE_OBJECT:
    case HSA_STATUS_ERROR_INVALID_ISA_NAME:
    case HSA_STATUS_ERROR_VARIABLE_UNDEFINED:
        return HB_BAD_IMAGE;
    case HSA_STATUS_ERROR_INCOMPATIBLE_ARGUMENTS:
        return HB_NO_CODE;
    default:
        return HB_FAILED;
    }
}

bool rocr_explain_unknown_target(void)
{
    /* With this set, ROCr takes every GPU for the target that it names. */
    if (getenv("HSA_OVERRIDE_GFX_VERSION"))
        return false;

    /* The driver's number for a target is 110501 for gfx1151, say, and 0 for a CPU. */
    long version;
    for (unsigned node = 0; (version = topology_number(node, "properties", "gfx_target_version ")) >= 0; node++) {
        char isa[64];
        Dl_info rocr = {.dli_fname = "libhsa-runtime64.so.1"};

        snprintf(isa, sizeof(isa), "amdgcn-amd-amdhsa--gfx%ld%lx%lx", version / 10000, version / 100 % 100,
                 version % 100);
        if (version == 0 || hsa_isa_from_name(isa, &(hsa_isa_t){0}) != HSA_STATUS_ERROR_INVALID_ISA_NAME)
            continue;
        dladdr(hsa_isa_from_name, &rocr);
        log_error("no usable GPU: this ROCr (%s) is too old for %s. Install a newer libhsa-runtime64.so.1 (Debian's "
                  "libhsa-runtime64-1, AMD's hsa-rocr or conda-forge's rocr-runtime), and put its folder in "
                  "LD_LIBRARY_PATH",
                  rocr.dli_fname, strstr(isa, "gfx"));
        return true;
    }
    return false;
}

bool rocr_pool_reachable(hsa_agent_t agent, hsa_amd_memory_pool_t pool)
{
    hsa_amd_memory_pool_access_t access = HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
    hsa_amd_agent_memory_pool_get_info(agent, pool, HSA_AMD_AGENT_MEMORY_POOL_INFO_ACCESS, &access);
    return access != HSA_AMD_MEMORY_POOL_ACCESS_NEVER_ALLOWED;
}

bool rocr_pool_link(hsa_agent_t agent, hsa_amd_memory_pool_t pool, struct hb_link *link)
{
    hsa_amd_memory_pool_link_info_t hops[MAX_HOPS] = {0};
    *link = (struct hb_link){.atomics = true};
    hsa_amd_agent_memory_pool_get_info(agent, pool, HSA_AMD_AGENT_MEMORY_POOL_INFO_NUM_LINK_HOPS, &link->hops);
    if (link->hops == 0 || link->hops > MAX_HOPS ||
        hsa_amd_agent_memory_pool_get_info(agent, pool, HSA_AMD_AGENT_MEMORY_POOL_INFO_LINK_INFO, hops))
        return false;
    link->type = hops[0].link_type;
    for (uint32_t i = 0; i < link->hops; i++) {
        link->distance += hops[i].numa_distance;
        link->atomics &= hops[i].atomic_support_32bit && hops[i].atomic_support_64bit;
    }
    return true;
}
