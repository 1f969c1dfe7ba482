#include "ctx/launch/occupancy.h"

#define SGPR_GRANULE 16

/* A block's shared memory is handed out in such steps (LLVM's getLdsDwGranularity()). Only gfx950 has 160 KiB. */
static size_t shared_granule(const struct device *device)
{
    return device->agent->info.lds_size == 160 * KIB ? 1280 : 512;
}

static unsigned waves_per_simd(const struct function *function, unsigned wave_size)
{
    const struct hb_agent *agent = function->device->agent;
    const struct hb_quirks *quirks = &agent->quirks;
    const struct co_kernel *kernel = function->kernel;

    /* A wave of twice the native size takes each register twice, and counts as two. */
    uint64_t widening = max_u64(wave_size / agent->info.wave_size, 1);
    uint64_t vgprs =
        div_round_up(max_u64(kernel->vgpr_count, 1) * widening, quirks->vgpr_granule) * quirks->vgpr_granule;
    uint64_t waves = min_u64(quirks->max_waves / widening, quirks->vgprs / vgprs);
    if (quirks->sgprs && kernel->sgpr_count)
        waves = min_u64(waves, quirks->sgprs / align_up(kernel->sgpr_count, SGPR_GRANULE));
    return (unsigned)waves;
}

static unsigned wave_size_of(const struct function *function)
{
    return function->kernel->wave_size ? function->kernel->wave_size : function->device->agent->info.wave_size;
}

unsigned occupancy_blocks(const struct function *function, unsigned block_size, size_t shared_bytes)
{
    if (!block_size || block_size > function->max_block_size || shared_bytes > function->max_shared_bytes)
        return 0;
    unsigned wave_size = wave_size_of(function);
    /* Outside WGP mode a block keeps to one unit of the pair. */
    unsigned parts = function->kernel->wgp_mode ? 1 : hb_units_in_multiprocessor(&function->device->agent->info);
    uint64_t waves = (uint64_t)waves_per_simd(function, wave_size) * SIMDS_PER_MULTIPROCESSOR / parts;
    uint64_t blocks = waves / div_round_up(block_size, wave_size) * parts;

    size_t granule = shared_granule(function->device);
    size_t lds = div_round_up(function->group_size + shared_bytes, granule) * granule;
    return (unsigned)(lds ? min_u64(blocks, function->device->agent->info.lds_size / lds) : blocks);
}

size_t occupancy_shared_bytes(const struct function *function, unsigned block_size, unsigned blocks)
{
    /* More blocks than are ever resident take no more memory than those that are. */
    uint64_t resident = min_u64(blocks, occupancy_blocks(function, block_size, 0));
    size_t granule = shared_granule(function->device);
    return resident ? function->device->agent->info.lds_size / resident / granule * granule - function->group_size : 0;
}

unsigned occupancy_multiprocessors(const struct device *device)
{
    const struct hb_agent_info *info = &device->agent->info;
    unsigned units = info->cooperative_units ? info->cooperative_units : info->compute_units;
    return (unsigned)max_u64(units / hb_units_in_multiprocessor(&device->agent->info), 1);
}

unsigned occupancy_best_block(const struct function *function, unsigned limit, size_t shared_bytes)
{
    unsigned wave_size = wave_size_of(function);
    unsigned best = 0;
    unsigned best_threads = 0;
    for (unsigned size = (unsigned)min_u64(limit, function->max_block_size); size;
         size = (size - 1) / wave_size * wave_size) {
        unsigned threads = size * occupancy_blocks(function, size, shared_bytes);
        if (threads > best_threads) {
            best = size;
            best_threads = threads;
        }
    }
    return best;
}
