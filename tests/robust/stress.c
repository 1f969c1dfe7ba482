/* Threads mix all the activities, and work on shared objects that they also destroy under each other. */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>

#include "actor.h"

enum {
    THREADS = 32,
    SHARED = 4,
    RACES = 40,
    LOOKUP_TURNS = 2000,
    MAX_DEVICES = 8
};

/* One set for each device. */
static struct shared {
    hipStream_t streams[SHARED];
    hipEvent_t events[SHARED];
    hipGraphExec_t executable; /* adds 1 */
    uint32_t *words;
    atomic_uint sum; /* of all that was added to them */
} shared[MAX_DEVICES];

static int devices;
static uint32_t seed;
static unsigned turns;
static atomic_uint failures;
static pthread_barrier_t barrier;

static struct shared *shared_here(void)
{
    int device = 0;
    (void)hipGetDevice(&device);
    return &shared[device];
}

static hipError_t make_shared(struct actor *actor)
{
    struct shared *set = shared_here();
    hipGraph_t graph = NULL;
    TRY(hipMalloc((void **)&set->words, WORDS * sizeof(uint32_t)));
    TRY(hipMemset(set->words, 0, WORDS * sizeof(uint32_t)));
    for (int i = 0; i < SHARED; i++) {
        TRY(hipStreamCreateWithFlags(&set->streams[i], i % 2 ? hipStreamNonBlocking : hipStreamDefault));
        TRY(hipEventCreate(&set->events[i]));
    }
    TRY(hipDeviceSynchronize());
    TRY(hipStreamBeginCapture(set->streams[1], hipStreamCaptureModeRelaxed));
    STEP(launch_add(actor, set->streams[1], set->words, 1));
    TRY(hipStreamEndCapture(set->streams[1], &graph));
    TRY(hipGraphInstantiateWithFlags(&set->executable, graph, 0));
    TRY(hipGraphDestroy(graph));
    return hipSuccess;
}

static void do_nothing(void *unused)
{
    (void)unused;
}

static hipError_t allow_not_ready(hipError_t error)
{
    return error == hipErrorNotReady ? hipSuccess : error;
}

/* These errors are expected: a call that waits for the whole device fails during a capture, and invalidates it. */
static bool is_spoilt_capture(hipError_t error)
{
    return error == hipErrorStreamCaptureUnsupported || error == hipErrorStreamCaptureInvalidated;
}

static hipError_t use_shared_once(struct actor *actor, struct shared *set)
{
    hipStream_t stream = actor_random(actor) % 8 ? set->streams[actor_random(actor) % SHARED] : NULL;
    hipEvent_t event = set->events[actor_random(actor) % SHARED];
    uint32_t amount = actor_random(actor) % 1000;
    void *block = NULL;
    switch (actor_random(actor) % 12) {
    case 0:
        TRY(hipEventRecord(event, stream));
        break;
    case 1:
        TRY(hipStreamWaitEvent(stream, event, 0));
        break;
    case 2:
        TRY(allow_not_ready(amount % 2 ? hipEventQuery(event) : hipStreamQuery(stream)));
        break;
    case 3:
        TRY(amount % 2 ? hipEventSynchronize(event) : hipStreamSynchronize(stream));
        break;
    case 4:
        TRY(hipGraphLaunch(set->executable, stream));
        set->sum++;
        break;
    case 5:
        TRY(hipLaunchHostFunc(stream, do_nothing, NULL));
        break;
    case 6:
        TRY(hipMallocAsync(&block, amount + 1, stream));
        TRY(hipMemsetAsync(block, 1, amount + 1, stream));
        TRY(hipFreeAsync(block, stream));
        break;
    default:
        STEP(launch_add(actor, stream, set->words, amount));
        set->sum += amount;
    }
    return hipSuccess;
}

static hipError_t use_shared(struct actor *actor)
{
    for (int i = 0; i < 30; i++)
        STEP(use_shared_once(actor, shared_here()));
    if (actor_random(actor) % 8 == 0)
        TRY(hipDeviceSynchronize());
    return hipSuccess;
}

static hipError_t check_shared(struct actor *actor)
{
    TRY(hipDeviceSynchronize());
    return expect_words(actor, NULL, shared_here()->words, shared_here()->sum);
}

static void run(const struct activity *activity, struct actor *actor)
{
    hipError_t error = activity_run(activity, actor);
    if (!is_spoilt_capture(error) && !activity_check(activity, actor, error))
        failures++;
}

/* The objects of a race. Every thread uses them, and then every thread tries to destroy them. */
static struct {
    hipStream_t stream;
    hipEvent_t event;
    hipGraphExec_t executable;
    void *memory;
    atomic_uint destructions;
} prize;

static hipError_t make_prize(struct actor *actor)
{
    hipGraph_t graph = NULL;
    TRY(hipStreamCreateWithFlags(&prize.stream, actor_random(actor) % 2 ? hipStreamNonBlocking : hipStreamDefault));
    TRY(hipEventCreate(&prize.event));
    TRY(hipMalloc(&prize.memory, 1));
    TRY(hipStreamBeginCapture(prize.stream, hipStreamCaptureModeRelaxed));
    STEP(launch_add(actor, prize.stream, shared[0].words, 1));
    TRY(hipStreamEndCapture(prize.stream, &graph));
    TRY(hipGraphInstantiateWithFlags(&prize.executable, graph, 0));
    TRY(hipGraphDestroy(graph));
    prize.destructions = 0;
    return hipSuccess;
}

