/* The real ROCm SMI library on the virtual GPU. The sizes are those of AMD's data sheets. */
#include "scenario.h"

#include <hsakmt.h>
#include <rocm_smi/rocm_smi.h>
#include <stdlib.h>
#include <unistd.h>

static uint64_t total_of(uint32_t device, rsmi_memory_type_t type)
{
    uint64_t bytes = 0;
    MUST(rsmi_dev_memory_total_get(device, type, &bytes));
    return bytes;
}

static uint64_t used_of(uint32_t device, rsmi_memory_type_t type)
{
    uint64_t bytes = 0;
    MUST(rsmi_dev_memory_usage_get(device, type, &bytes));
    return bytes;
}

/* A session of its own keeps other tests' memory out of the counts. */
static void start(uint32_t devices)
{
    uint32_t count = 0;
    REQUIRE(setsid() > 0);
    MUST(rsmi_init(0));
    MUST(rsmi_num_monitor_devices(&count));
    REQUIRE(count == devices);
}

static void *allocate_on(uint32_t device, uint64_t size)
{
    HsaSystemProperties system;
    void *memory = NULL;

    MUST(hsaKmtOpenKFD());
    MUST(hsaKmtAcquireSystemProperties(&system));
    MUST(hsaKmtAllocMemory(device + 1, size, (HsaMemFlags){.ui32 = {.NonPaged = 1, .CoarseGrain = 1}}, &memory));
    return memory;
}

static void cards_have_their_memory(int variant)
{
    static const uint64_t gibibytes[] = {64, 192, 288, 16, 24, 16};
    static const uint16_t ids[] = {0x740f, 0x74a1, 0x75a0, 0x73bf, 0x744c, 0x7550};
    uint16_t id = 0;

    (void)variant;
    start(COUNT_OF(ids));
    for (uint32_t i = 0; i < COUNT_OF(ids); i++) {
        MUST(rsmi_dev_id_get(i, &id));
        REQUIRE(id == ids[i] && total_of(i, RSMI_MEM_TYPE_VRAM) == gibibytes[i] * GIB);
    }
}

static void use_follows_allocations(int variant)
{
    (void)variant;
    start(2);
    void *memory = allocate_on(1, 40 * GIB);
    REQUIRE(used_of(0, RSMI_MEM_TYPE_VRAM) == 0 && used_of(1, RSMI_MEM_TYPE_VRAM) == 40 * GIB);

    pid_t watcher = fork();
    if (watcher == 0)
        _exit(used_of(1, RSMI_MEM_TYPE_VRAM) == 40 * GIB ? PASSES : WRONG_RESULT);
    MUST(status_of(watcher));
    MUST(hsaKmtFreeMemory(memory, 40 * GIB));
    REQUIRE(used_of(1, RSMI_MEM_TYPE_VRAM) == 0);
}

static void an_apu_uses_the_hosts_memory(int variant)
{
    uint64_t half_of_host = (uint64_t)sysconf(_SC_PHYS_PAGES) * 4 * KIB / 2;

    (void)variant;
    start(2);
    REQUIRE(total_of(0, RSMI_MEM_TYPE_VRAM) == 512 * MIB && half_of_host - total_of(0, RSMI_MEM_TYPE_GTT) < MIB);
    allocate_on(0, 600 * MIB);
    REQUIRE(used_of(0, RSMI_MEM_TYPE_VRAM) == 0 && used_of(0, RSMI_MEM_TYPE_GTT) >= 600 * MIB);
}

static void peers_are_linked(int wanted)
{
    RSMI_IO_LINK_TYPE type = RSMI_IOLINK_TYPE_UNDEFINED;
    uint64_t hops = 0;
    uint64_t weight = 0;
    bool is_xgmi = wanted == RSMI_IOLINK_TYPE_XGMI;

    start(3);
    MUST(rsmi_topo_get_link_type(0, 2, &hops, &type));
    MUST(rsmi_topo_get_link_weight(2, 0, &weight));
    REQUIRE((int)type == wanted && hops == (is_xgmi ? 1 : 2) && weight == (is_xgmi ? 15 : 40));
}

/* clang-format off */
static const struct scenario scenarios[] = {
    {"cards have their memory", "VGPU_ARCH=gfx90a,gfx942,gfx950,gfx1030,gfx1100,gfx1201;VGPU_EXECUTE=0",
     cards_have_their_memory, 0, PASSES, NULL},
    {"use follows allocations", "VGPU_GPUS=2", use_follows_allocations, 0, PASSES, NULL},
    {"an APU uses the host's memory", "VGPU_ARCH=gfx1151,gfx1201;VGPU_EXECUTE=0", an_apu_uses_the_hosts_memory, 0, PASSES, NULL},
    {"peers on PCIe", "VGPU_GPUS=3", peers_are_linked, RSMI_IOLINK_TYPE_PCIEXPRESS, PASSES, NULL},
    {"peers on xGMI", "VGPU_GPUS=3;VGPU_PROFILE=xgmi", peers_are_linked, RSMI_IOLINK_TYPE_XGMI, PASSES, NULL},
};
/* clang-format on */

int main(int argc, char **argv)
{
    return run_scenarios(argc, argv, scenarios, COUNT_OF(scenarios));
}
