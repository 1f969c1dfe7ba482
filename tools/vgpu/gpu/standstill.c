#include "gpu/standstill.h"

#include "base/report.h"
#include "gpu/queue.h"
#include "gpu/scheduler.h"
#include "gpu/sdma.h"
#include "gpu/service.h"
#include "memory/vm.h"

#include <stdlib.h>

/* A queue's first packet is tried in every pass that starts after it could go. */
#define PASSES_PER_PROOF 2

/* The scheduler's counts when the proof began, and when its round did. */
static uint64_t progress_at_start;
static uint64_t passes_at_round;

struct vgpu_motion vgpu_motion(void)
{
    struct vgpu_motion motion = {0};

    device_lock();
    motion.progress = sched_counts().progress;
    for (const struct queue *queue = queue_first(); queue; queue = queue->next)
        motion.has_work |= service_has_work(queue);
    device_unlock();
    return motion;
}

static void pause_device(void)
{
    device_lock();
    sched_pause();
}

static void resume_device(void)
{
    sched_resume();
    device_unlock();
}

void vgpu_proof_begin(uint32_t effort)
{
    pause_device();
    progress_at_start = sched_counts().progress;
    passes_at_round = sched_counts().passes;
    vgpu.proof = require_memory(isa_proof_create(effort));
    resume_device();
}

void vgpu_proof_end(void)
{
    pause_device();
    isa_proof_destroy(vgpu.proof);
    vgpu.proof = NULL;
    resume_device();
}

uint64_t vgpu_proof_renew(void)
{
    pause_device();
    isa_proof_renew(vgpu.proof);
    passes_at_round = sched_counts().passes;
    uint64_t round = isa_proof_round(vgpu.proof);
    resume_device();
    return round;
}

bool vgpu_proof_changes_any(const uint64_t *addresses, size_t count)
{
    bool changes = false;

    pause_device();
    for (size_t i = 0; i < count && !changes; i++)
        changes = isa_proof_varies(vgpu.proof, addresses[i]);
    resume_device();
    return changes;
}

/* The words that the first packet of a queue may be waiting for. Returns how many. */
static size_t awaited_words(const struct queue *queue, uint64_t words[AQL_DEPENDENCIES])
{
    const struct packet *packet = service_has_work(queue) ? queue->first : NULL;
    size_t count = 0;

    if (!packet)
        return 0;
    if (queue->is_sdma)
        return (words[0] = sdma_polled_address(packet)) != 0;

    unsigned type = aql_type(&packet->body);
    for (size_t i = 0; i < AQL_DEPENDENCIES && (type == AQL_BARRIER_AND || type == AQL_BARRIER_OR); i++) {
        if (packet->body.barrier.dependencies[i])
            words[count++] = packet->body.barrier.dependencies[i] + offsetof(struct aql_signal, value);
    }
    if (aql_is_vendor(&packet->body, AQL_FORMAT_BARRIER_VALUE) && packet->body.barrier_value.signal)
        words[count++] = packet->body.barrier_value.signal + offsetof(struct aql_signal, value);
    return count;
}

static bool queues_stand_still(void)
{
    uint64_t words[AQL_DEPENDENCIES];
    bool has_work = false;

    for (const struct queue *queue = queue_first(); queue; queue = queue->next) {
        has_work |= service_has_work(queue);
        if (queue->first && queue->held_until > now_nanoseconds())
            return false;
        for (size_t count = awaited_words(queue, words); count > 0; count--) {
            if (isa_proof_varies(vgpu.proof, words[count - 1]))
                return false;
        }
    }
    return !has_work || sched_counts().passes >= passes_at_round + PASSES_PER_PROOF;
}

static bool holds_everywhere(void)
{
    bool more_can_start = false;

    for (const struct workgroup *group = sched_first_group(); group; group = group->next) {
        if (!group->has_run || !isa_proof_holds_for(vgpu.proof, group->state))
            return false;
    }
    /* The resident workgroups may wait for ones that the real card would have room for. */
    for (struct dispatch *dispatch = sched_first_dispatch(); dispatch; dispatch = dispatch->next)
        more_can_start |= dispatch_make_room(dispatch);
    return !more_can_start && queues_stand_still();
}

