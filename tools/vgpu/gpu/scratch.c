#include "gpu/scratch.h"

#include "gpu/signals.h"

#define REQUEST_WAVE64 1
#define REQUEST_WAVE32 0x401
#define GIVE_BACK 512

uint32_t scratch_wave_bytes(const struct queue *queue)
{
    return (queue->record->scratch_ring_size >> 12) * (chip_generation(queue->gpu->chip) >= 11 ? 256 : 1024);
}

/*
 * How many waves the queue's scratch holds on each die. From gfx11 on ROCr counts for each shader engine, and a die has
 * one of those here.
 */
uint32_t scratch_wave_count(const struct queue *queue)
{
    return minimum(queue->record->scratch_ring_size & 0xfff, MAX_SCRATCH_WAVES / queue->gpu->settings->dies);
}

bool scratch_is_settled(struct queue *queue)
{
    if (queue->scratch_state == SCRATCH_SETTLED || queue->scratch_state == SCRATCH_USED_ONCE)
        return queue->scratch_state == SCRATCH_SETTLED || !queue->running;

    const struct aql_signal *signal = signal_find(queue, queue->record->inactive_signal);
    if (!signal || signal_value(signal) != 0)
        return false;
    bool once = queue_has_property(queue, AQL_QUEUE_SCRATCH_ONCE);
    if (queue->scratch_state == SCRATCH_RETURNED && once)
        return false;
    queue->scratch_state = once ? SCRATCH_USED_ONCE : SCRATCH_SETTLED;
    return true;
}

static bool is_wave32(const struct packet *packet)
{
    return packet->descriptor.properties & KERNEL_WAVE32;
}

bool scratch_is_ready(const struct packet *packet)
{
    uint64_t wave_bytes = (uint64_t)packet->body.dispatch.scratch_bytes * (is_wave32(packet) ? 32 : 64);
    return wave_bytes <= scratch_wave_bytes(packet->queue);
}

void scratch_request(const struct packet *packet)
{
    struct queue *queue = packet->queue;

    /* ROCr frees the old scratch before it allocates more, so no kernel may still be using it. */
    if (queue->running)
        return;
    queue->scratch_state = SCRATCH_REQUESTED;
    signal_set(queue, queue->record->inactive_signal, is_wave32(packet) ? REQUEST_WAVE32 : REQUEST_WAVE64);
}

void scratch_after_dispatch(struct queue *queue)
{
    if (queue->scratch_state != SCRATCH_USED_ONCE)
        return;
    queue->scratch_state = SCRATCH_RETURNED;
    signal_set(queue, queue->record->inactive_signal, GIVE_BACK);
}
