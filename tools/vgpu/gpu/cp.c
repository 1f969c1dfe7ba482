#include "gpu/cp.h"

#include "base/bus.h"
#include "base/rules.h"
#include "gpu/blit.h"
#include "gpu/doorbell.h"
#include "gpu/fault.h"
#include "gpu/queue.h"
#include "gpu/queue_error.h"
#include "gpu/reserve_scratch.h"
#include "gpu/scratch.h"
#include "gpu/signals.h"
#include "memory/cache.h"
#include "memory/vm.h"
#include "strict/lint.h"
#include "strict/packet_log.h"
#include "strict/trap.h"

#include <inttypes.h>
#include <string.h>

#define READ_INDEX_STEP 8
#define UNRUNG_NANOSECONDS (3 * NANOSECONDS_PER_SECOND)
#define PACKETS_PER_TURN 64

static uint64_t program_dispatches;

static uint64_t slot_count(const struct queue *queue)
{
    return queue->ring_bytes / sizeof(union aql_packet);
}

static union aql_packet *slot_at(const struct queue *queue, uint64_t index)
{
    return (union aql_packet *)queue->ring + (index & (slot_count(queue) - 1));
}

/* Rule 4: a free slot holds poison, so that a field which the runtime forgets to write is noticed. */
static void poison_body(union aql_packet *slot)
{
    for (size_t i = 1; i < COUNT_OF(slot->words); i++)
        slot->words[i] = SLOT_POISON;
}

static void drop_decoded_code(struct gpu *gpu)
{
    if (gpu->code)
        isa_code_drop(gpu->code);
}

void cp_set_up(struct queue *queue)
{
    for (uint64_t i = 0; i < slot_count(queue); i++) {
        if (aql_type(slot_at(queue, i)) == AQL_INVALID)
            poison_body(slot_at(queue, i));
    }
    /*
     * ROCr writes its own kernels into memory just before it makes their queue, and sends no flush of the instruction
     * cache. Old code at those addresses must be forgotten here.
     */
    drop_decoded_code(queue->gpu);
    reserve_scratch_set_up(queue->gpu);
}

const char *cp_packet_type(const struct packet *packet)
{
    if (aql_is_vendor(&packet->body, AQL_FORMAT_PM4))
        return "pm4";
    if (aql_is_vendor(&packet->body, AQL_FORMAT_BARRIER_VALUE))
        return "barrier_value";
    switch (aql_type(&packet->body)) {
    case AQL_DISPATCH:
        return "dispatch";
    case AQL_BARRIER_AND:
        return "barrier_and";
    case AQL_BARRIER_OR:
        return "barrier_or";
    default:
        return "unknown";
    }
}

static void count_packet(const union aql_packet *body)
{
    bus_counts[BUS_AQL_PACKETS]++;
    bus_counts[BUS_BARRIERS] += aql_type(body) == AQL_BARRIER_AND || aql_type(body) == AQL_BARRIER_OR ||
                                aql_is_vendor(body, AQL_FORMAT_BARRIER_VALUE);
    bus_counts[BUS_SYSTEM_ACQUIRES] += aql_acquire(body) == AQL_SCOPE_SYSTEM;
    bus_counts[BUS_SYSTEM_RELEASES] += aql_release(body) == AQL_SCOPE_SYSTEM;
}

static void take_in(struct packet *packet)
{
    const struct queue *queue = packet->queue;

    if (packet->index >= queue->reported + slot_count(queue))
        rule_broken(RULE_LYING_READ_INDEX, queue, packet->index,
                    "it was written while the read index, %" PRIu64 ", said that the ring was full", queue->reported);
    if (aql_type(&packet->body) == AQL_DISPATCH) {
        const struct kernel_descriptor *descriptor =
            vm_translate(queue->gpu, packet->body.dispatch.kernel_object, sizeof(*descriptor), ISA_ACCESS_READ);
        if (descriptor)
            memcpy(&packet->descriptor, descriptor, sizeof(*descriptor));
        packet->from_rocr = blit_is_rocr_kernel(packet);
    }
    packet->from_rocr |= aql_is_vendor(&packet->body, AQL_FORMAT_PM4);
    lint_first_sight(packet);
    for (size_t i = 0; i < AQL_DEPENDENCIES && aql_type(&packet->body) == AQL_BARRIER_AND; i++)
        dependency_begin(&packet->dependencies[i], queue, packet->body.barrier.dependencies[i]);
    count_packet(&packet->body);
    packet_log_aql(packet, cp_packet_type(packet));
}

