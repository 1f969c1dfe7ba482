/* Launching and updating executable graphs. */
#include <stdatomic.h>

#include "graphs.h"
#include "random.h"

static hipGraph_t chain(uint32_t *words, uint32_t salt, int length)
{
    hipGraph_t graph = new_graph();
    hipKernelNodeParams *parameters = step_parameters(words, words + 1, salt);
    hipGraphNode_t last = NULL;
    for (int i = 0; i < length; i++)
        OK(hipGraphAddKernelNode(&last, graph, i ? &(hipGraphNode_t){last} : NULL, i != 0, parameters));
    return graph;
}

static uint32_t chained(uint32_t word, uint32_t salt, int length)
{
    for (int i = 0; i < length; i++)
        word = STEP(word, 0, salt);
    return word;
}

static hipGraphExecUpdateResult update(hipGraphExec_t executable, hipGraph_t graph, hipError_t expected)
{
    hipGraphNode_t failed = NULL;
    hipGraphExecUpdateResult outcome = hipGraphExecUpdateError;
    FAILS(hipGraphExecUpdate(executable, graph, &failed, &outcome), expected);
    return outcome;
}

/* From its second launch on, a graph's arguments stay on the GPU. */
CASE(each_launch_of_a_graph_keeps_the_arguments_that_it_had, "hipGraphExecUpdate hipGraphExecDestroy", ANYWHERE)
{
    uint32_t *words = device_buffer(2 * sizeof(uint32_t));
    uint32_t expected = 0;
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    hipGraphExec_t executable = NULL;
    OK(hipGraphInstantiateWithFlags(&executable, chain(words, 1, 5), 0));

    /* The first changes find the graph idle, and the later ones find it running. */
    for (uint32_t salt = 1; salt <= 6; salt++) {
        update(executable, chain(words, salt, 5), hipSuccess);
        if (salt == 4)
            gate_open_soon(gate_shut(stream));
        OK(hipGraphLaunch(executable, stream));
        OK(hipGraphLaunch(executable, stream));
        if (salt < 4)
            OK(hipStreamSynchronize(stream));
        expected = chained(expected, salt, 10);
    }
    OK(hipGraphExecDestroy(executable));
    OK(hipStreamSynchronize(stream));
    CHECK_EQUAL(device_word(words), expected);
}

CASE(update_leaves_launches_in_flight_alone, "hipGraphExecUpdate", ANYWHERE)
{
    uint32_t *words = device_buffer(2 * sizeof(uint32_t));
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    hipGraphExec_t executable = instantiated(chain(words, 1, 5));
    hipGraph_t other = chain(words, 2, 5);
    gate_open_soon(gate_shut(stream));
    OK(hipGraphLaunch(executable, stream));
    CHECK_EQUAL(update(executable, other, hipSuccess), hipGraphExecUpdateSuccess);
    OK(hipGraphLaunch(executable, stream));
    OK(hipStreamSynchronize(stream));
    CHECK_EQUAL(device_word(words), chained(chained(0, 1, 5), 2, 5));
}

CASE(failed_update_changes_nothing, "hipGraphExecUpdate", ANYWHERE)
{
    uint32_t *words = device_buffer(2 * sizeof(uint32_t));
    hipGraphExec_t executable = instantiated(chain(words, 1, 2));
    hipGraph_t apart = chain(words, 2, 1);
    hipGraph_t other_kind = new_graph();
    hipGraphNode_t first = add_step(other_kind, NULL, words, words + 1, 2);
    hipGraphNode_t fill = NULL;
    OK(hipGraphAddMemsetNode(&fill, other_kind, &first, 1,
                             &(hipMemsetParams){.dst = words, .elementSize = 1, .width = 1, .height = 1}));
    add_step(apart, NULL, words, words + 1, 2);

    hipError_t failure = hipErrorGraphExecUpdateFailure;
    CHECK_EQUAL(update(executable, chain(words, 2, 3), failure), hipGraphExecUpdateErrorTopologyChanged);
    CHECK_EQUAL(update(executable, apart, failure), hipGraphExecUpdateErrorTopologyChanged);
    CHECK_EQUAL(update(executable, other_kind, failure), hipGraphExecUpdateErrorNodeTypeChanged);
    run_exec(executable);
    CHECK_EQUAL(device_word(words), chained(0, 1, 2));
}

