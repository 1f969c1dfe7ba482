/* The shape and the lifetime of graphs. */
#include "graphs.h"

static void destroy_graph(void *graph)
{
    (void)hipGraphDestroy(graph);
}

static void destroy_exec(void *executable)
{
    (void)hipGraphExecDestroy(executable);
}

hipGraph_t new_graph(void)
{
    hipGraph_t graph = NULL;
    OK(hipGraphCreate(&graph, 0));
    at_case_end(destroy_graph, graph);
    return graph;
}

hipGraph_t captured(hipStream_t stream)
{
    hipGraph_t graph = NULL;
    OK(hipStreamEndCapture(stream, &graph));
    at_case_end(destroy_graph, graph);
    return graph;
}

hipGraphExec_t instantiated(hipGraph_t graph)
{
    hipGraphExec_t executable = NULL;
    OK(hipGraphInstantiate(&executable, graph, NULL, NULL, 0));
    at_case_end(destroy_exec, executable);
    return executable;
}

void run_exec(hipGraphExec_t executable)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    OK(hipGraphLaunch(executable, stream));
    OK(hipStreamSynchronize(stream));
}

hipKernelNodeParams *step_parameters(uint32_t *destination, const uint32_t *source, uint32_t salt)
{
    struct step_launch *launch = host_buffer(sizeof(*launch));
    *launch = (struct step_launch){
        .parameters = {.func = (void *)kernel_step,
                       .gridDim = {1, 1, 1},
                       .blockDim = {1, 1, 1},
                       .kernelParams = launch->arguments},
        .destination = destination,
        .source = source,
        .salt = salt,
        .count = 1,
        .arguments = {(void *)&launch->destination, (void *)&launch->source, &launch->salt, &launch->count},
    };
    return &launch->parameters;
}

hipGraphNode_t add_step(hipGraph_t graph, hipGraphNode_t after, uint32_t *destination, const uint32_t *source,
                        uint32_t salt)
{
    hipGraphNode_t node = NULL;
    OK(hipGraphAddKernelNode(&node, graph, after ? &after : NULL, after != NULL,
                             step_parameters(destination, source, salt)));
    return node;
}

hipGraphNode_t add_empty(hipGraph_t graph, hipGraphNode_t after)
{
    hipGraphNode_t node = NULL;
    OK(hipGraphAddEmptyNode(&node, graph, after ? &after : NULL, after != NULL));
    return node;
}

size_t node_count(hipGraph_t graph)
{
    size_t count = SIZE_MAX;
    OK(hipGraphGetNodes(graph, NULL, &count));
    return count;
}

size_t edge_count(hipGraph_t graph)
{
    size_t count = SIZE_MAX;
    OK(hipGraphGetEdges(graph, NULL, NULL, &count));
    return count;
}

CASE(graph_runs_in_the_order_of_its_edges,
     "hipGraphCreate hipGraphAddKernelNode hipGraphAddDependencies hipGraphInstantiate hipGraphLaunch", ANYWHERE)
{
    /* A diamond, whose nodes are made last first. */
    uint32_t *words = device_buffer(4 * sizeof(uint32_t));
    hipGraph_t graph = new_graph();
    hipGraphNode_t last = add_step(graph, NULL, words + 1, words + 2, 4);
    hipGraphNode_t right = add_step(graph, NULL, words + 2, words, 3);
    hipGraphNode_t left = add_step(graph, NULL, words + 1, words, 2);
    hipGraphNode_t first = add_step(graph, NULL, words, words + 3, 1);
    OK(hipGraphAddDependencies(graph, (hipGraphNode_t[]){first, first, left, right},
                               (hipGraphNode_t[]){left, right, last, last}, 4));

    hipGraphExec_t executable = instantiated(graph);
    uint32_t expected[4] = {0};
    for (int run = 0; run < 3; run++) {
        run_exec(executable);
        expected[0] = STEP(expected[0], 0, 1);
        expected[2] = STEP(expected[2], expected[0], 3);
        expected[1] = STEP(STEP(expected[1], expected[0], 2), expected[2], 4);
        CHECK_DEVICE_BYTES(words, expected, sizeof(expected));
    }
}

