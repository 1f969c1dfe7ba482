#include "hsa_backend/queue.h"

#include <string.h>
#include <sys/mman.h>

#include "hsa_backend/rocr.h"
#include "util/options.h"

#define SAME_FIELD(ours, field, theirs, their_field) (offsetof(ours, field) == offsetof(theirs, their_field))
_Static_assert(sizeof(union aql_packet) == sizeof(hsa_kernel_dispatch_packet_t) &&
                   SAME_FIELD(struct aql_dispatch, grid, hsa_kernel_dispatch_packet_t, grid_size_x) &&
                   SAME_FIELD(struct aql_dispatch, group_size, hsa_kernel_dispatch_packet_t, group_segment_size) &&
                   SAME_FIELD(struct aql_dispatch, kernarg, hsa_kernel_dispatch_packet_t, kernarg_address) &&
                   SAME_FIELD(struct aql_barrier, dependencies, hsa_barrier_and_packet_t, dep_signal) &&
                   SAME_FIELD(struct aql_barrier, completion, hsa_barrier_and_packet_t, completion_signal),
               "packets are laid out as ROCr's");

static hsa_status_t set_units(hsa_queue_t *ring, const struct hb_agent_info *info, const uint32_t *words)
{
    uint32_t mask[HB_MAX_COMPUTE_UNITS / 32] = {0};
    uint32_t units = (uint32_t)min_u64(info->all_units, HB_MAX_COMPUTE_UNITS);
    for (uint32_t unit = 0; unit < units; unit++) {
        uint32_t multiprocessor = unit / hb_units_in_multiprocessor(info);
        mask[unit / 32] |= (words[multiprocessor / 32] >> multiprocessor % 32 & 1) << unit % 32;
    }
    hsa_status_t status = hsa_amd_queue_cu_set_mask(ring, (uint32_t)align_up(units, 32), mask);
    return (int)status == HSA_STATUS_CU_MASK_REDUCED ? HSA_STATUS_SUCCESS : status;
}

enum hb_status hb_queue_set_units(struct hb_queue *queue, const uint32_t *words, size_t count)
{
    uint32_t mask[HB_MAX_COMPUTE_UNITS / 32] = {0};
    memcpy(mask, words, min_u64(count * sizeof(*words), sizeof(mask)));
    queue->masked = true;
    return rocr_check(set_units(queue->ring, &queue->agent->info, mask), "set a queue's compute units");
}

static enum hb_status create_ring(struct hb_queue *queue, hsa_queue_type32_t type)
{
    static const hsa_amd_queue_priority_t priorities[] = {HSA_AMD_QUEUE_PRIORITY_LOW, HSA_AMD_QUEUE_PRIORITY_NORMAL,
                                                          HSA_AMD_QUEUE_PRIORITY_HIGH};
    hsa_queue_t *ring = NULL;
    uint32_t size = (uint32_t)min_u64(options.queue_packets, queue->agent->info.max_queue_packets);
    if (hsa_queue_create(rocr_agent(queue->agent), size, type, options.abort_on_fault ? NULL : rocr_queue_error, queue,
                         UINT32_MAX, UINT32_MAX, &ring))
        return HB_NO_RESOURCES;

    /* Markers get their time stamps only on a queue that profiles. */
    hsa_status_t status = hsa_amd_profiling_set_profiler_enabled(ring, 1);
    if (status == HSA_STATUS_SUCCESS && queue->priority != HB_PRIORITY_NORMAL)
        status = hsa_amd_queue_set_priority(ring, priorities[queue->priority]);
    const struct hb_agent_info *info = &queue->agent->info;
    if (status == HSA_STATUS_SUCCESS && info->compute_units != info->all_units)
        status = set_units(ring, info, info->multiprocessor_mask);
    if (status != HSA_STATUS_SUCCESS) {
        hsa_queue_destroy(ring);
        return rocr_failure(status, "set up a hardware queue");
    }
    queue->ring = ring;
    queue->packets = ring->base_address;
    queue->mask = ring->size - 1;
    /* Every queue of ROCr's, a profiler's stand-in too, is an amd_queue_t: kernels that enqueue rely on that. */
    queue->write_index = (_Atomic uint64_t *)&((amd_queue_t *)ring)->write_dispatch_id;
    queue->doorbell = ring->doorbell_signal.handle;
    return HB_OK;
}