static void read_doorbell(struct queue *queue)
{
    uint64_t value = 0;
    if (!doorbell_take(queue, &value))
        return;
    uint64_t write_index = queue_write_index(queue);
    if (value >= write_index)
        rule_broken(RULE_DOORBELLS_WAKE, queue, value,
                    "the doorbell was rung with this index, but the write index is only %" PRIu64, write_index);
    if (value >= queue->rung)
        queue->rung = value + 1;
}

bool cp_look_ahead(struct queue *queue)
{
    uint64_t before = queue->seen;

    read_doorbell(queue);
    uint64_t end = minimum(queue_write_index(queue), queue->launched + slot_count(queue));
    for (; queue->seen < end; queue->seen++) {
        const union aql_packet *slot = slot_at(queue, queue->seen);
        /* Pairs with the producer's release of the header. */
        if ((__atomic_load_n(&slot->words[0], __ATOMIC_ACQUIRE) & 0xff) == AQL_INVALID)
            break;
        take_in(queue_append(queue, slot, sizeof(*slot)));
    }
    /* Rule 1 does not hold back a full ring, since the producer is waiting for room. */
    if (queue->seen + 1 >= queue->reported + slot_count(queue))
        queue->held_until = 0;
    return queue->seen != before;
}

/* Pairs with the producer's acquire of the read index. */
static void report_read_index(struct queue *queue, uint64_t index)
{
    if (index <= queue->reported)
        return;
    queue->reported = index;
    __atomic_store_n(queue->read_pointer, index, __ATOMIC_RELEASE);
}

/*
 * Rule 5: the read index says nothing about completion. It moves before the kernel starts or, in one strict mode, in
 * steps of 8. It is exact for ROCr's own packets, which rely on that.
 */
static void give_slot_back(const struct packet *packet)
{
    struct queue *queue = packet->queue;
    union aql_packet *slot = slot_at(queue, packet->index);
    bool lags = vgpu.settings.lagging_read_index && rule_is_on(RULE_LYING_READ_INDEX) && !packet->from_rocr;

    trap_allow_stores(queue, true);
    poison_body(slot);
    __atomic_store_n(&slot->words[0], AQL_INVALID, __ATOMIC_RELAXED);
    trap_allow_stores(queue, false);
    queue->launched = packet->index + 1;
    report_read_index(queue, queue->launched - (lags ? queue->launched % READ_INDEX_STEP : 0));
}

/* Takes the head of the queue, whose conditions are met. */
static struct packet *launch_head(struct queue *queue)
{
    struct packet *packet = queue_pop(queue);

    lint_launch(packet, slot_at(queue, packet->index));
    packet->start_time = now_nanoseconds();
    cache_acquire(queue->gpu, ALL_DIES, aql_acquire(&packet->body));
    if (packet->from_rocr)
        queue->runs_alone = true;
    else
        give_slot_back(packet);
    return packet;
}

static void complete(struct packet *packet)
{
    struct queue *queue = packet->queue;

    if (!queue_is_stopped(queue)) {
        lint_completion(packet);
        cache_release(queue->gpu, ALL_DIES, aql_release(&packet->body));
        if (packet->from_rocr) {
            give_slot_back(packet);
            queue->runs_alone = false;
        }
        signal_complete(packet);
    }
    packet_destroy(packet);
}

void cp_finish_dispatch(struct packet *packet)
{
    if (!queue_is_stopped(packet->queue))
        scratch_after_dispatch(packet->queue);
    complete(packet);
}

static bool advance_dispatch(struct queue *queue, dispatch_starter *start)
{
    struct packet *packet = queue->first;

    if (__builtin_popcount(queue->running) == MAX_RUNNING_DISPATCHES || !dispatch_validate(packet))
        return false;
    if (!scratch_is_ready(packet)) {
        /* ROCr finds the packet by the read index. */
        report_read_index(queue, packet->index);
        scratch_request(packet);
        return false;
    }
    if (!packet->from_rocr && ++program_dispatches == vgpu.settings.lose_at_dispatch) {
        fault_lose_device(queue->gpu);
        return false;
    }

    launch_head(queue);
    if (vgpu.settings.execute && !blit_is_left_to_host(packet)) {
        struct dispatch *dispatch = dispatch_create(packet);
        if (dispatch) {
            start(dispatch);
            return true;
        }
    } else if (packet->from_rocr) {
        blit_run_on_host(packet);
    }
    cp_finish_dispatch(packet);
    return true;
}

