/*
 * Graphs, captures and pools cost in proportion to their size. The cost is the number of loads and stores that the
 * library makes on this thread, which `sanitize sharing` has the compiler report to the hooks here.
 */
#include <stdatomic.h>
#include <stdio.h>
#include <unistd.h>

#include "actor.h"

enum {
    FEW = 500,
    MANY = 8 * FEW,
    MOST_GROWTH = 14, /* linear cost grows 8 times, a tree's a little more, and quadratic cost up to 64 times */
};

static _Thread_local uint64_t accesses;

#define HOOK(name)                                                                                                     \
    void name(void);                                                                                                   \
    __attribute__((no_sanitize("kernel-address"))) void name(void)                                                     \
    {                                                                                                                  \
        accesses++;                                                                                                    \
    }
#define HOOKS(size) HOOK(watch_load##size##_noabort) HOOK(watch_store##size##_noabort)

HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)
HOOKS(N)
void count_no_return(void) __asm__("__asan_handle_no_return");
HOOK(count_no_return)

/* What the situations work with. Each uses the first `count`. */
static int count;
static hipStream_t origin, streams[MANY];
static hipEvent_t events[MANY];
static hipGraphNode_t nodes[MANY];
static void *blocks[MANY];

static hipError_t end_and_launch(struct actor *actor)
{
    hipGraph_t graph = NULL;
    hipGraphExec_t executable = NULL;
    TRY(hipStreamEndCapture(origin, &graph));
    TRY(hipGraphInstantiateWithFlags(&executable, graph, hipGraphInstantiateFlagAutoFreeOnLaunch));
    TRY(hipGraphExecUpdate(executable, graph, &(hipGraphNode_t){0}, &(hipGraphExecUpdateResult){0}));
    TRY(hipGraphLaunch(executable, origin));
    TRY(hipStreamSynchronize(origin));
    TRY(hipGraphExecDestroy(executable));
    TRY(hipGraphDestroy(graph));
    return hipSuccess;
}

static hipError_t capture_allocations(struct actor *actor)
{
    TRY(hipStreamBeginCapture(origin, hipStreamCaptureModeGlobal));
    for (int i = 0; i < count; i++)
        TRY(hipMallocAsync(&blocks[i], 512, origin));
    return hipSuccess;
}

static hipError_t free_all(struct actor *actor)
{
    for (int i = 0; i < count; i++)
        TRY(hipFreeAsync(blocks[i], origin));
    return hipSuccess;
}

static hipError_t live_allocations(struct actor *actor)
{
    STEP(capture_allocations(actor));
    STEP(free_all(actor));
    return end_and_launch(actor);
}

/* Every other block is freed, and none of the gaps suits a later allocation. */
static hipError_t allocations_beside_gaps(struct actor *actor)
{
    STEP(capture_allocations(actor));
    for (int i = 0; i < count; i += 2)
        TRY(hipFreeAsync(blocks[i], origin));
    for (int i = 0; i < count; i += 2)
        TRY(hipMallocAsync(&blocks[i], 2048, origin));
    STEP(free_all(actor));
    return end_and_launch(actor);
}

static hipError_t allocations_that_another_graph_frees(struct actor *actor)
{
    STEP(capture_allocations(actor));
    STEP(end_and_launch(actor));
    TRY(hipStreamBeginCapture(origin, hipStreamCaptureModeGlobal));
    STEP(free_all(actor));
    STEP(end_and_launch(actor));
    return hipSuccess;
}

static hipError_t streams_in_one_capture(struct actor *actor)
{
    hipStreamCaptureStatus status;
    hipGraph_t graph = NULL;
    TRY(hipStreamBeginCapture(origin, hipStreamCaptureModeGlobal));
    TRY(hipEventRecord(events[0], origin));
    for (int i = 1; i < count; i++) {
        TRY(hipStreamWaitEvent(streams[i], events[0], 0));
        TRY(hipMallocAsync(&blocks[i], 512, streams[i]));
        TRY(hipFreeAsync(blocks[i], streams[i]));
        TRY(hipEventRecord(events[i], streams[i]));
        TRY(hipStreamWaitEvent(origin, events[i], 0));
        TRY(hipStreamIsCapturing(origin, &status));
        TRY(hipStreamIsCapturing(NULL, &status));
    }
    TRY(hipStreamEndCapture(origin, &graph));
    TRY(hipGraphDestroy(graph));
    return hipSuccess;
}

