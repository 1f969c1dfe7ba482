#include "checker/report.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t first_own_serial;

static const char *use_name(enum use use)
{
    static const char *const names[] = {[USE_READ] = "read", [USE_WRITE] = "write", [USE_ATOMIC] = "atomic update"};

    return names[use];
}

static void set_stream(struct report_place *place, int number)
{
    place->stream = number == NULL_STREAM_NUMBER         ? REPORT_STREAM_NULL
                    : number == PER_THREAD_STREAM_NUMBER ? REPORT_STREAM_PER_THREAD
                                                         : REPORT_STREAM_CREATED;
    place->stream_number = number;
}

static struct report_place place_of_actor(const struct actor *actor)
{
    struct report_place place = {
        .kernel = actor->is_kernel ? actor->name : NULL,
        .call = actor->is_kernel ? NULL : actor->name,
        .site = actor->site ? *actor->site : (struct host_site){0},
        .has_thread = actor->is_kernel,
        .block = {actor->block[0], actor->block[1], actor->block[2]},
        .thread = {actor->thread[0], actor->thread[1], actor->thread[2]},
        .pc = actor->pc,
    };

    if (actor->operation)
        set_stream(&place, operation_label(actor->operation->slot, actor->operation->tick)->stream_number);
    return place;
}

static struct report_place place_of_label(const struct operation_label *label)
{
    struct report_place place = {
        .kernel = label->is_kernel ? label->name : NULL,
        .call = label->is_kernel ? NULL : label->name,
    };

    set_stream(&place, label->stream_number);
    return place;
}

static struct report_memory memory_of(const struct allocation *allocation)
{
    static const char *const kinds[] = {
        [ALLOCATION_DEVICE] = "a device allocation",      [ALLOCATION_POOL] = "a pool allocation",
        [ALLOCATION_PINNED] = "a pinned host allocation", [ALLOCATION_MANAGED] = "a managed allocation",
        [ALLOCATION_VARIABLE] = "the device variable",    [ALLOCATION_REGISTERED] = "registered host memory",
        [ALLOCATION_MAPPED] = "a mapped allocation",
    };
    struct report_memory memory = {.what = kinds[allocation->kind], .base = allocation->base, .size = allocation->size};

    if (allocation->kind == ALLOCATION_VARIABLE) {
        memory.variable = allocation->name;
        return memory;
    }
    memory.made = (struct report_place){.call = allocation->name, .site = allocation->made_at};
    if (allocation->freed_by)
        memory.freed = (struct report_place){.call = allocation->freed_by, .site = allocation->freed_at};
    return memory;
}

void report_finding(const struct finding *finding)
{
    static const enum report_kind kinds[] = {
        [ERROR_OUT_OF_BOUNDS] = REPORT_OUT_OF_BOUNDS,    [ERROR_USE_AFTER_FREE] = REPORT_USE_AFTER_FREE,
        [ERROR_DOUBLE_FREE] = REPORT_DOUBLE_FREE,        [ERROR_UNWRITTEN] = REPORT_UNINITIALIZED,
        [ERROR_STREAM_RACE] = REPORT_STREAM_RACE,        [ERROR_LDS_RACE] = REPORT_SHARED_RACE,
        [ERROR_LDS_RANGE] = REPORT_SHARED_OUT_OF_BOUNDS,
    };
    struct report report = {.kind = kinds[finding->kind], .at = place_of_actor(&finding->actor)};
    struct report_place rival;
    char role[80], note[80];

    if (finding->kind == ERROR_STREAM_RACE) {
        const struct operation_label *label = operation_label(finding->conflict.slot, finding->conflict.tick);
        if (finding->actor.operation->order_unknown || label->order_unknown)
            return;
        rival = place_of_label(label);
        snprintf(role, sizeof(role), "no event or wait orders it with the %s", use_name(finding->conflict.use));
    } else if (finding->kind == ERROR_LDS_RACE) {
        rival = place_of_actor(&finding->rival);
        snprintf(role, sizeof(role), "no barrier orders it with the %s of another wave",
                 use_name(finding->conflict.use));
    }
    if (finding->kind == ERROR_STREAM_RACE || finding->kind == ERROR_LDS_RACE) {
        rival.role = role;
        report.others = &rival;
        report.other_count = 1;
    }

    if (finding->kind == ERROR_LDS_RACE || finding->kind == ERROR_LDS_RANGE) {
        snprintf(note, sizeof(note), "at offset %" PRId32 " of the block's %u bytes of shared memory (LDS)",
                 (int32_t)finding->address, finding->lds_size);
        report.note = note;
    } else {
        if (finding->allocation)
            report.memory = memory_of(finding->allocation);
        report.memory.has_address = true;
        report.memory.address = finding->address;
        report.memory.access_size = finding->size;
    }

    if (finding->kind == ERROR_DOUBLE_FREE)
        report_file(&report, "%s", "");
    else
        report_file(&report, "%s of %" PRIu64 " byte%s%s", use_name(finding->use), finding->size,
                    finding->size == 1 ? "" : "s", finding->kind == ERROR_UNWRITTEN ? " never written" : "");
}

static void report_leaks(void)
{
    checker_lock();
    for (size_t i = 0; i < allocation_count(); i++) {
        const struct allocation *allocation = allocation_at(i);
        if (allocation->kind < ALLOCATION_VARIABLE && !allocation->freed_by && allocation->serial > first_own_serial)
            report_file(&(struct report){.kind = REPORT_LEAK, .memory = memory_of(allocation)}, "%s", "");
    }
    checker_unlock();
}

/* A child owns none of its parent's allocations. */
static void after_fork_in_child(void)
{
    first_own_serial = next_serial();
    checker_unlock();
}

__attribute__((constructor)) static void start(void)
{
    report_on_exit(report_leaks);
    pthread_atfork(checker_lock, checker_unlock, after_fork_in_child);
}