enum hb_status hb_queue_create(struct hb_agent *agent, enum hb_priority priority, bool cooperative,
                               struct hb_queue **out)
{
    /* Mapped, so that `written` is resident only as far as it is used. ROCr chooses the size of some rings. */
    size_t size = sizeof(struct hb_queue) + agent->info.max_queue_packets * sizeof(uint64_t);
    struct hb_queue *queue = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (queue == MAP_FAILED)
        return HB_NO_MEMORY;
    *queue = (struct hb_queue){
        .header = AQL_DISPATCH_SYSTEM | AQL_SETUP,
        .usual_header = agent->quirks.dispatch_header | AQL_SETUP,
        .acquiring_header = AQL_WITH_SYSTEM_ACQUIRE(agent->quirks.dispatch_header) | AQL_SETUP,
        .kernarg_read_back = agent->quirks.kernarg_read_back,
        .foreign_writers = cooperative,
        .agent = agent,
        .signals = {.agent = agent, .queue = queue},
        .priority = priority,
        .reserved = cooperative,
    };
    enum hb_status status = create_ring(queue, cooperative ? HSA_QUEUE_TYPE_COOPERATIVE : HSA_QUEUE_TYPE_MULTI);
    if (status != HB_OK) {
        munmap(queue, size);
        return status;
    }
    *out = queue;
    return HB_OK;
}

/* The read index says that a slot may be written again, and nothing about whether its work has ended. */
NEVER_INLINE bool hb_queue_refresh_room(struct hb_queue *queue)
{
    queue->sole_writer = queue->plain_ring && !queue->foreign_writers;
    queue->next = hsa_queue_load_write_index_relaxed(queue->ring);
    queue->limit = hsa_queue_load_read_index_scacquire(queue->ring) + queue->mask;
    if (queue->brake && !hb_signal_done(queue->brake)) {
        queue->limit = queue->room_limit = 0;
        return false;
    }
    hb_signal_release(queue->brake);
    queue->brake = NULL;
    queue->room_limit = hb_agent_fault(queue->agent) == HB_OK ? queue->limit - HB_QUEUE_ROOM + 1 : 0;
    return queue->next + HB_QUEUE_ROOM <= queue->limit;
}

void hb_queue_wait_room(struct hb_queue *queue)
{
    bool room = false;
    for (unsigned round = 0; !room && hb_agent_fault(queue->agent) == HB_OK;) {
        backoff(&round);
        lock_acquire(&queue->lock);
        room = hb_queue_has_room(queue);
        lock_release(&queue->lock);
    }
}

void (*hb_queue_observer)(const struct hb_queue *queue, struct aql_dispatch *packet);

COLD static uint64_t take_index_through_rocr(struct hb_queue *queue)
{
    uint64_t index = hsa_queue_add_write_index_relaxed(queue->ring, 1);
    /* A profiler may keep a write index of its own, and pass it on at the doorbell. The first packet shows whether. */
    if (index == 0 && !options.rings_in_device_memory && !hb_queue_observer && *queue->write_index == 1) {
        queue->plain_ring = true;
        queue->sole_writer = !queue->foreign_writers;
    }
    /* Only a program that writes packets of its own can have used up the room that the caller checked. */
    for (unsigned round = 0; index >= hsa_queue_load_read_index_scacquire(queue->ring) + queue->mask &&
                             hb_agent_fault(queue->agent) == HB_OK;)
        backoff(&round);
    return index;
}

static ALWAYS_INLINE union aql_packet *take_slot(struct hb_queue *queue, uint64_t written)
{
    uint64_t index = queue->next;
    if (likely(queue->sole_writer))
        atomic_store_explicit(queue->write_index, index + 1, memory_order_relaxed);
    else
        index = take_index_through_rocr(queue);
    queue->next = index + 1;
    index &= queue->mask;
    queue->written[index] = written;
    return &queue->packets[index];
}

/* Through ROCr: old GPUs have other doorbells, and profilers put queues of their own in the place of ours. */
static ALWAYS_INLINE void ring_doorbell(const struct hb_queue *queue, uint64_t last_index)
{
    /* A releasing store is this fence and then the relaxed one, in every queue of ROCr's. */
    atomic_thread_fence(memory_order_release);
    hsa_signal_store_relaxed((hsa_signal_t){queue->doorbell}, (hsa_signal_value_t)last_index);
}

