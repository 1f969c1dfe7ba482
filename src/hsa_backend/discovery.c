/* Finds the GPUs, and fills in what agent.h says of each. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "hsa_backend/features.h"
#include "hsa_backend/rocr.h"
#include "util/log.h"
#include "util/options.h"

enum {
    MAX_CPUS = 64
};

struct census {
    hsa_agent_t gpus[HB_MAX_AGENTS];
    unsigned gpu_count;
    struct cpu {
        hsa_agent_t agent;
        uint64_t pools[HB_MEMORY_KINDS];
    } cpus[MAX_CPUS];
    unsigned cpu_count;
};

static uint32_t pool_value(hsa_amd_memory_pool_t pool, hsa_amd_memory_pool_info_t attribute)
{
    uint32_t value = 0;
    hsa_amd_memory_pool_get_info(pool, attribute, &value);
    return value;
}

static hsa_status_t note_host_pool(hsa_amd_memory_pool_t pool, void *data)
{
    uint64_t *pools = data;
    if (pool_value(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT) != HSA_AMD_SEGMENT_GLOBAL)
        return HSA_STATUS_SUCCESS;
    uint32_t flags = pool_value(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS);
    if (flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_KERNARG_INIT)
        pools[HB_MEMORY_HOST_UNCACHED] = pool.handle;
    else if (flags == HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED)
        pools[HB_MEMORY_HOST] = pool.handle;
    else if (flags == HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED)
        pools[HB_MEMORY_HOST_COARSE] = pool.handle;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t note_device_pool(hsa_amd_memory_pool_t pool, void *data)
{
    struct hb_agent *agent = data;
    uint32_t segment = pool_value(pool, HSA_AMD_MEMORY_POOL_INFO_SEGMENT);
    if (segment == HSA_AMD_SEGMENT_GROUP)
        hsa_amd_memory_pool_get_info(pool, HSA_AMD_MEMORY_POOL_INFO_SIZE, &agent->info.lds_size);
    if (segment != HSA_AMD_SEGMENT_GLOBAL)
        return HSA_STATUS_SUCCESS;
    uint32_t flags = pool_value(pool, HSA_AMD_MEMORY_POOL_INFO_GLOBAL_FLAGS);
    if (flags & ROCR_POOL_EXTENDED_FINE_GRAINED)
        agent->pools[HB_MEMORY_DEVICE_UNCACHED] = pool.handle;
    else if (flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED)
        agent->pools[HB_MEMORY_DEVICE_FINE] = pool.handle;
    else
        agent->pools[HB_MEMORY_DEVICE] = pool.handle;
    return HSA_STATUS_SUCCESS;
}

static void note_cpu(struct census *census, hsa_agent_t agent)
{
    struct cpu cpu = {.agent = agent};
    hsa_amd_agent_iterate_memory_pools(agent, note_host_pool, cpu.pools);
    size_t size = 0;
    if (cpu.pools[HB_MEMORY_HOST_UNCACHED])
        hsa_amd_memory_pool_get_info((hsa_amd_memory_pool_t){cpu.pools[HB_MEMORY_HOST_UNCACHED]},
                                     HSA_AMD_MEMORY_POOL_INFO_SIZE, &size);
    if (!size)
        return; /* a NUMA node with no memory */
    /* A missing kind is served by the next more coherent one. */
    if (!cpu.pools[HB_MEMORY_HOST])
        cpu.pools[HB_MEMORY_HOST] = cpu.pools[HB_MEMORY_HOST_UNCACHED];
    if (!cpu.pools[HB_MEMORY_HOST_COARSE])
        cpu.pools[HB_MEMORY_HOST_COARSE] = cpu.pools[HB_MEMORY_HOST];
    census->cpus[census->cpu_count++] = cpu;
}

static hsa_status_t note_agent(hsa_agent_t agent, void *data)
{
    struct census *census = data;
    hsa_device_type_t type = HSA_DEVICE_TYPE_DSP;
    hsa_agent_get_info(agent, HSA_AGENT_INFO_DEVICE, &type);
    if (type == HSA_DEVICE_TYPE_CPU && census->cpu_count < MAX_CPUS)
        note_cpu(census, agent);
    else if (type == HSA_DEVICE_TYPE_GPU && census->gpu_count < HB_MAX_AGENTS)
        census->gpus[census->gpu_count++] = agent;
    else if (type == HSA_DEVICE_TYPE_GPU)
        log_always("using only the first %d GPUs; ROCR_VISIBLE_DEVICES selects others", HB_MAX_AGENTS);
    return HSA_STATUS_SUCCESS;
}

