#include "os/topology.h"

#include "os/nodes.h"
#include "os/tree.h"

#include <inttypes.h>
#include <unistd.h>

#define CAPABILITY_AQL_DOORBELLS (2U << 12)
#define CAPABILITY_SRAM_ECC (1U << 26)
#define CAPABILITY_SVM (1U << 27)
#define CAPABILITY_DEBUG_FIRMWARE (1U << 29)
#define CPU_NODE 0

enum heap_type {
    HEAP_SYSTEM,
    HEAP_PUBLIC_VRAM,
    HEAP_PRIVATE_VRAM,
};

enum link_type {
    LINK_PCIE = 2,
    LINK_XGMI = 11,
};

enum link_flag {
    LINK_ENABLED = 1,
    LINK_NOT_COHERENT = 2,
    LINK_NO_ATOMICS = 4 | 8,
};

struct link {
    uint32_t from;
    uint32_t to;
    enum link_type type;
    uint32_t weight;
    uint32_t megabytes_per_second;
};

uint32_t topology_pci_bus(const struct gpu *gpu)
{
    return 0x10 + gpu->settings->card;
}

uint64_t topology_unique_id(const struct gpu *gpu)
{
    return UINT64_C(0x7667707500000a01) + gpu->index;
}

uint64_t topology_hive_id(const struct gpu *gpu)
{
    if (has_profile(PROFILE_XGMI))
        return UINT64_C(0x6869766500000000) + gpu->chip->version;
    return gpu->settings->partitions > 1 ? topology_pci_bus(gpu) << 8 : 0;
}

static void add(struct entry *directory, const char *key, uint64_t value)
{
    tree_add_line(directory, "properties", "%s %" PRIu64, key, value);
}

static uint32_t count_children(const struct entry *directory)
{
    uint32_t count = 0;
    for (const struct entry *child = directory->first_child; child; child = child->next)
        count++;
    return count;
}

/* A node's banks, caches and links are lists of numbered directories. */
static struct entry *add_to_list(struct entry *node, const char *list)
{
    struct entry *directory = tree_add(node, ENTRY_DIRECTORY, "%s", list);
    return tree_add(directory, ENTRY_DIRECTORY, "%u", count_children(directory));
}

static void add_list_counts(struct entry *node)
{
    static const char *const lists[] = {"mem_banks", "caches", "io_links", "p2p_links"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        uint32_t count = count_children(tree_add(node, ENTRY_DIRECTORY, "%s", lists[i]));
        tree_add_line(node, "properties", "%s_count %u", lists[i], count);
    }
}

static void add_memory_bank(struct entry *node, enum heap_type type, uint64_t bytes, uint32_t width, uint32_t megahertz)
{
    struct entry *bank = add_to_list(node, "mem_banks");
    add(bank, "heap_type", type);
    add(bank, "size_in_bytes", bytes);
    add(bank, "flags", 0);
    add(bank, "width", width);
    add(bank, "mem_clk_max", megahertz);
}

static void add_link(struct entry *node, const char *list, struct link link)
{
    struct entry *directory = add_to_list(node, list);
    bool is_pcie = link.type == LINK_PCIE;

    add(directory, "type", link.type);
    add(directory, "version_major", 0);
    add(directory, "version_minor", 0);
    add(directory, "node_from", link.from);
    add(directory, "node_to", link.to);
    add(directory, "weight", link.weight);
    add(directory, "min_latency", 0);
    add(directory, "max_latency", 0);
    add(directory, "min_bandwidth", is_pcie ? 312 : link.megabytes_per_second);
    add(directory, "max_bandwidth", link.megabytes_per_second);
    add(directory, "recommended_transfer_size", 0);
    add(directory, "flags",
        LINK_ENABLED | (is_pcie && link.to != CPU_NODE ? LINK_NOT_COHERENT : 0) |
            (is_pcie && has_profile(PROFILE_NO_ATOMICS) ? LINK_NO_ATOMICS : 0));
}

static uint32_t node_of(const struct gpu *gpu)
{
    return gpu->index + 1;
}

static uint32_t pcie_bandwidth(const struct gpu *gpu)
{
    return 2000U << gpu->chip->pcie_generation;
}