/* The command processor may run a packet as soon as its header is valid, so the header goes last, in one store. */
static ALWAYS_INLINE void write_header(const struct hb_queue *queue, union aql_packet *packet, uint32_t header)
{
    /* Stores to a ring in device memory are combined, and the header could arrive before the rest. */
    if (unlikely(!queue->plain_ring))
        store_fence();
    atomic_store_explicit(&packet->header, header, memory_order_release);
}

static ALWAYS_INLINE void publish(struct hb_queue *queue, union aql_packet *packet, uint32_t header)
{
    write_header(queue, packet, header);
    ring_doorbell(queue, queue->next - 1);
}

struct aql_dispatch *hb_queue_take_dispatch(struct hb_queue *queue, uint64_t kernel_object)
{
    return &take_slot(queue, kernel_object)->dispatch;
}

/* Shows the finished packet to an observer, and gives its header. */
static ALWAYS_INLINE uint32_t take_header(struct hb_queue *queue, struct aql_dispatch *packet)
{
    if (unlikely(!queue->plain_ring) && hb_queue_observer)
        hb_queue_observer(queue, packet);
    uint32_t header = queue->header;
    queue->header = queue->usual_header;
    return header;
}

void hb_queue_publish_dispatch(struct hb_queue *queue, struct aql_dispatch *packet, char *spare_byte)
{
    if (unlikely(queue->kernarg_read_back))
        hb_kernarg_flush(spare_byte);
    publish(queue, (union aql_packet *)packet, take_header(queue, packet));
}

void hb_queue_dispatch_chain(struct hb_queue *queue, struct hb_chain chain)
{
    const size_t body = sizeof(chain.packets->header);
    struct aql_dispatch *first = hb_queue_take_dispatch(queue, *chain.kernel_objects);
    memcpy((char *)first + body, (const char *)chain.packets + body, sizeof(*first) - body);

    /* The command processor stops at the first header until that is valid, so the later packets are copied whole. */
    uint64_t others = chain.count - 1;
    if (others) {
        memcpy(first + 1, chain.packets + 1, others * sizeof(*first));
        memcpy(&queue->written[queue->next & queue->mask], chain.kernel_objects + 1, others * sizeof(uint64_t));
    }
    for (uint64_t i = 0; unlikely(chain.shift) && i < chain.count; i++)
        first[i].kernarg = (void *)((uintptr_t)chain.packets[i].kernarg + chain.shift);
    if (others) {
        queue->next += others;
        /* Nor can the command processor read ahead into a packet that is half written. */
        atomic_store_explicit(queue->write_index, queue->next, memory_order_release);
    }
    write_header(queue, (union aql_packet *)first, take_header(queue, first));
    if (!chain.ends_run)
        ring_doorbell(queue, queue->next - 1);
}

static ALWAYS_INLINE void write_barrier(struct hb_queue *queue, uint16_t header, struct hb_signal *const *signals,
                                        unsigned count, const struct hb_signal *completion)
{
    struct aql_barrier *packet = &take_slot(queue, completion ? HB_WROTE_MARKER : HB_WROTE_WAIT)->barrier;
    packet->reserved0 = 0;
    for (unsigned i = 0; i < AQL_DEPENDENCIES; i++)
        packet->dependencies[i] = i < count ? signals[i]->handle : 0;
    packet->reserved1 = 0;
    packet->completion = completion ? completion->handle : 0;
    publish(queue, (union aql_packet *)packet, header);
}

/* A signal for the next barrier. It takes over the dependencies so far: when it is done, they have all been read. */
static struct hb_signal *take_marker(struct hb_queue *queue)
{
    hb_inflight_retire(&queue->markers);
    struct hb_signal *marker = hb_signal_take(&queue->signals);
    if (!marker)
        return NULL;
    for (; queue->hold_count; queue->hold_count--)
        marker->holds[marker->hold_count++] = queue->holds[queue->hold_count - 1];
    marker->latched = hb_queue_latched(queue);
    hb_inflight_add(&queue->markers, marker);
    return marker;
}

struct hb_signal *hb_queue_mark(struct hb_queue *queue)
{
    struct hb_signal *marker = take_marker(queue);
    if (marker)
        write_barrier(queue, AQL_MARKER, NULL, 0, marker);
    return marker;
}

struct hb_signal *hb_queue_stamp(struct hb_queue *queue)
{
    struct hb_signal *stamp = take_marker(queue);
    if (stamp)
        write_barrier(queue, AQL_WAIT, NULL, 0, stamp);
    return stamp;
}

