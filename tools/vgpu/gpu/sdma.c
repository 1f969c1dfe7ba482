#include "gpu/sdma.h"

#include "base/bus.h"
#include "base/rules.h"
#include "gpu/engine.h"
#include "gpu/interrupt.h"
#include "gpu/observers.h"
#include "gpu/queue.h"
#include "gpu/signals.h"
#include "memory/vm.h"
#include "strict/packet_log.h"

#include <inttypes.h>

#define ENGINE "SDMA"
/* A long copy is done in parts of this size, since ioctls and the other queues wait while it holds the lock. */
#define BYTES_PER_TURN (UINT64_C(1) << 20)
#define PACKETS_PER_TURN 16
#define POLLS_MEMORY (1U << 31)
#define POLL_EQUAL 3
#define ATOMIC_ADD_64 47
#define SIGNAL_ALIGNMENT 64

enum step {
    STEP_BLOCKED,
    STEP_PARTLY_DONE,
    STEP_DONE,
};

struct operation {
    uint16_t code; /* The opcode, and above it the sub-opcode. */
    uint32_t dwords;
    uint32_t first_generation;
    const char *name;
    enum step (*run)(struct packet *packet);
};

static uint64_t quad_at(const struct packet *packet, size_t dword)
{
    return packet->body.words[dword] | (uint64_t)packet->body.words[dword + 1] << 32;
}

static uint64_t bits(uint32_t word, unsigned first, unsigned count)
{
    return (word >> first) & ((UINT64_C(1) << count) - 1);
}

static void *word_at(const struct packet *packet, uint64_t size, enum isa_access_kind kind)
{
    return engine_translate(packet->queue->gpu, quad_at(packet, 1), size, kind, ENGINE);
}

/* SDMA packets name a signal by the address of its value. Returns that signal's handle, or 0 for other addresses. */
static uint64_t signal_at(const struct packet *packet)
{
    uint64_t handle = quad_at(packet, 1) - offsetof(struct aql_signal, value);
    return handle % SIGNAL_ALIGNMENT ? 0 : handle;
}

static enum step refuse(const struct packet *packet)
{
    rule_broken(RULE_REAL_LIMITS, packet->queue, packet->index, "SDMA packet %#x is unknown", packet->body.words[0]);
    packet->queue->failed = true;
    return STEP_BLOCKED;
}

static enum step skip(struct packet *packet)
{
    (void)packet;
    return STEP_DONE;
}

static enum step count_bytes(struct packet *packet, bool succeeded, uint64_t part, uint64_t total)
{
    if (!succeeded)
        return STEP_BLOCKED;
    packet->bytes_done += part;
    return packet->bytes_done == total ? STEP_DONE : STEP_PARTLY_DONE;
}

static uint64_t copy_bytes(const struct packet *packet)
{
    return bits(packet->body.words[1], 0, 30) + 1;
}

static enum step copy(struct packet *packet)
{
    uint64_t done = packet->bytes_done;
    uint64_t part = minimum(copy_bytes(packet) - done, BYTES_PER_TURN);
    bool copied = engine_copy(packet->queue->gpu, quad_at(packet, 5) + done, quad_at(packet, 3) + done, part, ENGINE);
    return count_bytes(packet, copied, part, copy_bytes(packet));
}

static enum step fill(struct packet *packet)
{
    uint64_t total = bits(packet->body.words[4], 0, 30) + sizeof(uint32_t);
    uint64_t part = minimum(total - packet->bytes_done, BYTES_PER_TURN);
    bool filled =
        engine_fill(packet->queue->gpu, quad_at(packet, 1) + packet->bytes_done, packet->body.words[3], part, ENGINE);
    return count_bytes(packet, filled, part, total);
}

/* gfx12 widened the fields of a rectangle. */
static bool has_wide_rectangles(const struct packet *packet)
{
    return chip_generation(packet->queue->gpu->chip) >= 12;
}

