#include "ctx/graph/memory.h"

#include <stdlib.h>

#include "ctx/memory.h"
#include "ctx/pool.h"

static struct {
    struct lock lock;
    struct list all;
    struct pointer_table by_address;
    uint64_t live_bytes[HB_MAX_AGENTS], most_live_bytes[HB_MAX_AGENTS]; /* by ordinal */
} state = {.all = LIST_INITIALIZER(state.all)};

/* The caller holds the lock. */
static struct graph_memory *reusable(const struct node *node, const struct device *device, size_t size)
{
    if (node->work.type != hipGraphNodeTypeMemFree)
        return NULL;
    struct graph_memory *memory = node->work.memory.memory;
    bool suits = memory->graph == handle_of(&node->graph->slot) && memory->device == device && memory->address &&
                 memory->size >= size && memory->size / 2 <= size;
    return suits && memory->own_free == node ? memory : NULL;
}

/* Searches the new node's ancestors, nearest first. */
static struct graph_memory *find_freed(struct graph *graph, const hipGraphNode_t *dependencies, size_t count,
                                       const struct device *device, size_t size)
{
    struct node **queue = graph->memory_nodes ? (struct node **)calloc(graph->node_count, sizeof(*queue)) : NULL;
    if (!queue)
        return NULL;
    uint64_t walk = graph_begin_walk(graph);
    for (size_t i = 0; i < count; i++)
        (queue[i] = node_from_handle(dependencies[i]))->visit = walk;

    struct graph_memory *memory = NULL;
    lock_acquire(&state.lock);
    for (size_t i = 0; i < count && !(memory = reusable(queue[i], device, size)); i++) {
        const struct node_list *before = &queue[i]->before;
        for (size_t j = 0; j < before->count; j++) {
            if (before->items[j]->visit != walk)
                (queue[count++] = before->items[j])->visit = walk;
        }
    }
    if (memory)
        memory->references++;
    lock_release(&state.lock);
    free((void *)queue);
    return memory;
}

static hipError_t create(struct pool *pool, struct graph *graph, size_t size, struct graph_memory **out)
{
    /* A stream that has waited for nothing gets only blocks that no work can be using. */
    struct stream *stream = NULL;
    struct graph_memory *memory = calloc(1, sizeof(*memory));
    hipError_t error = memory ? stream_create(pool->device, hipStreamNonBlocking, 0, &stream) : hipErrorOutOfMemory;
    if (error == hipSuccess) {
        error = pool_allocate(pool, stream, size, &memory->address);
        stream_destroy(stream);
    }
    if (error != hipSuccess) {
        free(memory);
        return error;
    }
    memory->device = pool->device;
    memory->size = size;
    memory->graph = handle_of(&graph->slot);
    memory->references = 1;

    lock_acquire(&state.lock);
    list_append(&state.all, &memory->link);
    bool listed = pointer_table_set(&state.by_address, memory->address, memory);
    lock_release(&state.lock);
    if (!listed) {
        graph_memory_release(memory);
        return hipErrorOutOfMemory;
    }
    *out = memory;
    return hipSuccess;
}

static hipError_t grant_access(struct pool *pool, const hipMemAllocNodeParams *wanted)
{
    if (wanted->accessDescCount > (size_t)device_count || (wanted->accessDescCount && !wanted->accessDescs))
        return error_report(hipErrorInvalidValue, "an allocation node has a list of 0 to %d devices", device_count);
    hipError_t error = hipSuccess;
    for (size_t i = 0; i < wanted->accessDescCount && error == hipSuccess; i++) {
        const hipMemAccessDesc *access = &wanted->accessDescs[i];
        struct device *device = device_from_location(&access->location);
        if (!device || (device != pool->device && !hb_agent_can_reach(device->agent, pool->device->agent)))
            return error_report(hipErrorInvalidValue, "an allocation node names a device that cannot reach it");
        if (access->flags != hipMemAccessFlagsProtNone)
            error = pool_map_to(pool, device, true);
    }
    return error;
}

hipError_t graph_memory_allocate(struct graph *graph, const hipGraphNode_t *dependencies, size_t count,
                                 const hipMemAllocNodeParams *wanted, struct graph_memory **out)
{
    struct device *device = device_from_location(&wanted->poolProps.location);
    if (!device)
        return hipErrorInvalidValue;
    if (!wanted->bytesize || wanted->poolProps.allocType != hipMemAllocationTypePinned || wanted->poolProps.handleTypes)
        return error_report(hipErrorInvalidValue, "an allocation node has a size, is pinned, and cannot be shared");

    struct pool *pool = NULL;
    hipError_t error = pool_for_graphs(device, &pool);
    if (error == hipSuccess)
        error = grant_access(pool, wanted);
    if (error != hipSuccess)
        return error;
    *out = find_freed(graph, dependencies, count, device, wanted->bytesize);
    return *out ? hipSuccess : create(pool, graph, wanted->bytesize, out);
}

hipError_t graph_memory_for_free_node(void *address, struct graph_memory **out)
{
    lock_acquire(&state.lock);
    struct graph_memory *memory = address ? pointer_table_get(&state.by_address, address) : NULL;
    if (memory)
        memory->references++;
    lock_release(&state.lock);
    *out = memory;
    return memory ? hipSuccess : memory_report(hipErrorInvalidValue, address, "memory of an allocation node");
}