static hipError_t captures_at_once(struct actor *actor)
{
    hipGraph_t graph = NULL;
    for (int i = 0; i < count; i++) {
        TRY(hipStreamBeginCapture(streams[i], hipStreamCaptureModeRelaxed));
        TRY(hipEventRecord(events[i], streams[i]));
        TRY(hipStreamWaitEvent(streams[i], events[i], 0));
        TRY(hipFree(NULL));
    }
    for (int i = 0; i < count; i++) {
        TRY(hipStreamEndCapture(streams[i], &graph));
        TRY(hipGraphDestroy(graph));
    }
    return hipSuccess;
}

/* All the nodes lie between two hubs. */
static hipError_t make_fan(struct actor *actor, hipGraph_t *graph, hipGraphNode_t *hubs)
{
    TRY(hipGraphCreate(graph, 0));
    TRY(hipGraphAddEmptyNode(&hubs[0], *graph, NULL, 0));
    TRY(hipGraphAddEmptyNode(&hubs[1], *graph, NULL, 0));
    for (int i = 0; i < count; i++) {
        TRY(hipGraphAddEmptyNode(&nodes[i], *graph, hubs, 1));
        TRY(hipGraphAddDependencies(*graph, &nodes[i], &hubs[1], 1));
    }
    return hipSuccess;
}

static hipError_t removals(struct actor *actor)
{
    hipGraph_t graph = NULL;
    hipGraphNode_t hubs[2];
    STEP(make_fan(actor, &graph, hubs));
    for (int i = 0; i < count; i++) {
        TRY(hipGraphRemoveDependencies(graph, &hubs[0], &nodes[i], 1));
        TRY(hipGraphDestroyNode(nodes[i]));
    }
    TRY(hipGraphDestroy(graph));
    return hipSuccess;
}

static hipError_t questions_of_size(struct actor *actor)
{
    hipGraph_t graph = NULL;
    hipGraphNode_t hubs[2];
    size_t sizes[4];
    STEP(make_fan(actor, &graph, hubs));
    for (int i = 0; i < count; i++) {
        TRY(hipGraphGetNodes(graph, NULL, &sizes[0]));
        TRY(hipGraphGetEdges(graph, NULL, NULL, &sizes[1]));
        TRY(hipGraphGetRootNodes(graph, NULL, &sizes[2]));
        TRY(hipGraphNodeGetDependentNodes(hubs[0], NULL, &sizes[3]));
    }
    EXPECT(sizes[0] == sizes[3] + 2 && sizes[1] == 2 * sizes[3] && sizes[2] == 1 && sizes[3] == (size_t)count);
    TRY(hipGraphDestroy(graph));
    return hipSuccess;
}

static hipError_t nodes_found_in_a_clone(struct actor *actor)
{
    hipGraph_t graph = NULL;
    hipGraph_t clone = NULL;
    hipGraphNode_t hubs[2];
    STEP(make_fan(actor, &graph, hubs));
    TRY(hipGraphClone(&clone, graph));
    for (int i = 0; i < count; i++)
        TRY(hipGraphNodeFindInClone(&hubs[0], nodes[i], clone));
    TRY(hipGraphDestroy(clone));
    TRY(hipGraphDestroy(graph));
    return hipSuccess;
}

static void do_nothing(void *unused)
{
    (void)unused;
}

static hipError_t user_objects(struct actor *actor)
{
    hipGraph_t graph = NULL;
    TRY(hipStreamBeginCapture(origin, hipStreamCaptureModeGlobal));
    TRY(hipStreamGetCaptureInfo_v2(origin, &(hipStreamCaptureStatus){0}, NULL, &graph, NULL, NULL));
    for (int i = 0; i < count; i++) {
        hipUserObject_t object = NULL;
        TRY(hipUserObjectCreate(&object, NULL, do_nothing, 1, hipUserObjectNoDestructorSync));
        TRY(hipGraphRetainUserObject(graph, object, 1, hipGraphUserObjectMove));
    }
    return end_and_launch(actor);
}

