/* The checker's side of the virtual GPU's observer interface. */
#include <hsa/hsa.h>
#include <string.h>

#include "base/observer.h"
#include "checker/device/barrier.h"
#include "checker/device/code.h"
#include "checker/device/empty_list.h"
#include "checker/device/foreign.h"
#include "checker/device/global.h"
#include "checker/device/heap.h"
#include "checker/device/memory_fault.h"
#include "checker/device/race.h"
#include "checker/device/shared.h"
#include "checker/device/sync.h"
#include "checker/device/values.h"
#include "checker/host/dispatch.h"

/* Where a kernel's descriptor has the size of its arguments, and the distance to its code. */
#define DESCRIPTOR_ARGUMENTS_OFFSET 8
#define DESCRIPTOR_ENTRY_OFFSET 16

/* The device's lock guards these two. */
static struct block *idle_blocks;
static uint64_t launch_count;

/* A kernel of the runtime has no name. It is not checked, but its end may be that of an operation. */
static void *begin_dispatch(const struct isa_launch *launch, const struct isa_dispatch_shape *shape)
{
    hsa_kernel_dispatch_packet_t packet;
    int64_t entry_offset = 0;

    memcpy(&packet, launch->packet, sizeof(packet));
    memcpy(&entry_offset, launch->descriptor + DESCRIPTOR_ENTRY_OFFSET, sizeof(entry_offset));
    checker_lock();
    const char *name = code_program_kernel(packet.kernel_object);
    struct operation *operation = dispatch_begin(launch->queue_address, launch->dispatch_id, name);
    struct kernel *kernel = name || operation ? new_zeroed(1, sizeof(*kernel)) : NULL;
    if (kernel) {
        kernel->operation = operation;
        cells_init(&kernel->cells);
    }
    if (name) {
        if (operation)
            operation_place(operation, &kernel->place);
        kernel->place.kernel = name;
        kernel->sites = code_hold_sites(packet.kernel_object, packet.kernel_object + entry_offset);
        code_find_allocator(packet.kernel_object, &kernel->heap_allocate, &kernel->heap_release);
    }
    checker_unlock();

    if (name) {
        kernel->serial = ++launch_count;
        kernel->shape = *shape;
        kernel->arguments = (uintptr_t)packet.kernarg_address;
        memcpy(&kernel->argument_bytes, launch->descriptor + DESCRIPTOR_ARGUMENTS_OFFSET,
               sizeof(kernel->argument_bytes));
        sync_begin_kernel(kernel, (uint64_t)shape->group_count[0] * shape->group_count[1] * shape->group_count[2]);
    }
    return kernel;
}

static void end_dispatch(void *dispatch)
{
    struct kernel *kernel = dispatch;

    checker_lock();
    values_end_kernel(kernel);
    empty_list_end_kernel(kernel);
    global_end_kernel(kernel);
    sites_release(kernel->sites);
    dispatch_end(kernel->operation);
    checker_unlock();
    if (kernel->place.kernel)
        sync_end_kernel(kernel);
    cells_free(&kernel->cells);
    free(kernel);
}

static void *begin_group(void *dispatch)
{
    struct kernel *kernel = dispatch;
    if (!kernel->place.kernel)
        return NULL;

    struct block *block = idle_blocks ? idle_blocks : new_zeroed(1, sizeof(*block));
    idle_blocks = block->next_idle;
    block->kernel = kernel;
    block->has_started = false;
    return block;
}

static void end_group(void *group)
{
    struct block *block = group;

    if (block->has_started)
        sync_end_block(block);
    block->next_idle = idle_blocks;
    idle_blocks = block;
}

/* This is left to the first wave, since begin_group() runs under the device's lock. */
static void start_block(struct block *block, const struct isa_location *location)
{
    const uint32_t *count = block->kernel->shape.group_count;
    const uint32_t *size = location->group_size;
    const uint32_t *id = location->group_id;

    memset(&block->has_started, 0, offsetof(struct block, channels) - offsetof(struct block, has_started));
    block->has_started = true;
    block->number = id[0] + (count[0] * (id[1] + (count[1] * id[2])));
    block->wave_count = ((size[0] * size[1] * size[2]) + location->wave_size - 1) / location->wave_size;
    for (unsigned number = 0; number < block->wave_count; number++) {
        struct wave_state *wave = &block->waves[number];
        memset(wave, 0, offsetof(struct wave_state, missed_barrier));
        wave->number = number;
        wave->poll.lanes = 0;
        sync_begin_wave(block, wave);
    }
    shared_begin_block(block);
}

