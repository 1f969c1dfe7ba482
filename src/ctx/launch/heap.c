#include "ctx/launch/heap.h"

#include "ctx/memory/memory.h"
#include "ctx/stream/stream.h"

#define STATE_SIZE (128 * KIB)

/* In an allocation's flags, where no program can put it: a kernel may free only what a kernel allocated. */
#define HEAP_BLOCK (1U << 27)

static struct lock states_lock; /* guards `states` */
static void *states[HB_MAX_AGENTS];

/*
 * AMD's runtime also seeds the heap with slabs, by a kernel of the device libraries. Zeros say that there are none,
 * which costs nothing until a kernel does call malloc.
 */
static hipError_t create_state(struct device *device, void **out)
{
    void *state = NULL;
    hipError_t error = memory_allocate(device, HB_MEMORY_DEVICE, STATE_SIZE, 0, &state);
    if (error != hipSuccess)
        return error;
    error = error_from_status(hb_memory_zero(state, STATE_SIZE));
    if (error != hipSuccess) {
        memory_free_unused(state);
        return error;
    }
    /* Work outside our queues wrote it, so the next dispatch has to acquire. */
    host_epoch++;
    *out = state;
    return hipSuccess;
}

hipError_t heap_address(struct device *device, void **address)
{
    lock_acquire(&states_lock);
    void **state = &states[device->ordinal];
    hipError_t error = *state ? hipSuccess : create_state(device, state);
    *address = *state;
    lock_release(&states_lock);
    return error;
}

void heap_forget(struct device *device)
{
    lock_acquire(&states_lock);
    states[device->ordinal] = NULL;
    lock_release(&states_lock);
}

/* The device libraries need a block on a page boundary, and a slab of 2 MiB aligned to its size. ROCr gives both. */
uint64_t heap_grow(struct device *device, uint64_t size)
{
    /*
     * Refuse what cannot fit. Before newer ROCr fails an allocation, it waits for kernels to give up their stacks, and
     * the calling kernel is waiting for us.
     */
    size_t available = 0;
    if (hb_agent_free_memory(device->agent, &available) && size > available - min_u64(available, 4 * MIB))
        return 0;
    void *block = NULL;
    if (size == 0 || memory_allocate(device, HB_MEMORY_DEVICE, size, HEAP_BLOCK, &block) != hipSuccess)
        return 0;
    return (uintptr_t)block;
}

void heap_release(struct device *device, uint64_t address)
{
    struct allocation block;
    if (pointer_map_find((void *)address, &block) && block.range.start == address && block.device == device &&
        block.kind == ALLOCATION_DEVICE && block.flags == HEAP_BLOCK)
        memory_free_unused((void *)address);
    else
        memory_report(hipErrorInvalidValue, (void *)address, "a block from malloc in a kernel's free");
}
