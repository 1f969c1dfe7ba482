#include "checker/host/allocation.h"

#include <search.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "checker/host/order.h"
#include "util/macros.h"

#define REMEMBERED_FREES 4096
#define MOST_RESERVED_BYTES ((uint64_t)32 << 40) /* a quarter of a process's addresses */
#define PAGEABLE_PART_BYTES ((uint64_t)4 << 30)
#define NEAR_BYTES ((uint64_t)16 << 20)

/* The key of a search, in which the comparison leaves the nearest entries that it has passed. */
struct search {
    struct location range;
    const struct location *below, *above;
};

static void *table; /* of views, which do not overlap */
/* Freed in stream order and handed out again, before the free has taken effect. */
static struct list displaced = LIST_INITIALIZER(displaced);
static struct list graves = LIST_INITIALIZER(graves); /* dead and in the table, oldest first */
static size_t grave_count;
static uint64_t reserved_bytes;
static struct allocation_hooks hooks;

void allocation_set_hooks(const struct allocation_hooks *given)
{
    hooks = *given;
}

static int compare_views(const void *first, const void *second)
{
    const struct location *a = first;
    const struct location *b = second;

    return a->end <= b->start ? -1 : a->start >= b->end;
}

static int compare_and_note(const void *key, const void *view)
{
    struct search *search = (struct search *)key;
    int order = compare_views(key, view);

    if (order != 0)
        *(order < 0 ? &search->above : &search->below) = view;
    return order;
}

static const struct location *find_view(uint64_t address, uint64_t size, struct search *search)
{
    *search = (struct search){.range = {.start = address, .end = address + smaller(size, UINT64_MAX - address)}};
    void **node = (void **)tfind(search, &table, compare_and_note);

    return node ? *node : NULL;
}

static void tidy(struct allocation *allocation)
{
    if (allocation->users > 0 || (allocation->listed && !allocation->dead))
        return;
    hooks.discard(allocation);
    if (!allocation->listed)
        free(allocation);
}

void allocation_hold(struct allocation *allocation)
{
    allocation->users++;
}

void allocation_release(struct allocation *allocation)
{
    if (!allocation)
        return;
    allocation->users--;
    tidy(allocation);
}

/* The virtual GPU's hooks for mmap() and munmap() take its lock, which must come before the checker's. */
static void unmap(uint64_t address, uint64_t size)
{
    syscall(SYS_munmap, address, size);
}

/* Fails where the runtime still has the memory, as a pool does. */
static bool reserve(const struct allocation *allocation)
{
    long mapped = syscall(SYS_mmap, allocation->base, allocation->extent, PROT_NONE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1L, 0L);

    if (mapped != (long)allocation->base && mapped != -1)
        unmap(mapped, allocation->extent); /* a kernel before 4.17 takes the address as a hint */
    return mapped == (long)allocation->base;
}

static void take_out(struct allocation *allocation)
{
    for (size_t i = 0; i < ARRAY_SIZE(allocation->views) && allocation->views[i].allocation; i++)
        tdelete(&allocation->views[i], &table, compare_views);
    hooks.gone(allocation);
    if (allocation->freed_serial && !allocation->dead) {
        list_append(&displaced, &allocation->link);
        return;
    }
    if (allocation->dead) {
        list_remove(&allocation->link);
        grave_count--;
    }
    if (allocation->reserved) {
        unmap(allocation->base, allocation->extent);
        reserved_bytes -= allocation->extent;
    }
    allocation->listed = false;
    tidy(allocation);
}

void allocations_forget(uint64_t base, uint64_t size)
{
    struct search search;

    for (const struct location *view; size > 0 && (view = find_view(base, size, &search));)
        take_out(view->allocation);
}

void allocations_forget_device(int device)
{
    struct search search;

    for (uint64_t address = 0;;) {
        const struct location *view = find_view(address, 1, &search);
        view = view ? view : search.above;
        if (!view)
            return;
        struct allocation *allocation = view->allocation;
        address = view->end;
        if (allocation->device == device && allocation->kind != ALLOCATION_VARIABLE &&
            allocation->kind != ALLOCATION_MANAGED_VARIABLE)
            take_out(allocation);
    }
}

static void add_view(struct allocation *allocation, struct location *view, uint64_t base)
{
    allocations_forget(base, allocation->extent);
    *view = (struct location){base, base + allocation->extent, allocation, base};
    tsearch(view, &table, compare_views);
}

struct allocation *allocation_add(const struct allocation *model)
{
    struct allocation *allocation = memcpy(new_zeroed(1, sizeof(*allocation)), model, sizeof(*allocation));

    allocation->serial = next_serial();
    allocation->listed = true;
    list_init(&allocation->link);
    if (!allocation->host_base)
        allocation->host_base = allocation->base;
    add_view(allocation, &allocation->views[0], allocation->base);
    if (allocation->host_base != allocation->base)
        add_view(allocation, &allocation->views[1], allocation->host_base);
    return allocation;
}

/* A GPU gets whole pages of a registered range. Under XNACK it may use the host's other memory in those pages too. */
static bool has_slack_pages(const struct location *view)
{
    static int retries_faults = -1;

    if (!view || view->allocation->kind != ALLOCATION_REGISTERED)
        return false;
    if (retries_faults < 0) {
        const char *setting = getenv("HSA_XNACK");
        retries_faults = setting && strcmp(setting, "1") == 0;
    }
    return !retries_faults;
}

