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

uint64_t graph_memory(hipGraphMemAttributeType which)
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

CASE(graph_has_memory_from_its_upload_or_launch_until_a_trim, "hipGraphUpload hipDeviceGraphMemTrim",
     ALONE | LIBHIP_ONLY)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    uint32_t *memory = NULL;
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = add_allocation(graph, 8 * MIB, &memory);
    node = add_step(graph, add_fill(graph, node, memory, 7), word, memory, 0);
    OK(hipGraphAddMemFreeNode(&(hipGraphNode_t){0}, graph, &node, 1, memory));
    hipGraphExec_t executable = instantiated(graph);
    CHECK_EQUAL(graph_memory(hipGraphMemAttrReservedMemHigh), 0);
    OK(hipGraphUpload(executable, NULL));
    CHECK_EQUAL(graph_memory(hipGraphMemAttrReservedMemCurrent), 8 * MIB);

    for (int i = 0; i < 2; i++) {
        run_exec(executable);
        CHECK_EQUAL(graph_memory(hipGraphMemAttrReservedMemCurrent), 8 * MIB);
        OK(hipDeviceGraphMemTrim(0));
        CHECK_EQUAL(graph_memory(hipGraphMemAttrReservedMemCurrent), 0);
    }
    CHECK_EQUAL(device_word(word), STEP(7, 7, 0));
    CHECK_EQUAL(graph_memory(hipGraphMemAttrUsedMemHigh), 8 * MIB);
}

CASE(graph_allocates_again_only_after_the_free_on_another_stream, "hipGraphLaunch hipFreeAsync",
     LIBHIP_ONLY | CONCURRENT)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    uint32_t *memory = NULL;
    hipGraph_t graph = new_graph();
    hipGraphNode_t allocation = add_allocation(graph, 4096, &memory);
    add_fill(graph, allocation, memory, 7);
    hipGraphExec_t executable = instantiated(graph);
    run_exec(executable);

    hipStream_t stream = new_stream(hipStreamNonBlocking);
    OK(launch_fill(stream, memory, 9, 1));
    OK(hipStreamSynchronize(stream));
    struct gate *gate = gate_shut(stream);
    OK(launch_step(stream, word, memory, 0, 1));
    OK(hipFreeAsync(memory, stream));
    gate_open_soon(gate);
    run_exec(executable);
    OK(hipStreamSynchronize(stream));
    CHECK_EQUAL(device_word(word), STEP(0, 9, 0));
    OK(hipFree(memory));
}

CASE(live_graph_allocation_is_described_exactly_where_others_were, "hipMemGetAddressRange", LIBHIP_ONLY)
{
    char *memory[3] = {0};
    hipStream_t stream = new_stream(0);
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(hipMallocAsync((void **)&memory[0], MIB, stream));
    OK(hipFreeAsync(memory[0], stream));
    OK(hipMallocAsync((void **)&memory[1], 1000, stream));
    OK(hipMallocAsync((void **)&memory[2], 3000, stream));
    run_exec(instantiated(captured(stream)));

    void *base = NULL;
    size_t size = 0;
    OK(hipMemGetAddressRange(&base, &size, memory[2] + 5));
    CHECK(base == memory[2] && size == 3000);
    FAILS(hipFree(memory[2] + 512), hipErrorInvalidValue);
    OK(hipFree(memory[2]));
    FAILS(hipFree(memory[2]), hipErrorInvalidValue);
    OK(hipFreeAsync(memory[1], stream));
}

CASE(branches_of_a_graph_reuse_their_own_memory_and_not_each_others, "hipMallocAsync hipFreeAsync", LIBHIP_ONLY)
{
    enum {
        BRANCHES = 20,
        ROUNDS = 6
    };
    hipStream_t streams[BRANCHES];
    char *memory[ROUNDS][BRANCHES];
    hipEvent_t event = new_event(hipEventDisableTiming);
    for (size_t i = 0; i < BRANCHES; i++)
        streams[i] = new_stream(hipStreamNonBlocking);

    OK(hipStreamBeginCapture(streams[0], hipStreamCaptureModeGlobal));
    for (size_t round = 0; round < ROUNDS; round++) {
        OK(hipEventRecord(event, streams[0]));
        for (size_t i = 0; i < BRANCHES; i++) {
            OK(hipStreamWaitEvent(streams[i], event, 0));
            OK(hipMallocAsync((void **)&memory[round][i], 4096, streams[i]));
            OK(hipFreeAsync(memory[round][i], streams[i]));
        }
        for (size_t i = 1; i < BRANCHES; i++) {
            OK(hipEventRecord(event, streams[i]));
            OK(hipStreamWaitEvent(streams[0], event, 0));
        }
    }
    captured(streams[0]);

    for (size_t i = 0; i < BRANCHES; i++) {
        bool reused = false;
        for (size_t j = 0; j < BRANCHES; j++) {
            CHECK(i == j || memory[ROUNDS - 1][i] != memory[ROUNDS - 1][j]);
            reused |= memory[ROUNDS - 1][i] == memory[0][j];
        }
        CHECK(reused);
    }
}

CASE(graph_allocation_is_opened_to_a_peer, "hipGraphAddMemAllocNode", TWO_GPUS | LIBHIP_ONLY)
{
    int reaches = 0;
    OK(hipDeviceCanAccessPeer(&reaches, 1, 0));
    if (!reaches)
        case_skip("the second GPU cannot reach the first one's memory");
    hipMemAllocNodeParams wanted = {
        .poolProps = {.allocType = hipMemAllocationTypePinned, .location = {hipMemLocationTypeDevice, 0}},
        .accessDescs = &(hipMemAccessDesc){{hipMemLocationTypeDevice, 1}, hipMemAccessFlagsProtReadWrite},
        .accessDescCount = 1,
        .bytesize = 4096};
    hipGraph_t graph = new_graph();
    hipGraphNode_t allocation = NULL;
    OK(hipGraphAddMemAllocNode(&allocation, graph, NULL, 0, &wanted));
    add_fill(graph, allocation, wanted.dptr, 7);
    run_exec(instantiated(graph));

    OK(hipSetDevice(1));
    uint32_t *word = device_buffer(sizeof(uint32_t));
    OK(launch_step(NULL, word, wanted.dptr, 0, 1));
    CHECK_EQUAL(device_word(word), STEP(0, 7, 0));
    OK(hipFree(wanted.dptr));
}

CASE(reset_takes_the_allocations_of_graphs, "hipDeviceReset", ALONE | LIBHIP_ONLY)
{
    uint32_t *memory = NULL;
    hipGraph_t graph = new_graph();
    add_allocation(graph, MIB, &memory);
    hipGraphExec_t executable = instantiated(graph);
    OK(hipGraphLaunch(executable, NULL));
    OK(hipDeviceReset());
    CHECK_EQUAL(graph_memory(hipGraphMemAttrUsedMemCurrent) + graph_memory(hipGraphMemAttrReservedMemCurrent), 0);
    FAILS(hipGraphLaunch(executable, NULL), hipErrorInvalidValue);
    FAILS(hipFree(memory), hipErrorInvalidValue);
}
