#include "topology.h"

#include "device.h"
#include "nodes.h"
#include "report.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define TOPOLOGY "/sys/devices/virtual/kfd/kfd/topology"

#define CAPABILITY_AQL_DOORBELLS (2U << 12)
#define CAPABILITY_SRAM_ECC (1U << 26)
#define CAPABILITY_SVM (1U << 27)
#define CAPABILITY_DEBUG_FIRMWARE (1U << 29)

enum link_type {
    LINK_PCIE = 2,
    LINK_XGMI = 11,
};

static struct file *first_file;
static struct file *last_file;

PRINTF_LIKE(1) static void begin_file(const char *format, ...)
{
    struct file *file = allocate(sizeof(*file));
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(file->path, sizeof(file->path), format, arguments);
    va_end(arguments);
    *(last_file ? &last_file->next : &first_file) = file;
    last_file = file;
}

PRINTF_LIKE(1) static void add_line(const char *format, ...)
{
    if (!last_file->text)
        last_file->text = allocate(PAGE_BYTES);
    size_t length = strlen(last_file->text);
    va_list arguments;
    va_start(arguments, format);
    length += vsnprintf(last_file->text + length, PAGE_BYTES - 1 - length, format, arguments);
    va_end(arguments);
    last_file->text[minimum(length, PAGE_BYTES - 2)] = '\n';
}

static void add(const char *key, uint64_t value)
{
    add_line("%s %" PRIu64, key, value);
}

static void add_memory_bank(uint32_t node, uint32_t heap_type, uint64_t bytes, uint32_t width)
{
    begin_file(TOPOLOGY "/nodes/%u/mem_banks/0/properties", node);
    add("heap_type", heap_type);
    add("size_in_bytes", bytes);
    add("flags", 0);
    add("width", width);
    add("mem_clk_max", 1600);
}

static void add_link(uint32_t from, uint32_t index, uint32_t to, enum link_type type)
{
    const unsigned enabled = 1;
    const unsigned no_atomics = 4 | 8;

    begin_file(TOPOLOGY "/nodes/%u/io_links/%u/properties", from, index);
    add("type", type);
    add("node_from", from);
    add("node_to", to);
    add("weight", type == LINK_XGMI ? 15 : 20);
    add("min_bandwidth", 312);
    add("max_bandwidth", type == LINK_XGMI ? 50000 : 32000);
    add("flags", enabled | (type == LINK_PCIE && has_profile(PROFILE_NO_ATOMICS) ? no_atomics : 0));
}

static void add_cpu(void)
{
    begin_file(TOPOLOGY "/nodes/0/gpu_id");
    add_line("0");
    begin_file(TOPOLOGY "/nodes/0/properties");
    add("cpu_cores_count", sysconf(_SC_NPROCESSORS_ONLN));
    add("simd_count", 0);
    add("mem_banks_count", 1);
    add("caches_count", 0);
    /* The driver links the CPU to a GPU only if the BAR is large, and that is how ROCr's users tell. */
    uint32_t links = has_profile(PROFILE_SMALL_BAR) ? 0 : vgpu.settings.gpu_count;
    add("io_links_count", links);
    add("max_engine_clk_ccompute", 2000);
    add_memory_bank(0, 0, sysconf(_SC_PHYS_PAGES) * PAGE_BYTES, 64);
    for (uint32_t i = 0; i < links; i++)
        add_link(0, i, i + 1, LINK_PCIE);
}

static uint32_t first_simd_id(const struct gpu *gpu)
{
    return 0x80000000U + (0x1000 * gpu->index);
}

static void add_gpu_identity(const struct gpu *gpu)
{
    const struct chip *chip = gpu->chip;

    add("gfx_target_version", chip->version);
    add("vendor_id", 0x1002);
    add("device_id", chip->device_id);
    add("location_id", (0x10 + gpu->index) << 8);
    add("domain", 0);
    add("drm_render_minor", FIRST_RENDER_MINOR + gpu->index);
    add("unique_id", UINT64_C(0x7667707500000a01) + gpu->index);
    add("hive_id", has_profile(PROFILE_XGMI) ? 0x68697665 : 0);
    add("fw_version", chip->firmware);
    add("sdma_fw_version", 8);
    add("capability", CAPABILITY_AQL_DOORBELLS | CAPABILITY_DEBUG_FIRMWARE |
                          (chip_generation(chip) == 9 ? CAPABILITY_SRAM_ECC : 0) |
                          (has_profile(PROFILE_SVM) ? CAPABILITY_SVM : 0));
}

