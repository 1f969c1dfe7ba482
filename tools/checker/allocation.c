#include "checker/allocation.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "checker/order.h"
#include "checker/shadow.h"

#define REMEMBERED_FREES 4096
#define NEAR_BYTES ((uint64_t)16 << 20)

struct list {
    struct allocation **items;
    size_t count;
    size_t capacity;
};

static struct list table;      /* sorted, with no overlap */
static struct list displaced;  /* freed in stream order and handed out again, before the free has taken effect */
static struct list registered; /* also in the table */
static struct list graves;     /* dead and in the table, oldest first */

static void list_insert(struct list *list, size_t index, struct allocation *allocation)
{
    list->items = with_room(list->items, list->count, &list->capacity, sizeof(*list->items));
    memmove(list->items + index + 1, list->items + index, (list->count++ - index) * sizeof(*list->items));
    list->items[index] = allocation;
}

static void list_remove_at(struct list *list, size_t index)
{
    memmove(list->items + index, list->items + index + 1, (--list->count - index) * sizeof(*list->items));
}

static bool list_remove(struct list *list, const struct allocation *allocation)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] == allocation) {
            list_remove_at(list, i);
            return true;
        }
    }
    return false;
}

static uint64_t end_of(const struct allocation *allocation)
{
    return allocation->base + allocation->extent;
}

/* The first that ends after `address`. */
static size_t search(uint64_t address)
{
    size_t low = 0;

    for (size_t high = table.count; low < high;) {
        size_t middle = low + ((high - low) / 2);
        if (end_of(table.items[middle]) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void tidy(struct allocation *allocation)
{
    if (allocation->users > 0 || (allocation->listed && !allocation->dead))
        return;
    shadow_free(allocation);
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

/* Not munmap(): the device's hook for that takes its lock, which comes before ours. */
static void unmap(uint64_t address, uint64_t size)
{
    syscall(SYS_munmap, address, size);
}

static void remove_at(size_t index)
{
    struct allocation *allocation = table.items[index];

    list_remove_at(&table, index);
    if (allocation->kind == ALLOCATION_REGISTERED)
        list_remove(&registered, allocation);
    if (allocation->freed_serial && !allocation->dead) {
        list_insert(&displaced, displaced.count, allocation);
        return;
    }
    if (allocation->dead)
        list_remove(&graves, allocation);
    if (allocation->reserved)
        unmap(allocation->base, allocation->extent);
    allocation->listed = false;
    tidy(allocation);
}

void allocations_forget(uint64_t base, uint64_t size)
{
    for (size_t index = search(base); index < table.count && table.items[index]->base < base + size;)
        remove_at(index);
}

void allocations_forget_device(int device)
{
    for (size_t index = table.count; index-- > 0;)
        if (table.items[index]->device == device && table.items[index]->kind != ALLOCATION_VARIABLE)
            remove_at(index);
}

struct allocation *allocation_add(const struct allocation *model)
{
    struct allocation *allocation = new_zeroed(1, sizeof(*allocation));

    memcpy(allocation, model, sizeof(*allocation));
    allocation->serial = next_serial();
    allocation->listed = true;
    allocations_forget(allocation->base, allocation->extent);
    list_insert(&table, search(allocation->base), allocation);
    if (allocation->kind == ALLOCATION_REGISTERED)
        list_insert(&registered, registered.count, allocation);
    return allocation;
}

struct allocation *allocation_find(uint64_t address, uint64_t serial, struct gap *gap)
{
    for (size_t i = 0; i < displaced.count; i++) {
        struct allocation *earlier = displaced.items[i];
        if (address - earlier->base < earlier->extent && earlier->serial < serial && serial < earlier->freed_serial)
            return earlier;
    }

    size_t index = search(address);
    if (index < table.count && table.items[index]->base <= address)
        return table.items[index];
    if (gap) {
        gap->start = index > 0 ? end_of(table.items[index - 1]) : 0;
        gap->end = index < table.count ? table.items[index]->base : UINT64_MAX;
    }
    return NULL;
}

struct allocation *allocation_find_registered(uint64_t host_address)
{
    for (size_t i = 0; i < registered.count; i++)
        if (host_address - registered.items[i]->host_base < registered.items[i]->size)
            return registered.items[i];
    return NULL;
}

struct allocation *allocation_nearest(uint64_t address)
{
    size_t index = search(address);
    struct allocation *below = index > 0 ? table.items[index - 1] : NULL;
    struct allocation *above = index < table.count ? table.items[index] : NULL;
    uint64_t from_below = below ? address - (below->base + below->size) : UINT64_MAX;
    uint64_t to_above = above ? larger(above->base, address) - address : UINT64_MAX;

    if (smaller(from_below, to_above) > NEAR_BYTES)
        return NULL;
    return from_below <= to_above ? below : above;
}

void allocation_free_called(struct allocation *allocation, const char *function, const struct host_site *site)
{
    allocation->freed_serial = next_serial();
    allocation->freed_by = function;
    allocation->freed_at = *site;
}

/* Fails where the runtime still has the memory, as a pool does. */
static bool reserve(const struct allocation *allocation)
{
    void *wanted = (void *)allocation->base;
    void *mapped = mmap(wanted, allocation->extent, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED_NOREPLACE, -1, 0);

    if (mapped != wanted && mapped != MAP_FAILED)
        unmap((uintptr_t)mapped, allocation->extent); /* a kernel before 4.17 takes the address as a hint */
    return mapped == wanted;
}

void allocation_kill(struct allocation *allocation)
{
    if (atomic_exchange(&allocation->dead, true) || !allocation->listed)
        return;
    if (list_remove(&displaced, allocation)) {
        allocation->listed = false;
        return;
    }

    allocation->reserved = reserve(allocation);
    list_insert(&graves, graves.count, allocation);
    if (graves.count > REMEMBERED_FREES)
        remove_at(search(graves.items[0]->base));
}

size_t allocation_count(void)
{
    return table.count;
}

const struct allocation *allocation_at(size_t index)
{
    return table.items[index];
}