/* The weights are the driver's. Over PCIe, it lists a peer only if that one's BAR is large. */
static void add_peer_link(struct entry *node, const struct gpu *gpu, const struct gpu *peer)
{
    uint32_t from = node_of(gpu);
    uint32_t to = node_of(peer);

    if (gpu->settings->card == peer->settings->card)
        add_link(node, "io_links", (struct link){from, to, LINK_XGMI, 13, 819200});
    else if (gpus_share_xgmi(gpu, peer))
        add_link(node, "io_links", (struct link){from, to, LINK_XGMI, gpu->settings->partitions > 1 ? 41 : 15, 50000});
    else if (!gpu_has_small_bar(peer))
        add_link(node, "p2p_links",
                 (struct link){from, to, LINK_PCIE, 40, minimum(pcie_bandwidth(gpu), pcie_bandwidth(peer))});
}

static void add_cpu(struct entry *node)
{
    /* The driver links the CPU to a GPU only if the BAR is large, and that is how ROCr's users tell. */
    for (const struct gpu *gpu = vgpu.gpus; gpu < vgpu.gpus + vgpu.settings.gpu_count; gpu++) {
        if (!gpu_has_small_bar(gpu))
            add_link(node, "io_links", (struct link){CPU_NODE, node_of(gpu), LINK_PCIE, 20, pcie_bandwidth(gpu)});
    }
    add_memory_bank(node, HEAP_SYSTEM, sysconf(_SC_PHYS_PAGES) * PAGE_BYTES, 64, 1600);

    tree_add_line(node, "gpu_id", "0");
    tree_add_line(node, "name", "%s", "");
    add(node, "cpu_cores_count", sysconf(_SC_NPROCESSORS_ONLN));
    add(node, "simd_count", 0);
    add_list_counts(node);
    static const char *const zeros[] = {"cpu_core_id_base", "simd_id_base",     "gfx_target_version",
                                        "vendor_id",        "device_id",        "location_id",
                                        "domain",           "drm_render_minor", "hive_id"};
    for (size_t i = 0; i < COUNT_OF(zeros); i++)
        add(node, zeros[i], 0);
    add(node, "max_engine_clk_ccompute", 2000);
}

static uint32_t first_simd_id(const struct gpu *gpu)
{
    return 0x80000000U + (0x1000 * gpu->index);
}

static void add_gpu_shape(struct entry *node, const struct gpu *gpu)
{
    const struct chip *chip = gpu->chip;
    const struct gpu_settings *settings = gpu->settings;
    uint32_t simds_per_cu = SIMDS_PER_UNIT / chip->cus_per_unit;

    add(node, "cpu_cores_count", 0);
    add(node, "simd_count", (uint64_t)settings->compute_units * simds_per_cu);
    add_list_counts(node);
    add(node, "cpu_core_id_base", 0);
    add(node, "simd_id_base", first_simd_id(gpu));
    add(node, "max_waves_per_simd", chip->waves_per_simd);
    add(node, "lds_size_in_kb", chip->lds_kibibytes);
    add(node, "gds_size_in_kb", 0);
    add(node, "num_gws", GWS_RESOURCES);
    add(node, "wave_front_size", chip->wave_size);
    add(node, "array_count", settings->dies);
    add(node, "simd_arrays_per_engine", 1);
    add(node, "cu_per_simd_array", settings->compute_units / settings->dies);
    add(node, "simd_per_cu", simds_per_cu);
    add(node, "max_slots_scratch_cu", 32);
    add(node, "num_xcc", settings->dies);
    add(node, "max_engine_clk_fcompute", SHADER_CLOCK_MHZ);
    add(node, "local_mem_size", 0);
}

static void add_gpu_identity(struct entry *node, const struct gpu *gpu)
{
    const struct chip *chip = gpu->chip;

    add(node, "gfx_target_version", chip->version);
    add(node, "vendor_id", AMD_VENDOR_ID);
    add(node, "device_id", chip->device_id);
    add(node, "location_id", topology_pci_bus(gpu) << 8 | gpu->settings->partition);
    add(node, "domain", 0);
    add(node, "drm_render_minor", FIRST_RENDER_MINOR + gpu->index);
    add(node, "unique_id", topology_unique_id(gpu));
    add(node, "hive_id", topology_hive_id(gpu));
    add(node, "fw_version", chip->firmware);
    add(node, "sdma_fw_version", 8);
    add(node, "capability",
        CAPABILITY_AQL_DOORBELLS | CAPABILITY_DEBUG_FIRMWARE | (chip->has_sram_ecc ? CAPABILITY_SRAM_ECC : 0) |
            (has_profile(PROFILE_SVM) ? CAPABILITY_SVM : 0));
}

