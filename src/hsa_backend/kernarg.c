/*
 * A queue's kernel arguments: a circle of chunks, filled one after another. Waves read arguments for as long as they
 * run, so a spent chunk is followed by a marker and used again only when that is done; the marker's system-scope
 * fences also drop the old bytes from the GPU's caches. When the oldest chunk is still busy the circle grows, since
 * waiting here would be waiting under the queue's lock. Once it is large enough, the queue has no room until then.
 */
#include <stdlib.h>

#include "hsa_backend/memory.h"
#include "hsa_backend/queue.h"
#include "util/log.h"

#define CHUNK_SIZE (256 * KIB)
#define CHUNKS_ENOUGH 6 /* AMD's runtime waits after 1 MiB */
_Static_assert(2 * HB_KERNARG_MAX <= CHUNK_SIZE, "any block fits a chunk");

struct hb_kernarg_chunk {
    _Alignas(CACHE_LINE) void *memory;
    struct hb_signal *spent; /* the marker behind its last use */
    struct hb_kernarg_chunk *next;
};

static struct hb_kernarg_chunk *insert_chunk(struct hb_queue *queue, struct hb_kernarg_chunk *after)
{
    struct hb_kernarg_chunk *chunk = aligned_alloc(CACHE_LINE, sizeof(*chunk));
    if (!chunk || hb_memory_allocate_kernarg(queue->agent, CHUNK_SIZE, &chunk->memory) != HB_OK) {
        log_error("out of memory for kernel arguments");
        free(chunk);
        return NULL;
    }
    queue->kernarg_chunks++;
    chunk->spent = NULL;
    chunk->next = after ? after->next : chunk;
    if (after)
        after->next = chunk;
    /* These addresses may have held something else that the GPU still has in its caches. */
    hb_queue_need_acquire(queue);
    return chunk;
}

void *hb_queue_kernarg_refill(struct hb_queue *queue, size_t size)
{
    struct hb_kernarg_chunk *current = queue->kernarg_chunk;
    if (current && !current->spent) {
        current->spent = hb_queue_mark(queue);
        if (!current->spent)
            return NULL;
        queue->kernarg_end = queue->kernarg_next;
    }

    struct hb_kernarg_chunk *chunk = current ? current->next : NULL;
    if (!chunk || !hb_signal_done(chunk->spent))
        chunk = insert_chunk(queue, current);
    if (!chunk)
        return NULL;
    hb_signal_release(chunk->spent);
    chunk->spent = NULL;
    queue->kernarg_chunk = chunk;
    if (queue->kernarg_chunks >= CHUNKS_ENOUGH && !queue->brake) {
        queue->brake = hb_signal_retain(chunk->next->spent);
        hb_queue_refresh_room(queue);
    }
    queue->kernarg_next = (char *)chunk->memory + size;
    queue->kernarg_end = (char *)chunk->memory + CHUNK_SIZE;
    return chunk->memory;
}

/*
 * Writes through a BAR are posted, and could arrive after the packet that names them. PCIe keeps a read behind earlier
 * writes, so this read returns once the arguments have arrived. The sequence is that of AMD's runtime.
 */
void hb_kernarg_flush(volatile char *spare_byte)
{
    store_fence();
    *spare_byte = 0;
#ifdef __x86_64__
    __builtin_ia32_mfence();
#endif
    (void)*spare_byte;
}
