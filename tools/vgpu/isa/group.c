/* A workgroup's storage, and the state in which its waves start. */
#include "waits.h"

#include <pthread.h>
#include <stddef.h>
#include <stdlib.h>

/* An odd count of registers between waves keeps their v0 out of one cache set. */
#define WAVE_STRIDE (VGPR_STORAGE + 9)
#define NOISE_BYTES 16384

static uint8_t noise[2 * NOISE_BYTES] PLANE_ALIGNED;
static pthread_once_t noise_once = PTHREAD_ONCE_INIT;

/* SplitMix64 */
static uint64_t next_random(uint64_t *state)
{
    uint64_t value = *state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

static void make_noise(void)
{
    uint64_t state = 0;
    for (size_t offset = 0; offset < sizeof(noise); offset += sizeof(uint64_t)) {
        uint64_t value = next_random(&state);
        memcpy(noise + offset, &value, sizeof(value));
    }
}

/* Copying from a seeded place in one pool is many times faster than making fresh numbers. */
static void fill_with_noise(void *memory, size_t size, uint64_t *random)
{
    for (size_t done = 0; done < size; done += NOISE_BYTES) {
        size_t start = next_random(random) % NOISE_BYTES & ~(size_t)63;
        memcpy((uint8_t *)memory + done, noise + start, size - done < NOISE_BYTES ? size - done : NOISE_BYTES);
    }
}

/* A wave32 never reads the upper half of a plane, so it is spared that half's noise. */
static void fill_registers(plane *registers, uint32_t count, uint32_t lanes, uint64_t *random)
{
    if (lanes == LANES) {
        fill_with_noise(registers, count * sizeof(plane), random);
        return;
    }
    size_t start = next_random(random) % NOISE_BYTES & ~(size_t)63;
    for (size_t i = 0; i < count; i++)
        memcpy(registers[i], noise + (start + i * sizeof(plane) / 2) % NOISE_BYTES, sizeof(plane) / 2);
}

struct isa_group *isa_group_create(void)
{
    pthread_once(&noise_once, make_noise);
    return calloc(1, sizeof(struct isa_group));
}

/* Most of this storage is never touched, so it costs address space only. */
static bool reserve_storage(struct isa_group *group, uint32_t waves, uint32_t lds_bytes)
{
    if (lds_bytes > group->lds_capacity) {
        free(group->lds);
        group->lds = aligned_alloc(64, lds_bytes);
        group->lds_capacity = group->lds ? lds_bytes : 0;
    }
    if (waves > group->wave_capacity) {
        free(group->waves);
        free(group->vgprs);
        free(group->thread_ids);
        group->waves = calloc(waves, sizeof(struct wave));
        group->vgprs = aligned_alloc(64, (size_t)waves * WAVE_STRIDE * sizeof(plane));
        group->thread_ids = aligned_alloc(64, (size_t)waves * 3 * sizeof(plane));
        group->wave_capacity = group->waves && group->vgprs && group->thread_ids ? waves : 0;
        group->last_dispatch = 0;
    }
    return group->lds && group->wave_capacity >= waves;
}

/* Number 7 has y below z, number 8 the wave's place in its group, and number 9 has x. */
static void set_trap_registers(struct wave *wave)
{
    const uint32_t *id = wave->group->id;
    uint32_t *temporaries = &wave->sgprs[SGPR_TRAP_TEMPORARIES];

    temporaries[7] = (id[1] & 0xffff) | (bit(wave->group->dispatch->system_enables, 9) ? id[2] << 16 : 0);
    temporaries[8] = wave->number << 25;
    temporaries[9] = id[0];
}

static void set_scalar_registers(struct wave *wave, uint32_t scratch_offset)
{
    const struct isa_group *group = wave->group;
    const struct isa_dispatch *dispatch = group->dispatch;
    uint32_t enables = dispatch->system_enables;
    uint32_t *next = wave->sgprs + dispatch->user_sgpr_count;

    memcpy(wave->sgprs, dispatch->user_sgprs, dispatch->user_sgpr_count * sizeof(uint32_t));
    if (wave->target->ids_in_trap_registers)
        set_trap_registers(wave);
    for (unsigned axis = 0; axis < 3 && !wave->target->ids_in_trap_registers; axis++) {
        if (bit(enables, 7 + axis))
            *next++ = group->id[axis];
    }
    if (bit(enables, 10))
        *next++ = (uint32_t)(wave->number == 0) << 31 | wave->number << 6 | group->wave_count;
    if (wave->target->scratch_base == SCRATCH_ARCHITECTED)
        wave->flat_scratch = wave->scratch_base;
    else if (bit(enables, 0))
        *next = scratch_offset;

    uint32_t lds = dispatch->launch.lds_aperture_high;
    uint32_t scratch = dispatch->launch.scratch_aperture_high;
    const uint32_t apertures[] = {0, lds, UINT32_MAX, lds, 0, scratch, UINT32_MAX, scratch};
    memcpy(&wave->sgprs[SGPR_APERTURES], apertures, sizeof(apertures));
    write_sgpr_pair(wave, SGPR_SCC, 0);
}

/* Packed, each of the three coordinates has 10 bits of v0. Otherwise each has a register. */
static void make_thread_ids(const struct wave *wave, uint32_t threads, plane *ids)
{
    const uint32_t *size = wave->group->size;
    uint32_t axes = field(wave->group->dispatch->system_enables, 12, 11) + 1;
    uint32_t first = wave->number * wave->lane_count;
    uint32_t x = first % size[0];
    uint32_t y = first / size[0] % size[1];
    uint32_t z = first / size[0] / size[1];

    memcpy(ids, wave->vgprs, 3 * sizeof(plane));
    for (uint32_t lane = 0; lane < threads; x = 0) {
        uint32_t run = size[0] - x < threads - lane ? size[0] - x : threads - lane;
        uint32_t packed = wave->target->packs_thread_ids ? (y << 10 | z << 20) & (uint32_t)low_mask(10 * axes) : 0;

        for (uint32_t i = 0; i < run; i++)
            ids[0][lane + i] = packed | (x + i);
        for (uint32_t axis = 1; !wave->target->packs_thread_ids && axis < axes && axis < 3; axis++) {
            for (uint32_t i = 0; i < run; i++)
                ids[axis][lane + i] = axis == 1 ? y : z;
        }
        lane += run;
        if (++y == size[1]) {
            y = 0;
            z++;
        }
    }
}

static void set_thread_ids(struct wave *wave, const plane *ids)
{
    uint32_t axes = wave->target->packs_thread_ids ? 1 : field(wave->group->dispatch->system_enables, 12, 11) + 1;
    memcpy(wave->vgprs, ids, (axes < 3 ? axes : 3) * sizeof(plane));
}

static void poison_registers(struct wave *wave, uint64_t *random)
{
    const struct isa_dispatch *dispatch = wave->group->dispatch;

    fill_with_noise(wave->sgprs, SGPR_EXEC * sizeof(uint32_t), random);
    fill_registers(wave->vgprs, dispatch->shape.vgprs - dispatch->accumulation_vgprs, wave->lane_count, random);
    fill_with_noise(wave->vgprs + AGPR_BASE, dispatch->accumulation_vgprs * sizeof(plane), random);
}

/* Unless `is_first`, the wave takes over from one of the same dispatch, in a group of the same size. */
static void start_wave(struct isa_group *group, uint32_t number, uint32_t scratch_slot, bool is_first, uint64_t *random)
{
    const struct isa_dispatch *dispatch = group->dispatch;
    const uint32_t *scratch = dispatch->launch.scratch_descriptor;
    struct wave *wave = &group->waves[number];
    uint32_t wave_size = dispatch->shape.wave_size;
    uint32_t threads_left = group->size[0] * group->size[1] * group->size[2] - number * wave_size;
    uint32_t threads = threads_left < wave_size ? threads_left : wave_size;
    uint32_t scratch_offset = (scratch_slot + number) * dispatch->launch.scratch_wave_bytes;
    plane *ids = group->thread_ids + (size_t)number * 3;

    memset(wave, 0, offsetof(struct wave, sgprs));
    wave->vgprs = group->vgprs + (size_t)number * WAVE_STRIDE;
    wave->all_lanes = low_mask(wave_size);
    wave->lane_count = wave_size;
    wave->mode = dispatch->mode;
    wave->target = dispatch->target;
    wave->group = group;
    wave->number = number;
    wave->scratch_base = join_words(scratch[0], scratch[1] & 0xffff) + scratch_offset;
    if (dispatch->launch.checks_waits)
        wave->waits = memset(&group->waits[number], 0, sizeof(*wave->waits));
    if (is_first || dispatch->launch.poisons_every_wave)
        poison_registers(wave, random);
    if (is_first)
        make_thread_ids(wave, threads, ids);
    set_scalar_registers(wave, scratch_offset);
    write_sgpr_pair(wave, SGPR_EXEC, low_mask(threads));
    set_thread_ids(wave, (const plane *)ids);
}

static void shuffle_waves(struct isa_group *group, uint64_t random)
{
    for (uint32_t number = 0; number < group->wave_count; number++) {
        uint32_t place = next_random(&random) % (number + 1);
        group->order[number] = group->order[place];
        group->order[place] = number;
    }
}

bool isa_group_start(struct isa_group *group, const struct isa_dispatch *dispatch, const uint32_t id[3],
                     uint32_t scratch_slot)
{
    if (!reserve_storage(group, dispatch->shape.waves_per_group, dispatch->target->lds_bytes))
        return false;
    if (dispatch->launch.checks_waits && !group->waits &&
        !(group->waits = calloc(MAX_GROUP_WAVES, sizeof(struct waits))))
        return false;

    uint64_t random = dispatch->launch.seed;
    uint32_t granule = dispatch->target->lds_granule;
    uint32_t threads = 1;
    bool is_first = group->last_dispatch != dispatch->serial;
    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t left = dispatch->grid_size[axis] - id[axis] * dispatch->group_size[axis];
        uint32_t size = left < dispatch->group_size[axis] ? left : dispatch->group_size[axis];
        is_first |= size != group->size[axis];
        group->id[axis] = id[axis];
        group->size[axis] = size;
        threads *= group->size[axis];
        random = next_random(&random) + id[axis];
    }
    group->dispatch = dispatch;
    group->last_dispatch = dispatch->serial;
    group->wave_count = (threads + dispatch->shape.wave_size - 1) / dispatch->shape.wave_size;
    group->live_waves = group->wave_count;
    group->barrier_signals = 0;
    group->clock = 0;
    group->lds_bytes = (dispatch->shape.lds_bytes + granule - 1) / granule * granule;
    shuffle_waves(group, random);

    /* The order of waves depends on the seed alone, but each dispatch gets other noise. */
    random += dispatch->launch.dispatch_id;
    fill_with_noise(group->lds, group->lds_bytes, &random);
    for (uint32_t number = 0; number < group->wave_count; number++)
        start_wave(group, number, scratch_slot, is_first, &random);
    return true;
}