static void locate_in_gap(uint64_t address, const struct search *search, struct location *location)
{
    const struct location *below = search->below;
    const struct location *above = search->above;
    uint64_t gap_start = below ? below->end : 0;
    uint64_t gap_end = above ? above->start : UINT64_MAX;
    uint64_t start = has_slack_pages(below) ? smaller(round_up(gap_start, PAGE_BYTES), gap_end) : gap_start;
    uint64_t end = has_slack_pages(above) ? larger(gap_end - (gap_end % PAGE_BYTES), start) : gap_end;

    if (below && address < start)
        *location = (struct location){gap_start, start, below->allocation, below->base};
    else if (above && address >= end)
        *location = (struct location){end, gap_end, above->allocation, above->base};
    else
        *location = (struct location){start, end, NULL, 0};
}

bool allocation_locate(uint64_t address, uint64_t serial, struct location *location)
{
    /* They were displaced in order, and most often it is the oldest that still has work to run. */
    for (struct list *link = displaced.next; serial != UINT64_MAX && link != &displaced; link = link->next) {
        struct allocation *earlier = container_of(link, struct allocation, link);
        if (address - earlier->base < earlier->extent && earlier->serial < serial && serial < earlier->freed_serial) {
            *location = earlier->views[0];
            return true;
        }
    }

    struct search search;
    const struct location *view = find_view(address, 1, &search);
    if (view)
        *location = *view;
    else
        locate_in_gap(address, &search, location);
    return location->allocation != NULL;
}

struct allocation *allocation_find(uint64_t address)
{
    struct search search;
    const struct location *view = find_view(address, 1, &search);

    return view ? view->allocation : NULL;
}

struct allocation *allocation_nearest(uint64_t address)
{
    struct search search;
    const struct location *view = find_view(address, 1, &search);
    if (view)
        return view->allocation;

    uint64_t from_below = search.below ? address - (search.below->base + search.below->allocation->size) : UINT64_MAX;
    uint64_t to_above = search.above ? search.above->start - address : UINT64_MAX;
    view = from_below <= to_above ? search.below : search.above;
    return view && smaller(from_below, to_above) <= NEAR_BYTES ? view->allocation : NULL;
}

struct allocation *allocation_for_pageable(uint64_t address, bool makes)
{
    static struct list parts = LIST_INITIALIZER(parts);
    uint64_t base = address - (address % PAGEABLE_PART_BYTES);

    for (struct list *link = parts.next; link != &parts; link = link->next)
        if (container_of(link, struct allocation, link)->base == base)
            return container_of(link, struct allocation, link);
    if (!makes)
        return NULL;

    struct allocation *part = new_zeroed(1, sizeof(*part));
    *part = (struct allocation){.base = base, .size = PAGEABLE_PART_BYTES, .kind = ALLOCATION_PAGEABLE, .listed = true};
    list_append(&parts, &part->link);
    return part;
}

static void visit_node(const void *node, VISIT order, void *visit)
{
    const struct location *view = *(const struct location *const *)node;

    if ((order == postorder || order == leaf) && view == view->allocation->views)
        (*(void (**)(struct allocation *))visit)(view->allocation);
}

void allocations_visit(void (*visit)(struct allocation *allocation))
{
    twalk_r(table, visit_node, (void *)&visit);
}

void allocation_free_called(struct allocation *allocation, const char *function, struct host_site site)
{
    allocation->freed_serial = next_serial();
    allocation->freed_by = function;
    allocation->freed_at = site;
}

void allocation_kill(struct allocation *allocation)
{
    if (atomic_exchange(&allocation->dead, true) || !allocation->listed)
        return;
    if (!list_empty(&allocation->link)) {
        list_remove(&allocation->link);
        allocation->listed = false;
        return;
    }

    hooks.gone(allocation);
    allocation->reserved = reserve(allocation);
    reserved_bytes += allocation->reserved ? allocation->extent : 0;
    list_append(&graves, &allocation->link);
    for (grave_count++; grave_count > REMEMBERED_FREES || reserved_bytes > MOST_RESERVED_BYTES;)
        take_out(container_of(graves.next, struct allocation, link));
}

void allocation_memory(const struct allocation *allocation, struct report_memory *memory)
{
    static const char *const kinds[] = {
        [ALLOCATION_DEVICE] = "a device allocation",
        [ALLOCATION_POOL] = "a pool allocation",
        [ALLOCATION_PINNED] = "a pinned host allocation",
        [ALLOCATION_MANAGED] = "a managed allocation",
        [ALLOCATION_VARIABLE] = "the device variable",
        [ALLOCATION_MANAGED_VARIABLE] = "a managed variable",
        [ALLOCATION_REGISTERED] = "registered host memory",
        [ALLOCATION_MAPPED] = "a mapped allocation",
        [ALLOCATION_ARRAY] = "an array",
        [ALLOCATION_SIGNAL] = "signal memory",
    };

    memory->what = kinds[allocation->kind];
    memory->base = allocation->base;
    memory->size = allocation->size;
    if (allocation->kind == ALLOCATION_VARIABLE) {
        memory->variable = allocation->name;
        return;
    }
    memory->has_device = !allocation->host_visible;
    memory->device = allocation->device;
    memory->made = (struct report_place){.call = allocation->name, .site = allocation->made_at};
    memory->freed = (struct report_place){.call = allocation->freed_by, .site = allocation->freed_at};
}

void allocation_memory_at(const struct allocation *allocation, uint64_t address, uint64_t size,
                          struct report_memory *memory)
{
    if (allocation && allocation->kind == ALLOCATION_PAGEABLE) {
        *memory = (struct report_memory){.what = "pageable memory", .base = address, .size = size};
    } else if (allocation) {
        allocation_memory(allocation, memory);
        if (address - (allocation->host_base - PAGE_BYTES) < allocation->size + (2 * (uint64_t)PAGE_BYTES) &&
            address - allocation->base >= allocation->size)
            memory->base = allocation->host_base;
    }
    memory->has_address = true;
    memory->address = address;
    memory->access_size = size;
}