/* The address of a row. The five dwords from `first` are the base, x and y, z and the pitch, and the slice pitch. */
static uint64_t row_address(const struct packet *packet, size_t first, uint64_t y, uint64_t z)
{
    const uint32_t *words = packet->body.words + first;
    bool wide = has_wide_rectangles(packet);
    uint64_t pitch = (words[3] >> (wide ? 16 : 13)) + UINT64_C(1);
    uint64_t slice_pitch = bits(words[4], 0, wide ? 32 : 28) + 1;

    y += bits(words[2], 16, wide ? 16 : 14);
    z += bits(words[3], 0, wide ? 14 : 11);
    uint64_t element = bits(words[2], 0, wide ? 16 : 14) + (y * pitch) + (z * slice_pitch);
    return quad_at(packet, first) + (element << bits(packet->body.words[0], 29, 3));
}

static enum step copy_rectangle(struct packet *packet)
{
    const uint32_t *words = packet->body.words;
    bool wide = has_wide_rectangles(packet);
    uint64_t row_bytes = (bits(words[11], 0, wide ? 16 : 14) + 1) << bits(words[0], 29, 3);
    uint64_t rows = bits(words[11], 16, wide ? 16 : 14) + 1;
    uint64_t slices = bits(words[12], 0, wide ? 14 : 11) + 1;

    for (uint64_t z = 0; z < slices; z++) {
        for (uint64_t y = 0; y < rows; y++) {
            if (!engine_copy(packet->queue->gpu, row_address(packet, 6, y, z), row_address(packet, 1, y, z), row_bytes,
                             ENGINE))
                return STEP_BLOCKED;
        }
    }
    return STEP_DONE;
}

static enum step fence(struct packet *packet)
{
    uint32_t *word = word_at(packet, sizeof(*word), ISA_ACCESS_WRITE);
    if (!word)
        return STEP_BLOCKED;
    __atomic_store_n(word, packet->body.words[3], __ATOMIC_SEQ_CST);
    if (packet->body.words[3] == 0)
        signal_reached_zero(signal_at(packet));
    return STEP_DONE;
}

static enum step trap(struct packet *packet)
{
    interrupt_raise(packet->body.words[1]);
    return STEP_DONE;
}

/* Waits for a word of memory to have a value. Without POLLS_MEMORY the packet is an HDP flush, which needs no work. */
static enum step poll_memory(struct packet *packet)
{
    const uint32_t *words = packet->body.words;

    if (!(words[0] & POLLS_MEMORY))
        return STEP_DONE;
    if (bits(words[0], 28, 3) != POLL_EQUAL)
        return refuse(packet);
    if (packet->dependencies[0].signal)
        return dependency_is_met(&packet->dependencies[0], packet) ? STEP_DONE : STEP_BLOCKED;
    const uint32_t *word = word_at(packet, sizeof(*word), ISA_ACCESS_READ);
    /* Pairs with the release by which the word was changed. */
    return word && (__atomic_load_n(word, __ATOMIC_ACQUIRE) & words[4]) == words[3] ? STEP_DONE : STEP_BLOCKED;
}

static enum step add_atomically(struct packet *packet)
{
    if (bits(packet->body.words[0], 25, 7) != ATOMIC_ADD_64)
        return refuse(packet);
    uint64_t *value = word_at(packet, sizeof(*value), ISA_ACCESS_ATOMIC);
    if (!value)
        return STEP_BLOCKED;

    uint64_t signal = quad_at(packet, 3) == UINT64_MAX ? signal_at(packet) : 0;
    if (signal && __atomic_load_n(value, __ATOMIC_RELAXED) == 0)
        rule_broken(RULE_LATE_DEPENDENCIES, packet->queue, packet->index,
                    "its completion signal %#" PRIx64 " is already 0", signal);
    if (__atomic_add_fetch(value, quad_at(packet, 3), __ATOMIC_SEQ_CST) == 0)
        signal_reached_zero(signal);
    return STEP_DONE;
}

static enum step stamp_time(struct packet *packet)
{
    uint64_t *ticks = word_at(packet, sizeof(*ticks), ISA_ACCESS_WRITE);
    if (ticks)
        *ticks = gpu_ticks(packet->queue->gpu, now_nanoseconds());
    return ticks ? STEP_DONE : STEP_BLOCKED;
}

