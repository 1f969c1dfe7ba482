#include "cache.h"

#include "rules.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define LINE_BYTES 128U
#define BUCKETS 4096U
#define MAX_PAGES 16384U
#define BYPASSES_L2 (KFD_MEMORY_COHERENT | KFD_MEMORY_UNCACHED | KFD_MEMORY_EXTENDED_COHERENT)

struct page {
    struct page *next_in_bucket;
    struct page *next;
    uint8_t *home;
    uint32_t valid_lines;
    uint32_t dirty_lines;
    _Alignas(16) uint8_t bytes[PAGE_BYTES];
    uint8_t dirty[PAGE_BYTES]; /* 0xff for each byte that a kernel has stored. */
};

struct cache {
    struct page *buckets[BUCKETS];
    struct page *pages;
    uint32_t page_count;
    bool has_dirty;
    bool noted_stale;
    bool noted_dirty;
    struct mapping recent;
};

bool cache_is_modelled(void)
{
    return rule_is_strict(RULE_WRITE_BACK_L2) && rule_is_strict(RULE_STALE_L2);
}

static struct page **link_of(struct cache *cache, const uint8_t *home)
{
    struct page **link = &cache->buckets[(uintptr_t)home / PAGE_BYTES % BUCKETS];
    while (*link && (*link)->home != home)
        link = &(*link)->next_in_bucket;
    return link;
}

/* Clean bytes are left alone: the host may be writing them. */
static void write_back_page(struct page *page)
{
    for (; page->dirty_lines; page->dirty_lines &= page->dirty_lines - 1) {
        size_t start = (size_t)__builtin_ctz(page->dirty_lines) * LINE_BYTES;
        if (!memchr(page->dirty + start, 0, LINE_BYTES)) {
            memcpy(page->home + start, page->bytes + start, LINE_BYTES);
        } else {
            for (size_t i = start; i < start + LINE_BYTES; i++) {
                if (page->dirty[i])
                    page->home[i] = page->bytes[i];
            }
        }
        memset(page->dirty + start, 0, LINE_BYTES);
    }
}

static void free_empty_pages(struct cache *cache)
{
    for (struct page **link = &cache->pages; *link;) {
        struct page *page = *link;
        if (page->valid_lines || page->dirty_lines) {
            link = &page->next;
            continue;
        }
        *link = page->next;
        *link_of(cache, page->home) = page->next_in_bucket;
        cache->page_count--;
        free(page);
    }
}

void cache_write_back(struct gpu *gpu)
{
    if (!gpu->cache || !gpu->cache->has_dirty)
        return;
    for (struct page *page = gpu->cache->pages; page; page = page->next)
        write_back_page(page);
    gpu->cache->has_dirty = false;
}

void cache_invalidate(struct gpu *gpu)
{
    if (!gpu->cache)
        return;
    for (struct page *page = gpu->cache->pages; page; page = page->next)
        page->valid_lines = 0;
    free_empty_pages(gpu->cache);
}

void cache_drop(struct gpu *gpu, const struct mapping *mapping)
{
    if (!gpu->cache)
        return;
    gpu->cache->recent.size = 0;
    for (struct page *page = gpu->cache->pages; page; page = page->next) {
        if ((uintptr_t)page->home - (uintptr_t)mapping->host >= mapping->size)
            continue;
        /* The program's own pages may be gone already. */
        if (!(mapping->flags & KFD_MEMORY_USERPTR))
            write_back_page(page);
        page->valid_lines = 0;
        page->dirty_lines = 0;
    }
    free_empty_pages(gpu->cache);
}

static struct page *page_for(struct gpu *gpu, uint8_t *home)
{
    struct cache *cache = gpu->cache;
    struct page *page = *link_of(cache, home);
    if (page)
        return page;

    if (cache->page_count == MAX_PAGES) {
        cache_write_back(gpu);
        cache_invalidate(gpu);
    }
    page = allocate(sizeof(*page));
    page->home = home;
    page->next = cache->pages;
    cache->pages = page;
    cache->page_count++;
    *link_of(cache, home) = page;
    return page;
}

