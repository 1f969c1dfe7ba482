/* Each kind of node: it is added, read back, changed in its graph, and changed in an executable graph. */
#include "graphs.h"

static hipCtx_t current_context(void)
{
    hipCtx_t context = NULL;
    OK(hipCtxGetCurrent(&context));
    return context;
}

/* 1, 2, 3 and so on. */
static uint32_t *numbers(void)
{
    static const uint32_t values[] = {1, 2, 3, 4, 5, 6, 7, 8};
    return device_copy_of(values, sizeof(values));
}

CASE(kernel_node_has_its_own_arguments,
     "hipGraphKernelNodeGetParams hipGraphKernelNodeSetParams hipGraphExecKernelNodeSetParams", ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    const uint32_t *source = numbers();
    hipGraph_t graph = new_graph();
    hipKernelNodeParams *given = step_parameters(word, source, 10);
    hipGraphNode_t node = NULL;
    OK(hipGraphAddKernelNode(&node, graph, NULL, 0, given));
    ((struct step_launch *)given)->salt = 99;

    hipKernelNodeParams read = {0};
    OK(hipGraphKernelNodeGetParams(node, &read));
    REQUIRE(read.func == kernel_step && read.blockDim.x == 1 && read.kernelParams);
    CHECK_EQUAL(*(uint32_t *)read.kernelParams[2], 10);
    hipGraphExec_t executable = instantiated(graph);
    OK(hipGraphKernelNodeSetParams(node, step_parameters(word, source, 20)));
    run_exec(executable);
    run_exec(instantiated(graph));
    OK(hipGraphExecKernelNodeSetParams(executable, node, step_parameters(word, source + 1, 30)));
    run_exec(executable);
    CHECK_EQUAL(device_word(word), STEP(STEP(STEP(0, 1, 10), 1, 20), 2, 30));

    given->blockDim.x = 5000;
    REFUSED(hipGraphKernelNodeSetParams(node, given));
    FAILS(hipGraphKernelNodeGetParams(add_empty(graph, NULL), &read), hipErrorInvalidValue);
}

/* llama.cpp reads the parameters once, and then changes one pointer among them for each token. */
CASE(kernel_node_is_set_through_what_was_read_from_it, "hipGraphKernelNodeSetParams", ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = add_step(graph, NULL, word, numbers(), 0);
    hipKernelNodeParams read = {0};
    OK(hipGraphKernelNodeGetParams(node, &read));
    uint32_t expected = 0;
    for (uint32_t salt = 1; salt < 5; salt++) {
        read.kernelParams[2] = &salt;
        OK(hipGraphKernelNodeSetParams(node, &read));
        run_exec(instantiated(graph));
        expected = STEP(expected, 1, salt);
    }
    CHECK_EQUAL(device_word(word), expected);
}

CASE(kernel_node_keeps_its_attributes,
     "hipGraphKernelNodeSetAttribute hipGraphKernelNodeGetAttribute hipGraphKernelNodeCopyAttributes", ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    hipGraph_t graph = new_graph();
    hipGraphNode_t first = add_step(graph, NULL, word, word, 1);
    hipGraphNode_t second = add_step(graph, first, word, word, 2);
    hipKernelNodeAttrValue value = {.cooperative = 1};
    OK(hipGraphKernelNodeSetAttribute(first, hipKernelNodeAttributeCooperative, &value));
    OK(hipGraphKernelNodeCopyAttributes(first, second));
    value.cooperative = 0;
    OK(hipGraphKernelNodeGetAttribute(second, hipKernelNodeAttributeCooperative, &value));
    CHECK_EQUAL(value.cooperative, 1);
    FAILS(hipGraphKernelNodeGetAttribute(second, (hipKernelNodeAttrID)999, &value), hipErrorInvalidValue);
    run_exec(instantiated(graph));
    CHECK_EQUAL(device_word(word), STEP(1, 1, 2));
}

