/* The rows about graphs as a language model's runner makes them: a chain of different kernels, captured from a stream.
 */
#include "program.h"

static unsigned layers;
static hipGraph_t graphs[2]; /* the kernels of graphs[i] count in steps of i + 1 */
static hipGraphExec_t executable;
static unsigned updates;

/* As llama.cpp does, this asks for the last error after each launch. */
static hipGraph_t capture_layers(unsigned step)
{
    hipGraph_t graph;

    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeRelaxed));
    for (unsigned layer = 0; layer < layers; layer++) {
        launch_layer(layer, step);
        CHECK(hipGetLastError());
    }
    CHECK(hipStreamEndCapture(stream, &graph));
    return graph;
}

static void make_graphs(unsigned count)
{
    layers = count;
    program_start(layers);
    graphs[0] = capture_layers(1);
    graphs[1] = capture_layers(2);
    CHECK(hipGraphInstantiateWithFlags(&executable, graphs[0], 0));
}

static void make_100(void)
{
    make_graphs(100);
}

static void make_1000(void)
{
    make_graphs(1000);
}

static void launch_graph(void)
{
    CHECK(hipGraphLaunch(executable, stream));
}

static void verify_graph_launches(uint64_t calls)
{
    verify_launches(calls * layers);
}

static void update_to(hipGraph_t graph)
{
    hipGraphNode_t refused_node;
    hipGraphExecUpdateResult result;

    CHECK(hipGraphExecUpdate(executable, graph, &refused_node, &result));
}

/* Each update changes arguments of every node. */
static void update(void)
{
    update_to(graphs[++updates % 2]);
}

static void verify_update(uint64_t calls)
{
    if (calls % 2 == 0)
        update();
    launch_graph();
    verify_launches(2 * (uint64_t)layers);
}

/* llama.cpp's step for a token whose graph is as it was. */
static void replay_token(void)
{
    launch_graph();
    CHECK(hipStreamSynchronize(stream));
}

/* Its step when an argument has changed, as the length of the context does: it captures the whole graph again. */
static void recapture_token(void)
{
    CHECK(hipGraphDestroy(graphs[0]));
    graphs[0] = capture_layers(1 + ++updates % 2);
    update_to(graphs[0]);
    replay_token();
}

static void verify_recaptured(uint64_t calls)
{
    verify_launches((calls + (calls + 1) / 2) * layers);
}

const struct bench_work program_graph_rows[] = {
    {"layers-launch-100", make_100, launch_graph, drain_device, .verify = verify_graph_launches},
    {"layers-launch-1000", make_1000, launch_graph, drain_device, .verify = verify_graph_launches},
    {"layers-update-100", make_100, update, .verify = verify_update},
    {"layers-update-1000", make_1000, update, .verify = verify_update},
    {"decode-replay", make_100, replay_token, .verify = verify_graph_launches},
    {"decode-update", make_100, recapture_token, .verify = verify_recaptured},
    {0},
};
