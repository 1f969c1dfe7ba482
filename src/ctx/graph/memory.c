#include "ctx/graph/memory.h"

#include <stdlib.h>

#include "ctx/graph/layout.h"

static hipError_t out_of_memory(void)
{
    return error_report(hipErrorOutOfMemory, "out of host memory or addresses for the allocations of a graph");
}

static hipError_t read_users(const struct device *owner, const hipMemAllocNodeParams *wanted, hb_agent_set *users)
{
    if (wanted->accessDescCount > (size_t)device_count || (wanted->accessDescCount && !wanted->accessDescs))
        return error_report(hipErrorInvalidValue, "an allocation node has a list of 0 to %d devices", device_count);
    *users = hb_agent_bit(owner->agent);
    for (size_t i = 0; i < wanted->accessDescCount; i++) {
        const hipMemAccessDesc *access = &wanted->accessDescs[i];
        const struct device *device = device_from_location(&access->location);
        if (!device || (device != owner && !hb_agent_can_reach(device->agent, owner->agent)))
            return error_report(hipErrorInvalidValue, "an allocation node names a device that cannot reach it");
        if (access->flags != hipMemAccessFlagsProtNone)
            *users |= hb_agent_bit(device->agent);
    }
    return hipSuccess;
}

static hipError_t check_wanted(const struct device *device, const hipMemAllocNodeParams *wanted)
{
    if (!wanted->bytesize || wanted->poolProps.allocType != hipMemAllocationTypePinned || wanted->poolProps.handleTypes)
        return error_report(hipErrorInvalidValue, "an allocation node has a size, is pinned, and cannot be shared");
    if (wanted->bytesize > device->agent->info.memory_size)
        return error_report(hipErrorOutOfMemory, "a graph cannot allocate %zu bytes on device %d, which has %zu",
                            wanted->bytesize, device->ordinal, device->agent->info.memory_size);
    return device_error(device);
}

hipError_t graph_memory_allocate(struct graph_allocations *graph, struct ancestry *ancestry,
                                 const hipMemAllocNodeParams *wanted, struct graph_memory **out)
{
    struct device *device = device_from_location(&wanted->poolProps.location);
    hb_agent_set users = 0;
    hipError_t error = device ? read_users(device, wanted, &users) : hipErrorInvalidValue;
    if (error == hipSuccess)
        error = check_wanted(device, wanted);
    if (error != hipSuccess)
        return error;
    if (!graph->layout)
        graph->layout = layout_create();
    struct graph_memory *memory = graph->layout ? malloc(sizeof(*memory)) : NULL;
    if (!memory)
        return out_of_memory();
    *memory = (struct graph_memory){.block.range.size = wanted->bytesize, .graph = graph->graph};

    lock_acquire(&arena_lock);
    memory->piece = layout_allocate(graph->layout, ancestry, device, users, &memory->block);
    if (memory->piece) {
        memory->unfreed = memory->block.range;
        range_tree_insert(&memory->block.arena->unfreed, &memory->unfreed);
        memory->block.arena->references++;
    }
    lock_release(&arena_lock);
    if (!memory->piece) {
        free(memory);
        return out_of_memory();
    }
    *out = memory;
    return hipSuccess;
}

hipError_t graph_memory_for_free_node(void *address, struct graph_memory **out)
{
    lock_acquire(&arena_lock);
    struct arena *arena = arena_at(address);
    struct range *range = arena ? range_tree_find_start(&arena->unfreed, (uintptr_t)address) : NULL;
    if (range) {
        arena->references++;
        *out = container_of(range, struct graph_memory, unfreed);
    }
    lock_release(&arena_lock);
    return range ? hipSuccess
                 : memory_report(hipErrorInvalidValue, address,
                                 "the address of an allocation node whose own graph does not free it yet");
}

void graph_memory_retain(struct graph_memory *memory)
{
    lock_acquire(&arena_lock);
    memory->block.arena->references++;
    lock_release(&arena_lock);
}

void graph_memory_release(struct graph_memory *memory)
{
    lock_acquire(&arena_lock);
    arena_release(memory->block.arena);
    lock_release(&arena_lock);
}

static hipError_t add_history(struct layout *layout, struct ancestry *ancestry, struct piece *freed,
                              const struct history **history)
{
    return !layout || layout_add_node(layout, ancestry, freed, history) ? hipSuccess : out_of_memory();
}

/* The caller holds `arena_lock`. */
static hipError_t admit_free_node(struct graph_allocations *graph, struct ancestry *ancestry,
                                  struct graph_memory *memory, const struct history **history)
{
    bool own = memory->graph == graph->graph;
    const char *freer = NULL;
    if (memory->freed_inside)
        freer = "the graph that allocates it";
    else if (own ? memory->freed_outside : pointer_table_get(&graph->foreign_frees, memory) != NULL)
        freer = own ? "another graph" : "this graph";
    if (freer)
        return error_report(hipErrorInvalidValue, "%s already frees the allocation at %p", freer,
                            graph_memory_address(memory));

    hipError_t error = add_history(graph->layout, ancestry, own ? memory->piece : NULL, history);
    if (error != hipSuccess)
        return error;
    if (own) {
        memory->freed_inside = true;
        range_tree_remove(&memory->block.arena->unfreed, &memory->unfreed);
        return hipSuccess;
    }
    if (!pointer_table_set(&graph->foreign_frees, memory, memory))
        return out_of_memory();
    memory->freed_outside = true;
    return hipSuccess;
}

hipError_t graph_memory_admit_node(struct graph_allocations *graph, struct ancestry *ancestry,
                                   struct graph_memory *freed, const struct history **history)
{
    if (!freed)
        return add_history(graph->layout, ancestry, NULL, history);
    lock_acquire(&arena_lock);
    hipError_t error = admit_free_node(graph, ancestry, freed, history);
    lock_release(&arena_lock);
    return error;
}

void graph_memory_forget_graph(struct graph_allocations *graph)
{
    pointer_table_destroy(&graph->foreign_frees, NULL);
    if (!graph->layout)
        return;
    lock_acquire(&arena_lock);
    layout_destroy(graph->layout);
    lock_release(&arena_lock);
}
