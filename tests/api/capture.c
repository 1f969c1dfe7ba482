/* Stream capture, and what invalidates it. */
#include "graphs.h"

static hipStreamCaptureStatus status_of(hipStream_t stream)
{
    hipStreamCaptureStatus status = (hipStreamCaptureStatus)-1;
    OK(hipStreamIsCapturing(stream, &status));
    return status;
}

static hipStream_t capturing_stream(unsigned flags, hipStreamCaptureMode mode)
{
    hipStream_t stream = new_stream(flags);
    OK(hipStreamBeginCapture(stream, mode));
    return stream;
}

static void end_invalidated(hipStream_t stream)
{
    hipGraph_t graph = NULL;
    CHECK_EQUAL(status_of(stream), hipStreamCaptureStatusInvalidated);
    FAILS(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureInvalidated);
    CHECK(!graph);
    CHECK_EQUAL(status_of(stream), hipStreamCaptureStatusNone);
}

static void double_word(void *word)
{
    *(uint32_t *)word *= 2;
}

CASE(captured_work_runs_only_when_launched, "hipStreamBeginCapture hipStreamEndCapture hipStreamIsCapturing", ANYWHERE)
{
    uint32_t *words = device_buffer(2 * sizeof(uint32_t));
    uint32_t *result = pinned_buffer(sizeof(uint32_t));
    hipStream_t stream = new_stream(hipStreamDefault);
    OK(launch_fill(stream, words, 5, 1));
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    CHECK_EQUAL(status_of(stream), hipStreamCaptureStatusActive);
    FAILS(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal), hipErrorIllegalState);
    OK(hipMemsetAsync(words + 1, 1, 4, stream));
    OK(launch_step(stream, words, words + 1, 3, 1));
    OK(hipMemcpyAsync(result, words, 4, hipMemcpyDeviceToHost, stream));
    OK(hipLaunchHostFunc(stream, double_word, result));
    hipGraph_t graph = captured(stream);
    CHECK(node_count(graph) == 4 && edge_count(graph) == 3);
    CHECK_EQUAL(device_word(words), 5);

    run_exec(instantiated(graph));
    CHECK_EQUAL(*result, 2 * STEP(5, 0x01010101, 3));
    FAILS(hipStreamEndCapture(stream, &graph), hipErrorIllegalState);
    FAILS(hipStreamBeginCapture(NULL, hipStreamCaptureModeGlobal), hipErrorStreamCaptureUnsupported);
}

CASE(capture_shows_and_changes_its_frontier,
     "hipStreamGetCaptureInfo hipStreamGetCaptureInfo_v2 hipStreamUpdateCaptureDependencies", ANYWHERE)
{
    uint32_t *words = device_buffer(2 * sizeof(uint32_t));
    hipStream_t stream = capturing_stream(hipStreamNonBlocking, hipStreamCaptureModeGlobal);
    OK(launch_step(stream, words, words + 1, 1, 1));
    hipStreamCaptureStatus status = hipStreamCaptureStatusNone;
    unsigned long long ids[2] = {0, 1};
    hipGraph_t graph = NULL;
    const hipGraphNode_t *frontier = NULL;
    size_t count = 0;
    OK(hipStreamGetCaptureInfo(stream, &status, ids));
    CHECK_EQUAL(status, hipStreamCaptureStatusActive);
    OK(hipStreamGetCaptureInfo_v2(stream, &status, ids + 1, &graph, &frontier, &count));
    REQUIRE(ids[0] == ids[1] && count == 1);

    hipGraphNode_t added = add_step(graph, frontier[0], words, words + 1, 2);
    OK(hipStreamUpdateCaptureDependencies(stream, &added, 1, hipStreamSetCaptureDependencies));
    OK(launch_step(stream, words, words + 1, 3, 1));
    CHECK(captured(stream) == graph);
    OK(hipGraphNodeGetDependentNodes(added, NULL, &count));
    CHECK_EQUAL(count, 1);
    run_exec(instantiated(graph));
    CHECK_EQUAL(device_word(words), STEP(STEP(1, 0, 2), 0, 3));
}