/* Runs the executable graph, the graph as it is now, and checks the word that each leaves. */
static void check_both(hipGraphExec_t executable, hipGraph_t graph, const uint32_t *word, uint32_t from_exec,
                       uint32_t from_graph)
{
    run_exec(executable);
    CHECK_EQUAL(device_word(word), from_exec);
    run_exec(instantiated(graph));
    CHECK_EQUAL(device_word(word), from_graph);
}

CASE(range_copy_node, "hipGraphAddMemcpyNode1D hipGraphMemcpyNodeSetParams1D hipGraphExecMemcpyNodeSetParams1D",
     ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    const uint32_t *source = numbers();
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = NULL;
    FAILS(hipGraphAddMemcpyNode1D(&node, graph, NULL, 0, word, source, 8, hipMemcpyDeviceToDevice),
          hipErrorInvalidValue);
    OK(hipGraphAddMemcpyNode1D(&node, graph, NULL, 0, word, source, 4, hipMemcpyDeviceToDevice));
    hipGraphExec_t executable = instantiated(graph);
    OK(hipGraphMemcpyNodeSetParams1D(node, word, source + 1, 4, hipMemcpyDeviceToDevice));
    check_both(executable, graph, word, 1, 2);
    OK(hipGraphExecMemcpyNodeSetParams1D(executable, node, word, source + 2, 4, hipMemcpyDeviceToDevice));
    check_both(executable, graph, word, 3, 2);
}

/* One word from rows of two. */
static hipMemcpy3DParms box_copy(uint32_t *word, uint32_t *source, size_t row)
{
    return (hipMemcpy3DParms){.srcPtr = make_hipPitchedPtr(source, 8, 8, 4),
                              .srcPos = {4, row, 0},
                              .dstPtr = make_hipPitchedPtr(word, 4, 4, 1),
                              .extent = {4, 1, 1},
                              .kind = hipMemcpyDeviceToDevice};
}

CASE(box_copy_node,
     "hipGraphAddMemcpyNode hipGraphMemcpyNodeGetParams hipGraphMemcpyNodeSetParams hipGraphExecMemcpyNodeSetParams",
     ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    uint32_t *source = numbers();
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = NULL;
    hipMemcpy3DParms copy = box_copy(word, source, 0);
    OK(hipGraphAddMemcpyNode(&node, graph, NULL, 0, &copy));
    hipGraphExec_t executable = instantiated(graph);
    copy = box_copy(word, source, 1);
    OK(hipGraphMemcpyNodeSetParams(node, &copy));
    check_both(executable, graph, word, 2, 4);
    copy = box_copy(word, source, 2);
    OK(hipGraphExecMemcpyNodeSetParams(executable, node, &copy));
    check_both(executable, graph, word, 6, 4);
    OK(hipGraphMemcpyNodeGetParams(node, &copy));
    CHECK(copy.srcPos.y == 1 && copy.srcPtr.ptr == source && copy.extent.width == 4);
}

CASE(driver_style_copy_node,
     "hipDrvGraphAddMemcpyNode hipDrvGraphMemcpyNodeGetParams hipDrvGraphMemcpyNodeSetParams "
     "hipDrvGraphExecMemcpyNodeSetParams",
     ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = NULL;
    HIP_MEMCPY3D copy = {.srcMemoryType = hipMemoryTypeDevice,
                         .srcDevice = numbers(),
                         .srcPitch = 8,
                         .srcHeight = 4,
                         .dstMemoryType = hipMemoryTypeDevice,
                         .dstDevice = word,
                         .dstPitch = 4,
                         .dstHeight = 1,
                         .WidthInBytes = 4,
                         .Height = 1,
                         .Depth = 1};
    OK(hipDrvGraphAddMemcpyNode(&node, graph, NULL, 0, &copy, current_context()));
    hipGraphExec_t executable = instantiated(graph);
    copy.srcY = 1;
    OK(hipDrvGraphMemcpyNodeSetParams(node, &copy));
    check_both(executable, graph, word, 1, 3);
    copy.srcY = 2;
    OK(hipDrvGraphExecMemcpyNodeSetParams(executable, node, &copy, current_context()));
    check_both(executable, graph, word, 5, 3);
    OK(hipDrvGraphMemcpyNodeGetParams(node, &copy));
    CHECK(copy.srcY == 1 && copy.dstDevice == word && copy.srcMemoryType == hipMemoryTypeDevice);
}