static bool all_are_zero(struct packet *packet)
{
    /*
     * Reads each dependency only once the one before it is met, which is as late as a command processor may (rule 15).
     */
    for (size_t i = 0; i < AQL_DEPENDENCIES; i++) {
        if (!dependency_is_met(&packet->dependencies[i], packet))
            return false;
    }
    return true;
}

static bool any_is_zero(const struct packet *packet)
{
    bool has_dependency = false;
    for (size_t i = 0; i < AQL_DEPENDENCIES; i++) {
        uint64_t handle = packet->body.barrier.dependencies[i];
        const struct aql_signal *signal = handle ? signal_find(packet->queue, handle) : NULL;
        if (signal && signal_value(signal) == 0)
            return true;
        has_dependency |= handle != 0;
    }
    return !has_dependency;
}

static bool value_is_reached(const struct packet *packet)
{
    if (!packet->body.barrier_value.signal)
        return true;
    const struct aql_signal *signal = signal_find(packet->queue, packet->body.barrier_value.signal);
    if (!signal)
        return false;

    int64_t value = signal_value(signal) & packet->body.barrier_value.mask;
    int64_t wanted = packet->body.barrier_value.value;
    switch (packet->body.barrier_value.condition) {
    case AQL_EQUAL:
        return value == wanted;
    case AQL_NOT_EQUAL:
        return value != wanted;
    case AQL_LESS:
        return value < wanted;
    case AQL_NOT_LESS:
        return value >= wanted;
    default:
        fault_packet(packet, QUEUE_ERROR_VENDOR_PACKET, "a barrier-value packet has condition %u",
                     packet->body.barrier_value.condition);
        return false;
    }
}

static bool can_pass(struct packet *packet)
{
    unsigned type = aql_type(&packet->body);

    if (type == AQL_BARRIER_AND)
        return all_are_zero(packet);
    if (type == AQL_BARRIER_OR)
        return any_is_zero(packet);
    if (aql_is_vendor(&packet->body, AQL_FORMAT_BARRIER_VALUE))
        return value_is_reached(packet);
    /* The only PM4 that ROCr sends for a HIP runtime flushes the instruction caches. */
    if (aql_is_vendor(&packet->body, AQL_FORMAT_PM4)) {
        drop_decoded_code(packet->queue->gpu);
        return true;
    }
    if (type == AQL_VENDOR)
        fault_packet(packet, QUEUE_ERROR_VENDOR_PACKET, "vendor packet format %u is unknown",
                     packet->body.vendor_format);
    else
        fault_packet(packet, QUEUE_ERROR_PACKET, "packet type %u is unknown", type);
    return false;
}

/*
 * Rule 3: a packet runs only once its doorbell was rung. ROCr's own packets are exempt: several threads ring that queue
 * out of order, and polling can miss the highest value.
 */
static bool is_rung(struct queue *queue, uint64_t elapsed)
{
    const struct packet *packet = queue->first;

    if (packet->index < queue->rung || !vgpu.settings.needs_doorbell || !rule_is_on(RULE_DOORBELLS_WAKE)) {
        queue->unrung_time = 0;
        return true;
    }
    queue->unrung_time += elapsed;
    if (queue->unrung_time > UNRUNG_NANOSECONDS && !packet->from_rocr)
        rule_broken(RULE_DOORBELLS_WAKE, queue, packet->index, "it is valid, but its doorbell was never rung");
    return packet->from_rocr;
}

static bool advance_head(struct queue *queue, uint64_t elapsed, dispatch_starter *start)
{
    struct packet *packet = queue->first;
    bool waits_for_all =
        aql_has_barrier_bit(&packet->body) || packet->from_rocr || !rule_is_on(RULE_NO_BARRIER_NO_ORDER);

    if (queue_is_stopped(queue) || queue->runs_alone || !is_rung(queue, elapsed) || !scratch_is_settled(queue) ||
        (queue->running && waits_for_all))
        return false;
    if (aql_type(&packet->body) == AQL_DISPATCH)
        return advance_dispatch(queue, start);
    if (!can_pass(packet))
        return false;
    complete(launch_head(queue));
    return true;
}

bool cp_advance(struct queue *queue, uint64_t elapsed, dispatch_starter *start)
{
    unsigned count = 0;
    while (count < PACKETS_PER_TURN && queue->first && advance_head(queue, elapsed, start))
        count++;
    return count > 0;
}

void cp_forget_counts(void)
{
    program_dispatches = 0;
}