CASE(graph_lists_its_nodes_and_edges,
     "hipGraphAddEmptyNode hipGraphGetNodes hipGraphGetRootNodes hipGraphGetEdges hipGraphNodeGetDependencies "
     "hipGraphNodeGetDependentNodes hipGraphNodeGetType",
     ANYWHERE)
{
    hipGraph_t graph = new_graph();
    hipGraphNode_t first = add_empty(graph, NULL);
    hipGraphNode_t second = add_empty(graph, first);
    hipGraphNode_t list[3] = {first, first, first};
    hipGraphNode_t ends[3] = {0};
    size_t count = 3;
    OK(hipGraphGetNodes(graph, list, &count));
    CHECK(count == 2 && list[0] == first && list[1] == second && list[2] == NULL);
    OK(hipGraphGetRootNodes(graph, list + 1, &count));
    CHECK(count == 1 && list[1] == first);
    count = 3;
    OK(hipGraphGetEdges(graph, list, ends, &count));
    CHECK(count == 1 && list[0] == first && ends[0] == second);
    OK(hipGraphNodeGetDependentNodes(first, list, &count));
    CHECK(count == 1 && list[0] == second);
    OK(hipGraphNodeGetDependencies(second, list, &count));
    CHECK(count == 1 && list[0] == first);

    hipGraphNodeType type = hipGraphNodeTypeKernel;
    OK(hipGraphNodeGetType(first, &type));
    CHECK_EQUAL(type, hipGraphNodeTypeEmpty + (soname_abi() == 5));
}

CASE(graph_loses_nodes_and_edges, "hipGraphRemoveDependencies hipGraphDestroyNode", ANYWHERE)
{
    hipGraph_t graph = new_graph();
    hipGraphNode_t first = add_empty(graph, NULL);
    hipGraphNode_t second = add_empty(graph, first);
    hipGraphNode_t third = add_empty(graph, second);
    add_empty(graph, third);
    OK(hipGraphRemoveDependencies(graph, &first, &second, 1));
    CHECK_EQUAL(edge_count(graph), 2);
    FAILS(hipGraphRemoveDependencies(graph, &first, &second, 1), hipErrorInvalidValue);
    OK(hipGraphDestroyNode(third));
    CHECK_EQUAL(edge_count(graph), 0);
    CHECK_EQUAL(node_count(graph), 3);
}

CASE(bad_edges_leave_a_graph_as_it_was, "hipGraphAddDependencies hipGraphAddEmptyNode", ANYWHERE)
{
    hipGraph_t graph = new_graph();
    hipGraphNode_t first = add_empty(graph, NULL);
    hipGraphNode_t second = add_empty(graph, first);
    hipGraphNode_t foreign = add_empty(new_graph(), NULL);
    hipGraphNode_t node = NULL;
    FAILS(hipGraphAddDependencies(graph, &first, &second, 1), hipErrorInvalidValue);
    FAILS(hipGraphAddDependencies(graph, &first, &first, 1), hipErrorInvalidValue);
    FAILS(hipGraphAddDependencies(graph, &first, &foreign, 1), hipErrorInvalidValue);
    FAILS(hipGraphAddEmptyNode(&node, graph, &foreign, 1), hipErrorInvalidValue);
    CHECK_MESSAGE("another graph");
    FAILS(hipGraphAddEmptyNode(&node, graph, (hipGraphNode_t[]){first, first}, 2), hipErrorInvalidValue);
    FAILS(hipGraphAddEmptyNode(&node, graph, NULL, 1), hipErrorInvalidValue);
    CHECK_EQUAL(node_count(graph), 2);
    CHECK_EQUAL(edge_count(graph), 1);
}

CASE(graph_with_a_cycle_is_not_instantiated, "hipGraphInstantiate", ANYWHERE)
{
    hipGraph_t graph = new_graph();
    hipGraphNode_t first = add_empty(graph, add_empty(graph, NULL));
    hipGraphNode_t last = add_empty(graph, add_empty(graph, first));
    hipGraphExec_t executable = NULL;
    OK(hipGraphAddDependencies(graph, &last, &first, 1));
    FAILS(hipGraphInstantiate(&executable, graph, NULL, NULL, 0), hipErrorInvalidValue);
    CHECK_MESSAGE("cycle");
    OK(hipGraphRemoveDependencies(graph, &last, &first, 1));
    run_exec(instantiated(graph));
}

CASE(stale_graph_handles_and_half_good_lists_change_nothing, "hipGraphDestroy hipGraphExecDestroy", LIBHIP_ONLY)
{
    hipGraph_t graph = NULL;
    hipGraphExec_t executable = NULL;
    OK(hipGraphCreate(&graph, 0));
    hipGraphNode_t first = add_empty(graph, NULL);
    hipGraphNode_t second = add_empty(graph, NULL);
    FAILS(hipGraphAddDependencies(graph, (hipGraphNode_t[]){first, first}, (hipGraphNode_t[]){second, second}, 2),
          hipErrorInvalidValue);
    CHECK_EQUAL(edge_count(graph), 0);

    OK(hipGraphInstantiate(&executable, graph, NULL, NULL, 0));
    OK(hipGraphDestroy(graph));
    OK(hipGraphExecDestroy(executable));
    add_empty(new_graph(), NULL);
    FAILS(hipGraphDestroy(graph), hipErrorInvalidValue);
    FAILS(hipGraphDestroyNode(first), hipErrorInvalidValue);
    FAILS(hipGraphLaunch(executable, NULL), hipErrorInvalidValue);
    FAILS(hipGraphLaunch((hipGraphExec_t)graph, NULL), hipErrorInvalidValue);
}

