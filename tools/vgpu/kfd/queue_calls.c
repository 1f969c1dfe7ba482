#include "kfd/queue_calls.h"

#include "base/rules.h"
#include "gpu/cp.h"
#include "gpu/doorbell.h"
#include "gpu/gws.h"
#include "gpu/queue.h"
#include "gpu/scheduler.h"
#include "memory/vm.h"
#include "strict/packet_log.h"
#include "strict/trap.h"

#include <errno.h>
#include <stdlib.h>

#define MAX_SDMA_QUEUES 40

static int check_room(const struct gpu *gpu, bool is_sdma)
{
    uint32_t count = 0;
    for (const struct queue *queue = queue_first(); queue; queue = queue->next)
        count += queue->gpu == gpu && queue->is_sdma == is_sdma;

    if (is_sdma)
        return count < MAX_SDMA_QUEUES && !has_profile(PROFILE_NO_SDMA) ? 0 : -ENOMEM;
    if (count >= vgpu.settings.max_queues)
        return -ENOMEM;
    if (count >= HARDWARE_QUEUES && vgpu.settings.strict)
        rule_broken(RULE_FEW_QUEUES, NULL, 0, "GPU %u is asked for more than its %u compute queues", gpu->index,
                    HARDWARE_QUEUES);
    return 0;
}

static bool find_memory(struct queue *queue, const struct kfd_create_queue *request)
{
    const struct gpu *gpu = queue->gpu;

    queue->ring_bytes = request->ring_bytes;
    queue->ring = vm_translate(gpu, request->ring, request->ring_bytes, ISA_ACCESS_READ);
    queue->read_pointer = vm_translate(gpu, request->read_pointer, sizeof(uint64_t), ISA_ACCESS_WRITE);
    queue->write_pointer = vm_translate(gpu, request->write_pointer, sizeof(uint64_t), ISA_ACCESS_READ);
    if (!queue->is_sdma) {
        queue->record_address = request->read_pointer - offsetof(struct aql_queue, read_index);
        queue->record = vm_translate(gpu, queue->record_address, sizeof(*queue->record), ISA_ACCESS_WRITE);
        queue->save_area = vm_translate(gpu, request->save_area, sizeof(*queue->save_area), ISA_ACCESS_READ);
    }
    return queue->ring && queue->read_pointer && queue->write_pointer && (queue->is_sdma || queue->record) &&
           queue->ring_bytes >= sizeof(union aql_packet) && __builtin_popcountll(queue->ring_bytes) == 1;
}

static void set_up_aql(struct queue *queue)
{
    queue->packet_copies = allocate(PAGE_BYTES);
    struct mapping copies = {queue_packet_copy_address(queue, 0), PAGE_BYTES, (uint8_t *)queue->packet_copies,
                             KFD_MEMORY_GTT | KFD_MEMORY_UNCACHED, NULL};
    vm_map(queue->gpu, &copies);
    cp_set_up(queue);
    trap_ring(queue, cp_look_ahead);
}

int queue_create(const struct ioctl_call *call)
{
    struct kfd_create_queue *request = call->arguments;
    struct gpu *gpu = gpu_from_id(request->gpu_id);
    bool is_sdma = request->type == KFD_QUEUE_SDMA || request->type == KFD_QUEUE_SDMA_XGMI;

    if (!gpu || (!is_sdma && request->type != KFD_QUEUE_AQL))
        return -EINVAL;
    int result = check_room(gpu, is_sdma);
    if (result != 0)
        return result;
    if (!doorbell_set_up(gpu) || !sched_start())
        return -ENOMEM;

    struct queue *queue = allocate(sizeof(*queue));
    queue->gpu = gpu;
    queue->is_sdma = is_sdma;
    queue->priority = request->priority;
    queue->suspended = request->percentage == 0;
    if (!find_memory(queue, request)) {
        free(queue);
        return -EINVAL;
    }
    queue_enlist(queue);
    if (!is_sdma)
        set_up_aql(queue);
    request->queue_id = queue->id;
    request->doorbell_offset = doorbell_assign(queue);
    packet_log_queue("create_queue", queue, request->priority);
    return 0;
}

int queue_destroy(const struct ioctl_call *call)
{
    struct queue *queue = queue_from_id(*(uint32_t *)call->arguments);
    if (!queue)
        return -EINVAL;

    queue_delist(queue);
    queue->failed = true;
    sched_evict_stopped();
    trap_drop(queue);
    packet_log_queue("destroy_queue", queue, -1);
    while (queue->first)
        packet_destroy(queue_pop(queue));
    vm_unmap(queue->gpu, queue_packet_copy_address(queue, 0), PAGE_BYTES);
    free(queue->packet_copies);
    free(queue->gws);
    free(queue);
    return 0;
}

int queue_update(const struct ioctl_call *call)
{
    const struct kfd_update_queue *request = call->arguments;
    struct queue *queue = queue_from_id(request->queue_id);
    if (!queue)
        return -EINVAL;
    queue->priority = request->priority;
    queue->suspended = (request->percentage & 0xff) == 0 || !request->ring;
    packet_log_queue("update_queue", queue, request->priority);
    sched_wake();
    return 0;
}

int queue_set_cu_mask(const struct ioctl_call *call)
{
    const struct kfd_cu_mask *request = call->arguments;
    struct queue *queue = queue_from_id(request->queue_id);
    const uint32_t *words = pointer_from(request->words);
    if (!queue || !words || !request->bit_count || request->bit_count % 32)
        return -EINVAL;

    for (size_t unit = 0; unit < MAX_COMPUTE_UNITS; unit++)
        queue->unit_disabled[unit] = true;
    for (uint32_t cu = 0; cu < minimum(request->bit_count, queue->gpu->settings->compute_units); cu++) {
        if (words[cu / 32] & (1U << (cu % 32)))
            queue->unit_disabled[cu / queue->gpu->chip->cus_per_unit] = false;
    }
    packet_log_queue("mask_queue", queue, -1);
    sched_wake();
    return 0;
}

int queue_allocate_gws(const struct ioctl_call *call)
{
    struct kfd_queue_gws *request = call->arguments;
    struct queue *queue = queue_from_id(request->queue_id);
    if (!queue || queue->is_sdma)
        return -EINVAL;
    for (const struct queue *other = queue_first(); other && request->count; other = other->next) {
        if (other->gpu == queue->gpu && other->gws)
            return -EBUSY;
    }
    free(queue->gws);
    queue->gws = request->count ? gws_create() : NULL;
    request->first = 0;
    return 0;
}