static void add_gpu_shape(const struct gpu *gpu)
{
    const struct chip *chip = gpu->chip;
    uint32_t simds_per_cu = SIMDS_PER_UNIT / chip->cus_per_unit;
    bool has_sdma = !has_profile(PROFILE_NO_SDMA);

    add("simd_count", (uint64_t)gpu->settings->compute_units * simds_per_cu);
    add("simd_id_base", first_simd_id(gpu));
    add("simd_per_cu", simds_per_cu);
    add("array_count", gpu->settings->dies);
    add("simd_arrays_per_engine", 1);
    add("cu_per_simd_array", gpu->settings->compute_units / gpu->settings->dies);
    add("max_waves_per_simd", chip->waves_per_simd);
    add("wave_front_size", chip->wave_size);
    add("lds_size_in_kb", chip->lds_kibibytes);
    add("max_slots_scratch_cu", 32);
    add("num_gws", GWS_RESOURCES);
    add("num_xcc", gpu->settings->dies);
    add("num_cp_queues", HARDWARE_QUEUES);
    add("num_sdma_engines", has_sdma ? 2 : 0);
    add("num_sdma_xgmi_engines", has_sdma && has_profile(PROFILE_XGMI) ? 3 : 0);
    add("num_sdma_queues_per_engine", has_sdma ? 8 : 0);
    add("max_engine_clk_fcompute", SHADER_CLOCK_MHZ);
}

static void add_cache(const struct gpu *gpu, uint32_t level, uint32_t kibibytes)
{
    begin_file(TOPOLOGY "/nodes/%u/caches/%u/properties", gpu->index + 1, level - 1);
    add("processor_id_low", first_simd_id(gpu));
    add("level", level);
    add("size", kibibytes);
    add("cache_line_size", 128);
    add("type", 9);
}

static void add_gpu(const struct gpu *gpu)
{
    uint32_t node = gpu->index + 1;
    uint32_t xgmi_nodes = has_profile(PROFILE_XGMI) ? vgpu.settings.gpu_count : 0;

    begin_file(TOPOLOGY "/nodes/%u/gpu_id", node);
    add_line("%u", gpu->id);
    begin_file(TOPOLOGY "/nodes/%u/name", node);
    add_line("%s", gpu->chip->name);
    begin_file(TOPOLOGY "/nodes/%u/properties", node);
    add("cpu_cores_count", 0);
    add("mem_banks_count", 1);
    add("caches_count", 2);
    add("io_links_count", xgmi_nodes ? xgmi_nodes : 1);
    add_gpu_identity(gpu);
    add_gpu_shape(gpu);
    add_memory_bank(node, has_profile(PROFILE_SMALL_BAR) ? 2 : 1, gpu->settings->vram_bytes, 4096);
    add_cache(gpu, 1, 16);
    add_cache(gpu, 2, 8192);
    add_link(node, 0, 0, LINK_PCIE);
    for (uint32_t peer = 1, index = 1; peer <= xgmi_nodes; peer++) {
        if (peer != node)
            add_link(node, index++, peer, LINK_XGMI);
    }
}

static void add_render_node(const struct gpu *gpu)
{
    uint32_t minor = FIRST_RENDER_MINOR + gpu->index;

    begin_file("/dev/dri/renderD%u", minor);
    last_file->node = (int)gpu->index;
    begin_file("/sys/dev/char/%u:%u/device/drm/card%u/dev", DRM_MAJOR_NUMBER, minor, minor - 128);
    add_line("%u:%u", DRM_MAJOR_NUMBER, minor - 128);
    begin_file("/sys/dev/char/%u:%u/device/drm/renderD%u/dev", DRM_MAJOR_NUMBER, minor, minor);
    add_line("%u:%u", DRM_MAJOR_NUMBER, minor);
}

const struct file *topology_files(void)
{
    if (first_file)
        return first_file;

    begin_file("/dev/kfd");
    last_file->node = NODE_KFD;
    begin_file("/proc/modules");
    add_line("amdgpu 4096 0 - Live 0x0000000000000000");
    begin_file("/sys/module/amdgpu/initstate");
    add_line("live");
    /* lsmod, which rocminfo runs, complains without this directory. */
    begin_file("/sys/module/amdgpu/holders/.");
    add_line("0");
    begin_file(TOPOLOGY "/generation_id");
    add_line("1");
    begin_file(TOPOLOGY "/system_properties");
    add("platform_oem", 0);
    add("platform_id", 0);
    add("platform_rev", 0);
    add_cpu();
    for (uint32_t i = 0; i < vgpu.settings.gpu_count; i++)
        add_gpu(&vgpu.gpus[i]);
    for (uint32_t i = 0; i < vgpu.settings.gpu_count; i++)
        add_render_node(&vgpu.gpus[i]);
    return first_file;
}

void topology_forget(void)
{
    first_file = NULL;
    last_file = NULL;
}