CASE(variable_copy_nodes,
     "hipGraphAddMemcpyNodeToSymbol hipGraphAddMemcpyNodeFromSymbol hipGraphMemcpyNodeSetParamsToSymbol "
     "hipGraphMemcpyNodeSetParamsFromSymbol hipGraphExecMemcpyNodeSetParamsToSymbol "
     "hipGraphExecMemcpyNodeSetParamsFromSymbol",
     ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    const uint32_t *source = numbers();
    const void *table = symbol_device_table;
    hipMemcpyKind kind = hipMemcpyDeviceToDevice;
    hipGraph_t graph = new_graph();
    hipGraphNode_t in = NULL;
    hipGraphNode_t out = NULL;
    OK(hipGraphAddMemcpyNodeToSymbol(&in, graph, NULL, 0, table, source, 16, 0, kind));
    OK(hipGraphAddMemcpyNodeFromSymbol(&out, graph, &in, 1, word, table, 4, 0, kind));
    hipGraphExec_t executable = instantiated(graph);
    OK(hipGraphMemcpyNodeSetParamsToSymbol(in, table, source + 1, 16, 0, kind));
    OK(hipGraphMemcpyNodeSetParamsFromSymbol(out, word, table, 4, 4, kind));
    check_both(executable, graph, word, 1, 3);
    OK(hipGraphExecMemcpyNodeSetParamsToSymbol(executable, in, table, source + 4, 16, 0, kind));
    OK(hipGraphExecMemcpyNodeSetParamsFromSymbol(executable, out, word, table, 4, 8, kind));
    check_both(executable, graph, word, 7, 3);
    FAILS(hipGraphMemcpyNodeSetParamsFromSymbol(out, word, table, 4, TABLE_WORDS * sizeof(uint32_t), kind),
          hipErrorInvalidValue);
}

CASE(fill_node,
     "hipGraphAddMemsetNode hipGraphMemsetNodeGetParams hipGraphMemsetNodeSetParams hipGraphExecMemsetNodeSetParams",
     ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = NULL;
    hipMemsetParams fill = {.dst = word, .elementSize = 3, .width = 1, .height = 1, .value = 0x12};
    FAILS(hipGraphAddMemsetNode(&node, graph, NULL, 0, &fill), hipErrorInvalidValue);
    fill.elementSize = 2;
    fill.width = 2;
    OK(hipGraphAddMemsetNode(&node, graph, NULL, 0, &fill));
    hipGraphExec_t executable = instantiated(graph);
    fill.value = 0x3456;
    OK(hipGraphMemsetNodeSetParams(node, &fill));
    check_both(executable, graph, word, 0x00120012, 0x34563456);
    fill.value = 0x78;
    OK(hipGraphExecMemsetNodeSetParams(executable, node, &fill));
    check_both(executable, graph, word, 0x00780078, 0x34563456);
    OK(hipGraphMemsetNodeGetParams(node, &fill));
    CHECK(fill.value == 0x3456 && fill.elementSize == 2 && fill.width == 2);
}

CASE(driver_style_fill_node, "hipDrvGraphAddMemsetNode hipDrvGraphExecMemsetNodeSetParams", ANYWHERE)
{
    uint32_t *words = device_buffer(4 * sizeof(uint32_t));
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = NULL;
    hipMemsetParams fill = {.dst = words, .pitch = 8, .value = 7, .elementSize = 4, .width = 1, .height = 2};
    HIP_MEMSET_NODE_PARAMS fill_6 = {.dst = words, .pitch = 8, .value = 7, .elementSize = 4, .width = 1, .height = 2};
    const void *given = soname_abi() == 6 ? (void *)&fill_6 : (void *)&fill;
    OK(hipDrvGraphAddMemsetNode(&node, graph, NULL, 0, given, current_context()));
    hipGraphExec_t executable = instantiated(graph);
    fill.value = fill_6.value = 8;
    OK(hipDrvGraphExecMemsetNodeSetParams(executable, node, given, current_context()));
    check_both(executable, graph, words + 2, 8, 7);
    CHECK_EQUAL(device_word(words + 1), 0);
}