/* Newer ROCr lists generic targets after the processor's own. */
static hsa_status_t note_first_isa(hsa_isa_t isa, void *data)
{
    struct hb_agent_info *info = data;
    uint32_t length = 0;
    if (hsa_isa_get_info_alt(isa, HSA_ISA_INFO_NAME_LENGTH, &length) == HSA_STATUS_SUCCESS &&
        length < sizeof(info->isa))
        hsa_isa_get_info_alt(isa, HSA_ISA_INFO_NAME, info->isa);
    return HSA_STATUS_INFO_BREAK;
}

static void adopt_nearest_cpu(struct hb_agent *agent, const struct census *census)
{
    const struct cpu *nearest = &census->cpus[0];
    struct hb_link best = {.distance = UINT32_MAX, .atomics = true};
    for (unsigned i = 0; i < census->cpu_count; i++) {
        struct hb_link link;
        hsa_amd_memory_pool_t pool = {census->cpus[i].pools[HB_MEMORY_HOST]};
        if (rocr_pool_link(rocr_agent(agent), pool, &link) && link.distance < best.distance) {
            nearest = &census->cpus[i];
            best = link;
        }
    }
    agent->cpu = nearest->agent.handle;
    agent->info.host_atomics = best.atomics;
    memcpy(agent->pools, nearest->pools, sizeof(agent->pools));
}

static void read_attributes(struct hb_agent *agent)
{
    struct hb_agent_info *info = &agent->info;
    hsa_profile_t profile = HSA_PROFILE_BASE;
    const struct {
        int attribute;
        void *value;
    } attributes[] = {
        {HSA_AGENT_INFO_NAME, info->processor},
        {HSA_AGENT_INFO_PROFILE, &profile},
        {HSA_AGENT_INFO_WAVEFRONT_SIZE, &info->wave_size},
        {HSA_AGENT_INFO_WORKGROUP_MAX_SIZE, &info->max_block_size},
        {HSA_AGENT_INFO_WORKGROUP_MAX_DIM, info->max_block},
        {HSA_AGENT_INFO_CACHE_SIZE, info->cache_sizes},
        {HSA_AGENT_INFO_QUEUE_MAX_SIZE, &info->max_queue_packets},
        {HSA_AMD_AGENT_INFO_PRODUCT_NAME, info->product},
        {HSA_AMD_AGENT_INFO_UUID, info->uuid},
        {HSA_AMD_AGENT_INFO_COMPUTE_UNIT_COUNT, &info->all_units},
        {HSA_AMD_AGENT_INFO_COOPERATIVE_COMPUTE_UNIT_COUNT, &info->cooperative_units},
        {HSA_AMD_AGENT_INFO_MAX_WAVES_PER_CU, &info->waves_per_unit},
        {HSA_AMD_AGENT_INFO_MAX_CLOCK_FREQUENCY, &info->clock_mhz},
        {HSA_AMD_AGENT_INFO_MEMORY_MAX_FREQUENCY, &info->memory_clock_mhz},
        {HSA_AMD_AGENT_INFO_MEMORY_WIDTH, &info->memory_width},
        {HSA_AMD_AGENT_INFO_DOMAIN, &info->pci_domain},
        {HSA_AMD_AGENT_INFO_BDFID, &info->pci_location},
        {HSA_AMD_AGENT_INFO_ASIC_REVISION, &info->asic_revision},
        {HSA_AMD_AGENT_INFO_COOPERATIVE_QUEUES, &info->cooperative},
    };
    for (size_t i = 0; i < ARRAY_SIZE(attributes); i++)
        hsa_agent_get_info(rocr_agent(agent), (hsa_agent_info_t)attributes[i].attribute, attributes[i].value);
    hsa_agent_iterate_isas(rocr_agent(agent), note_first_isa, info);
    info->integrated = profile == HSA_PROFILE_FULL;
    hb_parse_processor(info->processor, &info->major, &info->minor, &info->stepping);
}

