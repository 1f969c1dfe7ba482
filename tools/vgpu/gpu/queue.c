#include "gpu/queue.h"

#include "gpu/cp.h"
#include "gpu/doorbell.h"
#include "gpu/gws.h"
#include "gpu/scheduler.h"
#include "gpu/sdma.h"
#include "memory/vm.h"
#include "os/topology.h"
#include "strict/packet_log.h"
#include "strict/rules.h"
#include "strict/trap.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MAX_SDMA_QUEUES 40
#define STARVATION_NANOSECONDS (5 * NANOSECONDS_PER_MILLISECOND)

/* In order of id. */
static struct queue *queues;

static struct queue *find_queue(uint32_t id)
{
    struct queue *queue = queues;
    while (queue && queue->id != id)
        queue = queue->next;
    return queue;
}

bool queue_is_stopped(const struct queue *queue)
{
    return queue->failed || queue->gpu->frozen;
}

/* Pairs with ROCr's release of the properties. */
bool queue_has_property(const struct queue *queue, uint32_t property)
{
    return __atomic_load_n(&queue->record->properties, __ATOMIC_ACQUIRE) & property;
}

uint32_t queue_enabled_units(const struct queue *queue)
{
    uint32_t units = 0;
    for (uint32_t unit = 0; unit < gpu_unit_count(queue->gpu); unit++)
        units += !queue->unit_disabled[unit];
    return units;
}

/* For SDMA, pairs with the producer's release of its packets. */
uint64_t queue_write_index(const struct queue *queue)
{
    return __atomic_load_n(queue->write_pointer, __ATOMIC_ACQUIRE);
}

/* Above every address that the host can have. */
uint64_t queue_packet_copy_address(const struct queue *queue, uint32_t copy)
{
    return USER_ADDRESS_END + (queue->id * PAGE_BYTES) + (copy * sizeof(union aql_packet));
}

/* Rules 1 and 8. Packets that join in the meantime start together, which lets rule 7 reorder them. */
static void hold_back(struct queue *queue)
{
    bool late = rule_is_strict(RULE_RUN_LATE) && vgpu.settings.runs_late;
    uint64_t delay = late ? NANOSECONDS_PER_MILLISECOND + random_below(NANOSECONDS_PER_MILLISECOND) : 0;

    queue->starved = rule_is_strict(RULE_INDEPENDENT_QUEUES) && random_below(8) == 0;
    delay += queue->starved ? STARVATION_NANOSECONDS : 0;
    queue->held_until = delay ? now_nanoseconds() + delay : 0;
}

void queue_host_sleeps(void)
{
    bool released = false;
    for (struct queue *queue = queues; queue; queue = queue->next) {
        if (queue->first && queue->held_until && !queue->starved) {
            queue->held_until = 0;
            released = true;
        }
    }
    if (released)
        sched_wake();
}

struct packet *queue_append(struct queue *queue, const void *body, size_t size)
{
    struct packet *packet = allocate(sizeof(*packet));
    packet->queue = queue;
    packet->index = queue->seen;
    memcpy(&packet->body, body, size);
    if (!queue->first)
        hold_back(queue);
    *(queue->first ? &queue->last->next : &queue->first) = packet;
    queue->last = packet;
    return packet;
}

struct packet *queue_pop(struct queue *queue)
{
    struct packet *packet = queue->first;
    queue->first = packet->next;
    return packet;
}

void packet_destroy(struct packet *packet)
{
    for (size_t i = 0; i < AQL_DEPENDENCIES; i++)
        dependency_end(&packet->dependencies[i]);
    free(packet);
}

static bool has_work(const struct queue *queue)
{
    return !queue_is_stopped(queue) && !queue->suspended &&
           (queue->running || queue_write_index(queue) != queue->launched);
}

struct queue_survey queue_service_all(uint64_t now, uint64_t elapsed)
{
    struct queue_survey survey = {false, false};

