#include "checker/device/heap.h"

#include <search.h>
#include <string.h>

#include "checker/device/values.h"

/* A block follows a header, whose second half holds the power of two to which the two together are rounded up. */
#define HEADER_BYTES 16
#define HALF_HEADER 8
#define LARGEST_SMALL_POWER 16

struct heap_place {
    struct report_place place;
    uint64_t callers[SAVED_CALLERS];
};

struct heap_block {
    uint64_t start; /* Accesses in [start, end) are taken to mean this block. That reaches halfway into both headers. */
    uint64_t end;
    uint64_t size;
    bool is_freed;
    struct written *written;
    struct heap_place made;
    struct heap_place freed;
};

/* It guards the tree and its blocks. Only the locks of the reports and the origins are taken under it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static void *blocks;
static atomic_bool is_in_use;

bool heap_is_in_use(void)
{
    return is_in_use;
}

static int compare_ranges(const void *first, const void *second)
{
    const struct heap_block *a = first;
    const struct heap_block *b = second;

    return a->end <= b->start ? -1 : a->start >= b->end;
}

static struct heap_block *find(uint64_t start, uint64_t end)
{
    struct heap_block key;

    key.start = start;
    key.end = end;
    struct heap_block **found = tfind(&key, &blocks, compare_ranges);
    return found ? *found : NULL;
}

static void drop(struct heap_block *block)
{
    tdelete(block, &blocks, compare_ranges);
    written_destroy(block->written);
    free(block);
}

static uint64_t address_of(const struct heap_block *block)
{
    return block->start + HALF_HEADER;
}

static unsigned power_for(uint64_t size)
{
    return 64 - __builtin_clzll(size + HEADER_BYTES - 1);
}

/* False once a reset has given the memory to someone else. Memory that is not mapped says nothing either way. */
static bool has_header(uint64_t address, uint64_t size, const struct isa_host *host)
{
    struct isa_mapping mapping;
    uint32_t power = power_for(size);

    if (address % HEADER_BYTES == 0 && host->translate(host->context, address - HALF_HEADER, ISA_ACCESS_READ, &mapping))
        memcpy(&power, (const char *)mapping.host + (address - HALF_HEADER - mapping.base), sizeof(power));
    return address % HEADER_BYTES == 0 && power == power_for(size);
}

static void save_place(struct heap_place *saved, const struct kernel *kernel, const struct isa_location *location,
                       unsigned lane)
{
    saved->place = kernel_place(kernel, location, lane);
    saved->place.call = NULL;
    saved->place.site = (struct host_site){0};
    saved->place.caller_count = smaller(location->caller_count, SAVED_CALLERS);
    for (size_t i = 0; i < saved->place.caller_count; i++)
        saved->callers[i] = location->callers[i];
    saved->place.callers = saved->callers;
}

static struct report_memory describe(const struct heap_block *block, uint64_t address, uint64_t size)
{
    return (struct report_memory){
        .has_address = true,
        .address = address,
        .access_size = size,
        .what = "a block of the device's heap",
        .base = address_of(block),
        .size = block->size,
        .made = block->made.place,
        .freed = block->is_freed ? block->freed.place : (struct report_place){0},
    };
}

/* The first argument and the result are in the first two registers. */
static uint64_t first_argument(const struct isa_event *event, unsigned lane)
{
    return lane_word(event->registers, lane, 0) | (uint64_t)lane_word(event->registers, lane, 1) << 32;
}

static void add_block(const struct kernel *kernel, const struct isa_location *call, unsigned lane, uint64_t address,
                      uint64_t size)
{
    unsigned power = power_for(size);
    struct heap_block *block = new_zeroed(1, sizeof(*block));

    block->start = address - HALF_HEADER;
    block->end = block->start +
                 (power <= LARGEST_SMALL_POWER ? UINT64_C(1) << power : round_up(size + HEADER_BYTES, PAGE_BYTES));
    block->size = size;
    block->written = written_create(size);
    save_place(&block->made, kernel, call, lane);
    for (struct heap_block *old; (old = find(block->start, block->end));)
        drop(old);
    tsearch(block, &blocks, compare_ranges);
    is_in_use = true;
}