static void add_one(void *word)
{
    *(uint32_t *)word += 1;
}

static void add_ten(void *word)
{
    *(uint32_t *)word += 10;
}

CASE(host_node, "hipGraphAddHostNode hipGraphHostNodeGetParams hipGraphHostNodeSetParams hipGraphExecHostNodeSetParams",
     ANYWHERE)
{
    uint32_t *words = pinned_buffer(2 * sizeof(uint32_t));
    hipGraph_t graph = new_graph();
    hipGraphNode_t first = add_step(graph, NULL, words, words + 1, 100);
    hipGraphNode_t node = NULL;
    hipHostNodeParams host = {add_one, words};
    OK(hipGraphAddHostNode(&node, graph, &first, 1, &host));
    add_step(graph, node, words, words + 1, 200);
    hipGraphExec_t executable = instantiated(graph);
    host.fn = add_ten;
    OK(hipGraphHostNodeSetParams(node, &host));
    host.fn = NULL;
    OK(hipGraphHostNodeGetParams(node, &host));
    CHECK(host.fn == add_ten && host.userData == words);

    run_exec(executable);
    CHECK_EQUAL(words[0], STEP(101, 0, 200));
    words[0] = 0;
    OK(hipGraphExecHostNodeSetParams(executable, node, &host));
    run_exec(executable);
    CHECK_EQUAL(words[0], STEP(110, 0, 200));
}

CASE(copy_node_reads_and_writes_pageable_memory_in_its_turn, "hipGraphAddMemcpyNode1D", ANYWHERE)
{
    uint32_t *host = host_buffer(2 * sizeof(uint32_t));
    uint32_t *word = device_buffer(sizeof(uint32_t));
    hipGraph_t graph = new_graph();
    hipGraphNode_t nodes[4];
    OK(hipGraphAddHostNode(nodes, graph, NULL, 0, &(hipHostNodeParams){add_ten, host}));
    OK(hipGraphAddMemcpyNode1D(nodes + 1, graph, nodes, 1, word, host, 4, hipMemcpyHostToDevice));
    OK(hipGraphAddMemcpyNode1D(nodes + 2, graph, nodes + 1, 1, host + 1, word, 4, hipMemcpyDeviceToHost));
    OK(hipGraphAddHostNode(nodes + 3, graph, nodes + 2, 1, &(hipHostNodeParams){add_one, host + 1}));
    hipGraphExec_t executable = instantiated(graph);
    run_exec(executable);
    run_exec(executable);
    CHECK_EQUAL(host[1], 21);
}

/* Up, a step on its first word, and down again. */
static hipGraph_t round_trip(uint32_t *down, uint32_t *device, const uint32_t *up, size_t bytes)
{
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = NULL;
    OK(hipGraphAddMemcpyNode1D(&node, graph, NULL, 0, device, up, bytes, hipMemcpyHostToDevice));
    hipGraphNode_t step = add_step(graph, node, device, device, 3);
    OK(hipGraphAddMemcpyNode1D(&node, graph, &step, 1, down, device, bytes, hipMemcpyDeviceToHost));
    return graph;
}

CASE(pageable_copy_nodes_outlast_a_later_free, "hipGraphLaunch", ANYWHERE)
{
    const size_t bytes = 2 * MIB + 12;
    uint32_t *up = pattern_buffer(bytes, 1);
    uint32_t *down = host_buffer(bytes);
    uint32_t *device = NULL;
    hipStream_t stream = new_stream(0);
    OK(hipMallocAsync((void **)&device, bytes, stream));
    OK(hipStreamSynchronize(stream));
    hipGraphExec_t executable = instantiated(round_trip(down, device, up, bytes));

    gate_open_soon(gate_shut(stream));
    OK(hipGraphLaunch(executable, stream));
    OK(hipFreeAsync(device, stream));
    OK(hipStreamSynchronize(stream));
    CHECK_EQUAL(down[0], STEP(up[0], up[0], 3));
    CHECK_BYTES(down + 1, up + 1, bytes - sizeof(uint32_t));
}

