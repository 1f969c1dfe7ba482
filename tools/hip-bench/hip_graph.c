/* The rows about graphs. Each graph is a chain of launches, captured from a stream. */
#include "hip_rows.h"

static unsigned nodes;
static hipGraph_t graph, doubled_graph;
static hipGraphExec_t executable;

static hipGraph_t capture_chain(unsigned step)
{
    hipGraph_t captured;
    count_arguments.step = step;
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed));
    for (unsigned i = 0; i < nodes; i++)
        launch_on(stream);
    CHECK(hipStreamEndCapture(stream, &captured));
    return captured;
}

static void make_graphs(unsigned count)
{
    nodes = count;
    graph = capture_chain(1);
    doubled_graph = capture_chain(2);
    CHECK(hipGraphInstantiateWithFlags(&executable, graph, 0));
}

static void make_100(void)
{
    make_graphs(100);
}

static void make_1000(void)
{
    make_graphs(1000);
}

static void make_10000(void)
{
    make_graphs(10000);
}

static void launch_graph(void)
{
    CHECK(hipGraphLaunch(executable, stream));
}

static void verify_graph_launches(uint64_t calls)
{
    verify_launches(calls * nodes);
}

static void instantiate_again(void)
{
    CHECK(hipGraphExecDestroy(executable));
    CHECK(hipGraphInstantiateWithFlags(&executable, graph, 0));
}

static void verify_instance(uint64_t calls)
{
    (void)calls;
    launch_graph();
    verify_launches(nodes);
}

/* Each update changes an argument of every node. */
static void update(void)
{
    static unsigned updates;
    hipGraphNode_t refused_node;
    hipGraphExecUpdateResult result;
    CHECK(hipGraphExecUpdate(executable, updates++ % 2 ? graph : doubled_graph, &refused_node, &result));
}

static void verify_update(uint64_t calls)
{
    if (calls % 2 == 0)
        update();
    launch_graph();
    verify_launches(2 * (uint64_t)nodes);
}

const struct bench_work graph_rows[] = {
    {"graph-launch", make_100, launch_graph, drain_device, .verify = verify_graph_launches},
    {"graph-instantiate-1000", make_1000, instantiate_again, .verify = verify_instance},
    {"graph-instantiate-10000", make_10000, instantiate_again, .verify = verify_instance},
    {"graph-update-1000", make_1000, update, .verify = verify_update},
    {"graph-update-10000", make_10000, update, .verify = verify_update},
    {0},
};