CASE(capture_goes_into_a_given_graph, "hipStreamBeginCaptureToGraph", ANYWHERE)
{
    uint32_t *words = device_buffer(2 * sizeof(uint32_t));
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    hipGraph_t graph = new_graph();
    hipGraph_t ended = NULL;
    hipGraphNode_t first = add_step(graph, NULL, words, words + 1, 1);
    OK(hipStreamBeginCaptureToGraph(stream, graph, &first, NULL, 1, hipStreamCaptureModeGlobal));
    OK(launch_step(stream, words, words + 1, 2, 1));
    OK(hipStreamEndCapture(stream, &ended));
    CHECK(ended == graph && edge_count(graph) == 1);
    run_exec(instantiated(graph));
    CHECK_EQUAL(device_word(words), STEP(1, 0, 2));
}

CASE(forked_capture_must_be_joined, "hipStreamEndCapture", ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    hipEvent_t event = new_event(0);
    hipStream_t fork = new_stream(hipStreamNonBlocking);
    hipStream_t stream = capturing_stream(hipStreamNonBlocking, hipStreamCaptureModeGlobal);
    hipGraph_t graph = NULL;
    OK(hipEventRecord(event, stream));
    OK(hipStreamWaitEvent(fork, event, 0));
    CHECK_EQUAL(status_of(fork), hipStreamCaptureStatusActive);
    OK(launch_fill(fork, word, 1, 1));
    FAILS(hipStreamEndCapture(stream, &graph), hipErrorStreamCaptureUnjoined);
    CHECK(!graph && status_of(fork) == hipStreamCaptureStatusNone);
    OK(launch_fill(fork, word, 2, 1));
    OK(hipStreamSynchronize(fork));
    CHECK_EQUAL(device_word(word), 2);
}

CASE(captures_do_not_mix, "hipStreamWaitEvent", ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    hipEvent_t inside = new_event(0);
    hipEvent_t outside = new_event(0);
    OK(launch_fill(NULL, word, 1, 1));
    OK(hipEventRecord(outside, NULL));
    hipStream_t first = capturing_stream(hipStreamNonBlocking, hipStreamCaptureModeRelaxed);
    hipStream_t second = capturing_stream(hipStreamNonBlocking, hipStreamCaptureModeRelaxed);
    hipStream_t third = capturing_stream(hipStreamNonBlocking, hipStreamCaptureModeRelaxed);
    OK(hipEventRecord(inside, first));
    FAILS(hipStreamWaitEvent(second, inside, 0), hipErrorStreamCaptureMerge);
    FAILS(hipStreamWaitEvent(third, outside, 0), hipErrorStreamCaptureIsolation);
    end_invalidated(third);
    end_invalidated(second);
    end_invalidated(first);
}

CASE(external_events_become_nodes, "hipEventRecordWithFlags", ANYWHERE)
{
    hipEvent_t event = new_event(0);
    hipStream_t stream = capturing_stream(hipStreamNonBlocking, hipStreamCaptureModeGlobal);
    OK(hipStreamWaitEvent(stream, event, hipEventWaitExternal));
    OK(hipEventRecordWithFlags(event, stream, hipEventRecordExternal));
    CHECK_EQUAL(node_count(captured(stream)), 2);
}

CASE(waiting_for_captured_work_invalidates, "hipStreamSynchronize hipEventQuery", ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    hipEvent_t event = new_event(0);
    hipStream_t stream = capturing_stream(hipStreamNonBlocking, hipStreamCaptureModeRelaxed);
    FAILS(hipStreamSynchronize(stream), hipErrorStreamCaptureUnsupported);
    FAILS(launch_fill(stream, word, 1, 1), hipErrorStreamCaptureInvalidated);
    end_invalidated(stream);

    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed));
    OK(hipEventRecord(event, stream));
    FAILS(hipEventQuery(event), hipErrorCapturedEvent);
    end_invalidated(stream);
}