/* clang-format off */
static const struct operation operations[] = {
    {0x0000,  1,  9, "nop",           skip},
    {0x0001,  7,  9, "copy",          copy},
    {0x0401, 13,  9, "rectangle",     copy_rectangle},
    {0x0005,  4,  9, "fence",         fence},
    {0x0006,  2,  9, "trap",          trap},
    {0x0008,  6,  9, "poll",          poll_memory},
    {0x000a,  8,  9, "atomic",        add_atomically},
    {0x000b,  5,  9, "fill",          fill},
    {0x020d,  3,  9, "timestamp",     stamp_time},
    /* Has no effect on purpose: ROCr does not send it on every chip, so a runtime must not rely on it for a fence. */
    {0x0111,  5, 10, "cache_control", skip},
};
/* clang-format on */

static const struct operation *find_operation(uint32_t header)
{
    for (size_t i = 0; i < COUNT_OF(operations); i++) {
        if (operations[i].code == (uint16_t)header)
            return &operations[i];
    }
    return NULL;
}

const char *sdma_packet_type(const struct packet *packet)
{
    const struct operation *operation = find_operation(packet->body.words[0]);
    return operation ? operation->name : "unknown";
}

uint64_t sdma_polled_address(const struct packet *packet)
{
    const struct operation *operation = find_operation(packet->body.words[0]);
    return operation && operation->run == poll_memory ? quad_at(packet, 1) : 0;
}

static void take_in(struct packet *packet, const struct operation *operation)
{
    const uint32_t *words = packet->body.words;
    bool waits_for_zero = operation->run == poll_memory && (words[0] & POLLS_MEMORY) && words[3] == 0;

    bus_counts[BUS_SDMA_PACKETS] += operation->run != skip;
    if (waits_for_zero && words[4] == UINT32_MAX)
        dependency_begin(&packet->dependencies[0], packet->queue, signal_at(packet));
    if (operation->run == copy)
        packet_log_sdma(packet, operation->name, quad_at(packet, 5), quad_at(packet, 3), copy_bytes(packet));
    else if (operation->run == copy_rectangle)
        packet_log_sdma(packet, operation->name, quad_at(packet, 6), quad_at(packet, 1), 0);
    else if (operation->run != skip)
        packet_log_sdma(packet, operation->name, 0, 0, 0);
}

bool sdma_look_ahead(struct queue *queue)
{
    uint64_t before = queue->seen;
    uint64_t end = minimum(queue_write_index(queue), queue->launched + queue->ring_bytes);

    while (queue->seen < end && !queue->failed) {
        uint64_t offset = queue->seen & (queue->ring_bytes - 1);
        const uint32_t *words = (const uint32_t *)(queue->ring + offset);
        const struct operation *operation = find_operation(words[0]);
        uint64_t bytes = operation ? operation->dwords * sizeof(uint32_t) : 0;

        if (!operation || operation->first_generation > chip_generation(queue->gpu->chip) ||
            bytes > queue->ring_bytes - offset) {
            refuse(queue_append(queue, words, sizeof(uint32_t)));
            break;
        }
        take_in(queue_append(queue, words, bytes), operation);
        queue->seen += bytes + (operation->code == 0 ? bits(words[0], 16, 14) * sizeof(uint32_t) : 0);
    }
    return queue->seen != before;
}

bool sdma_advance(struct queue *queue)
{
    unsigned count = 0;
    for (; count < PACKETS_PER_TURN && queue->first && !queue_is_stopped(queue); count++) {
        enum step step = find_operation(queue->first->body.words[0])->run(queue->first);
        if (step != STEP_DONE)
            return count > 0 || step == STEP_PARTLY_DONE;
        observers_end_copy_packet();
        packet_destroy(queue_pop(queue));
        queue->launched = queue->first ? queue->first->index : queue->seen;
        /* Pairs with the producer's acquire of the read pointer. */
        __atomic_store_n(queue->read_pointer, queue->launched, __ATOMIC_RELEASE);
    }
    return count > 0;
}