static hipError_t allow_stale(hipError_t error)
{
    bool stale = error == hipErrorContextIsDestroyed || error == hipErrorInvalidHandle || error == hipErrorInvalidValue;
    return stale ? hipSuccess : error;
}

static hipError_t race_for_prize(struct actor *actor)
{
    for (uint32_t i = actor_random(actor) % 4 + 1; i--;) {
        hipError_t launched = launch_add(actor, prize.stream, shared[0].words, 7);
        shared[0].sum += launched == hipSuccess ? 7 : 0;
        TRY(allow_stale(launched));
        TRY(allow_stale(hipEventRecord(prize.event, prize.stream)));
        TRY(allow_stale(hipStreamWaitEvent(prize.stream, shared[0].events[0], 0)));
        TRY(allow_stale(hipLaunchHostFunc(prize.stream, do_nothing, NULL)));
        launched = hipGraphLaunch(prize.executable, shared[0].streams[1]);
        shared[0].sum += launched == hipSuccess;
        TRY(allow_stale(launched));
        TRY(allow_stale(actor_random(actor) % 2 ? hipStreamSynchronize(prize.stream)
                                                : hipEventSynchronize(prize.event)));
    }
    prize.destructions += hipStreamDestroy(prize.stream) == hipSuccess;
    prize.destructions += hipEventDestroy(prize.event) == hipSuccess;
    prize.destructions += hipGraphExecDestroy(prize.executable) == hipSuccess;
    prize.destructions += hipFree(prize.memory) == hipSuccess;
    return hipSuccess;
}

static hipError_t check_prize(struct actor *actor)
{
    EXPECT(prize.destructions == 4);
    return hipSuccess;
}

/* Lookups take no lock, so each thread looks for its own blocks while the others add and remove theirs. */
static hipError_t look_up_among_changes(struct actor *actor)
{
    void *blocks[16] = {0};
    hipStream_t stream = NULL;
    STEP(make_stream(actor, hipStreamNonBlocking, &stream));
    for (size_t turn = 0; turn < LOOKUP_TURNS; turn++) {
        void **block = &blocks[turn % COUNT_OF(blocks)];
        if (*block)
            TRY(hipFreeAsync(*block, stream));
        TRY(hipMallocAsync(block, 1, stream));
        for (size_t i = 0; i < COUNT_OF(blocks) && blocks[i]; i++) {
            hipPointerAttribute_t found;
            TRY(hipPointerGetAttributes(&found, blocks[i]));
            EXPECT(found.type == hipMemoryTypeDevice && found.devicePointer == blocks[i]);
        }
    }
    for (size_t i = 0; i < COUNT_OF(blocks); i++)
        TRY(hipFreeAsync(blocks[i], stream));
    return hipSuccess;
}

static void meet_and_let_one_run(const struct activity *activity, struct actor *actor)
{
    if (pthread_barrier_wait(&barrier) != 0)
        run(activity, actor);
    pthread_barrier_wait(&barrier);
}

static void *act(void *data)
{
    struct actor *actor = data;
    for (unsigned turn = 0; turn < turns && !failures; turn++) {
        (void)hipSetDevice((int)(actor_random(actor) % (unsigned)devices));
        run(activity_at(actor_random(actor) % activity_count()), actor);
        run(&(struct activity){"shared objects", use_shared, 1}, actor);
    }
    (void)hipSetDevice(0);
    pthread_barrier_wait(&barrier);
    run(&(struct activity){"lookups among changes", look_up_among_changes, 1}, actor);
    for (int race = 0; race < RACES; race++) {
        meet_and_let_one_run(&(struct activity){"preparing a race", make_prize, 1}, actor);
        run(&(struct activity){"a race", race_for_prize, 1}, actor);
        meet_and_let_one_run(&(struct activity){"the end of a race", check_prize, 1}, actor);
    }
    return NULL;
}

static void run_on_each_device(const struct activity *activity)
{
    for (int device = 0; device < devices && hipSetDevice(device) == hipSuccess; device++)
        run(activity, &(struct actor){0});
}

TEST_CASE(threads_mix_all_activities)
{
    REQUIRE(hipGetDeviceCount(&devices) == hipSuccess);
    devices = devices < MAX_DEVICES ? devices : MAX_DEVICES;
    run_on_each_device(&(struct activity){"making shared objects", make_shared, 1});

    static struct actor actors[THREADS];
    pthread_t threads[THREADS];
    unsigned long long calls = 0;
    pthread_barrier_init(&barrier, NULL, THREADS);
    for (uint32_t i = 0; i < THREADS; i++) {
        actors[i].random = (seed * THREADS + i) * 2654435761U;
        REQUIRE(pthread_create(&threads[i], NULL, act, &actors[i]) == 0);
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        calls += actors[i].calls;
    }
    run_on_each_device(&(struct activity){"the shared sum", check_shared, 1});
    printf("seed %u: %d threads made %llu calls\n", seed, THREADS, calls);
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("Usage: stress SEED TURNS\n", stderr);
        return EXIT_MISUSED;
    }
    seed = (uint32_t)harness_number("SEED", argv[1]);
    turns = (unsigned)harness_number("TURNS", argv[2]);
    return harness_main(&(struct suite){.name = "stress"}, 1, (char *[]){argv[0], NULL});
}
