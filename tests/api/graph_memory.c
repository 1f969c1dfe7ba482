/* The memory that graphs allocate and free. */
#include "graphs.h"

static hipGraphNode_t add_allocation(hipGraph_t graph, size_t bytes, uint32_t **pointer)
{
    hipMemAllocNodeParams wanted = {
        .poolProps = {.allocType = hipMemAllocationTypePinned, .location = {hipMemLocationTypeDevice, 0}},
        .bytesize = bytes};
    hipGraphNode_t node = NULL;
    OK(hipGraphAddMemAllocNode(&node, graph, NULL, 0, &wanted));
    *pointer = wanted.dptr;
    return node;
}

static hipGraphNode_t add_fill(hipGraph_t graph, hipGraphNode_t after, uint32_t *word, uint32_t value)
{
    hipGraphNode_t node = NULL;
    OK(hipGraphAddMemsetNode(
        &node, graph, &after, 1,
        &(hipMemsetParams){.dst = word, .elementSize = 4, .width = 1, .height = 1, .value = value}));
    return node;
}

CASE(graph_allocates_and_frees,
     "hipGraphAddMemAllocNode hipGraphMemAllocNodeGetParams hipGraphAddMemFreeNode hipGraphMemFreeNodeGetParams",
     ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    uint32_t *temporary = NULL;
    hipGraph_t graph = new_graph();
    hipGraphNode_t allocation = add_allocation(graph, 4096, &temporary);
    hipGraphNode_t use = add_step(graph, add_fill(graph, allocation, temporary, 7), word, temporary, 0);
    hipGraphNode_t end = NULL;
    FAILS(hipGraphAddMemFreeNode(&end, graph, &use, 1, word), hipErrorInvalidValue);
    OK(hipGraphAddMemFreeNode(&end, graph, &use, 1, temporary));

    hipMemAllocNodeParams read = {0};
    void *freed = NULL;
    OK(hipGraphMemAllocNodeGetParams(allocation, &read));
    OK(hipGraphMemFreeNodeGetParams(end, (void *)&freed));
    CHECK(read.dptr == temporary && read.bytesize == 4096 && freed == temporary);
    hipGraphExec_t executable = instantiated(graph);
    run_exec(executable);
    run_exec(executable);
    CHECK_EQUAL(device_word(word), STEP(7, 7, 0));
    hipGraph_t clone = NULL;
    FAILS(hipGraphClone(&clone, graph), hipErrorNotSupported);
}

CASE(graph_allocation_lives_until_it_is_freed, "hipDrvGraphAddMemFreeNode hipGraphInstantiateWithFlags", ANYWHERE)
{
    uint32_t *memory = NULL;
    hipGraph_t graph = new_graph();
    hipGraphNode_t allocation = add_allocation(graph, 4096, &memory);
    add_fill(graph, allocation, memory, 7);
    hipGraphExec_t executable = NULL;
    OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
    run_exec(executable);
    CHECK_EQUAL(device_word(memory), 7);
    FAILS(hipGraphLaunch(executable, NULL), hipErrorInvalidValue);
    OK(hipFree(memory));
    run_exec(executable);
    OK(hipFreeAsync(memory, NULL));
    OK(hipDeviceSynchronize());
    run_exec(executable);

    hipGraph_t freeing = new_graph();
    hipGraphNode_t node = NULL;
    OK(hipDrvGraphAddMemFreeNode(&node, freeing, NULL, 0, memory));
    run_exec(instantiated(freeing));
    run_exec(executable);
    OK(hipFree(memory));
    OK(hipGraphExecDestroy(executable));
}

CASE(graph_allocation_is_freed_by_one_of_several_graphs, "hipGraphAddMemFreeNode", ANYWHERE)
{
    uint32_t *memory = NULL;
    hipGraph_t graph = NULL;
    hipGraphExec_t allocating = NULL;
    OK(hipGraphCreate(&graph, 0));
    hipGraphNode_t allocation = add_allocation(graph, 4096, &memory);
    add_fill(graph, allocation, memory, 7);
    OK(hipGraphInstantiateWithFlags(&allocating, graph, 0));
    OK(hipGraphDestroy(graph));

    hipStream_t stream = new_stream(0);
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(hipFreeAsync(memory, stream));
    hipGraph_t freeing[] = {captured(stream), new_graph()};
    hipGraphNode_t node = NULL;
    OK(hipGraphAddMemFreeNode(&node, freeing[1], NULL, 0, memory));
    for (size_t i = 0; i < COUNT_OF(freeing); i++) {
        run_exec(allocating);
        CHECK_EQUAL(device_word(memory), 7);
        run_exec(instantiated(freeing[i]));
    }
    OK(hipGraphExecDestroy(allocating));
}