void graph_memory_retain(struct graph_memory *memory)
{
    lock_acquire(&state.lock);
    memory->references++;
    lock_release(&state.lock);
}

void graph_memory_release(struct graph_memory *memory)
{
    lock_acquire(&state.lock);
    bool last = --memory->references == 0;
    if (last) {
        list_remove(&memory->link);
        if (memory->address)
            pointer_table_set(&state.by_address, memory->address, NULL);
    }
    lock_release(&state.lock);
    if (!last)
        return;
    if (memory->address)
        pool_free(memory->address, memory->user);
    if (memory->user)
        stream_release(memory->user);
    free(memory);
}

static bool another_node_frees(const struct node *node)
{
    list_for_each(link, &node->graph->nodes) {
        const struct node *other = node_at(link);
        if (other != node && other->work.type == hipGraphNodeTypeMemFree &&
            other->work.memory.memory == node->work.memory.memory)
            return true;
    }
    return false;
}

hipError_t graph_memory_admit_node(const struct node *node)
{
    struct graph_memory *memory = node->work.memory.memory;
    bool own = memory->graph == handle_of(&node->graph->slot);
    const char *freer = NULL;
    lock_acquire(&state.lock);
    if (node->work.type == hipGraphNodeTypeMemAlloc)
        memory->own_free = NULL;
    else if (memory->own_free)
        freer = "the graph that allocates it";
    else if (memory->freed_outside && (own || another_node_frees(node)))
        freer = own ? "another graph" : "this graph";
    else if (own)
        memory->own_free = node;
    else
        memory->freed_outside = true;
    lock_release(&state.lock);
    return freer ? error_report(hipErrorInvalidValue, "%s already frees the allocation at %p", freer, memory->address)
                 : hipSuccess;
}

bool graph_memory_is_live(struct graph_memory *memory)
{
    lock_acquire(&state.lock);
    bool live = memory->live;
    lock_release(&state.lock);
    return live;
}

/* The caller holds the lock. Gives whether the caller must release the reference that being live was. */
static bool set_live(struct graph_memory *memory, bool live, struct stream *stream)
{
    if (stream) {
        stream_retain(stream);
        if (memory->user)
            stream_release(memory->user);
        memory->user = stream;
    }
    if (live == memory->live)
        return false;

    int ordinal = memory->device->ordinal;
    memory->live = live;
    memory->references += live;
    state.live_bytes[ordinal] += live ? memory->size : -memory->size;
    state.most_live_bytes[ordinal] = max_u64(state.most_live_bytes[ordinal], state.live_bytes[ordinal]);
    return !live;
}

void graph_memory_set_live(struct graph_memory *memory, bool live, struct stream *stream)
{
    lock_acquire(&state.lock);
    bool release = set_live(memory, live, stream);
    lock_release(&state.lock);
    if (release)
        graph_memory_release(memory);
}

hipError_t graph_memory_free(void *address, struct stream *stream)
{
    if (likely(!pointer_table_get(&state.by_address, address)))
        return hipErrorNotFound;
    lock_acquire(&state.lock);
    struct graph_memory *memory = pointer_table_get(&state.by_address, address);
    bool was_live = memory && memory->live && set_live(memory, false, stream);
    lock_release(&state.lock);
    if (!was_live)
        return error_report(hipErrorInvalidValue, "%p is of an allocation node, and is not allocated now", address);
    graph_memory_release(memory);
    return hipSuccess;
}

uint64_t graph_memory_figure(struct device *device, hipGraphMemAttributeType which)
{
    struct pool *pool = device->graph_pool;
    if (which == hipGraphMemAttrReservedMemCurrent || which == hipGraphMemAttrReservedMemHigh) {
        bool high = which == hipGraphMemAttrReservedMemHigh;
        return pool ? pool_attribute(pool, high ? hipMemPoolAttrReservedMemHigh : hipMemPoolAttrReservedMemCurrent) : 0;
    }
    lock_acquire(&state.lock);
    uint64_t bytes = (which == hipGraphMemAttrUsedMemHigh ? state.most_live_bytes : state.live_bytes)[device->ordinal];
    lock_release(&state.lock);
    return bytes;
}

void graph_memory_restart_figure(struct device *device, hipGraphMemAttributeType which)
{
    struct pool *pool = device->graph_pool;
    if (which == hipGraphMemAttrReservedMemHigh && pool)
        pool_set_attribute(pool, hipMemPoolAttrReservedMemHigh, 0);
    lock_acquire(&state.lock);
    if (which == hipGraphMemAttrUsedMemHigh)
        state.most_live_bytes[device->ordinal] = 0;
    lock_release(&state.lock);
}

void graph_memory_trim(struct device *device)
{
    struct pool *pool = device->graph_pool;
    if (pool)
        pool_trim(pool, 0);
}

void graph_memory_forget_device(struct device *device)
{
    lock_acquire(&state.lock);
    for (struct list *link = state.all.next; link != &state.all;) {
        struct graph_memory *memory = container_of(link, struct graph_memory, link);
        link = link->next;
        if (memory->device != device || !memory->address)
            continue;
        pointer_table_set(&state.by_address, memory->address, NULL);
        memory->address = NULL;
        if (!set_live(memory, false, NULL) || --memory->references)
            continue;
        list_remove(&memory->link);
        stream_release(memory->user);
        free(memory);
    }
    state.most_live_bytes[device->ordinal] = 0;
    lock_release(&state.lock);
}