    /* All are read before any runs, so that a completion finds the packets that already wait for it. */
    for (struct queue *queue = queues; queue; queue = queue->next) {
        if (!queue_is_stopped(queue))
            survey.progressed |= queue->is_sdma ? sdma_look_ahead(queue) : cp_look_ahead(queue);
    }
    for (struct queue *queue = queues; queue; queue = queue->next) {
        if (queue->first && !queue->suspended && now >= queue->held_until)
            survey.progressed |= queue->is_sdma ? sdma_advance(queue) : cp_advance(queue, elapsed);
        survey.has_work |= has_work(queue);
    }
    return survey;
}

static void describe_head(FILE *stream, const struct queue *queue)
{
    const struct packet *head = queue->first;
    char name[PACKET_NAME_SIZE];

    fprintf(stream, "\n  %s: ", packet_name(queue, queue->launched, name));
    if (head)
        fputs(queue->is_sdma ? sdma_packet_type(head) : cp_packet_type(head), stream);
    else
        fputs(queue_write_index(queue) == queue->launched ? "empty" : "reserved, but never published", stream);
    for (size_t i = 0; head && i < AQL_DEPENDENCIES; i++) {
        if (head->dependencies[i].signal)
            fprintf(stream, ", waits for signal %#" PRIx64, head->dependencies[i].signal);
    }
    if (queue->running)
        fprintf(stream, ", behind %d running kernels", __builtin_popcount(queue->running));
}

void queue_report_deadlock(void)
{
    char *heads = NULL;
    size_t size = 0;
    FILE *stream = require_memory(open_memstream(&heads, &size));
    for (const struct queue *queue = queues; queue; queue = queue->next) {
        if (has_work(queue))
            describe_head(stream, queue);
    }
    fclose(stream);
    rule_broken(RULE_WAITS_BLOCK, NULL, 0, "no packet or workgroup has finished in %" PRIu64 " s. The rings' heads:%s",
                vgpu.settings.watchdog_seconds, heads);
    free(heads);
}

static int check_room(const struct gpu *gpu, bool is_sdma)
{
    uint32_t count = 0;
    for (const struct queue *queue = queues; queue; queue = queue->next)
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

static void enlist(struct queue *queue)
{
    struct queue **link = &queues;
    for (; *link && (*link)->id == queue->id; link = &(*link)->next)
        queue->id++;
    queue->next = *link;
    *link = queue;
}

static void set_up_aql(struct queue *queue)
{
    queue->packet_copies = allocate(PAGE_BYTES);
    struct mapping copies = {queue_packet_copy_address(queue, 0), PAGE_BYTES, (uint8_t *)queue->packet_copies,
                             KFD_MEMORY_GTT | KFD_MEMORY_UNCACHED, NULL};
    vm_map(queue->gpu, &copies);
    cp_set_up(queue);
    trap_ring(queue);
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
    enlist(queue);
    if (!is_sdma)
        set_up_aql(queue);
    request->queue_id = queue->id;
    request->doorbell_offset = doorbell_assign(queue);
    packet_log_queue("create_queue", queue, request->priority);
    return 0;
}

int queue_destroy(const struct ioctl_call *call)
{
    struct queue **link = &queues;
    while (*link && (*link)->id != *(uint32_t *)call->arguments)
        link = &(*link)->next;
    struct queue *queue = *link;
    if (!queue)
        return -EINVAL;

    *link = queue->next;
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
    struct queue *queue = find_queue(request->queue_id);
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
    struct queue *queue = find_queue(request->queue_id);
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
    struct queue *queue = find_queue(request->queue_id);
    if (!queue || queue->is_sdma)
        return -EINVAL;
    for (const struct queue *other = queues; other && request->count; other = other->next) {
        if (other->gpu == queue->gpu && other->gws)
            return -EBUSY;
    }
    free(queue->gws);
    queue->gws = request->count ? gws_create() : NULL;
    request->first = 0;
    return 0;
}

void queue_forget_all(void)
{
    queues = NULL;
}
