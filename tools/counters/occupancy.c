#include "counters/occupancy.h"

#include <limits.h>

#define SIMDS_PER_PAIR_OR_CDNA_UNIT 4

static unsigned round_up(unsigned value, unsigned granule)
{
    return (value + granule - 1) / granule * granule;
}

static unsigned waves_by_vector_registers(const struct chip *chip, const struct isa_dispatch_shape *shape)
{
    unsigned granule = chip_generation(chip) >= 10 ? chip->registers_per_simd / 64 : 8;

    /* A wave of twice the native size takes each register twice. */
    return chip->registers_per_simd / round_up(shape->vgprs * (shape->wave_size / chip->wave_size), granule);
}

struct occupancy occupancy_of_launch(const struct chip *chip, const struct co_kernel *kernel,
                                     const struct isa_dispatch_shape *shape)
{
    const struct rules *rules = rules_of_chip(chip);
    unsigned cus = kernel->wgp_mode ? chip->cus_per_unit : 1;
    unsigned simds = SIMDS_PER_PAIR_OR_CDNA_UNIT * cus / chip->cus_per_unit;
    unsigned shared_bytes = round_up(shape->lds_bytes, rules->shared_granule);
    unsigned scalars = rules->scalar_registers ? kernel->sgpr_count : 0;

    /* Of equal limits the first is named. */
    const struct {
        const char *name;
        unsigned blocks;
    } limits[] = {
        {"the block's size", chip->waves_per_simd * simds / shape->waves_per_group},
        {"vector registers", waves_by_vector_registers(chip, shape) * simds / shape->waves_per_group},
        {"scalar registers", scalars ? rules->scalar_registers / scalars * simds / shape->waves_per_group : UINT_MAX},
        {"shared memory", shared_bytes ? chip->lds_kibibytes * 1024 * cus / shared_bytes : UINT_MAX},
    };
    size_t lowest = 0;
    for (size_t i = 1; i < sizeof(limits) / sizeof(*limits); i++)
        if (limits[i].blocks < limits[lowest].blocks)
            lowest = i;

    unsigned waves = limits[lowest].blocks * shape->waves_per_group;
    unsigned most_waves = chip->waves_per_simd * simds;
    return (struct occupancy){limits[lowest].blocks, waves, most_waves,
                              waves < most_waves ? limits[lowest].name : NULL};
}
