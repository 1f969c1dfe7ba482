#include "strict/lint.h"

#include "base/rules.h"
#include "memory/vm.h"
#include "strict/kernel.h"

#include <inttypes.h>
#include <string.h>

#define KERNARG_ALIGNMENT 16

static uint64_t hash_kernargs(const struct packet *packet)
{
    uint32_t size = packet->descriptor.kernarg_bytes;
    const uint8_t *bytes = vm_translate(packet->queue->gpu, packet->body.dispatch.kernargs, size, ISA_ACCESS_READ);
    uint64_t hash = 0;

    for (uint32_t offset = 0; bytes && offset < size; offset += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes + offset, minimum(sizeof(word), size - offset));
        hash ^= word;
        hash = random_next(&hash);
    }
    return hash;
}

static void check_all_written(const struct packet *packet)
{
    for (size_t i = 1; i < COUNT_OF(packet->body.words); i++) {
        if (packet->body.words[i] == SLOT_POISON)
            rule_broken(RULE_DIRTY_SLOTS, packet->queue, packet->index,
                        "byte %zu had not been written when the header made the packet valid", i * sizeof(uint32_t));
    }
}

static void check_fences(const struct packet *packet)
{
    const struct chip *chip = packet->queue->gpu->chip;

    if (aql_acquire(&packet->body) == AQL_SCOPE_NONE || aql_release(&packet->body) == AQL_SCOPE_NONE)
        rule_broken(RULE_HEADER_LINT, packet->queue, packet->index,
                    "a dispatch needs an acquire and a release of at least agent scope; its header is %#x",
                    packet->body.header);
    if (chip->needs_system_acquire && aql_acquire(&packet->body) != AQL_SCOPE_SYSTEM)
        rule_broken(RULE_HEADER_LINT, packet->queue, packet->index, "on %s every dispatch needs a system acquire",
                    chip->name);
}

static void check_kernarg_placement(const struct packet *packet)
{
    const struct gpu *gpu = packet->queue->gpu;
    uint64_t start = packet->body.dispatch.kernargs;
    uint64_t end = start + packet->descriptor.kernarg_bytes;

    if (start % KERNARG_ALIGNMENT)
        rule_broken(RULE_LIVE_KERNARGS, packet->queue, packet->index,
                    "its kernargs at %#" PRIx64 " are not aligned to 16 bytes", start);
    if (start < gpu->posted_end && end > gpu->posted_start)
        rule_broken(RULE_POSTED_WRITES, packet->queue, packet->index,
                    "its kernargs are in VRAM, and neither a read-back nor an HDP flush came before the header");
}

void lint_first_sight(struct packet *packet)
{
    check_all_written(packet);
    if (aql_is_vendor(&packet->body, AQL_FORMAT_BARRIER_VALUE) && !packet->queue->gpu->chip->has_barrier_value)
        rule_broken(RULE_HEADER_LINT, packet->queue, packet->index, "%s has no barrier-value packet",
                    packet->queue->gpu->chip->name);
    if (aql_type(&packet->body) != AQL_DISPATCH)
        return;
    check_fences(packet);
    if (packet->descriptor.kernarg_bytes)
        check_kernarg_placement(packet);
    packet->kernarg_hash = hash_kernargs(packet);
}

void lint_launch(const struct packet *packet, const union aql_packet *slot)
{
    for (size_t i = 0; i < COUNT_OF(slot->words); i++) {
        if (slot->words[i] != packet->body.words[i])
            rule_broken(RULE_HEADERS_PUBLISH, packet->queue, packet->index,
                        "byte %zu changed from %#x to %#x after the header made the packet valid", i * sizeof(uint32_t),
                        packet->body.words[i], slot->words[i]);
    }
}

void lint_completion(const struct packet *packet)
{
    char name[KERNEL_NAME_SIZE];
    if (aql_type(&packet->body) == AQL_DISPATCH && hash_kernargs(packet) != packet->kernarg_hash)
        rule_broken(RULE_LIVE_KERNARGS, packet->queue, packet->index,
                    "the kernargs of %s at %#" PRIx64 " changed between its header and its completion",
                    kernel_name(packet, name), packet->body.dispatch.kernargs);
}