static struct wave_state *wave_at(struct block *block, const struct isa_location *location, const struct isa_host *host)
{
    struct wave_state *wave = &block->waves[location->wave];

    if (!block->has_started)
        start_block(block, location);
    if (wave->poll.lanes)
        global_finish_poll(block, wave, host);
    return wave;
}

static void observe_access(void *group, const struct isa_access *access, const struct isa_host *host)
{
    if (access->space == ISA_SPACE_SCRATCH || !access->lanes)
        return;

    struct wave_state *wave = wave_at(group, access->location, host);
    if (access->space == ISA_SPACE_LDS && access->kind == ISA_ACCESS_READ && shared_load_settled(group, wave, access))
        return;

    struct visit visit = {
        .block = group,
        .wave = wave,
        .access = access,
        .host = host,
        .lanes = access->lanes,
        .size = access->size,
    };
    visit_measure(&visit);
    if (access->kind != ISA_ACCESS_READ && !(access->flags & ISA_ACCESS_SCALAR))
        barrier_note_store(visit.block, visit.wave, access->lanes);
    if (access->space == ISA_SPACE_LDS)
        shared_access(&visit);
    else
        global_access(&visit);
}

static void report_trap(const struct block *block, const struct isa_event *event)
{
    struct report_place place =
        kernel_place(block->kernel, event->location, event->lanes ? first_lane(event->lanes) : 0);

    report_file(&(struct report){.kind = REPORT_TRAP, .at = place},
                "by a failed assert(), abort() or __builtin_trap()");
}

static void observe_event(void *group, struct isa_event *event, const struct isa_host *host)
{
    struct block *block = group;
    struct wave_state *wave = wave_at(block, event->location, host);

    switch (event->kind) {
    case ISA_EVENT_START:
        wave->live_lanes = event->lanes;
        if (block->number == 0 && wave->number == 0 && block->kernel->operation)
            empty_list_note_arguments(block->kernel, host);
        break;
    case ISA_EVENT_END:
        barrier_end_wave(block, wave);
        values_end_wave(block->kernel, wave, host);
        break;
    case ISA_EVENT_TRAP:
        report_trap(block, event);
        break;
    case ISA_EVENT_BARRIER_ARRIVE:
        sync_arrive(block, wave);
        barrier_arrive(block, wave, event);
        break;
    case ISA_EVENT_BARRIER_LEAVE:
        if (!sync_meeting(block, wave)->is_complete) {
            barrier_complete(block, sync_meeting(block, wave));
            race_pass_barrier(block);
        }
        sync_leave(block, wave);
        break;
    case ISA_EVENT_GRID_ARRIVE:
        sync_arrive_in_grid(block, wave);
        break;
    case ISA_EVENT_GRID_LEAVE:
        sync_leave_in_grid(block, wave);
        break;
    case ISA_EVENT_STORES_DONE:
        sync_stores_done(wave);
        break;
    case ISA_EVENT_WRITE_BACK:
        sync_write_back(block, wave);
        break;
    case ISA_EVENT_INVALIDATE:
        foreign_fence(block, wave);
        sync_invalidate(block, wave);
        break;
    case ISA_EVENT_CALL:
        heap_call(block, wave, event, host);
        break;
    case ISA_EVENT_RETURN:
        heap_return(block, wave, event, host);
        break;
    case ISA_EVENT_UNDEFINED_BRANCH:
    case ISA_EVENT_UNDEFINED_ADDRESS:
        values_report_use(block, event);
        break;
    case ISA_EVENT_INACTIVE_SOURCE:
        values_read_inactive_lane(block, event);
        break;
    }
}

static void observe_fault(void *group, const struct isa_fault *fault)
{
    memory_fault_report(group, fault);
}

__attribute__((constructor)) static void start_observing(void)
{
    static const struct vgpu_observer observer = {
        .begin_dispatch = begin_dispatch,
        .end_dispatch = end_dispatch,
        .begin_group = begin_group,
        .end_group = end_group,
        .access = observe_access,
        .event = observe_event,
        .fault = observe_fault,
        .end_copy_packet = dispatch_end_copy,
    };

    vgpu_observe(&observer);
}
