/* The targets that the virtual GPU can be. Each is one row, which describes a real product. hip-run reads them too. */
#pragma once

#include "isa/isa.h"

#define CACHE_LEVELS 3

/* The same on every chip. */
#define AMD_VENDOR_ID 0x1002U
#define VBIOS_NAME "libhip-virtual"
#define SIMDS_PER_UNIT 4U
#define GWS_RESOURCES 64U
#define HARDWARE_QUEUES 24U
#define SHADER_CLOCK_MHZ 1000U

struct chip {
    const char *name;
    const char *generic; /* The generic target whose code it also runs. */
    const char *product;
    uint32_t version;     /* 90010 is gfx90a. */
    uint32_t oldest_rocm; /* From this release on, ROCr knows it. 505 is 5.5. */
    enum isa_target target;

    uint32_t device_id;
    uint32_t pci_revision;
    uint32_t drm_family;
    uint32_t drm_revision;
    /* The firmware's version. It is old enough that ROCr reclaims scratch in the one way that every chip has. */
    uint32_t firmware;

    uint32_t compute_units; /* The real product's count. The virtual GPU shows fewer. */
    uint32_t wave_size;
    uint32_t cus_per_unit; /* A workgroup lives on one unit: a CU, or from gfx10 a pair of them. */
    uint32_t waves_per_simd;
    uint32_t registers_per_simd; /* For each lane of a wave of `wave_size`. */
    uint32_t lds_kibibytes;      /* Of one CU, and the most for a workgroup. */
    uint32_t dies;               /* Each has an L2 of its own. A chip with several can be partitioned. */

    uint32_t memory_gibibytes; /* 0 for an APU, which uses the host's. */
    uint32_t memory_bus_bits;
    uint32_t memory_megahertz;
    uint32_t cache_kibibytes[CACHE_LEVELS];
    uint32_t pcie_generation;
    uint32_t sdma_engines;
    uint32_t xgmi_sdma_engines;

    bool has_sram_ecc;
    bool has_barrier_value;
    bool caches_fine_grained; /* Its L2 keeps what is read of fine-grained memory, below system scope. */
    bool needs_system_acquire;
    bool needs_executable_kernargs;
};

/* All the chips. The first is the default. */
extern const struct chip chips[];
extern const size_t chip_count;

/* Ignores the case of letters. NULL when no chip has that name. */
const struct chip *chip_named(const char *name);

static inline uint32_t chip_generation(const struct chip *chip)
{
    return chip->version / 10000;
}

static inline bool chip_is_apu(const struct chip *chip)
{
    return chip->memory_gibibytes == 0;
}