/* A block that is not known may be from code without symbols, whose calls are not seen. */
static void free_block(const struct kernel *kernel, const struct isa_location *call, unsigned lane, uint64_t address,
                       const struct isa_host *host)
{
    struct heap_block *block = find(address, address + 1);
    if (!block || !has_header(address_of(block), block->size, host))
        return;

    if (address == address_of(block) && !block->is_freed) {
        block->is_freed = true;
        save_place(&block->freed, kernel, call, lane);
        return;
    }
    report_file(
        &(struct report){
            .kind = address == address_of(block) ? REPORT_DOUBLE_FREE : REPORT_INVALID_FREE,
            .at = kernel_place(kernel, call, lane),
            .memory = describe(block, address, 0),
        },
        "of a block from malloc() in a kernel");
}

void heap_call(struct block *block, struct wave_state *wave, const struct isa_event *event, const struct isa_host *host)
{
    const struct kernel *kernel = block->kernel;
    if (wave->allocator_depth || (event->target != kernel->heap_allocate && event->target != kernel->heap_release))
        return;

    /* A call has put its own return address first. A tail call has not. */
    struct isa_location call = *event->location;
    if (call.caller_count > 0 && call.callers[0] - call.pc <= 2 * sizeof(uint32_t)) {
        call.callers++;
        call.caller_count--;
    }
    location_save(&wave->allocator_call, &call);
    wave->allocator_depth = event->location->caller_count + 1;
    wave->is_allocating = event->target == kernel->heap_allocate;

    pthread_mutex_lock(&lock);
    for_each_lane_of(lane, event->lanes) {
        wave->requested_sizes[lane] = first_argument(event, lane);
        if (!wave->is_allocating)
            free_block(kernel, &call, lane, first_argument(event, lane), host);
    }
    pthread_mutex_unlock(&lock);
}

void heap_return(struct block *block, struct wave_state *wave, const struct isa_event *event,
                 const struct isa_host *host)
{
    if (event->location->caller_count + 1 >= wave->allocator_depth)
        return;

    wave->allocator_depth = 0;
    pthread_mutex_lock(&lock);
    for_each_lane_of(lane, wave->is_allocating ? event->lanes : 0) {
        struct isa_mapping mapping;
        uint64_t address = first_argument(event, lane);
        uint64_t size = wave->requested_sizes[lane];
        if (size > 0 && host->translate(host->context, address, ISA_ACCESS_READ, &mapping) &&
            has_header(address, size, host)) {
            add_block(block->kernel, &wave->allocator_call.location, lane, address, size);
            cells_forget(&block->kernel->cells, address, size);
        }
    }
    pthread_mutex_unlock(&lock);
}

static enum heap_verdict check_locked(const struct visit *visit, unsigned lane, struct report_memory *memory)
{
    const struct isa_access *access = visit->access;
    uint64_t address = access->addresses[lane];
    struct heap_block *block = find(address, address + 1);
    if (!block)
        return HEAP_ELSEWHERE;

    *memory = describe(block, address, access->size);
    if (!block->is_freed && address >= address_of(block) &&
        address + access->size <=
            address_of(block) + (access->flags & ISA_ACCESS_SCALAR ? block->end - block->start : block->size)) {
        values_in_heap(visit, block->written, memory);
        memory->made = (struct report_place){0}; /* It points into the block, which another thread may drop. */
        return HEAP_WITHIN;
    }
    if (!has_header(address_of(block), block->size, visit->host)) {
        drop(block);
        return HEAP_ELSEWHERE;
    }
    report_file(
        &(struct report){
            .kind = block->is_freed ? REPORT_USE_AFTER_FREE : REPORT_OUT_OF_BOUNDS,
            .at = kernel_place(visit->block->kernel, access->location, lane),
            .memory = *memory,
        },
        "%s of %u byte%s", access_name(access), access->size, plural(access->size));
    return HEAP_REPORTED;
}

enum heap_verdict heap_check(const struct visit *visit, unsigned lane, struct report_memory *memory)
{
    pthread_mutex_lock(&lock);
    enum heap_verdict verdict = check_locked(visit, lane, memory);
    pthread_mutex_unlock(&lock);
    return verdict;
}
