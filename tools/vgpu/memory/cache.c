#include "memory/cache.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BUCKETS 4096U
#define MAX_PAGES 16384U
#define FINE_GRAINED (KFD_MEMORY_COHERENT | KFD_MEMORY_EXTENDED_COHERENT)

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
    struct cache *behind; /* NULL when memory lies behind it. */
};

struct caches {
    struct cache shared;
    bool noted_dirty;
    uint32_t die_count; /* 0 on a GPU of one die. */
    struct cache dies[];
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

static struct page *find_page(struct cache *cache, const uint8_t *host)
{
    return *link_of(cache, host - ((uintptr_t)host % PAGE_BYTES));
}

static uint32_t lines_of(size_t offset, size_t size)
{
    return (UINT64_C(2) << ((offset + size - 1) / LINE_BYTES)) - (UINT64_C(1) << (offset / LINE_BYTES));
}

/* NOLINTBEGIN(misc-no-recursion): a die's cache calls on the shared one, which calls on no other. */
static uint8_t *access_bytes(struct cache *cache, uint8_t *host, size_t size, enum isa_access_kind kind);

/* Writes back only the dirty bytes of the lines, since the host or another die may be writing the clean ones. */
static void write_back_lines(const struct cache *cache, struct page *page, uint32_t lines)
{
    for (lines &= page->dirty_lines; lines; lines &= lines - 1) {
        size_t line = (size_t)__builtin_ctz(lines) * LINE_BYTES;
        for (size_t start = line; start < line + LINE_BYTES; start++) {
            const uint8_t *clean = memchr(page->dirty + start, 0, line + LINE_BYTES - start);
            size_t size = (clean ? (size_t)(clean - page->dirty) : line + LINE_BYTES) - start;
            if (size)
                memcpy(access_bytes(cache->behind, page->home + start, size, ISA_ACCESS_WRITE), page->bytes + start,
                       size);
            start += size;
        }
        memset(page->dirty + line, 0, LINE_BYTES);
        page->dirty_lines &= ~(1U << (line / LINE_BYTES));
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

static void write_back(struct cache *cache)
{
    for (struct page *page = cache->has_dirty ? cache->pages : NULL; page; page = page->next)
        write_back_lines(cache, page, UINT32_MAX);
    cache->has_dirty = false;
}

static void invalidate(struct cache *cache)
{
    for (struct page *page = cache->pages; page; page = page->next)
        page->valid_lines = 0;
    free_empty_pages(cache);
}

static struct page *page_for(struct cache *cache, uint8_t *home)
{
    struct page *page = *link_of(cache, home);
    if (page)
        return page;

    if (cache->page_count == (cache->behind ? MAX_PAGES / 8 : MAX_PAGES)) {
        write_back(cache);
        invalidate(cache);
    }
    page = allocate(sizeof(*page));
    page->home = home;
    page->next = cache->pages;
    cache->pages = page;
    cache->page_count++;
    *link_of(cache, home) = page;
    return page;
}

static void fill_lines(const struct cache *cache, struct page *page, uint32_t lines)
{
    page->valid_lines |= lines;
    for (; lines; lines &= lines - 1) {
        size_t start = (size_t)__builtin_ctz(lines) * LINE_BYTES;
        uint8_t fresh[LINE_BYTES];
        memcpy(fresh, access_bytes(cache->behind, page->home + start, LINE_BYTES, ISA_ACCESS_READ), LINE_BYTES);
        for (size_t i = 0; i < LINE_BYTES; i++)
            page->bytes[start + i] = page->dirty[start + i] ? page->bytes[start + i] : fresh[i];
    }
}

/*
 * Returns the cache's copy of the bytes at `host`, and fills or dirties it for the access. With a NULL cache, returns
 * `host` itself.
 */
static uint8_t *access_bytes(struct cache *cache, uint8_t *host, size_t size, enum isa_access_kind kind)
{
    if (!cache)
        return host;

    size_t offset = (uintptr_t)host % PAGE_BYTES;
    struct page *page = page_for(cache, host - offset);
    if (kind != ISA_ACCESS_WRITE)
        fill_lines(cache, page, lines_of(offset, size) & ~page->valid_lines);
    if (kind != ISA_ACCESS_READ) {
        memset(page->dirty + offset, 0xff, size);
        page->dirty_lines |= lines_of(offset, size);
        cache->has_dirty = true;
    }
    return page->bytes + offset;
}
/* NOLINTEND(misc-no-recursion) */

/* For an access that bypasses the cache: writes back and drops its lines. Returns the next cache, or NULL. */
static struct cache *pass(struct cache *cache, const uint8_t *host, size_t size)
{
    struct page *page = find_page(cache, host);
    if (page) {
        uint32_t lines = lines_of(host - page->home, size);
        write_back_lines(cache, page, lines);
        page->valid_lines &= ~lines;
    }
    return cache->behind;
}

static void fence(struct gpu *gpu, uint32_t die, enum aql_scope scope, void (*act)(struct cache *cache))
{
    struct caches *caches = gpu->caches;

    if (!caches || scope == AQL_SCOPE_NONE)
        return;
    for (uint32_t i = 0; i < caches->die_count; i++) {
        if (die == ALL_DIES || die == i)
            act(&caches->dies[i]);
    }
    if (scope == AQL_SCOPE_SYSTEM)
        act(&caches->shared);
}

void cache_release(struct gpu *gpu, uint32_t die, enum aql_scope scope)
{
    fence(gpu, die, scope, write_back);
}

void cache_acquire(struct gpu *gpu, uint32_t die, enum aql_scope scope)
{
    fence(gpu, die, scope, invalidate);
}

static void drop_from(struct cache *cache, const struct mapping *mapping)
{
    for (struct page *page = cache->pages; page; page = page->next) {
        if ((uintptr_t)page->home - (uintptr_t)mapping->host >= mapping->size)
            continue;
        /* The program may have unmapped its own pages already, so those are not written back. */
        if (!(mapping->flags & KFD_MEMORY_USERPTR))
            write_back_lines(cache, page, UINT32_MAX);
        page->valid_lines = 0;
        page->dirty_lines = 0;
    }
    free_empty_pages(cache);
}

void cache_drop(struct gpu *gpu, const struct mapping *mapping)
{
    if (!gpu->caches)
        return;
    for (uint32_t i = 0; i < gpu->caches->die_count; i++)
        drop_from(&gpu->caches->dies[i], mapping);
    drop_from(&gpu->caches->shared, mapping);
}

/* The first cache, from `cache` on, whose copy of these bytes is older than what lies behind it; or NULL. */
static const struct cache *find_stale(struct cache *cache, uint8_t *host, size_t size)
{
    for (; cache; cache = cache->behind) {
        const uint8_t *truth = access_bytes(cache->behind, host, size, ISA_ACCESS_READ);
        const struct page *page = find_page(cache, host);
        size_t offset = (uintptr_t)host % PAGE_BYTES;
        for (size_t i = 0; i < size; i++) {
            if (!page->dirty[offset + i] && page->bytes[offset + i] != truth[i])
                return cache;
        }
        if (memchr(page->dirty + offset, 0xff, size))
            break;
    }
    return NULL;
}

static bool holds_dirty_bytes(struct cache *cache, const uint8_t *host, uint64_t size)
{
    for (uint64_t done = 0; cache->has_dirty && done < size;) {
        size_t offset = (uintptr_t)(host + done) % PAGE_BYTES;
        uint64_t part = minimum(size - done, PAGE_BYTES - offset);
        const struct page *page = find_page(cache, host + done);
        if (page && page->dirty_lines && memchr(page->dirty + offset, 0xff, part))
            return true;
        done += part;
    }
    return false;
}

static void explain_read(const struct gpu *gpu, struct cache *cache, uint8_t *host, size_t size, struct old_bytes *why)
{
    struct caches *caches = gpu->caches;
    const struct cache *stale = find_stale(cache, host, size);

    if (stale) {
        why->rule = RULE_STALE_L2;
        snprintf(why->cause, sizeof(why->cause), "no %s acquire since they changed",
                 stale->behind ? "agent" : "system");
    }
    for (uint32_t die = 0; die < caches->die_count; die++) {
        if (&caches->dies[die] == cache || !holds_dirty_bytes(&caches->dies[die], host, size))
            continue;
        why->rule = RULE_WRITE_BACK_L2;
        snprintf(why->cause, sizeof(why->cause), "no agent release since die %u wrote them", die);
    }
}

static struct caches *create_caches(const struct gpu *gpu)
{
    uint32_t count = gpu->settings->dies > 1 ? gpu->settings->dies : 0;
    struct caches *caches = allocate(sizeof(*caches) + (count * sizeof(caches->dies[0])));

    caches->die_count = count;
    for (uint32_t i = 0; i < count; i++)
        caches->dies[i].behind = &caches->shared;
    return caches;
}

void *cache_resolve(struct gpu *gpu, uint32_t die, const struct mapping *mapping, uint64_t address, uint32_t size,
                    enum isa_access_kind kind, unsigned flags, struct old_bytes *why)
{
    if (!gpu->caches)
        gpu->caches = create_caches(gpu);
    uint8_t *host = mapping->host + (address - mapping->address);
    if (mapping->flags & (KFD_MEMORY_UNCACHED | (gpu->chip->caches_fine_grained ? 0 : FINE_GRAINED)))
        return host;

    struct cache *cache = gpu->caches->die_count ? &gpu->caches->dies[die] : &gpu->caches->shared;
    if (cache->behind && (kind == ISA_ACCESS_ATOMIC || (flags & (ISA_ACCESS_AGENT_SCOPE | ISA_ACCESS_SYSTEM_SCOPE))))
        cache = pass(cache, host, size);
    if ((flags & ISA_ACCESS_SYSTEM_SCOPE) || ((mapping->flags & FINE_GRAINED) && kind != ISA_ACCESS_READ))
        cache = pass(cache, host, size);

    /* Scalar loads get no note about old bytes, since compilers widen them past what the kernel uses. */
    if (cache && kind != ISA_ACCESS_WRITE && !(flags & ISA_ACCESS_SCALAR)) {
        access_bytes(cache, host, size, ISA_ACCESS_READ);
        explain_read(gpu, cache, host, size, why);
    }
    return access_bytes(cache, host, size, kind);
}

bool cache_is_coarse(const struct mapping *mapping)
{
    return !(mapping->flags & (KFD_MEMORY_UNCACHED | FINE_GRAINED));
}

static void add_dirty_bytes(struct cache *cache, const uint8_t *host, size_t size, uint8_t *bytes)
{
    const struct page *page = cache->has_dirty ? find_page(cache, host) : NULL;
    size_t offset = (uintptr_t)host % PAGE_BYTES;

    for (size_t i = 0; page && i < size; i++)
        bytes[i] = page->dirty[offset + i] ? page->bytes[offset + i] : bytes[i];
}

void cache_peek(struct gpu *gpu, uint32_t die, const uint8_t *host, size_t size, uint8_t *bytes)
{
    memcpy(bytes, host, size);
    if (gpu->caches)
        add_dirty_bytes(&gpu->caches->shared, host, size, bytes);
    if (gpu->caches && gpu->caches->die_count)
        add_dirty_bytes(&gpu->caches->dies[die], host, size, bytes);
}

void cache_note_outside_read(const uint8_t *host, uint64_t size, uint64_t address, const char *engine)
{
    for (uint32_t i = 0; i < vgpu.settings.gpu_count; i++) {
        struct caches *caches = vgpu.gpus[i].caches;
        if (!caches || caches->noted_dirty || !holds_dirty_bytes(&caches->shared, host, size))
            continue;
        caches->noted_dirty = true;
        rule_note(RULE_WRITE_BACK_L2, "%s reads old bytes from %#" PRIx64 ": no system release since GPU %u wrote them",
                  engine, address, i);
    }
}
