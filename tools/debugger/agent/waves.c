#include "debugger/agent/waves.h"

#include <hsa/hsa.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "debugger/agent/visit.h"
#include "isa/watch/depth.h"

#define DESCRIPTOR_ENTRY_OFFSET 16

_Static_assert(STAGE_MAX_FRAMES >= 2 * ISA_MAX_CALLERS, "a wave's frames double until they hold all its calls");

/* A circle, of which this is no workgroup. */
static struct group groups = {.next = &groups, .previous = &groups};

static void *new_zeroed(size_t count, size_t size)
{
    void *memory = calloc(count, size);
    if (!memory) {
        dprintf(STDERR_FILENO, "hip-debug: out of memory\n");
        _exit(EXIT_FAILURE);
    }
    return memory;
}

uint64_t launch_entry(const struct isa_launch *launch)
{
    hsa_kernel_dispatch_packet_t packet;
    uint64_t distance;

    memcpy(&packet, launch->packet, sizeof(packet));
    memcpy(&distance, launch->descriptor + DESCRIPTOR_ENTRY_OFFSET, sizeof(distance));
    return packet.kernel_object + distance;
}

struct kernel *kernel_create(const struct code *code, const struct isa_launch *launch,
                             const struct isa_dispatch_shape *shape)
{
    static uint64_t launches;
    struct kernel *kernel = new_zeroed(1, sizeof(*kernel));
    const uint32_t *blocks = shape->group_count;
    hsa_kernel_dispatch_packet_t packet;
    uint32_t static_shared_bytes;

    memcpy(&packet, launch->packet, sizeof(packet));
    memcpy(&static_shared_bytes, launch->descriptor, sizeof(static_shared_bytes));
    kernel->code = *code;
    kernel->number = ++launches;
    kernel->entry = launch_entry(launch);
    kernel->block_count = (uint64_t)blocks[0] * blocks[1] * blocks[2];
    kernel->launch = (struct stage_launch){
        .block_size = {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z},
        .grid_size = {blocks[0], blocks[1], blocks[2]},
        .wave_size = shape->wave_size,
        .shared_memory = SHARED_ADDRESS,
        .dynamic_shared_memory = SHARED_ADDRESS + static_shared_bytes,
    };
    return kernel;
}

struct group *group_create(struct kernel *kernel)
{
    struct group *group = new_zeroed(1, sizeof(*group));

    *group = (struct group){.next = &groups, .previous = groups.previous, .kernel = kernel};
    group->previous->next = groups.previous = group;
    return group;
}

void group_destroy(struct group *group)
{
    group->previous->next = group->next;
    group->next->previous = group->previous;
    for (unsigned number = 0; number < group->wave_count; number++)
        free(group->waves[number].frames);
    free(group->waves);
    free(group);
}

static struct stage_copy same_for_all_lanes(const void *from, const void *to, size_t size)
{
    return (struct stage_copy){(uintptr_t)from, 0, 4, (uintptr_t)to, (size + 3) / 4};
}

static void plan_copies(struct wave *wave)
{
    const struct isa_wave_view *view = &wave->view;
    struct stage_copy *copies = wave->staged.copies;
    uint64_t row_bytes = 4 * (uint64_t)view->location->wave_size;
    uint64_t rows = (view->scratch_lane_bytes + 3) / 4;
    void *scratch = rows ? vgpu_backing(view->scratch, rows * row_bytes) : NULL;

    copies[PART_PRIVATE] = (struct stage_copy){(uintptr_t)scratch, 4, row_bytes, PRIVATE_ADDRESS, scratch ? rows : 0};
    copies[PART_SHARED] = same_for_all_lanes(view->lds, slot_bytes(SHARED_ADDRESS), view->lds_bytes);
    copies[PART_SGPRS] = same_for_all_lanes(view->sgprs, STAGE->sgprs, sizeof(STAGE->sgprs));
    copies[PART_VGPRS] = (struct stage_copy){(uintptr_t)view->vgprs, 4, sizeof(uint32_t[ISA_MAX_LANES]),
                                             (uintptr_t)STAGE->vgprs, view->vgpr_count};
    copies[PART_LAUNCH] = same_for_all_lanes(&wave->launch, &STAGE->launch, sizeof(wave->launch));
    copies[PART_THREAD_INDEX] = (struct stage_copy){(uintptr_t)wave->thread_indices, sizeof(*wave->thread_indices), 4,
                                                    (uintptr_t)STAGE->thread_index, 3};
}

static void start_wave(struct group *group, unsigned number)
{
    struct wave *wave = &group->waves[number];
    const struct kernel *kernel = group->kernel;

    vgpu_view_wave(group->state, number, &wave->view);
    const struct isa_location *location = wave->view.location;
    const uint32_t *size = location->group_size;

    wave->group = group;
    wave->launch = kernel->launch;
    memcpy(wave->launch.block_index, location->group_id, sizeof(location->group_id));
    for (unsigned lane = 0; lane < location->wave_size; lane++) {
        unsigned thread = (number * location->wave_size) + lane;
        wave->thread_indices[lane][0] = thread % size[0];
        wave->thread_indices[lane][1] = thread / size[0] % size[1];
        wave->thread_indices[lane][2] = thread / size[0] / size[1];
    }
    wave->staged.launch_number = kernel->number;
    wave->staged.kernel = kernel->entry + kernel->code.to_slot;
    wave->staged.exit_slot = kernel->code.exit_slot;
    wave->staged.block_count = kernel->block_count;
    wave->staged.live_lanes = wave->view.live_lanes;
    plan_copies(wave);
}