enum hb_status hb_queue_wait(struct hb_queue *queue, struct hb_signal *const *signals, unsigned count)
{
    struct hb_signal *needed[AQL_DEPENDENCIES];
    unsigned needed_count = 0;
    bool latched = false;

    hb_queue_need_acquire(queue);
    for (unsigned i = 0; i < count; i++) {
        if (!signals[i]->pool->queue)
            hb_queue_need_acquire_and_release(queue);
        /* The barrier bit already orders us behind this queue's own markers. */
        if (signals[i]->pool->queue != queue && !hb_signal_done(signals[i])) {
            needed[needed_count++] = signals[i];
            latched |= signals[i]->latched;
        }
    }
    if (!needed_count)
        return HB_OK;

    /*
     * A wait gets a signal of its own where we must learn that it has passed: to offer the queue to others again, or to
     * release its dependencies.
     */
    struct hb_signal *marker = NULL;
    if (latched || queue->hold_count + needed_count > HB_SIGNAL_HOLDS - AQL_DEPENDENCIES) {
        marker = take_marker(queue);
        if (!marker)
            return HB_NO_RESOURCES;
    }
    for (unsigned i = 0; i < needed_count; i++) {
        struct hb_signal **hold = marker ? &marker->holds[marker->hold_count++] : &queue->holds[queue->hold_count++];
        *hold = hb_signal_retain(needed[i]);
    }
    write_barrier(queue, marker ? AQL_MARKER : AQL_WAIT, needed, needed_count, marker);
    if (latched) {
        hb_signal_release(queue->latch);
        queue->latch = marker;
    } else {
        hb_signal_release(marker);
    }
    return HB_OK;
}

enum hb_status hb_queue_latch(struct hb_queue *queue)
{
    struct hb_signal *marker = hb_queue_mark(queue);
    if (!marker)
        return HB_NO_RESOURCES;
    marker->latched = true;
    hb_signal_release(queue->latch);
    queue->latch = marker;
    hb_queue_need_acquire(queue);
    return HB_OK;
}

void hb_queue_close_run(struct hb_queue *queue)
{
    if (!queue->writer)
        return;
    struct hb_signal *marker = hb_queue_mark(queue);
    if (unlikely(!marker)) {
        hb_signal_release(queue->spare);
        queue->spare = NULL;
        marker = hb_queue_mark(queue);
    }
    queue->writer->marker = marker;
    queue->writer = NULL;
}

bool hb_queue_idle(struct hb_queue *queue)
{
    hb_inflight_retire(&queue->markers);
    return !queue->writer && !queue->markers.first;
}

bool hb_queue_latched(struct hb_queue *queue)
{
    if (queue->latch && hb_signal_done(queue->latch)) {
        hb_signal_release(queue->latch);
        queue->latch = NULL;
    }
    return queue->latch != NULL;
}

/* The index that follows the last marker to have completed, as far back as the ring reaches. */
static uint64_t first_in_flight(struct hb_queue *queue)
{
    unsigned pending = 0;
    hb_inflight_retire(&queue->markers);
    for (const struct hb_signal *marker = queue->markers.first; marker; marker = marker->next)
        pending++;
    uint64_t first = queue->next;
    while (first && queue->next - first < queue->mask &&
           (queue->written[(first - 1) & queue->mask] != HB_WROTE_MARKER || pending--))
        first--;
    return first;
}

bool hb_queue_kernels_in_flight(struct hb_queue *queue, uint64_t *kernels, unsigned *count, unsigned most)
{
    uint64_t first = first_in_flight(queue);
    uint64_t read = min_u64(max_u64(hsa_queue_load_read_index_relaxed(queue->ring), first), queue->next);
    for (uint64_t turn = 0; turn < 2 * (queue->next - first); turn++) {
        uint64_t index = turn % 2 ? read + turn / 2 : read - 1 - turn / 2;
        uint64_t kernel = queue->written[index & queue->mask];
        bool fresh = index - first < queue->next - first && kernel > HB_WROTE_MARKER;
        for (unsigned i = 0; i < *count && fresh; i++)
            fresh = kernels[i] != kernel;
        if (fresh && *count == most)
            return false;
        if (fresh)
            kernels[(*count)++] = kernel;
    }
    return true;
}

uint32_t hb_queue_aperture(const struct hb_queue *queue, bool shared)
{
    const amd_queue_t *ring = queue->ring;
    return shared ? ring->group_segment_aperture_base_hi : ring->private_segment_aperture_base_hi;
}