CASE(graph_allocation_is_freed_once_and_on_one_side, "hipGraphAddMemFreeNode", ANYWHERE)
{
    uint32_t *inside = NULL;
    uint32_t *outside = NULL;
    hipGraph_t graph = new_graph();
    hipGraph_t other = new_graph();
    hipGraphNode_t allocations[] = {add_allocation(graph, 4096, &inside), add_allocation(graph, 4096, &outside)};
    hipGraphNode_t node = NULL;
    OK(hipGraphAddMemFreeNode(&node, graph, allocations, 1, inside));
    OK(hipGraphAddMemFreeNode(&node, other, NULL, 0, outside));

    FAILS(hipGraphAddMemFreeNode(&node, graph, allocations, 1, inside), hipErrorInvalidValue);
    FAILS(hipGraphAddMemFreeNode(&node, other, NULL, 0, inside), hipErrorInvalidValue);
    FAILS(hipGraphAddMemFreeNode(&node, graph, allocations + 1, 1, outside), hipErrorInvalidValue);
    FAILS(hipGraphAddMemFreeNode(&node, other, NULL, 0, outside), hipErrorInvalidValue);
    CHECK_EQUAL(node_count(graph), 3);
    CHECK_EQUAL(node_count(other), 1);
}

CASE(refused_capture_of_a_launch_leaves_allocations_as_they_were, "hipGraphLaunch", LIBHIP_ONLY)
{
    uint32_t *memory = NULL;
    hipGraph_t graph = new_graph();
    hipGraphNode_t allocation = add_allocation(graph, 4096, &memory);
    hipGraphNode_t node = NULL;
    OK(hipGraphAddMemFreeNode(&node, graph, &allocation, 1, memory));
    hipGraphExec_t executable = instantiated(graph);
    hipStream_t stream = new_stream(0);
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    FAILS(hipGraphLaunch(executable, stream), hipErrorNotSupported);
    captured(stream);
    FAILS(hipGraphAddMemFreeNode(&node, new_graph(), NULL, 0, memory), hipErrorInvalidValue);
}

static uint64_t graph_memory(hipGraphMemAttributeType which)
{
    uint64_t bytes = UINT64_MAX;
    OK(hipDeviceGetGraphMemAttribute(0, which, &bytes));
    return bytes;
}

CASE(graph_memory_is_counted_and_trimmed,
     "hipDeviceGetGraphMemAttribute hipDeviceSetGraphMemAttribute hipDeviceGraphMemTrim hipGraphExecGetFlags", ALONE)
{
    uint32_t *memory = NULL;
    hipGraph_t graph = NULL;
    hipGraphExec_t executable = NULL;
    unsigned long long flags = 0;
    OK(hipGraphCreate(&graph, 0));
    add_allocation(graph, 32 * MIB, &memory);
    OK(hipGraphInstantiateWithFlags(&executable, graph, hipGraphInstantiateFlagAutoFreeOnLaunch));
    OK(hipGraphExecGetFlags(executable, &flags));
    CHECK_EQUAL(flags, hipGraphInstantiateFlagAutoFreeOnLaunch);
    run_exec(executable);
    run_exec(executable);
    CHECK_EQUAL(graph_memory(hipGraphMemAttrUsedMemCurrent), 32 * MIB);

    OK(hipGraphExecDestroy(executable));
    OK(hipGraphDestroy(graph));
    OK(hipFreeAsync(memory, NULL));
    /* Not a wait, which may give the memory back by itself. */
    while (hipStreamQuery(NULL) == hipErrorNotReady)
        pause_briefly();
    OK(hipDeviceGraphMemTrim(0));
    CHECK_EQUAL(graph_memory(hipGraphMemAttrReservedMemCurrent), 0);
    CHECK_EQUAL(graph_memory(hipGraphMemAttrUsedMemHigh), 32 * MIB);
    OK(hipDeviceSetGraphMemAttribute(0, hipGraphMemAttrUsedMemHigh, &(uint64_t){0}));
    CHECK_EQUAL(graph_memory(hipGraphMemAttrUsedMemHigh), 0);
}
