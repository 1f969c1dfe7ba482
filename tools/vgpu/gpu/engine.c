#include "gpu/engine.h"

#include "gpu/fault.h"
#include "memory/cache.h"
#include "memory/vm.h"

#include <string.h>

void *engine_translate(struct gpu *gpu, uint64_t address, uint64_t size, enum isa_access_kind kind, const char *engine)
{
    void *host = vm_translate(gpu, address, size, kind);
    if (!host)
        fault_memory(gpu, address, kind, engine);
    return host;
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
        memmove(to, from, part);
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
