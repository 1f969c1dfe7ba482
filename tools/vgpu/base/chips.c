#include "base/chips.h"

#include <strings.h>

/* clang-format off */
const struct chip chips[] = {
    {.name = "gfx90a", .product = "AMD Instinct MI210", .version = 90010, .oldest_rocm = 500,
     .target = ISA_GFX90A,
     .device_id = 0x740f, .pci_revision = 0x02, .drm_family = 141, .drm_revision = 0x3c, .firmware = 78,
     .wave_size = 64, .cus_per_unit = 1, .waves_per_simd = 8, .registers_per_simd = 512, .lds_kibibytes = 64, .dies = 1,
     .memory_gibibytes = 64, .memory_bus_bits = 4096, .memory_megahertz = 1600, .cache_kibibytes = {16, 8192},
     .compute_units = 104, .pcie_generation = 4, .sdma_engines = 2, .xgmi_sdma_engines = 3,
     .has_sram_ecc = true, .has_barrier_value = true},

    {.name = "gfx942", .generic = "gfx9-4-generic", .product = "AMD Instinct MI300X", .version = 90402, .oldest_rocm = 600,
     .target = ISA_GFX942,
     .device_id = 0x74a1, .pci_revision = 0x00, .drm_family = 141, .drm_revision = 0x46, .firmware = 78,
     .wave_size = 64, .cus_per_unit = 1, .waves_per_simd = 8, .registers_per_simd = 512, .lds_kibibytes = 64, .dies = 8,
     .memory_gibibytes = 192, .memory_bus_bits = 8192, .memory_megahertz = 1300, .cache_kibibytes = {32, 4096, 262144},
     .compute_units = 304, .pcie_generation = 5, .sdma_engines = 2, .xgmi_sdma_engines = 14,
     .has_sram_ecc = true, .has_barrier_value = true, .needs_executable_kernargs = true},

    {.name = "gfx950", .generic = "gfx9-4-generic", .product = "AMD Instinct MI350X", .version = 90500, .oldest_rocm = 604,
     .target = ISA_GFX950,
     .device_id = 0x75a0, .pci_revision = 0x00, .drm_family = 141, .drm_revision = 0x46, .firmware = 23,
     .wave_size = 64, .cus_per_unit = 1, .waves_per_simd = 8, .registers_per_simd = 512, .lds_kibibytes = 160, .dies = 8,
     .memory_gibibytes = 288, .memory_bus_bits = 8192, .memory_megahertz = 2000, .cache_kibibytes = {32, 4096, 262144},
     .compute_units = 256, .pcie_generation = 5, .sdma_engines = 2, .xgmi_sdma_engines = 14,
     .has_sram_ecc = true, .has_barrier_value = true, .needs_executable_kernargs = true},

    {.name = "gfx1030", .generic = "gfx10-3-generic", .product = "AMD Radeon RX 6900 XT", .version = 100300, .oldest_rocm = 500,
     .target = ISA_GFX1030,
     .device_id = 0x73bf, .pci_revision = 0xc0, .drm_family = 143, .drm_revision = 0x28, .firmware = 78,
     .wave_size = 32, .cus_per_unit = 2, .waves_per_simd = 16, .registers_per_simd = 1024, .lds_kibibytes = 64, .dies = 1,
     .memory_gibibytes = 16, .memory_bus_bits = 256, .memory_megahertz = 1000, .cache_kibibytes = {16, 4096, 131072},
     .compute_units = 80, .pcie_generation = 4, .sdma_engines = 2, .xgmi_sdma_engines = 2},

    {.name = "gfx1100", .generic = "gfx11-generic", .product = "AMD Radeon RX 7900 XTX", .version = 110000, .oldest_rocm = 505,
     .target = ISA_GFX1100,
     .device_id = 0x744c, .pci_revision = 0xc8, .drm_family = 145, .drm_revision = 0x01, .firmware = 78,
     .wave_size = 32, .cus_per_unit = 2, .waves_per_simd = 16, .registers_per_simd = 1536, .lds_kibibytes = 64, .dies = 1,
     .memory_gibibytes = 24, .memory_bus_bits = 384, .memory_megahertz = 1249, .cache_kibibytes = {32, 6144, 98304},
     .compute_units = 96, .pcie_generation = 4, .sdma_engines = 2},

    {.name = "gfx1151", .generic = "gfx11-generic", .product = "AMD Radeon 8060S Graphics", .version = 110501, .oldest_rocm = 603,
     .target = ISA_GFX1151,
     .device_id = 0x1586, .pci_revision = 0xc1, .drm_family = 150, .drm_revision = 0xc1, .firmware = 78,
     .wave_size = 32, .cus_per_unit = 2, .waves_per_simd = 16, .registers_per_simd = 1536, .lds_kibibytes = 64, .dies = 1,
     .memory_gibibytes = 0, .memory_bus_bits = 256, .memory_megahertz = 1000, .cache_kibibytes = {32, 2048, 32768},
     .compute_units = 40, .pcie_generation = 4, .sdma_engines = 1},

    {.name = "gfx1201", .generic = "gfx12-generic", .product = "AMD Radeon RX 9070 XT", .version = 120001, .oldest_rocm = 603,
     .target = ISA_GFX1201,
     .device_id = 0x7550, .pci_revision = 0xc0, .drm_family = 152, .drm_revision = 0x50, .firmware = 78,
     .wave_size = 32, .cus_per_unit = 2, .waves_per_simd = 16, .registers_per_simd = 1536, .lds_kibibytes = 64, .dies = 1,
     .memory_gibibytes = 16, .memory_bus_bits = 256, .memory_megahertz = 1258, .cache_kibibytes = {32, 8192, 65536},
     .compute_units = 64, .pcie_generation = 5, .sdma_engines = 2,
     .caches_fine_grained = true, .needs_system_acquire = true, .needs_executable_kernargs = true},
};
/* clang-format on */

const size_t chip_count = sizeof(chips) / sizeof(chips[0]);

const struct chip *chip_named(const char *name)
{
    for (size_t i = 0; i < chip_count; i++) {
        if (strcasecmp(name, chips[i].name) == 0)
            return &chips[i];
    }
    return NULL;
}