static hipError_t waits_beside_live_blocks(struct actor *actor)
{
    for (int i = 0; i < count; i++)
        TRY(hipMallocAsync(&blocks[i], 4096, origin));
    for (int i = 0; i < count; i++) {
        TRY(hipFreeAsync(blocks[i], origin));
        TRY(hipStreamSynchronize(origin));
    }
    return hipSuccess;
}

static void wait_for_flag(void *flag)
{
    while (!atomic_load((atomic_bool *)flag))
        usleep(1000);
}

static hipError_t waits_beside_blocks_of_a_held_stream(struct actor *actor)
{
    static atomic_bool may_go_on;
    may_go_on = false;
    TRY(hipLaunchHostFunc(origin, wait_for_flag, &may_go_on));
    for (int i = 0; i < count; i++)
        TRY(hipMallocAsync(&blocks[i], 512, origin));
    for (int i = 0; i < count; i += 2) {
        TRY(hipFreeAsync(blocks[i], origin));
        TRY(hipStreamSynchronize(streams[0]));
    }
    may_go_on = true;
    for (int i = 1; i < count; i += 2)
        TRY(hipFreeAsync(blocks[i], origin));
    TRY(hipStreamSynchronize(origin));
    return hipSuccess;
}

static hipError_t pools(struct actor *actor)
{
    static hipMemPool_t made[MANY];
    hipMemPoolProps properties = {.allocType = hipMemAllocationTypePinned, .location = {hipMemLocationTypeDevice, 0}};
    for (int i = 0; i < count; i++)
        TRY(hipMemPoolCreate(&made[i], &properties));
    for (int i = 0; i < count; i++)
        TRY(hipMemPoolDestroy(made[i]));
    return hipSuccess;
}

static hipError_t set_up(struct actor *actor)
{
    TRY(hipStreamCreateWithFlags(&origin, hipStreamNonBlocking));
    for (int i = 0; i < MANY; i++) {
        TRY(hipStreamCreateWithFlags(&streams[i], hipStreamNonBlocking));
        TRY(hipEventCreateWithFlags(&events[i], hipEventDisableTiming));
    }
    return hipSuccess;
}

static uint64_t cost_of(const struct activity *situation, int size)
{
    struct actor actor = {0};
    uint64_t before = accesses;
    count = size;
    hipError_t error = activity_run(situation, &actor);
    uint64_t cost = accesses - before;
    if (!activity_check(situation, &actor, error))
        case_abandon();
    return cost;
}

static void cost_grows_in_proportion(void)
{
    uint64_t few = cost_of(case_current()->data, FEW);
    uint64_t many = cost_of(case_current()->data, MANY);
    printf("%llu accesses for %d, and %llu for %d\n", (unsigned long long)few, FEW, (unsigned long long)many, MANY);
    CHECK(few && many && many <= MOST_GROWTH * few);
}

int main(int argc, char **argv)
{
    static const struct activity situations[] = {
        {"live allocations of a graph", live_allocations, 1},
        {"allocations beside gaps", allocations_beside_gaps, 1},
        {"allocations that another graph frees", allocations_that_another_graph_frees, 1},
        {"streams in one capture", streams_in_one_capture, 1},
        {"captures at once", captures_at_once, 1},
        {"removed edges and nodes", removals, 1},
        {"questions of a graph's size", questions_of_size, 1},
        {"nodes found in a clone", nodes_found_in_a_clone, 1},
        {"user objects", user_objects, 1},
        {"waits beside a pool's live blocks", waits_beside_live_blocks, 1},
        {"waits beside the blocks of a held stream", waits_beside_blocks_of_a_held_stream, 1},
        {"pools", pools, 1},
    };
    uint64_t before = accesses;
    if (activity_run(&(struct activity){"the start", set_up, 1}, &(struct actor){0}) != hipSuccess ||
        accesses == before) {
        puts("HIP does not work, or nothing was counted: run this through `sanitize sharing`");
        return EXIT_FAILED;
    }
    activities_register(situations, COUNT_OF(situations), cost_grows_in_proportion);
    return harness_main(&(struct suite){.name = "growth"}, argc, argv);
}
