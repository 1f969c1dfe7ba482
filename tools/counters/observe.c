/* Watches kernels through the virtual GPU's observer interface. Each block counts by itself, and adds up at its end. */
#include <stdlib.h>

#include "base/observer.h"
#include "checker/report/support.h"
#include "counters/divergence.h"
#include "counters/kernels.h"
#include "counters/memory.h"

struct group {
    struct variant *variant;
    const struct rules *rules;
    struct table table;
    struct wave_history waves[];
};

static void *begin_dispatch(const struct isa_launch *launch, const struct isa_dispatch_shape *shape)
{
    report_lock();
    struct variant *variant = kernels_find_variant(launch, shape);
    report_unlock();
    return variant;
}

static void end_dispatch(void *variant)
{
    report_lock();
    kernels_end_launch(variant);
    report_unlock();
}

static void *begin_group(void *dispatch)
{
    struct variant *variant = dispatch;
    struct group *group =
        report_need(calloc(1, sizeof(*group) + (variant->shape.waves_per_group * sizeof(*group->waves))));

    group->variant = variant;
    group->rules = rules_of_chip(variant->chip);
    return group;
}

static void end_group(void *ended)
{
    struct group *group = ended;

    report_lock();
    table_add(&group->variant->table, &group->table);
    report_unlock();
    table_clear(&group->table);
    free(group);
}

static void observe_access(void *observed, const struct isa_access *access, const struct isa_host *host)
{
    struct group *group = observed;

    (void)host;
    memory_count_access(group->rules, access, table_counts(&group->table, access->location->pc));
}

static void observe_instruction(void *observed, const struct isa_step *step)
{
    struct group *group = observed;

    divergence_count_step(&group->waves[step->location->wave], step, &group->table);
}

__attribute__((constructor)) static void start_observing(void)
{
    static const struct vgpu_observer observer = {
        .begin_dispatch = begin_dispatch,
        .end_dispatch = end_dispatch,
        .begin_group = begin_group,
        .end_group = end_group,
        .access = observe_access,
        .instruction = observe_instruction,
    };

    vgpu_observe(&observer);
}
