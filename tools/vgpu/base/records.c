#include "base/records.h"

#include <inttypes.h>
#include <stdio.h>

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

const char *packet_name(const struct queue *queue, uint64_t index, char name[PACKET_NAME_SIZE])
{
    snprintf(name, PACKET_NAME_SIZE, "GPU %u, %squeue %u, packet %" PRIu64, queue->gpu->index,
             queue->is_sdma ? "SDMA " : "", queue->id, index);
    return name;
}