static void fill_lines(struct page *page, uint32_t lines)
{
    page->valid_lines |= lines;
    for (; lines; lines &= lines - 1) {
        size_t start = (size_t)__builtin_ctz(lines) * LINE_BYTES;
        uint8_t fresh[LINE_BYTES];
        memcpy(fresh, page->home + start, LINE_BYTES);
        for (size_t i = 0; i < LINE_BYTES; i++)
            page->bytes[start + i] = page->dirty[start + i] ? page->bytes[start + i] : fresh[i];
    }
}

static void note_if_stale(struct gpu *gpu, const struct page *page, uint64_t address, uint32_t size)
{
    for (size_t i = address % PAGE_BYTES; i < (address % PAGE_BYTES) + size && !gpu->cache->noted_stale; i++) {
        if (page->dirty[i] || page->bytes[i] == page->home[i])
            continue;
        gpu->cache->noted_stale = true;
        rule_note(RULE_STALE_L2,
                  "GPU %u: a kernel reads old bytes at %#" PRIx64 ": no system acquire since they changed", gpu->index,
                  address);
    }
}

static const struct mapping *find_mapping(struct gpu *gpu, uint64_t address, enum isa_access_kind kind)
{
    struct mapping *recent = &gpu->cache->recent;
    if (address - recent->address < recent->size && (recent->flags & KFD_MEMORY_WRITABLE))
        return recent;
    const struct mapping *mapping = vm_find_for(gpu, address, kind);
    if (mapping)
        *recent = *mapping;
    return mapping;
}

void *cache_resolve(struct gpu *gpu, uint64_t address, uint32_t size, enum isa_access_kind kind, unsigned flags)
{
    if (!gpu->cache)
        gpu->cache = allocate(sizeof(*gpu->cache));
    const struct mapping *mapping = find_mapping(gpu, address, kind);
    if (!mapping)
        return NULL;
    uint8_t *host = mapping->host + (address - mapping->address);
    if (mapping->flags & BYPASSES_L2)
        return host;

    size_t offset = address % PAGE_BYTES;
    struct page *page = page_for(gpu, host - offset);
    uint32_t lines = (UINT64_C(2) << ((offset + size - 1) / LINE_BYTES)) - (UINT64_C(1) << (offset / LINE_BYTES));
    if (kind != ISA_ACCESS_WRITE) {
        fill_lines(page, lines & ~page->valid_lines);
        /* A scalar load may be wider than what the kernel uses. */
        if (!(flags & ISA_ACCESS_SCALAR))
            note_if_stale(gpu, page, address, size);
    }
    if (kind != ISA_ACCESS_READ) {
        memset(page->dirty + offset, 0xff, size);
        page->dirty_lines |= lines;
        gpu->cache->has_dirty = true;
    }
    return page->bytes + offset;
}

static bool holds_dirty_bytes(struct cache *cache, const uint8_t *host, uint64_t size)
{
    for (uint64_t done = 0; done < size;) {
        size_t offset = (uintptr_t)(host + done) % PAGE_BYTES;
        uint64_t part = minimum(size - done, PAGE_BYTES - offset);
        const struct page *page = *link_of(cache, host + done - offset);
        if (page && page->dirty_lines && memchr(page->dirty + offset, 0xff, part))
            return true;
        done += part;
    }
    return false;
}

void cache_note_outside_read(const uint8_t *host, uint64_t size, uint64_t address, const char *engine)
{
    for (uint32_t i = 0; i < vgpu.settings.gpu_count; i++) {
        struct cache *cache = vgpu.gpus[i].cache;
        if (!cache || !cache->has_dirty || cache->noted_dirty || !holds_dirty_bytes(cache, host, size))
            continue;
        cache->noted_dirty = true;
        rule_note(RULE_WRITE_BACK_L2, "%s reads old bytes from %#" PRIx64 ": no system release since GPU %u wrote them",
                  engine, address, i);
    }
}
