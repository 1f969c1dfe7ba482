/* The checker's side of the device's hooks. */
#include "checker/kernel.h"

#include <hsa/hsa.h>
#include <string.h>

#include "base/observer.h"
#include "checker/code.h"
#include "checker/host/dispatch.h"

static struct group *idle_groups;

struct actor kernel_actor(const struct kernel *kernel, const struct isa_location *location, unsigned thread)
{
    const uint32_t *size = location->group_size;

    return (struct actor){
        .name = kernel->name,
        .is_kernel = true,
        .block = {location->group_id[0], location->group_id[1], location->group_id[2]},
        .thread = {thread % size[0], thread / size[0] % size[1], thread / size[0] / size[1]},
        .pc = location->pc,
        .operation = kernel->operation,
    };
}

static void *begin_dispatch(const struct isa_launch *launch, const struct isa_dispatch_shape *shape)
{
    hsa_kernel_dispatch_packet_t packet;

    memcpy(&packet, launch->packet, sizeof(packet));
    checker_lock();
    const char *name = code_program_kernel(packet.kernel_object);
    struct operation *operation = dispatch_begin(launch->queue_address, launch->dispatch_id, name);
    checker_unlock();
    if (!name && !operation)
        return NULL;

    struct kernel *kernel = new_zeroed(1, sizeof(*kernel));
    kernel->name = name;
    kernel->lds_size = shape->lds_bytes;
    kernel->operation = operation;
    return kernel;
}

static void end_dispatch(void *dispatch)
{
    struct kernel *kernel = dispatch;

    checker_lock();
    for (size_t i = 0; i < kernel->held_count; i++)
        allocation_release(kernel->held[i]);
    dispatch_end(kernel->operation);
    checker_unlock();
    free(kernel->held);
    free(kernel);
}

static void *begin_group(void *dispatch)
{
    checker_lock();
    struct group *group = idle_groups;
    if (group)
        idle_groups = group->next_idle;
    checker_unlock();

    if (!group)
        group = new_zeroed(1, sizeof(*group));
    group->kernel = dispatch;
    memset(group->windows, 0, sizeof(group->windows));
    lds_new_epoch(group);
    return group;
}

static void end_group(void *ended)
{
    struct group *group = ended;

    checker_lock();
    group->next_idle = idle_groups;
    idle_groups = group;
    checker_unlock();
}

static void observe_access(void *group, const struct isa_access *access, const struct isa_host *host)
{
    if (!((struct group *)group)->kernel->name || access->lanes == 0 || access->kind == ISA_ACCESS_FETCH)
        return;
    if (access->space == ISA_SPACE_GLOBAL)
        global_access(group, access, host);
    else if (access->space == ISA_SPACE_LDS)
        lds_access(group, access);
}

static void observe_event(void *observed, struct isa_event *event, const struct isa_host *host)
{
    struct group *group = observed;
    uint32_t wave = 1U << event->location->wave;

    (void)host;
    if (event->kind == ISA_EVENT_BARRIER_ARRIVE)
        group->arrived |= wave;
    if (event->kind == ISA_EVENT_BARRIER_LEAVE && (group->arrived & wave)) {
        group->arrived = 0;
        lds_new_epoch(group);
    }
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
    };

    vgpu_observe(&observer);
}