enum vgpu_proof vgpu_proof_check(uint64_t *round)
{
    enum vgpu_proof result = VGPU_PROOF_FAILED;

    pause_device();
    if (!isa_proof_has_failed(vgpu.proof) && sched_counts().progress == progress_at_start)
        result = holds_everywhere() ? VGPU_PROOF_HOLDS : VGPU_PROOF_OPEN;
    *round = isa_proof_round(vgpu.proof);
    resume_device();
    return result;
}

/* ---- The picture ---- */

static void add_waves(struct vgpu_picture *picture, const struct dispatch *dispatch)
{
    for (const struct workgroup *group = sched_first_group(); group; group = group->next) {
        for (uint32_t i = 0; group->dispatch == dispatch && group->has_run && i < isa_group_wave_count(group->state);
             i++) {
            struct vgpu_resident_wave *wave = &picture->waves[picture->wave_count];
            wave->kernel = picture->kernel_count;
            isa_describe_wave(vgpu.proof, group->state, i, &wave->state);
            picture->wave_count += wave->state.wait != ISA_WAIT_ENDED;
        }
    }
}

static void add_kernels(struct vgpu_picture *picture)
{
    size_t kernels = 1;
    size_t waves = 1;

    for (const struct dispatch *dispatch = sched_first_dispatch(); dispatch; dispatch = dispatch->next) {
        kernels++;
        waves += dispatch->groups_resident * dispatch->load.waves;
    }
    picture->kernels = allocate(kernels * sizeof(*picture->kernels));
    picture->waves = allocate(waves * sizeof(*picture->waves));
    for (const struct dispatch *dispatch = sched_first_dispatch(); dispatch; dispatch = dispatch->next) {
        const struct packet *packet = dispatch->packet;
        add_waves(picture, dispatch);
        picture->kernels[picture->kernel_count++] = (struct vgpu_running_kernel){
            .kernel_object = packet->body.dispatch.kernel_object,
            .queue_address = packet->queue->record_address,
            .dispatch_id = packet->index,
            .groups = dispatch->group_count,
            .groups_started = dispatch->groups_started,
            .groups_resident = dispatch->groups_resident,
            .card_compute_units = dispatch_withheld_card(dispatch),
        };
    }
}

static void add_awaited_memory(struct vgpu_picture *picture, uint64_t address, bool by_wave)
{
    picture->reads_memory = true;
    for (uint32_t i = 0; i < vgpu.settings.gpu_count; i++) {
        const struct mapping *mapping = vm_find_for(&vgpu.gpus[i], address, ISA_ACCESS_READ);
        picture->polls_host_memory |= by_wave && mapping && !(mapping->flags & KFD_MEMORY_VRAM);
        if (mapping && mapping->buffer && mapping->buffer->extent.arena) {
            picture->reads_shared_buffer |= mapping->buffer->extent.is_shared || mapping->buffer->extent.is_imported;
        } else if (mapping) {
            size_t size = ++picture->program_page_count * sizeof(*picture->program_pages);
            picture->program_pages = require_memory(realloc(picture->program_pages, size));
            picture->program_pages[picture->program_page_count - 1] =
                (uintptr_t)mapping->host + (address - mapping->address);
        }
    }
}

static void add_queues(struct vgpu_picture *picture)
{
    uint64_t words[AQL_DEPENDENCIES];

    for (const struct queue *queue = queue_first(); queue; queue = queue->next) {
        size_t count = awaited_words(queue, words);
        picture->queues_awaiting += count > 0 && !queue->running;
        for (const struct packet *packet = queue->first; packet && service_has_work(queue); packet = packet->next)
            picture->kernels_behind += !queue->is_sdma && aql_type(&packet->body) == AQL_DISPATCH;
        while (count > 0)
            add_awaited_memory(picture, words[--count], false);
    }
}

void vgpu_take_picture(struct vgpu_picture *picture)
{
    const uint64_t *pages = NULL;
    size_t page_count = 0;

    *picture = (struct vgpu_picture){0};
    pause_device();
    add_kernels(picture);
    add_queues(picture);
    if (vgpu.proof && !isa_proof_pages(vgpu.proof, &pages, &page_count))
        picture->reads_shared_buffer = true;
    for (size_t i = 0; i < page_count; i++)
        add_awaited_memory(picture, pages[i], true);
    resume_device();
}