CASE(null_stream_is_refused_beside_a_blocking_capture, "hipStreamIsCapturing", ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    hipStreamCaptureStatus status;
    hipStream_t stream = capturing_stream(hipStreamNonBlocking, hipStreamCaptureModeRelaxed);
    SUCCEEDS(launch_fill(NULL, word, 1, 1));
    captured(stream);

    stream = capturing_stream(hipStreamDefault, hipStreamCaptureModeRelaxed);
    FAILS(hipStreamIsCapturing(NULL, &status), hipErrorStreamCaptureImplicit);
    CHECK_EQUAL(status_of(stream), hipStreamCaptureStatusActive);
    FAILS(launch_fill(NULL, word, 2, 1), hipErrorStreamCaptureImplicit);
    end_invalidated(stream);
    CHECK_EQUAL(device_word(word), 1);
}

struct bystander {
    hipStreamCaptureMode mode;
    hipEvent_t event;
    hipStream_t stream;
    int device;
    hipError_t result;
};

static void query_event(int index, void *data)
{
    struct bystander *bystander = data;
    hipStreamCaptureMode mode = bystander->mode;
    (void)index;
    OK(hipThreadExchangeStreamCaptureMode(&mode));
    CHECK_EQUAL(mode, hipStreamCaptureModeGlobal);
    bystander->result = hipEventQuery(bystander->event);
}

CASE(modes_say_whose_unsafe_calls_are_refused, "hipThreadExchangeStreamCaptureMode", ANYWHERE)
{
    struct bystander bystander = {.event = new_event(0)};
    OK(hipEventRecord(bystander.event, new_stream(hipStreamNonBlocking)));
    OK(hipEventSynchronize(bystander.event));
    for (hipStreamCaptureMode capture = hipStreamCaptureModeGlobal; capture <= hipStreamCaptureModeRelaxed; capture++) {
        for (bystander.mode = hipStreamCaptureModeGlobal; bystander.mode <= hipStreamCaptureModeRelaxed;
             bystander.mode++) {
            bool forbidden = capture == hipStreamCaptureModeGlobal && bystander.mode == hipStreamCaptureModeGlobal;
            hipStream_t stream = capturing_stream(hipStreamNonBlocking, capture);
            run_threads(query_event, 1, &bystander);
            CHECK_EQUAL(bystander.result, forbidden ? hipErrorStreamCaptureUnsupported : hipSuccess);
            forbidden ? end_invalidated(stream) : (void)captured(stream);
        }

        void *memory = NULL;
        bool relaxed = capture == hipStreamCaptureModeRelaxed;
        hipStream_t stream = capturing_stream(hipStreamNonBlocking, capture);
        FAILS(hipMalloc(&memory, 64), relaxed ? hipSuccess : hipErrorStreamCaptureUnsupported);
        relaxed ? (void)captured(stream) : end_invalidated(stream);
        OK(hipFree(memory));
    }
}

static void wait_for_device(int index, void *data)
{
    struct bystander *bystander = data;
    (void)index;
    OK(hipSetDevice(bystander->device));
    bystander->result = hipDeviceSynchronize();
}

CASE(waiting_for_the_device_invalidates_its_captures, "hipDeviceSynchronize", ANYWHERE)
{
    struct bystander bystander = {.device = 0};
    hipStream_t stream = capturing_stream(hipStreamNonBlocking, hipStreamCaptureModeThreadLocal);
    run_threads(wait_for_device, 1, &bystander);
    CHECK_EQUAL(bystander.result, hipErrorStreamCaptureUnsupported);
    end_invalidated(stream);
}

CASE(waiting_for_another_device_leaves_a_capture_alone, "hipStreamEndCapture", TWO_GPUS)
{
    struct bystander bystander = {.device = 1};
    hipStream_t stream = capturing_stream(hipStreamNonBlocking, hipStreamCaptureModeGlobal);
    run_threads(wait_for_device, 1, &bystander);
    CHECK_EQUAL(bystander.result, hipSuccess);
    CHECK_EQUAL(node_count(captured(stream)), 0);
}

static void end_capture(int index, void *data)
{
    struct bystander *bystander = data;
    hipGraph_t graph = NULL;
    (void)index;
    bystander->result = hipStreamEndCapture(bystander->stream, &graph);
    if (graph)
        OK(hipGraphDestroy(graph));
}

