#include "os/cards.h"

#include "memory/usage.h"
#include "os/nodes.h"
#include "os/topology.h"
#include "os/tree.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define NAME_SIZE 64
#define LINK_WIDTH 16
/* Our hwmon directories are numbered from here, clear of those of the machine's own sensors. */
#define FIRST_MONITOR 48

static struct entry *shared_directory(const char *path)
{
    return tree_add(tree_root(), ENTRY_SHARED_DIRECTORY, "%s", path);
}

static uint32_t pci_class(const struct chip *chip)
{
    const uint32_t accelerator = 0x120000;
    const uint32_t display = 0x038000;
    const uint32_t vga = 0x030000;

    if (chip->dies > 1)
        return accelerator;
    return chip_generation(chip) == 9 || chip_is_apu(chip) ? display : vga;
}

static void add_pci_identity(struct entry *device, const struct chip *chip)
{
    uint32_t identity = chip->device_id << 16 | AMD_VENDOR_ID;
    uint32_t header[16] = {identity, [2] = pci_class(chip) << 8 | chip->pci_revision, [11] = identity};

    tree_append(tree_add(device, ENTRY_FILE, "config"), header, sizeof(header));
    tree_add_line(device, "vendor", "0x%04x", AMD_VENDOR_ID);
    tree_add_line(device, "device", "0x%04x", chip->device_id);
    tree_add_line(device, "subsystem_vendor", "0x%04x", AMD_VENDOR_ID);
    tree_add_line(device, "subsystem_device", "0x%04x", chip->device_id);
    tree_add_line(device, "revision", "0x%02x", chip->pci_revision);
    tree_add_line(device, "class", "0x%06x", pci_class(chip));
    tree_add_line(device, "irq", "0");
    tree_add(device, ENTRY_FILE, "resource");
    tree_add_line(device, "uevent",
                  "DRIVER=amdgpu\nPCI_CLASS=%X\nPCI_ID=%04X:%04X\nPCI_SUBSYS_ID=%04X:%04X\nPCI_SLOT_NAME=%s",
                  pci_class(chip), AMD_VENDOR_ID, chip->device_id, AMD_VENDOR_ID, chip->device_id, device->name);
}

static void add_pci_link(struct entry *device, const struct chip *chip)
{
    uint32_t gigatransfers = 1U << chip->pcie_generation;

    tree_add_line(device, "max_link_speed", "%u.0 GT/s PCIe", gigatransfers);
    tree_add_line(device, "current_link_speed", "%u.0 GT/s PCIe", gigatransfers);
    tree_add_line(device, "max_link_width", "%u", LINK_WIDTH);
    tree_add_line(device, "current_link_width", "%u", LINK_WIDTH);
    tree_add_line(device, "pp_dpm_pcie", "0: %u.0GT/s, x%u *", gigatransfers, LINK_WIDTH);
}

/* Says that every processor is local to the card. The mask is in words of 32 bits, the highest first. */
static void add_affinity(struct entry *device)
{
    long processors = sysconf(_SC_NPROCESSORS_ONLN);
    struct entry *mask = tree_add(device, ENTRY_FILE, "local_cpus");
    char word[16];

    tree_add_line(device, "numa_node", "0");
    tree_add_line(device, "local_cpulist", "0-%ld", processors - 1);
    for (long left = processors; left > 0; left = (left - 1) / 32 * 32) {
        uint32_t bits = UINT32_MAX >> (31 - (left - 1) % 32);
        tree_append(mask, word, snprintf(word, sizeof(word), "%x%c", bits, left > 32 ? ',' : '\n'));
    }
}

static void add_memory(struct entry *device, const struct gpu *gpu)
{
    static const struct {
        const char *name;
        uint64_t (*read)(const struct gpu *gpu);
    } counts[] = {
        {"vram_total", usage_vram_total},      {"vram_used", usage_vram_used}, {"vis_vram_total", usage_visible_total},
        {"vis_vram_used", usage_visible_used}, {"gtt_total", usage_gtt_total}, {"gtt_used", usage_gtt_used},
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        struct entry *file = tree_add(device, ENTRY_FILE, "mem_info_%s", counts[i].name);
        file->read_number = counts[i].read;
        file->gpu = gpu;
    }
}

static const char *partition_mode(const struct gpu *gpu)
{
    static const char *const modes[] = {[1] = "SPX", [2] = "DPX", [4] = "QPX", [8] = "CPX"};
    return modes[gpu->settings->partitions];
}