static void place_lanes(struct wave *wave, uint64_t lanes)
{
    for (; lanes; lanes &= lanes - 1)
        wave->staged.places[__builtin_ctzll(lanes)] = wave->place;
}

/* The frame that is `depth` calls below the kernel's. */
static struct stage_frame *frame_at(struct wave *wave, size_t depth)
{
    while (depth >= wave->frame_count) {
        size_t count = wave->frame_count ? 2 * wave->frame_count : 1;
        struct stage_frame *frames = new_zeroed(count, sizeof(*frames));
        if (wave->frames)
            memcpy(frames + wave->frame_count, wave->frames, wave->frame_count * sizeof(*frames));
        free(wave->frames);
        wave->frames = frames;
        wave->frame_count = count;
        wave->staged.copies[PART_FRAMES] =
            same_for_all_lanes(frames, &STAGE->frames[STAGE_MAX_FRAMES - count], count * sizeof(*frames));
    }
    return &wave->frames[wave->frame_count - 1 - depth];
}

static uint64_t staged_frame_at(size_t depth)
{
    return (uintptr_t)&STAGE->frames[STAGE_MAX_FRAMES - 1 - depth];
}

void wave_update(struct wave *wave)
{
    struct isa_wave_view *view = &wave->view;
    uint64_t before = wave->staged.active_lanes;
    uint64_t previous_pc = view->pc;
    bool was_turning_on = view->turns_on_all_lanes;

    vgpu_view_wave(wave->group->state, view->location->wave, view);
    uint64_t lanes = view->lanes & view->live_lanes;
    wave->runs_all_lanes |= was_turning_on && view->pc != previous_pc;
    wave->runs_all_lanes &= lanes != before && (lanes | before) == view->live_lanes;
    if (!wave->runs_all_lanes) {
        place_lanes(wave, before & ~lanes);
        wave->staged.active_lanes = lanes;
    }

    size_t depth = view->location->caller_count;
    struct stage_frame *frame = frame_at(wave, depth);
    frame->frame_base = PRIVATE_ADDRESS + view->frame_offset;
    frame->stack_base = PRIVATE_ADDRESS + view->stack_offset;
    wave->place = (struct stage_place){view->pc + wave->group->kernel->code.to_slot, staged_frame_at(depth)};
}

struct wave *wave_at(struct group *group, const struct isa_location *location)
{
    if (!group->waves) {
        const uint32_t *size = location->group_size;
        group->state = location->group;
        group->wave_count = ((size[0] * size[1] * size[2]) + location->wave_size - 1) / location->wave_size;
        group->waves = new_zeroed(group->wave_count, sizeof(*group->waves));
        for (unsigned number = 0; number < group->wave_count; number++)
            start_wave(group, number);
    }
    wave_update(&group->waves[location->wave]);
    return &group->waves[location->wave];
}

struct wave *wave_after(const struct wave *wave)
{
    struct group *group = wave ? wave->group : &groups;

    if (wave && wave + 1 < group->waves + group->wave_count)
        return &group->waves[wave - group->waves + 1];
    do
        group = group->next;
    while (group != &groups && !group->waves);
    return group->waves;
}

bool wave_has_slot(const struct wave *wave)
{
    const struct code *code = &wave->group->kernel->code;

    return !wave->view.has_ended && wave->view.pc - code->start < code->size;
}

static bool matches(const uint64_t wanted[3], const uint32_t index[3])
{
    return wanted[0] == STAGE_ANY || (wanted[0] == index[0] && wanted[1] == index[1] && wanted[2] == index[2]);
}

uint64_t wave_matching_lanes(const struct wave *wave, const uint64_t block[3], const uint64_t thread[3])
{
    uint64_t lanes = 0;

    for (unsigned lane = 0; lane < wave->launch.wave_size && matches(block, wave->launch.block_index); lane++)
        lanes |= (uint64_t)matches(thread, wave->thread_indices[lane]) << lane;
    return lanes & wave->staged.live_lanes;
}

static void link_frames(struct wave *wave)
{
    const struct isa_location *location = wave->view.location;

    for (size_t depth = 0; depth <= location->caller_count; depth++) {
        struct stage_frame *frame = frame_at(wave, depth);
        frame->self = staged_frame_at(depth);
        frame->caller = frame->self + sizeof(*frame);
        if (depth > 0)
            frame->return_address =
                location->callers[location->caller_count - depth] + wave->group->kernel->code.to_slot;
    }
}

void waves_publish(void)
{
    uint64_t *link = &STAGE->control.waves;

    for (struct wave *wave = wave_after(NULL); wave; wave = wave_after(wave)) {
        wave_update(wave);
        if (!wave_has_slot(wave))
            continue;
        place_lanes(wave, wave->staged.active_lanes);
        link_frames(wave);
        wave->staged.is_at_barrier = wave->view.is_at_barrier;
        *link = (uintptr_t)&wave->staged;
        link = &wave->staged.next;
    }
    *link = 0;
}
