#include "counters/kernels.h"

#include <hsa/hsa.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "checker/report/support.h"
#include "util/array.h"

/* To send each of a million short launches would fill the disk, so later ones are sent in batches. */
#define LAUNCHES_SENT_AT_ONCE 16
#define BATCH_NANOSECONDS 250000000

/* It is never freed, since a program may unload a kernel that still runs. */
struct kernel {
    struct co_kernel facts; /* with a name of its own, and no other pointer */
    struct variant *variants;
};

static struct hash_map kernels; /* by the address of their descriptor */

/* Those with launches that are not sent yet. A child of fork() starts with none. */
static struct variant **pending;
static size_t pending_count;
static size_t pending_capacity;

static bool is_runtime_kernel(const struct co_kernel *facts)
{
    static const char *const prefixes[] = {"__amd_rocclr_", "__libhip_", "amdgcn.device."};

    for (size_t i = 0; i < sizeof(prefixes) / sizeof(*prefixes); i++)
        if (strncmp(facts->name, prefixes[i], strlen(prefixes[i])) == 0)
            return true;
    return false;
}

void kernels_add(uint64_t descriptor, const struct co_kernel *facts)
{
    struct kernel *kernel = NULL;

    if (!is_runtime_kernel(facts)) {
        kernel = report_need(calloc(1, sizeof(*kernel)));
        kernel->facts = *facts;
        kernel->facts.name = report_format("%s", facts->name);
        kernel->facts.symbol = NULL;
        kernel->facts.arguments = NULL;
    }
    *hash_map_slot(&kernels, descriptor) = kernel;
}

struct variant *kernels_find_variant(const struct isa_launch *launch, const struct isa_dispatch_shape *shape)
{
    hsa_kernel_dispatch_packet_t packet;

    memcpy(&packet, launch->packet, sizeof(packet));
    uint16_t block[3] = {packet.workgroup_size_x, packet.workgroup_size_y, packet.workgroup_size_z};
    struct kernel *kernel = *hash_map_slot(&kernels, packet.kernel_object);
    if (!kernel)
        return NULL;
    for (struct variant *variant = kernel->variants; variant; variant = variant->next)
        if (memcmp(variant->block, block, sizeof(block)) == 0 && variant->shape.lds_bytes == shape->lds_bytes)
            return variant;

    struct variant *variant = report_need(malloc(sizeof(*variant)));
    *variant = (struct variant){
        .next = kernel->variants,
        .facts = &kernel->facts,
        .chip = chip_named(launch->chip_name),
        .block = {block[0], block[1], block[2]},
        .shape = *shape,
    };
    return kernel->variants = variant;
}

static uint64_t nanoseconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return ((uint64_t)now.tv_sec * 1000000000) + (uint64_t)now.tv_nsec;
}

void kernels_send_all(void)
{
    for (size_t i = 0; i < pending_count; i++) {
        struct variant *variant = pending[i];
        record_send(variant);
        table_clear(&variant->table);
        variant->launches = 0;
        variant->sent_at = nanoseconds_now();
    }
    pending_count = 0;
}

void kernels_end_launch(struct variant *variant)
{
    if (variant->launches++ == 0) {
        if (!ARRAY_RESERVE(pending, pending_capacity, pending_count + 1))
            report_need(NULL);
        pending[pending_count++] = variant;
    }
    if (++variant->all_launches <= LAUNCHES_SENT_AT_ONCE || nanoseconds_now() - variant->sent_at > BATCH_NANOSECONDS)
        kernels_send_all();
}

static void forget_parent(void)
{
    pending_count = 0;
}

__attribute__((constructor)) static void start(void)
{
    pthread_atfork(NULL, NULL, forget_parent);
}

__attribute__((destructor)) static void finish(void)
{
    report_lock();
    kernels_send_all();
    report_unlock();
}