static size_t free_memory(void)
{
    size_t available = 0;
    size_t total = 0;
    OK(hipMemGetInfo(&available, &total));
    return available;
}

CASE(many_updates_take_no_device_memory, "hipGraphExecUpdate", ALONE)
{
    uint32_t *words = device_buffer(2 * sizeof(uint32_t));
    hipGraph_t graphs[] = {chain(words, 1, 32), chain(words, 2, 32)};
    hipGraphExec_t executable = instantiated(graphs[0]);
    run_exec(executable);
    size_t before = free_memory();
    for (int i = 0; i < 2000; i++)
        update(executable, graphs[i % 2], hipSuccess);
    CHECK(free_memory() + 8 * MIB > before);
    run_exec(executable);
    CHECK_EQUAL(device_word(words), chained(chained(0, 1, 32), 2, 32));
}

CASE(update_works_with_device_memory_exhausted, "hipGraphExecUpdate", ALONE | LIBHIP_ONLY)
{
    uint32_t *words = device_buffer(2 * sizeof(uint32_t));
    hipGraphExec_t executable = instantiated(chain(words, 1, 100));
    run_exec(executable);
    for (size_t size = (size_t)1 << 40; size >= 2 * MIB; size /= 2)
        for (void *block = NULL; hipMalloc(&block, size) == hipSuccess;)
            continue;
    update(executable, chain(words, 2, 100), hipSuccess);
    run_exec(executable);
    CHECK_EQUAL(device_word(words), chained(chained(0, 1, 100), 2, 100));
}

CASE(disabled_node_still_orders_its_neighbours, "hipGraphNodeSetEnabled hipGraphNodeGetEnabled", ANYWHERE)
{
    uint32_t *words = device_buffer(2 * sizeof(uint32_t));
    hipGraph_t graph = new_graph();
    hipGraphNode_t middle = add_step(graph, add_step(graph, NULL, words, words + 1, 1), words, words + 1, 2);
    hipGraphNode_t empty = add_empty(graph, add_step(graph, middle, words, words + 1, 3));
    hipGraphExec_t executable = instantiated(graph);
    unsigned enabled = 1;
    OK(hipGraphNodeSetEnabled(executable, middle, 0));
    OK(hipGraphNodeGetEnabled(executable, middle, &enabled));
    CHECK_EQUAL(enabled, 0);
    FAILS(hipGraphNodeSetEnabled(executable, empty, 0), hipErrorInvalidValue);
    run_exec(executable);
    OK(hipGraphNodeSetEnabled(executable, middle, 1));
    run_exec(executable);
    CHECK_EQUAL(device_word(words), STEP(STEP(STEP(STEP(1, 0, 3), 0, 1), 0, 2), 0, 3));
}

CASE(launches_of_one_graph_follow_each_other, "hipGraphInstantiateWithParams hipGraphUpload", ANYWHERE)
{
    uint32_t *words = device_buffer(2 * sizeof(uint32_t));
    hipStream_t streams[] = {new_stream(hipStreamNonBlocking), new_stream(hipStreamNonBlocking)};
    hipGraphInstantiateParams parameters = {.result_out = hipGraphInstantiateError};
    hipGraphExec_t executable = NULL;
    OK(hipGraphInstantiateWithParams(&executable, chain(words, 1, 3), &parameters));
    CHECK_EQUAL(parameters.result_out, hipGraphInstantiateSuccess);
    FAILS(hipGraphUpload(NULL, streams[0]), hipErrorInvalidValue);
    OK(hipGraphUpload(executable, streams[0]));

    gate_open_soon(gate_shut(streams[0]));
    OK(hipGraphLaunch(executable, streams[0]));
    OK(hipGraphLaunch(executable, streams[1]));
    OK(hipStreamSynchronize(streams[1]));
    CHECK_EQUAL(device_word(words), chained(0, 1, 6));
    OK(hipGraphExecDestroy(executable));
}

CASE(long_graph_wraps_round_the_rings, "hipGraphLaunch", ANYWHERE)
{
    uint32_t *words = device_buffer(2 * sizeof(uint32_t));
    hipGraphExec_t executable = instantiated(chain(words, 1, 2500));
    for (int run = 0; run < 2; run++)
        OK(hipGraphLaunch(executable, NULL));
    CHECK_EQUAL(device_word(words), chained(0, 1, 5000));
}

