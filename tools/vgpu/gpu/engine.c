#include "gpu/engine.h"

#include "gpu/fault.h"
#include "memory/buffer.h"
#include "memory/cache.h"
#include "memory/vm.h"

#include <string.h>

#define LEAST_BYTES_TO_WRITE (64 * PAGE_BYTES)

void *engine_translate(struct gpu *gpu, uint64_t address, uint64_t size, enum isa_access_kind kind, const char *engine)
{
    void *host = vm_translate(gpu, address, size, kind);
    if (!host)
        fault_memory(gpu, address, kind, engine);
    return host;
}

/* A large copy mostly fills fresh pages. A write to the buffer's file spares each of them a fault, and its clearing. */
static void copy_into(const struct mapping *mapping, uint8_t *to, const uint8_t *from, uint64_t size)
{
    const struct extent *extent = mapping && mapping->buffer ? &mapping->buffer->extent : NULL;
    bool overlaps = (uintptr_t)to - (uintptr_t)from < size || (uintptr_t)from - (uintptr_t)to < size;
    uint64_t written = 0;

    if (size >= LEAST_BYTES_TO_WRITE && extent && extent->arena && !overlaps)
        written = arena_write(extent, to - extent->host, from, size);
    memmove(to + written, from + written, size - written);
}

bool engine_copy(struct gpu *gpu, uint64_t destination, uint64_t source, uint64_t size, const char *engine)
{
    for (uint64_t done = 0; done < size;) {
        uint64_t part = size - done;
        const uint8_t *from = vm_translate_part(gpu, source + done, &part, ISA_ACCESS_READ);
        uint8_t *to = vm_translate_part(gpu, destination + done, &part, ISA_ACCESS_WRITE);
        if (!from || !to) {
            fault_memory(gpu, (from ? destination : source) + done, from ? ISA_ACCESS_WRITE : ISA_ACCESS_READ, engine);
            return false;
        }
        cache_note_outside_read(from, part, source + done, engine);
        copy_into(vm_find(gpu, destination + done), to, from, part);
        done += part;
    }
    return true;
}

bool engine_fill(struct gpu *gpu, uint64_t destination, uint32_t pattern, uint64_t size, const char *engine)
{
    for (uint64_t done = 0; done < size;) {
        uint64_t part = size - done;
        uint8_t *to = vm_translate_part(gpu, destination + done, &part, ISA_ACCESS_WRITE);
        if (!to) {
            fault_memory(gpu, destination + done, ISA_ACCESS_WRITE, engine);
            return false;
        }
        for (uint64_t i = 0; i + sizeof(pattern) <= part; i += sizeof(pattern))
            memcpy(to + i, &pattern, sizeof(pattern));
        done += part;
    }
    return true;
}
