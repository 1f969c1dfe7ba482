#include "gpu/observers.h"

#include "base/report.h"

#include <stdlib.h>

struct watcher {
    const struct vgpu_observer *observer;
    void *context;
};

struct observation {
    size_t count;
    struct watcher watchers[VGPU_MAX_OBSERVERS];
};

#define for_each_watcher(watcher, observation)                                                                         \
    for (const struct watcher *watcher = (observation)->watchers;                                                      \
         watcher < (observation)->watchers + (observation)->count; watcher++)

static struct observation all;

void vgpu_observe(const struct vgpu_observer *observer)
{
    if (all.count == VGPU_MAX_OBSERVERS)
        require_memory(NULL);
    all.watchers[all.count++].observer = observer;
}

enum isa_load_purpose vgpu_probe_load(const struct isa_access *access, enum isa_probe_kind kind)
{
    return isa_probe_load(access, kind);
}

void vgpu_view_wave(struct isa_group *group, uint32_t number, struct isa_wave_view *view)
{
    isa_view_wave(group, number, view);
}

void observers_adjust_launch(struct isa_launch *launch)
{
    for_each_watcher(watcher, &all) {
        if (watcher->observer->adjust_launch)
            watcher->observer->adjust_launch(launch);
    }
}

void observers_end_copy_packet(void)
{
    for_each_watcher(watcher, &all) {
        if (watcher->observer->end_copy_packet)
            watcher->observer->end_copy_packet();
    }
}

/* An observer that gave no context is left out. */
static void add_watcher(struct observation *observation, const struct vgpu_observer *observer, void *context)
{
    if (context)
        observation->watchers[observation->count++] = (struct watcher){observer, context};
}

/* NULL if it has no watchers. */
static struct observation *copy_of(const struct observation *observation)
{
    struct observation *copy = observation->count ? allocate(sizeof(*copy)) : NULL;

    if (copy)
        *copy = *observation;
    return copy;
}

bool observers_exist(void)
{
    return all.count > 0;
}

struct observation *observers_begin_dispatch(const struct isa_launch *launch, const struct isa_dispatch_shape *shape)
{
    struct observation dispatch = {0};

    for_each_watcher(watcher, &all)
        add_watcher(&dispatch, watcher->observer, watcher->observer->begin_dispatch(launch, shape));
    return copy_of(&dispatch);
}

void observers_end_dispatch(struct observation *dispatch)
{
    for_each_watcher(watcher, dispatch)
        watcher->observer->end_dispatch(watcher->context);
    free(dispatch);
}

struct observation *observers_begin_group(const struct observation *dispatch)
{
    struct observation group = {0};

    for_each_watcher(watcher, dispatch)
        add_watcher(&group, watcher->observer, watcher->observer->begin_group(watcher->context));
    return copy_of(&group);
}

void observers_end_group(struct observation *group)
{
    for_each_watcher(watcher, group)
        watcher->observer->end_group(watcher->context);
    free(group);
}

void observers_access(const struct observation *group, const struct isa_access *access, const struct isa_host *host)
{
    for_each_watcher(watcher, group) {
        if (watcher->observer->access)
            watcher->observer->access(watcher->context, access, host);
    }
}

void observers_event(const struct observation *group, struct isa_event *event, const struct isa_host *host)
{
    for_each_watcher(watcher, group) {
        if (watcher->observer->event)
            watcher->observer->event(watcher->context, event, host);
    }
}

bool observers_want_instructions(const struct observation *group)
{
    for_each_watcher(watcher, group) {
        if (watcher->observer->instruction)
            return true;
    }
    return false;
}

void observers_instruction(const struct observation *group, const struct isa_step *step)
{
    for_each_watcher(watcher, group) {
        if (watcher->observer->instruction)
            watcher->observer->instruction(watcher->context, step);
    }
}

void observers_fault(const struct observation *group, const struct isa_fault *fault)
{
    for_each_watcher(watcher, group) {
        if (watcher->observer->fault)
            watcher->observer->fault(watcher->context, fault);
    }
}
