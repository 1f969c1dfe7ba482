/*
 * Stands between libhip and ROCr as AMD's profiler does when it traces kernels: it keeps a write index of its own for
 * each queue, and passes that on at the doorbell. It must see every packet, and the work must still be right.
 */
#include <dlfcn.h>
#include <hsa/hsa.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "actor.h"

#define REAL(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

static struct shadow {
    const hsa_queue_t *queue;
    _Atomic uint64_t write_index;
} shadows[256];
static atomic_uint shadow_count;

hsa_status_t hsa_queue_create(hsa_agent_t agent, uint32_t size, hsa_queue_type32_t type,
                              void (*callback)(hsa_status_t status, hsa_queue_t *source, void *data), void *data,
                              uint32_t private_segment_size, uint32_t group_segment_size, hsa_queue_t **queue)
{
    hsa_status_t status =
        REAL(hsa_queue_create)(agent, size, type, callback, data, private_segment_size, group_segment_size, queue);
    if (status == HSA_STATUS_SUCCESS && type != HSA_QUEUE_TYPE_COOPERATIVE) {
        shadows[shadow_count].queue = *queue;
        shadow_count++;
    }
    return status;
}

static struct shadow *shadow_of(const hsa_queue_t *queue)
{
    for (unsigned i = 0; i < shadow_count; i++)
        if (shadows[i].queue == queue)
            return &shadows[i];
    return NULL;
}

uint64_t hsa_queue_load_write_index_relaxed(const hsa_queue_t *queue)
{
    struct shadow *shadow = shadow_of(queue);
    return shadow ? shadow->write_index : REAL(hsa_queue_load_write_index_relaxed)(queue);
}

uint64_t hsa_queue_add_write_index_relaxed(const hsa_queue_t *queue, uint64_t value)
{
    struct shadow *shadow = shadow_of(queue);
    return shadow ? atomic_fetch_add(&shadow->write_index, value)
                  : REAL(hsa_queue_add_write_index_relaxed)(queue, value);
}

void hsa_signal_store_relaxed(hsa_signal_t signal, hsa_signal_value_t value)
{
    for (unsigned i = 0; i < shadow_count; i++) {
        if (shadows[i].queue->doorbell_signal.handle != signal.handle)
            continue;
        if (shadows[i].write_index != (uint64_t)value + 1) {
            printf("packet %lld was written behind the profiler's back\n", (long long)value);
            exit(1);
        }
        REAL(hsa_queue_store_write_index_screlease)(shadows[i].queue, shadows[i].write_index);
    }
    REAL(hsa_signal_store_relaxed)(signal, value);
}

TEST_CASE(a_profiler_sees_every_packet)
{
    struct actor actor = {0};
    for (unsigned i = 0; i < 3 * activity_count(); i++) {
        const struct activity *activity = activity_at(i % activity_count());
        if (!activity_check(activity, &actor, activity_run(activity, &actor)))
            return;
    }
    CHECK(shadows[0].write_index >= 100);
}

int main(int argc, char **argv)
{
    return harness_main(&(struct suite){.name = "profiler"}, argc, argv);
}