CASE(only_a_relaxed_capture_ends_on_another_thread, "hipStreamEndCapture", ALONE)
{
    struct bystander bystander = {.stream = capturing_stream(hipStreamNonBlocking, hipStreamCaptureModeRelaxed)};
    run_threads(end_capture, 1, &bystander);
    CHECK_EQUAL(bystander.result, hipSuccess);
    bystander.stream = capturing_stream(hipStreamNonBlocking, hipStreamCaptureModeThreadLocal);
    run_threads(end_capture, 1, &bystander);
    CHECK_EQUAL(bystander.result, hipErrorStreamCaptureWrongThread);
}

CASE(captured_allocations_take_each_others_place, "hipMallocAsync hipFreeAsync", ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    uint32_t *blocks[3] = {0};
    uint32_t expected = 0;
    hipStream_t stream = capturing_stream(hipStreamNonBlocking, hipStreamCaptureModeGlobal);
    for (uint32_t i = 0; i < COUNT_OF(blocks); i++) {
        OK(hipMallocAsync((void **)&blocks[i], MIB, stream));
        OK(launch_fill(stream, blocks[i], i + 1, 1));
        OK(launch_step(stream, word, blocks[i], 0, 1));
        OK(hipFreeAsync(blocks[i], stream));
        expected = STEP(expected, i + 1, 0);
    }
    run_exec(instantiated(captured(stream)));
    CHECK_EQUAL(device_word(word), expected);
    CHECK(blocks[2] == blocks[0]);
}

CASE(launch_of_a_graph_is_captured, "hipGraphLaunch", AMD_ONLY)
{
    uint32_t *words = device_buffer(2 * sizeof(uint32_t));
    hipGraph_t inner = new_graph();
    add_step(inner, NULL, words, words + 1, 1);
    hipGraphExec_t executable = instantiated(inner);
    hipStream_t stream = capturing_stream(hipStreamNonBlocking, hipStreamCaptureModeGlobal);
    OK(hipGraphLaunch(executable, stream));
    OK(launch_step(stream, words, words + 1, 2, 1));
    hipGraphExec_t outer = instantiated(captured(stream));
    CHECK_EQUAL(device_word(words), 0);
    run_exec(outer);
    CHECK_EQUAL(device_word(words), STEP(1, 0, 2));
}

static void begin_capture_and_end_thread(int index, void *stream)
{
    (void)index;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeThreadLocal));
}

static void allocate_and_end_capture(int index, void *stream)
{
    void *memory = NULL;
    (void)index;
    SUCCEEDS(hipMalloc(&memory, 4));
    FAILS(hipStreamEndCapture(stream, &(hipGraph_t){0}), hipErrorStreamCaptureWrongThread);
}

/* The C library gives the second thread the stack of the first, and so the addresses of its own variables. */
CASE(capture_of_an_ended_thread_does_not_pass_to_the_next, "hipStreamEndCapture", ALONE)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    run_threads(begin_capture_and_end_thread, 1, stream);
    run_threads(allocate_and_end_capture, 1, stream);
}

CASE(stream_depends_once_on_a_node_that_it_waits_for_twice, "hipStreamGetCaptureInfo_v2", LIBHIP_ONLY)
{
    uint32_t *words = device_buffer(2 * sizeof(uint32_t));
    hipEvent_t event = new_event(hipEventDisableTiming);
    hipStream_t side = new_stream(hipStreamNonBlocking);
    hipStream_t stream = capturing_stream(hipStreamNonBlocking, hipStreamCaptureModeGlobal);
    OK(hipEventRecord(event, stream));
    OK(hipStreamWaitEvent(side, event, 0));
    OK(launch_fill(stream, words, 1, 1));
    OK(launch_fill(side, words + 1, 1, 1));
    OK(hipEventRecord(event, side));
    for (int i = 0; i < 2; i++)
        OK(hipStreamWaitEvent(stream, event, 0));
    size_t count = 0;
    OK(hipStreamGetCaptureInfo_v2(stream, &(hipStreamCaptureStatus){0}, NULL, NULL, NULL, &count));
    CHECK_EQUAL(count, 2);
    OK(hipStreamWaitEvent(stream, event, 0));
    OK(launch_fill(stream, words, 1, 1));
    CHECK_EQUAL(edge_count(captured(stream)), 2);
}