CASE(clone_is_a_graph_of_its_own, "hipGraphClone hipGraphNodeFindInClone", ANYWHERE)
{
    uint32_t *words = device_buffer(2 * sizeof(uint32_t));
    hipGraph_t graph = new_graph();
    hipGraphNode_t second = add_step(graph, add_step(graph, NULL, words, words + 1, 1), words, words + 1, 2);
    hipGraph_t clone = NULL;
    hipGraphNode_t twin = NULL;
    OK(hipGraphClone(&clone, graph));
    at_case_end(destroy_graph, clone);
    OK(hipGraphNodeFindInClone(&twin, second, clone));
    OK(hipGraphKernelNodeSetParams(twin, step_parameters(words, words + 1, 9)));
    FAILS(hipGraphNodeFindInClone(&twin, add_empty(graph, NULL), clone), hipErrorInvalidValue);

    run_exec(instantiated(clone));
    run_exec(instantiated(graph));
    CHECK_EQUAL(device_word(words), STEP(STEP(STEP(STEP(0, 0, 1), 0, 9), 0, 1), 0, 2));
}

CASE(graph_is_written_as_dot, "hipGraphDebugDotPrint", ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    hipGraph_t graph = new_graph();
    add_empty(graph, add_step(graph, NULL, word, word, 1));
    const char *path = temporary_file("", 0);
    size_t size = 0;
    OK(hipGraphDebugDotPrint(graph, path, hipGraphDebugDotFlagsVerbose));
    const char *text = read_file(path, &size);
    const char *edge = strstr(text, "\" -> \"");
    CHECK(strncmp(text, "digraph", strlen("digraph")) == 0 && strstr(text, "step") && strstr(text, "EMPTY"));
    CHECK(edge && !strstr(edge + 1, "\" -> \""));
    FAILS(hipGraphDebugDotPrint(graph, "/nonexistent/graph.dot", 0), hipErrorOperatingSystem);
}

static void count_destruction(void *counter)
{
    __atomic_fetch_add((int *)counter, 1, __ATOMIC_SEQ_CST);
}

/* A runtime may call it from a thread of its own. */
static int destructions(const int *counter, int expected)
{
    for (int i = 0; i < (expected ? 200 : 1) && __atomic_load_n(counter, __ATOMIC_SEQ_CST) == 0; i++)
        pause_briefly();
    return __atomic_load_n(counter, __ATOMIC_SEQ_CST);
}

CASE(user_object_ends_with_its_last_reference,
     "hipUserObjectCreate hipUserObjectRetain hipUserObjectRelease hipGraphRetainUserObject hipGraphReleaseUserObject",
     ANYWHERE)
{
    int *counter = host_buffer(sizeof(*counter));
    hipGraph_t graph = new_graph();
    hipUserObject_t object = NULL;
    FAILS(hipUserObjectCreate(&object, counter, count_destruction, 0, hipUserObjectNoDestructorSync),
          hipErrorInvalidValue);
    OK(hipUserObjectCreate(&object, counter, count_destruction, 1, hipUserObjectNoDestructorSync));
    OK(hipUserObjectRetain(object, 1));
    OK(hipUserObjectRelease(object, 1));
    CHECK_EQUAL(destructions(counter, 0), 0);
    OK(hipGraphRetainUserObject(graph, object, 2, 0));
    OK(hipUserObjectRelease(object, 1));
    CHECK_EQUAL(destructions(counter, 0), 0);
    OK(hipGraphReleaseUserObject(graph, object, 2));
    CHECK_EQUAL(destructions(counter, 1), 1);
}

CASE(user_object_outlives_a_launch_in_flight, "hipGraphRetainUserObject hipGraphExecDestroy", ANYWHERE)
{
    int *counter = host_buffer(sizeof(*counter));
    uint32_t *word = device_buffer(sizeof(uint32_t));
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    hipGraph_t graph = NULL;
    hipGraphExec_t executable = NULL;
    hipUserObject_t object = NULL;
    OK(hipGraphCreate(&graph, 0));
    add_step(graph, NULL, word, word, 5);
    OK(hipUserObjectCreate(&object, counter, count_destruction, 1, hipUserObjectNoDestructorSync));
    OK(hipGraphRetainUserObject(graph, object, 1, hipGraphUserObjectMove));
    OK(hipGraphInstantiate(&executable, graph, NULL, NULL, 0));
    OK(hipGraphDestroy(graph));

    struct gate *gate = gate_shut(stream);
    OK(hipGraphLaunch(executable, stream));
    OK(hipGraphExecDestroy(executable));
    CHECK_EQUAL(destructions(counter, 0), 0);
    gate_open(gate);
    OK(hipStreamSynchronize(stream));
    CHECK_EQUAL(device_word(word), 5);
    CHECK_EQUAL(destructions(counter, 1), 1);
}
