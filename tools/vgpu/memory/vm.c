#include "memory/vm.h"

#include "base/observer.h"
#include "base/rules.h"
#include "memory/cache.h"

#include <search.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

int compare_ranges(const void *a, const void *b)
{
    const uint64_t *first = a;
    const uint64_t *second = b;
    if (first[0] < second[0])
        return second[0] - first[0] < first[1] ? 0 : -1;
    return first[0] - second[0] < second[1] ? 0 : 1;
}

static struct mapping *find_overlap(const struct gpu *gpu, uint64_t address, uint64_t size)
{
    struct mapping key = {.address = address, .size = size};
    struct mapping **found = (struct mapping **)tfind(&key, &gpu->page_table, compare_ranges);
    return found ? *found : NULL;
}

/* Whether the mapping is locked host memory: pages of the program's that the GPU sees at another address. */
static bool is_locked(const struct mapping *mapping)
{
    return (mapping->flags & KFD_MEMORY_USERPTR) && mapping->host != pointer_from(mapping->address);
}

bool vm_map(struct gpu *gpu, const struct mapping *mapping)
{
    if (find_overlap(gpu, mapping->address, mapping->size))
        return false;
    struct mapping *entry = allocate(sizeof(*entry));
    *entry = *mapping;
    require_memory(tsearch(entry, &gpu->page_table, compare_ranges));
    if (entry->buffer)
        buffer_hold(entry->buffer);
    return true;
}

static void map_part(struct gpu *gpu, const struct mapping *whole, uint64_t start, uint64_t end)
{
    if (start >= end)
        return;
    struct mapping part = {start, end - start, whole->host + (start - whole->address), whole->flags, whole->buffer};
    vm_map(gpu, &part);
}

void vm_unmap(struct gpu *gpu, uint64_t address, uint64_t size)
{
    for (struct mapping *old = find_overlap(gpu, address, size); old; old = find_overlap(gpu, address, size)) {
        tdelete(old, &gpu->page_table, compare_ranges);
        for (size_t i = 0; i < COUNT_OF(gpu->recent_mappings); i++)
            atomic_store_explicit(&gpu->recent_mappings[i], NULL, memory_order_relaxed);
        cache_drop(gpu, old);
        map_part(gpu, old, old->address, address);
        map_part(gpu, old, address + size, old->address + old->size);
        buffer_release(old->buffer);
        free(old);
        vgpu.page_table_generation++;
    }
}

static void match_buffer(const void *node, VISIT visit, void *closure)
{
    const struct mapping *mapping = *(const struct mapping *const *)node;
    struct mapping *wanted = closure;
    (void)visit;
    if (mapping->buffer == wanted->buffer)
        *wanted = *mapping;
}

void vm_unmap_buffer(struct gpu *gpu, struct buffer *buffer)
{
    /* One reference is the caller's; any other may be a mapping. */
    while (buffer->references > 1) {
        struct mapping found = {.buffer = buffer};
        twalk_r(gpu->page_table, match_buffer, &found);
        if (!found.size)
            return;
        vm_unmap(gpu, found.address, found.size);
    }
}

const struct mapping *vm_find(const struct gpu *gpu, uint64_t address)
{
    /* Only the cache changes. No slice runs while the page table does, so relaxed accesses are enough. */
    size_t hash = (address >> 12 ^ address >> 18 ^ address >> 24) % COUNT_OF(gpu->recent_mappings);
    _Atomic(const struct mapping *) *recent = &((struct gpu *)gpu)->recent_mappings[hash];
    const struct mapping *mapping = atomic_load_explicit(recent, memory_order_relaxed);

    if (mapping && address - mapping->address < mapping->size)
        return mapping;
    mapping = find_overlap(gpu, address, 1);
    atomic_store_explicit(recent, mapping, memory_order_relaxed);
    return mapping;
}

/* As the driver answers a fault under XNACK: the page is there if the host could make the same access. */
static const struct mapping *find_host_page(uint64_t address, enum isa_access_kind kind)
{
    static _Thread_local struct mapping page;
    uint64_t start = address - (address % PAGE_BYTES);
    bool writes = kind == ISA_ACCESS_WRITE || kind == ISA_ACCESS_ATOMIC;

    if (kind == ISA_ACCESS_FETCH ||
        madvise(pointer_from(start), PAGE_BYTES, writes ? MADV_POPULATE_WRITE : MADV_POPULATE_READ) != 0)
        return NULL;
    page = (struct mapping){start, PAGE_BYTES, pointer_from(start),
                            KFD_MEMORY_USERPTR | KFD_MEMORY_COHERENT | (writes ? KFD_MEMORY_WRITABLE : 0), NULL};
    return &page;
}

static void match_host_address(const void *node, VISIT visit, void *closure)
{
    const struct mapping *mapping = *(const struct mapping *const *)node;
    struct mapping *wanted = closure;

    (void)visit;
    if (!wanted->size && is_locked(mapping) && wanted->address - (uintptr_t)mapping->host < mapping->size) {
        *wanted = *mapping;
        wanted->address = (uintptr_t)mapping->host;
    }
}

/*
 * Finds locked memory by the host's address of it. Most real drivers have SVM and map it at that address, so programs
 * have come to pass it to kernels.
 */
static const struct mapping *find_locked_memory(const struct gpu *gpu, uint64_t address)
{
    static _Thread_local struct mapping found;

    found = (struct mapping){.address = address};
    twalk_r(gpu->page_table, match_host_address, &found);
    return found.size ? &found : NULL;
}

const struct mapping *vm_find_for(const struct gpu *gpu, uint64_t address, enum isa_access_kind kind)
{
    static const uint32_t rights[] = {
        [ISA_ACCESS_READ] = 0,
        [ISA_ACCESS_WRITE] = KFD_MEMORY_WRITABLE,
        [ISA_ACCESS_ATOMIC] = KFD_MEMORY_WRITABLE,
        [ISA_ACCESS_FETCH] = KFD_MEMORY_EXECUTABLE,
    };
    const struct mapping *mapping = vm_find(gpu, address);
    if (!mapping && vgpu.retries_faults)
        return find_host_page(address, kind);
    if (!mapping && !rule_is_strict(RULE_ADDRESSES_DIFFER))
        mapping = find_locked_memory(gpu, address);
    return mapping && (mapping->flags & rights[kind]) == rights[kind] ? mapping : NULL;
}

uint8_t *vm_translate_part(const struct gpu *gpu, uint64_t address, uint64_t *size, enum isa_access_kind kind)
{
    const struct mapping *mapping = vm_find_for(gpu, address, kind);
    if (!mapping)
        return NULL;
    *size = minimum(*size, mapping->size - (address - mapping->address));
    return mapping->host + (address - mapping->address);
}

void *vm_translate(const struct gpu *gpu, uint64_t address, uint64_t size, enum isa_access_kind kind)
{
    uint64_t held = size;
    void *host = vm_translate_part(gpu, address, &held, kind);

    /* Under XNACK each host page is a mapping of its own, so a range is checked page by page. */
    for (uint64_t part = size - held; vgpu.retries_faults && host == pointer_from(address) && part;
         part = size - held) {
        if (vm_translate_part(gpu, address + held, &part, kind) != pointer_from(address + held))
            return NULL;
        held += part;
    }
    return held == size ? host : NULL;
}

void *vgpu_backing(uint64_t address, uint64_t size)
{
    void *host = NULL;
    device_lock();
    for (uint32_t i = 0; i < vgpu.settings.gpu_count && !host; i++)
        host = vm_translate(&vgpu.gpus[i], address, size, ISA_ACCESS_READ);
    device_unlock();
    return host;
}