CASE(branches_of_a_graph_overlap, "hipGraphLaunch", CONCURRENT | LIBHIP_ONLY)
{
    uint32_t *flag = pinned_buffer(sizeof(uint32_t));
    hipStream_t streams[] = {new_stream(hipStreamNonBlocking), new_stream(hipStreamNonBlocking)};
    hipEvent_t event = new_event(0);
    OK(hipStreamBeginCapture(streams[0], hipStreamCaptureModeGlobal));
    OK(hipEventRecord(event, streams[0]));
    OK(hipStreamWaitEvent(streams[1], event, 0));
    OK(launch_wait_for_flag(streams[0], flag));
    OK(launch_fill(streams[1], flag, 1, 1));
    OK(hipEventRecord(event, streams[1]));
    OK(hipStreamWaitEvent(streams[0], event, 0));
    run_exec(instantiated(captured(streams[0])));
    CHECK_EQUAL(*flag, 1);
}

CASE(edges_hold_round_large_copies, "hipGraphLaunch", ANYWHERE)
{
    enum {
        WORDS = 300000
    };
    uint32_t *first = device_buffer(WORDS * sizeof(uint32_t));
    uint32_t *second = device_buffer(WORDS * sizeof(uint32_t));
    uint32_t *seen = pinned_buffer(WORDS * sizeof(uint32_t));
    uint32_t *sum = device_buffer(sizeof(uint32_t));
    hipEvent_t downloaded_event = new_event(0);
    hipGraph_t graph = new_graph();
    hipGraphNode_t write = add_step(graph, NULL, first + WORDS - 1, first, 1);
    hipGraphNode_t copy = NULL;
    hipGraphNode_t download = NULL;
    hipGraphNode_t record = NULL;
    OK(hipGraphAddMemcpyNode1D(&copy, graph, &write, 1, second, first, WORDS * sizeof(uint32_t),
                               hipMemcpyDeviceToDevice));
    add_step(graph, copy, sum, second + WORDS - 1, 0);
    OK(hipGraphAddMemcpyNode1D(&download, graph, &write, 1, seen, first, WORDS * sizeof(uint32_t),
                               hipMemcpyDeviceToHost));
    OK(hipGraphAddEventRecordNode(&record, graph, &download, 1, downloaded_event));

    hipGraphExec_t executable = instantiated(graph);
    uint32_t last = 0;
    uint32_t total = 0;
    for (int run = 0; run < 3; run++) {
        last = STEP(last, 0, 1);
        total = STEP(total, last, 0);
        OK(hipGraphLaunch(executable, NULL));
        OK(hipEventSynchronize(downloaded_event));
        CHECK_EQUAL(seen[WORDS - 1], last);
        CHECK_EQUAL(device_word(sum), total);
    }
}

static hipGraph_t capture_random_work(struct random_work *work, const hipStream_t *streams, int count)
{
    OK(hipStreamBeginCapture(streams[0], hipStreamCaptureModeThreadLocal));
    random_work_submit(work, streams, count);
    return captured(streams[0]);
}

CASE(random_work_as_a_graph_matches_work_in_order,
     "hipStreamBeginCapture hipStreamEndCapture hipGraphLaunch hipGraphExecUpdate", ANYWHERE)
{
    hipStream_t streams[6];
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        streams[i] = new_stream(hipStreamNonBlocking);
    struct random_work *work = random_work_plan(suite_seed() + 3000, 150);
    hipGraphExec_t executable = instantiated(capture_random_work(work, streams, COUNT_OF(streams)));
    for (uint32_t run = 0; run < 4; run++) {
        if (run >= 2) {
            random_work_change_values(work, run);
            update(executable, capture_random_work(work, streams, COUNT_OF(streams)), hipSuccess);
        }
        run_exec(executable);
        random_work_check(work);
    }
}