/* The virtual card has no sensors, so its hwmon directory has no readings, and tools show no temperature or power. */
static void add_driver_state(struct entry *device, const struct gpu *gpu)
{
    struct entry *monitor = tree_add(device, ENTRY_DIRECTORY, "hwmon/hwmon%u", FIRST_MONITOR + gpu->settings->card);

    tree_add_line(monitor, "name", "amdgpu");
    tree_add_line(monitor, "in0_label", "vddgfx"); /* ROCm SMI 5 does not start without this link. */
    tree_add_link(monitor, "device", device);
    tree_add_link(shared_directory("sys/class/hwmon"), monitor->name, monitor);
    tree_add_line(device, "product_name", "%s", gpu->chip->product);
    tree_add_line(device, "vbios_version", VBIOS_NAME);
    tree_add_line(device, "unique_id", "%016" PRIx64, topology_unique_id(gpu));
    tree_add_line(device, "power_dpm_force_performance_level", "auto");
    tree_add_line(device, "pp_dpm_sclk", "0: %uMhz *", SHADER_CLOCK_MHZ);
    tree_add_line(device, "pp_dpm_mclk", "0: %uMhz *", gpu->chip->memory_megahertz);
    if (topology_hive_id(gpu)) {
        tree_add_line(device, "xgmi_hive_info/xgmi_hive_id", "%" PRIu64, topology_hive_id(gpu));
        tree_add_line(device, "xgmi_device_id", "%" PRIu64, topology_unique_id(gpu));
        tree_add_line(device, "xgmi_physical_id", "%u", gpu->settings->card);
    }
    if (gpu->chip->dies > 1) {
        tree_add_line(device, "current_compute_partition", "%s", partition_mode(gpu));
        tree_add_line(device, "available_compute_partition", "SPX, DPX, QPX, CPX");
        tree_add_line(device, "current_memory_partition", "NPS1");
        tree_add_line(device, "available_memory_partition", "NPS1");
    }
}

static struct entry *add_pci_device(const struct gpu *gpu)
{
    uint32_t bus = topology_pci_bus(gpu);
    struct entry *complex = tree_add(shared_directory("sys/devices"), ENTRY_SHARED_DIRECTORY, "pci0000:%02x", bus);
    struct entry *device = tree_add(complex, ENTRY_DIRECTORY, "0000:%02x:00.0", bus);
    struct entry *pci_bus = tree_add(complex, ENTRY_SHARED_DIRECTORY, "pci_bus/0000:%02x", bus);
    struct entry *driver = shared_directory("sys/bus/pci/drivers/amdgpu");

    tree_add_link(shared_directory("sys/class/pci_bus"), pci_bus->name, pci_bus);
    tree_add_link(shared_directory("sys/bus/pci/devices"), device->name, device);
    tree_add_link(driver, device->name, device);
    tree_add_link(device, "driver", driver);
    tree_add_link(device, "subsystem", shared_directory("sys/bus/pci"));
    add_pci_identity(device, gpu->chip);
    add_pci_link(device, gpu->chip);
    add_affinity(device);
    add_memory(device, gpu);
    add_driver_state(device, gpu);
    return device;
}

/* As in the driver, each partition after a card's first is a platform device, with nothing but its nodes. */
static struct entry *add_partition_device(const struct gpu *gpu)
{
    struct entry *device =
        tree_add(shared_directory("sys/devices/platform"), ENTRY_DIRECTORY, "amdgpu_xcp_%u", gpu->index);

    tree_add_link(device, "subsystem", shared_directory("sys/bus/platform"));
    tree_add_line(device, "uevent", "MODALIAS=platform:%s", device->name);
    return device;
}

static void add_node(struct entry *device, const char *kind, int node)
{
    unsigned number = minor(node_device_number(node));
    struct entry *directory = tree_add(device, ENTRY_DIRECTORY, "drm/%s%u", kind, number);
    char numbers[NAME_SIZE];

    snprintf(numbers, sizeof(numbers), "%u:%u", DRM_MAJOR_NUMBER, number);
    tree_add_line(directory, "dev", "%s", numbers);
    tree_add_line(directory, "uevent", "MAJOR=%u\nMINOR=%u\nDEVNAME=dri/%s\nDEVTYPE=drm_minor", DRM_MAJOR_NUMBER,
                  number, directory->name);
    tree_add_link(directory, "device", device);
    tree_add_link(directory, "subsystem", shared_directory("sys/class/drm"));
    tree_add_link(shared_directory("sys/class/drm"), directory->name, directory);
    tree_add_link(shared_directory("sys/dev/char"), numbers, directory);
    tree_add(shared_directory("dev/dri"), ENTRY_NODE, "%s", directory->name)->node = node;
}

/* ROCm SMI 5 counts the cards and then looks at numbers from 0, so ours take the lowest that the host's leave free. */
static uint32_t free_card_minor(uint32_t number)
{
    for (char path[NAME_SIZE];; number++) {
        snprintf(path, sizeof(path), "/sys/class/drm/card%u", number);
        if (syscall(SYS_faccessat, AT_FDCWD, path, F_OK) != 0)
            return number;
    }
}

void cards_add_files(void)
{
    for (int i = 0; i < (int)vgpu.settings.gpu_count; i++) {
        struct gpu *gpu = &vgpu.gpus[i];
        gpu->card_minor = free_card_minor(i ? vgpu.gpus[i - 1].card_minor + 1 : 0);
        struct entry *device = gpu->settings->partition ? add_partition_device(gpu) : add_pci_device(gpu);
        add_node(device, "card", NODE_FIRST_CARD + i);
        add_node(device, "renderD", i);
    }
}
