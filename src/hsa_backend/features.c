#include "hsa_backend/features.h"

#include <dlfcn.h>
#include <hsa/hsa_ext_image.h>

#include "hsa_backend/rocr.h"

/* Attributes that came after ROCr 5.2.3, which refuses them and leaves the value alone. */
enum {
    AGENT_TIMESTAMP_FREQUENCY = 0xA016,
    AGENT_DIES = 0xA111,
    AGENT_MEMORY_PROPERTIES = 0xA114,
    AGENT_SCRATCH_LIMIT_MAX = 0xA116,
    AGENT_SCRATCH_LIMIT_CURRENT = 0xA117,
    SYSTEM_DMABUF_SUPPORTED = 0x204,
    SYSTEM_VIRTUAL_MEMORY = 0x205,
};

static void ask(const struct hb_agent *agent, int attribute, void *value)
{
    hsa_agent_get_info(rocr_agent(agent), (hsa_agent_info_t)attribute, value);
}

void hb_features_read(const struct hb_agent *agent, struct hb_features *features)
{
    uint8_t memory_properties[8] = {0};

    /* gfx90a and the cards before it have a 25 MHz reference clock, and later ones 100 MHz. */
    bool slow_clock = agent->info.major < 9 || (agent->info.major == 9 && agent->info.minor == 0);
    *features = (struct hb_features){.wall_clock_hz = slow_clock ? 25000000 : 100000000, .dies = 1};

    ask(agent, AGENT_TIMESTAMP_FREQUENCY, &features->wall_clock_hz);
    ask(agent, HSA_AMD_AGENT_INFO_HDP_FLUSH, features->hdp_flush);
    ask(agent, HSA_AMD_AGENT_INFO_SVM_DIRECT_HOST_ACCESS, &features->host_reaches_managed_memory);
    ask(agent, AGENT_MEMORY_PROPERTIES, memory_properties);
    ask(agent, HSA_AMD_AGENT_INFO_CHIP_ID, &features->chip_id);
    ask(agent, AGENT_DIES, &features->dies);
    hsa_agent_get_info((hsa_agent_t){agent->cpu}, HSA_AGENT_INFO_NODE, &features->nearest_node);
    hsa_system_get_info(HSA_AMD_SYSTEM_INFO_SVM_ACCESSIBLE_BY_DEFAULT, &features->reaches_pageable_memory);
    hsa_system_get_info((hsa_system_info_t)SYSTEM_VIRTUAL_MEMORY, &features->virtual_memory);

    /* The header calls AGENT_IS_APU a mask of 1, and ROCr uses it as the number of a bit. */
    features->shares_host_memory = agent->info.integrated || (memory_properties[0] & 2);
}

void hb_image_limits_read(const struct hb_agent *agent, struct hb_image_limits *limits)
{
    *limits = (struct hb_image_limits){0};
    ask(agent, HSA_EXT_AGENT_INFO_IMAGE_1DB_MAX_ELEMENTS, &limits->buffer);
    ask(agent, HSA_EXT_AGENT_INFO_IMAGE_1D_MAX_ELEMENTS, &limits->size_1d);
    ask(agent, HSA_EXT_AGENT_INFO_IMAGE_2D_MAX_ELEMENTS, limits->size_2d);
    ask(agent, HSA_EXT_AGENT_INFO_IMAGE_3D_MAX_ELEMENTS, limits->size_3d);
    ask(agent, HSA_EXT_AGENT_INFO_IMAGE_1DA_MAX_ELEMENTS, &limits->layered_1d);
    ask(agent, HSA_EXT_AGENT_INFO_IMAGE_2DA_MAX_ELEMENTS, limits->layered_2d);
    ask(agent, HSA_EXT_AGENT_INFO_IMAGE_ARRAY_MAX_LAYERS, &limits->layers);
}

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

typedef hsa_status_t export_function(const void *address, size_t size, int *descriptor, uint64_t *offset);

bool hb_dmabuf_works(void)
{
    bool supported = false;
    hsa_system_get_info((hsa_system_info_t)SYSTEM_DMABUF_SUPPORTED, &supported);
    return supported;
}

enum hb_status hb_dmabuf_export(const void *address, size_t size, int *descriptor, uint64_t *offset)
{
    export_function *export = (export_function *)dlsym(RTLD_DEFAULT, "hsa_amd_portable_export_dmabuf");
    return export ? rocr_check(export(address, size, descriptor, offset), "export a dma-buf") : HB_UNSUPPORTED;
}

bool hb_rdma_flush(const struct hb_agent *agent)
{
    hsa_amd_hdp_flush_t registers = {0};
    ask(agent, HSA_AMD_AGENT_INFO_HDP_FLUSH, &registers);
    volatile uint32_t *flush = registers.HDP_MEM_FLUSH_CNTL;
    if (!flush)
        return false;
    *flush = 1;
    /* PCIe keeps a read behind earlier writes, so this read returns once the GPU has taken the request. */
    (void)*flush;
    return true;
}