CASE(graph_spans_two_devices, "hipGraphLaunch", TWO_GPUS)
{
    uint32_t *words = pinned_buffer(2 * sizeof(uint32_t));
    hipGraph_t graph = new_graph();
    hipGraphNode_t last = NULL;
    for (int i = 0; i < 4; i++) {
        OK(hipSetDevice(1 - i % 2));
        last = add_step(graph, last, words, words + 1, 7);
    }
    run_exec(instantiated(graph));
    CHECK_EQUAL(words[0], chained(0, 7, 4));
}

CASE(update_cannot_turn_a_copy_round, "hipGraphExecUpdate", ANYWHERE)
{
    void *sides[] = {device_buffer(4), pinned_buffer(4)};
    hipGraph_t graphs[2];
    hipGraphNode_t node = NULL;
    hipGraphExec_t executable = NULL;
    hipGraphExecUpdateResult result = hipGraphExecUpdateSuccess;
    for (int i = 0; i < 2; i++) {
        OK(hipGraphCreate(&graphs[i], 0));
        OK(hipGraphAddMemcpyNode1D(&node, graphs[i], NULL, 0, sides[i], sides[1 - i], 4,
                                   i ? hipMemcpyDeviceToHost : hipMemcpyHostToDevice));
    }
    OK(hipGraphInstantiate(&executable, graphs[0], NULL, NULL, 0));
    FAILS(hipGraphExecUpdate(executable, graphs[1], &node, &result), hipErrorGraphExecUpdateFailure);
    OK(hipGraphExecDestroy(executable));
    OK(hipGraphDestroy(graphs[0]));
    OK(hipGraphDestroy(graphs[1]));
}

enum {
    OVERFULL_STEPS = 200 /* more than a queue of the child below holds */
};

struct stuck_launch {
    hipGraphExec_t executable;
    hipGraphNode_t last;
    uint32_t *words;
    atomic_bool launch_has_begun;
    bool destroy;
    hipError_t second_launch;
};

/* The launch cannot end before this returns, since the rest of the graph does not fit the queue. */
static void change_own_graph(void *data)
{
    struct stuck_launch *stuck = data;
    unsigned enabled = 0;
    if (atomic_exchange(&stuck->launch_has_begun, true))
        return;
    SUCCEEDS(hipGraphNodeGetEnabled(stuck->executable, stuck->last, &enabled));
    SUCCEEDS(hipGraphExecKernelNodeSetParams(stuck->executable, stuck->last,
                                             step_parameters(stuck->words, stuck->words + 1, 2)));
    if (stuck->destroy)
        SUCCEEDS(hipGraphExecDestroy(stuck->executable));
    else
        stuck->second_launch = hipGraphLaunch(stuck->executable, hipStreamPerThread);
}

CHILD(launch_waits_for_room)
{
    for (int destroy = 0; destroy < 2; destroy++) {
        struct stuck_launch stuck = {.words = device_buffer(2 * sizeof(uint32_t)), .destroy = destroy};
        uint32_t expected = 0;
        hipGraph_t graph = new_graph();
        OK(hipGraphAddHostNode(&stuck.last, graph, NULL, 0, &(hipHostNodeParams){change_own_graph, &stuck}));
        for (int i = 0; i < OVERFULL_STEPS; i++) {
            stuck.last = add_step(graph, stuck.last, stuck.words, stuck.words + 1, 1);
            expected = STEP(expected, 0, 1);
        }
        OK(hipGraphInstantiateWithFlags(&stuck.executable, graph, 0));
        run_exec(stuck.executable);
        CHECK_EQUAL(device_word(stuck.words), expected);
        if (destroy) {
            FAILS(hipGraphLaunch(stuck.executable, NULL), hipErrorInvalidValue);
            continue;
        }

        CHECK_EQUAL(stuck.second_launch, hipErrorNotSupported);
        run_exec(stuck.executable);
        for (int i = 1; i <= OVERFULL_STEPS; i++)
            expected = STEP(expected, 0, i < OVERFULL_STEPS ? 1 : 2);
        CHECK_EQUAL(device_word(stuck.words), expected);
        OK(hipGraphExecDestroy(stuck.executable));
    }
}

CASE(graph_is_changed_and_destroyed_while_its_launch_waits_for_room, "hipGraphExecKernelNodeSetParams", LIBHIP_ONLY)
{
    child_finish(child_start("launch_waits_for_room", "LIBHIP_QUEUE_PACKETS=64", NULL));
}
