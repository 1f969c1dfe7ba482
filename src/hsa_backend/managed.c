#include "hsa_backend/managed.h"

#include <sys/mman.h>

#include "hsa_backend/rocr.h"
#include "hsa_backend/signal.h"

bool hb_managed_migrates(void)
{
    bool supported = false;
    hsa_system_get_info(HSA_AMD_SYSTEM_INFO_SVM_SUPPORTED, &supported);
    return supported;
}

enum hb_status hb_managed_allocate(struct hb_agent *agent, size_t size, hb_agent_set users, void **memory)
{
    if (!hb_managed_migrates())
        return hb_memory_allocate(agent, HB_MEMORY_HOST, size, users, memory);

    *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (*memory == MAP_FAILED)
        return HB_NO_MEMORY;
    /* The driver maps and migrates a huge page as one, so kernels miss their TLB and fault far less often. */
    madvise(*memory, size, MADV_HUGEPAGE);
    hsa_amd_svm_attribute_pair_t access[HB_MAX_AGENTS];
    size_t count = 0;
    for (; users; users &= users - 1)
        access[count++] = (hsa_amd_svm_attribute_pair_t){HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE,
                                                         hb_agents[__builtin_ctzll(users)].handle};
    enum hb_status status = rocr_check(hsa_amd_svm_attributes_set(*memory, size, access, count), "map managed memory");
    if (status != HB_OK)
        munmap(*memory, size);
    return status;
}

void hb_managed_free(void *memory, size_t size)
{
    if (hb_managed_migrates())
        munmap(memory, size);
    else
        hb_memory_free(memory);
}

enum hb_status hb_managed_advise(void *memory, size_t size, enum hb_advice advice, bool set,
                                 const struct hb_agent *agent, bool on_cpu)
{
    uint64_t place = on_cpu ? agent->cpu : agent->handle;
    hsa_amd_svm_attribute_pair_t pairs[] = {
        [HB_ADVICE_READ_MOSTLY] = {HSA_AMD_SVM_ATTRIB_READ_MOSTLY, set},
        [HB_ADVICE_PREFERRED_PLACE] = {HSA_AMD_SVM_ATTRIB_PREFERRED_LOCATION, set ? place : 0},
        [HB_ADVICE_ACCESSED_BY] = {set ? HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE_IN_PLACE
                                       : HSA_AMD_SVM_ATTRIB_AGENT_ACCESSIBLE,
                                   place},
        [HB_ADVICE_COARSE_GRAIN] = {HSA_AMD_SVM_ATTRIB_GLOBAL_FLAG, set ? HSA_AMD_SVM_GLOBAL_FLAG_COARSE_GRAINED
                                                                        : HSA_AMD_SVM_GLOBAL_FLAG_FINE_GRAINED},
    };
    if (!hb_managed_migrates() || (advice == HB_ADVICE_COARSE_GRAIN && !agent->quirks.cached_host_memory_ok))
        return HB_OK;
    return rocr_check(hsa_amd_svm_attributes_set(memory, size, &pairs[advice], 1), "advise the driver");
}

enum hb_status hb_managed_move(void *memory, size_t size, struct hb_agent *agent, bool on_cpu)
{
    struct hb_signal *moved = hb_signal_take_latch(agent);
    if (!moved)
        return HB_NO_RESOURCES;
    hsa_agent_t place = {on_cpu ? agent->cpu : agent->handle};
    enum hb_status status =
        rocr_check(hsa_amd_svm_prefetch_async(memory, size, place, 0, NULL, rocr_signal(moved)), "move managed memory");
    if (status == HB_OK)
        status = hb_signal_wait(moved, HB_WAIT_SLEEP, HB_FOREVER);
    /* If the GPU was lost meanwhile, ROCr may still complete it, so it must not be used again. */
    if (hb_agent_fault(agent) == HB_OK)
        hb_signal_release(moved);
    return status;
}