CASE(pageable_copy_nodes_run_on_each_of_many_launches, "hipGraphLaunch", ANYWHERE)
{
    uint32_t *host = host_buffer(sizeof(uint32_t));
    uint32_t *device = device_buffer(sizeof(uint32_t));
    hipGraphExec_t executable = instantiated(round_trip(host, device, host, sizeof(uint32_t)));
    hipStream_t stream = new_stream(0);
    uint32_t expected = 0;
    gate_open_soon(gate_shut(stream));
    for (int i = 0; i < 3000; i++) {
        OK(hipGraphLaunch(executable, stream));
        expected = STEP(expected, expected, 3);
    }
    OK(hipStreamSynchronize(stream));
    CHECK_EQUAL(*host, expected);
}

/* More pieces than there are staging buffers, and few enough for the smallest ring. */
CASE(pageable_copy_node_does_not_hold_up_its_launch, "hipGraphLaunch", LIBHIP_ONLY)
{
    const size_t bytes = 10 * MIB;
    uint32_t *host = pattern_buffer(bytes, 1);
    uint32_t *device = device_buffer(bytes);
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = NULL;
    OK(hipGraphAddMemcpyNode1D(&node, graph, NULL, 0, device, host, bytes, hipMemcpyHostToDevice));
    hipGraphExec_t executable = instantiated(graph);
    hipStream_t stream = new_stream(0);
    struct gate *gate = gate_shut(stream);
    OK(hipGraphLaunch(executable, stream));
    host[0]++;
    gate_open(gate);
    OK(hipStreamSynchronize(stream));
    CHECK_DEVICE_BYTES(device, host, bytes);
}

static hipGraph_t two_steps(uint32_t *word, uint32_t salt)
{
    hipGraph_t graph = new_graph();
    add_step(graph, add_step(graph, NULL, word, word + 1, salt), word, word + 1, salt + 1);
    return graph;
}

CASE(child_graph_node, "hipGraphAddChildGraphNode hipGraphChildGraphNodeGetGraph hipGraphExecChildGraphNodeSetParams",
     ANYWHERE)
{
    uint32_t *word = device_buffer(2 * sizeof(uint32_t));
    hipGraph_t graph = new_graph();
    hipGraph_t child = two_steps(word, 10);
    hipGraphNode_t first = add_step(graph, NULL, word, word + 1, 1);
    hipGraphNode_t node = NULL;
    OK(hipGraphAddChildGraphNode(&node, graph, &first, 1, child));
    add_step(graph, node, word, word + 1, 2);
    add_empty(child, NULL);
    OK(hipGraphChildGraphNodeGetGraph(node, &child));
    CHECK_EQUAL(node_count(child), 2);

    hipGraphExec_t executable = instantiated(graph);
    run_exec(executable);
    uint32_t once = STEP(STEP(STEP(1, 0, 10), 0, 11), 0, 2);
    CHECK_EQUAL(device_word(word), once);
    REFUSED(hipGraphExecChildGraphNodeSetParams(executable, node, new_graph()));
    OK(hipGraphExecChildGraphNodeSetParams(executable, node, two_steps(word, 20)));
    run_exec(executable);
    CHECK_EQUAL(device_word(word), STEP(STEP(STEP(STEP(once, 0, 1), 0, 20), 0, 21), 0, 2));
}