/* Partitions divide their card's DMA engines, and each keeps the usual number for the host. */
static void add_gpu_queues(struct entry *node, const struct gpu *gpu)
{
    const struct chip *chip = gpu->chip;
    bool has_sdma = !has_profile(PROFILE_NO_SDMA);
    uint32_t engines = (chip->sdma_engines + chip->xgmi_sdma_engines) / gpu->settings->partitions;
    uint32_t queues_per_engine = chip_generation(chip) >= 11 ? 6 : 8;

    add(node, "num_cp_queues", HARDWARE_QUEUES);
    add(node, "num_sdma_engines", has_sdma ? chip->sdma_engines : 0);
    add(node, "num_sdma_xgmi_engines", has_sdma && topology_hive_id(gpu) ? engines - chip->sdma_engines : 0);
    add(node, "num_sdma_queues_per_engine", has_sdma ? queues_per_engine : 0);
}

static void add_caches(struct entry *node, const struct gpu *gpu)
{
    const uint32_t data_of_a_gpu = 9;

    for (uint32_t level = 1; level <= CACHE_LEVELS && gpu->chip->cache_kibibytes[level - 1]; level++) {
        struct entry *cache = add_to_list(node, "caches");
        add(cache, "processor_id_low", first_simd_id(gpu));
        add(cache, "level", level);
        add(cache, "size", gpu->chip->cache_kibibytes[level - 1]);
        add(cache, "cache_line_size", 128);
        add(cache, "type", data_of_a_gpu);
    }
}

static void add_gpu(struct entry *node, const struct gpu *gpu)
{
    add_memory_bank(node, gpu_has_small_bar(gpu) ? HEAP_PRIVATE_VRAM : HEAP_PUBLIC_VRAM, gpu->settings->vram_bytes,
                    gpu->chip->memory_bus_bits, gpu->chip->memory_megahertz);
    add_caches(node, gpu);
    add_link(node, "io_links", (struct link){node_of(gpu), CPU_NODE, LINK_PCIE, 20, pcie_bandwidth(gpu)});
    for (const struct gpu *peer = vgpu.gpus; peer < vgpu.gpus + vgpu.settings.gpu_count; peer++) {
        if (peer != gpu)
            add_peer_link(node, gpu, peer);
    }
    tree_add_line(node, "gpu_id", "%u", gpu->id);
    tree_add_line(node, "name", "%s", gpu->chip->name);
    add_gpu_shape(node, gpu);
    add_gpu_identity(node, gpu);
    add_gpu_queues(node, gpu);
}

/* rocminfo looks for the module, by these files or with lsmod. */
static void add_module(void)
{
    struct entry *module = tree_add(tree_root(), ENTRY_DIRECTORY, "sys/module/amdgpu");

    tree_add_line(tree_root(), "proc/modules", "amdgpu 4096 0 - Live 0x0000000000000000");
    tree_add_line(module, "initstate", "live");
    tree_add_line(module, "refcnt", "0");
    tree_add(module, ENTRY_DIRECTORY, "holders");
}

void topology_add_files(void)
{
    struct entry *driver =
        tree_add(tree_add(tree_root(), ENTRY_DIRECTORY, "sys/devices/virtual/kfd"), ENTRY_DIRECTORY, "kfd");
    struct entry *topology = tree_add(driver, ENTRY_DIRECTORY, "topology");

    add_module();
    tree_add(tree_root(), ENTRY_NODE, "dev/kfd")->node = NODE_KFD;
    tree_add_link(tree_add(tree_root(), ENTRY_DIRECTORY, "sys/class/kfd"), "kfd", driver);
    tree_add(driver, ENTRY_DIRECTORY, "proc");
    tree_add_line(topology, "generation_id", "1");
    tree_add_line(topology, "system_properties", "platform_oem 0\nplatform_id 0\nplatform_rev 0");
    add_cpu(tree_add(topology, ENTRY_DIRECTORY, "nodes/%u", CPU_NODE));
    for (const struct gpu *gpu = vgpu.gpus; gpu < vgpu.gpus + vgpu.settings.gpu_count; gpu++)
        add_gpu(tree_add(topology, ENTRY_DIRECTORY, "nodes/%u", node_of(gpu)), gpu);
}
