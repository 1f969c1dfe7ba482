#include "gpu/slice.h"

#include "base/report.h"
#include "gpu/gws.h"
#include "gpu/interrupt.h"
#include "isa/spin/proof.h"
#include "memory/view.h"
#include "memory/vm.h"

/* A slice is kept well below a millisecond, since an ioctl that changes a page table waits for it to end. */
#define SLICE_INSTRUCTIONS 16384
/*
 * Slices differ in length by up to this much. With one length, a loop whose own length divides it would stop at the
 * same instruction each time, and a block that takes a lock in that loop could hold it whenever the others run.
 */
#define SLICE_SPREAD 1024
#define WAITING_INSTRUCTIONS_PER_WAVE 64
#define MESSAGE_INTERRUPT 1

static bool translate(void *context, uint64_t address, enum isa_access_kind kind, struct isa_mapping *result)
{
    const struct slice_runner *runner = context;
    const struct mapping *mapping = vm_find_for(runner->gpu, address, kind);
    if (mapping)
        *result = (struct isa_mapping){mapping->address, mapping->size, mapping->host};
    return mapping != NULL;
}

/* The cache model asks for each lane, so the last mapping that allows both reads and writes is kept. */
static const struct mapping *find_mapping(struct slice_runner *runner, uint64_t address, enum isa_access_kind kind)
{
    if (address - runner->recent.address < runner->recent.size)
        return &runner->recent;
    const struct mapping *mapping = vm_find_for(runner->gpu, address, kind);
    if (mapping && (mapping->flags & KFD_MEMORY_WRITABLE) && mapping == vm_find(runner->gpu, address))
        runner->recent = *mapping;
    return mapping;
}

static void *resolve(void *context, uint64_t address, uint32_t size, enum isa_access_kind kind, unsigned flags)
{
    struct slice_runner *runner = context;
    const struct mapping *mapping = find_mapping(runner, address, kind);
    return mapping ? view_resolve(runner->group->view, mapping, address, size, kind, flags) : NULL;
}

static void control_cache(void *context, enum isa_cache_operation operation)
{
    const struct slice_runner *runner = context;
    if (runner->group->view)
        view_control(runner->group->view, operation);
}

static void send_message(void *context, uint32_t message, uint32_t m0)
{
    (void)context;
    if ((message & 0xf) != MESSAGE_INTERRUPT)
        return;
    device_lock();
    interrupt_raise(m0);
    device_unlock();
}

static uint64_t read_clock(void *context, bool real_time)
{
    const struct slice_runner *runner = context;
    uint64_t now = now_nanoseconds();
    return real_time ? gpu_ticks(runner->gpu, now)
                     : now / 1000 * SHADER_CLOCK_MHZ + now % 1000 * SHADER_CLOCK_MHZ / 1000;
}

static enum isa_gws_result global_wave_sync(void *context, enum isa_gws_operation operation, uint32_t resource,
                                            uint32_t value, uint64_t *ticket)
{
    struct slice_runner *runner = context;
    device_lock();
    enum isa_gws_result result = gws_operate(runner->group->dispatch, operation, resource, value, ticket);
    device_unlock();
    runner->synchronised |= result == ISA_GWS_DONE;
    return result;
}

static bool observe_access(void *context, const struct isa_access *access)
{
    const struct slice_runner *runner = context;
    if (runner->host.proof)
        isa_proof_note_access(runner->host.proof, access);
    if (runner->group->observed)
        observers_access(runner->group->observed, access, &runner->host);
    return true;
}

static void observe_event(void *context, struct isa_event *event)
{
    const struct slice_runner *runner = context;
    observers_event(runner->group->observed, event, &runner->host);
}

static void observe_step(void *context, const struct isa_step *step)
{
    const struct slice_runner *runner = context;
    observers_instruction(runner->group->observed, step);
}

static struct isa_executor *prepare(struct slice_runner *runner, struct workgroup *group)
{
    bool observed = group->observed != NULL;

    runner->group = group;
    runner->gpu = group->dispatch->packet->queue->gpu;
    runner->synchronised = false;
    runner->recent.size = 0;
    runner->host = (struct isa_host){
        .context = runner,
        .translate = translate,
        .resolve = group->view ? resolve : NULL,
        .stores = group->view ? view_stores(group->view) : NULL,
        .proof = vgpu.proof,
        .die = group->die,
        /* A unit in reserve passes for one that is shown, since programs size their tables by the count of those. */
        .unit = group->unit % gpu_unit_count(runner->gpu) / runner->gpu->settings->dies,
        .observe_access = observed || vgpu.proof ? observe_access : NULL,
        .observe_event = observe_event,
        .observe_step = observed && observers_want_instructions(group->observed) ? observe_step : NULL,
        .send_message = send_message,
        .control_cache = control_cache,
        .read_clock = read_clock,
        .global_wave_sync = global_wave_sync,
    };
    /* Under XNACK, the host may have unmapped pages without the driver's knowledge. */
    bool is_stale = runner->page_table_generation != vgpu.page_table_generation || vgpu.retries_faults;
    for (size_t i = 0; i < MAX_GPUS && is_stale; i++) {
        if (runner->executors[i])
            isa_executor_flush_tlb(runner->executors[i]);
    }
    runner->page_table_generation = vgpu.page_table_generation;

    struct isa_executor **executor = &runner->executors[runner->gpu->index];
    if (!*executor)
        *executor = require_memory(isa_executor_create(&runner->host));
    return *executor;
}

enum slice_result slice_run(struct slice_runner *runner, struct workgroup *group)
{
    struct isa_executor *executor = prepare(runner, group);
    const struct dispatch *dispatch = group->dispatch;

    if (!group->has_run && !isa_group_start(group->state, group->program, group->id, group->scratch_slot))
        require_memory(NULL);
    if (!group->has_run && group->observed && !isa_group_watch(group->state))
        require_memory(NULL);
    group->slices = group->has_run ? group->slices + 1 : 0;
    group->has_run = true;

    uint64_t budget = SLICE_INSTRUCTIONS - (random_next(&(uint64_t){group->slices}) % SLICE_SPREAD);
    uint64_t before = isa_executor_wave_instructions(executor);
    enum isa_status status = isa_group_run(group->state, executor, budget, &runner->fault);
    runner->instructions = isa_executor_wave_instructions(executor) - before;

    if (status == ISA_FAULTED && group->observed)
        observers_fault(group->observed, &runner->fault);
    if (status == ISA_DONE || status == ISA_FAULTED)
        return status == ISA_DONE ? SLICE_ENDED : SLICE_FAULTED;
    bool only_waited = status == ISA_SLEEPING && !runner->synchronised &&
                       runner->instructions <= (uint64_t)WAITING_INSTRUCTIONS_PER_WAVE * dispatch->load.waves;
    return only_waited ? SLICE_WAITED : SLICE_WORKED;
}