CASE(event_record_node,
     "hipGraphAddEventRecordNode hipGraphEventRecordNodeGetEvent hipGraphEventRecordNodeSetEvent "
     "hipGraphExecEventRecordNodeSetEvent",
     ANYWHERE)
{
    hipEvent_t events[] = {new_event(0), new_event(0), new_event(0)};
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = NULL;
    hipEvent_t read = NULL;
    OK(hipGraphAddEventRecordNode(&node, graph, NULL, 0, events[0]));
    OK(hipGraphEventRecordNodeSetEvent(node, events[1]));
    OK(hipGraphEventRecordNodeGetEvent(node, &read));
    CHECK(read == events[1]);
    hipGraphExec_t executable = instantiated(graph);
    OK(hipGraphExecEventRecordNodeSetEvent(executable, node, events[2]));

    struct gate *gate = gate_shut(stream);
    OK(hipGraphLaunch(executable, stream));
    SUCCEEDS(hipEventQuery(events[1]));
    FAILS(hipEventQuery(events[2]), hipErrorNotReady);
    gate_open(gate);
    OK(hipEventSynchronize(events[2]));
}

CASE(event_wait_node,
     "hipGraphAddEventWaitNode hipGraphEventWaitNodeGetEvent hipGraphEventWaitNodeSetEvent "
     "hipGraphExecEventWaitNodeSetEvent",
     ANYWHERE)
{
    hipEvent_t events[] = {new_event(0), new_event(0), new_event(0)};
    uint32_t *words = device_buffer(2 * sizeof(uint32_t));
    hipStream_t other = new_stream(hipStreamNonBlocking);
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = NULL;
    hipEvent_t read = NULL;
    OK(hipGraphAddEventWaitNode(&node, graph, NULL, 0, events[0]));
    add_step(graph, node, words, words + 1, 1);
    OK(hipGraphEventWaitNodeSetEvent(node, events[1]));
    OK(hipGraphEventWaitNodeGetEvent(node, &read));
    CHECK(read == events[1]);
    hipGraphExec_t executable = instantiated(graph);
    OK(hipGraphExecEventWaitNodeSetEvent(executable, node, events[2]));

    struct gate *gate = gate_shut(other);
    OK(launch_fill(other, words + 1, 40, 1));
    OK(hipEventRecord(events[2], other));
    gate_open_soon(gate);
    run_exec(executable);
    CHECK_EQUAL(device_word(words), 41);
}

CASE(batch_node,
     "hipGraphAddBatchMemOpNode hipGraphBatchMemOpNodeGetParams hipGraphBatchMemOpNodeSetParams "
     "hipGraphExecBatchMemOpNodeSetParams",
     ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = NULL;
    hipStreamBatchMemOpParams step = {
        .writeValue = {.operation = hipStreamMemOpWriteValue32, .address = word, .value = 1}};
    hipBatchMemOpNodeParams batch = {.ctx = current_context(), .count = 1, .paramArray = &step};
    OK(hipGraphAddBatchMemOpNode(&node, graph, NULL, 0, &batch));
    hipGraphExec_t executable = instantiated(graph);
    step.writeValue.value = 2;
    OK(hipGraphBatchMemOpNodeSetParams(node, &batch));
    check_both(executable, graph, word, 1, 2);
    step.writeValue.value = 3;
    OK(hipGraphExecBatchMemOpNodeSetParams(executable, node, &batch));
    check_both(executable, graph, word, 3, 2);
    OK(hipGraphBatchMemOpNodeGetParams(node, &batch));
    CHECK(batch.count == 1 && batch.paramArray[0].writeValue.value == 2);
}

CASE(node_of_any_kind, "hipGraphAddNode hipGraphNodeSetParams hipGraphExecNodeSetParams", ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    hipGraph_t graph = new_graph();
    hipGraphNode_t node = NULL;
    hipGraphNodeParams any;
    memset(&any, 0, sizeof(any));
    any.type = hipGraphNodeTypeMemset;
    any.memset.dst = word;
    any.memset.elementSize = 4;
    any.memset.width = any.memset.height = any.memset.value = 1;
    OK(hipGraphAddNode(&node, graph, NULL, 0, &any));
    hipGraphExec_t executable = instantiated(graph);
    any.memset.value = 2;
    OK(hipGraphNodeSetParams(node, &any));
    check_both(executable, graph, word, 1, 2);
    any.memset.value = 3;
    OK(hipGraphExecNodeSetParams(executable, node, &any));
    check_both(executable, graph, word, 3, 2);
}