/* Sets the bits of `wanted` that stand for a multiprocessor, or all such bits, and gives their number. */
static uint32_t fill_mask(struct hb_agent_info *info, const uint32_t *wanted)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < min_u64(info->all_units, HB_MAX_COMPUTE_UNITS) / hb_units_in_multiprocessor(info); i++) {
        uint32_t bit = wanted ? wanted[i / 32] >> i % 32 & 1 : 1;
        info->multiprocessor_mask[i / 32] |= bit << i % 32;
        count += bit;
    }
    return count;
}

/* As in AMD's runtime, a mask that leaves no unit is taken for none. */
static void apply_unit_mask(struct hb_agent_info *info)
{
    _Static_assert(sizeof(options.unit_mask) == sizeof(info->multiprocessor_mask), "one is made from the other");
    uint32_t left = fill_mask(info, options.unit_mask);
    if (!left)
        fill_mask(info, NULL);
    info->compute_units = left ? left * hb_units_in_multiprocessor(info) : info->all_units;
    info->cooperative_units = (uint32_t)min_u64(info->cooperative_units, info->compute_units);
}

/*
 * An APU's pool may have the size of the firmware's small carve-out, or of half the host's memory, while the driver
 * serves it from its own larger share of the host's. What the driver says it can give is then the device's size.
 */
static void widen_shared_memory(struct hb_agent *agent)
{
    struct hb_features features;
    size_t available = 0;
    hb_features_read(agent, &features);
    if (features.shares_host_memory && hb_agent_free_memory(agent, &available))
        agent->info.memory_size = max_u64(agent->info.memory_size, available);
}

static void describe(struct hb_agent *agent, const struct census *census)
{
    read_attributes(agent);
    apply_unit_mask(&agent->info);
    adopt_nearest_cpu(agent, census);
    hsa_amd_agent_iterate_memory_pools(rocr_agent(agent), note_device_pool, agent);
    if (!agent->pools[HB_MEMORY_DEVICE])
        agent->pools[HB_MEMORY_DEVICE] = agent->pools[HB_MEMORY_HOST_COARSE]; /* an APU with no memory of its own */

    hsa_amd_memory_pool_t memory = rocr_pool(agent, HB_MEMORY_DEVICE);
    hsa_amd_memory_pool_get_info(memory, HSA_AMD_MEMORY_POOL_INFO_SIZE, &agent->info.memory_size);
    widen_shared_memory(agent);
    agent->info.large_bar = rocr_pool_reachable((hsa_agent_t){agent->cpu}, memory);
    hb_quirks_choose(&agent->info, &agent->quirks);
    agent->signals.agent = agent;
}

static enum hb_status explain_no_gpu(void)
{
    static const char hint[] = "`hip-run -- PROGRAM` runs a program on the virtual GPU";
    if (rocr_explain_unknown_target())
        return HB_NO_DEVICE;

    int kfd = open("/dev/kfd", O_RDWR | O_CLOEXEC);
    const char *filter = getenv("ROCR_VISIBLE_DEVICES");

    if (kfd < 0 && errno == ENOENT)
        log_error("no AMD GPU: /dev/kfd does not exist, so the amdgpu driver is not loaded or a container hides it. %s",
                  hint);
    else if (kfd < 0)
        log_error("no AMD GPU: cannot open /dev/kfd (%s); access usually needs the group \"render\". %s",
                  strerror(errno), hint);
    else if (filter)
        log_error("no AMD GPU: ROCr sees none with ROCR_VISIBLE_DEVICES=\"%s\". %s", filter, hint);
    else
        log_error(
            "no AMD GPU: the driver is there, but ROCr found no GPU that it supports and may open in /dev/dri. %s",
            hint);
    if (kfd >= 0)
        close(kfd);
    return HB_NO_DEVICE;
}

enum hb_status hb_agents_discover(void)
{
    struct census census = {0};
    if (hsa_init() != HSA_STATUS_SUCCESS || hsa_iterate_agents(note_agent, &census) != HSA_STATUS_SUCCESS ||
        !census.gpu_count || !census.cpu_count)
        return explain_no_gpu();

    hb_agents = calloc(census.gpu_count, sizeof(*hb_agents));
    if (!hb_agents)
        return HB_NO_MEMORY;
    for (unsigned i = 0; i < census.gpu_count; i++) {
        hb_agents[i].index = i;
        hb_agents[i].handle = census.gpus[i].handle;
        describe(&hb_agents[i], &census);
    }
    hb_agent_count = census.gpu_count;
    return rocr_check(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY, &hb_ticks_per_second),
                      "read the clock's rate");
}
