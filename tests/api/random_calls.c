/*
 * Several threads throw random valid calls at two GPUs, and every buffer must match a model that does the same work in
 * sequence. In each turn a thread locks a few of the shared buffers, orders one stream behind their last work, queues
 * some more and does that to the model. Meanwhile gates hold up some streams, so that work piles up behind them.
 *
 * The seed fixes each thread's random numbers, but not how the threads interleave. tests/api/endure runs many seeds.
 */
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "kernels.h"
#include "model.h"

enum {
    THREADS = 4,
    TURNS = 300, /* of each thread */
    SLOTS = 24,
    HELD = 4, /* buffers in one turn: two for each branch of a graph */
    SHARED_STREAMS = 3,
    MOST_OPERATIONS = 8,
    MOST_GATES = 2 * THREADS * TURNS,
    TURNS_BEHIND_A_GATE = 20,
    SCRATCH_BYTES = 2048,
};

/* A place for a buffer. Its lock is held for a turn. */
struct slot {
    pthread_mutex_t lock;
    struct buffer buffer;
    unsigned generation; /* counts the buffers that it has had */
    hipEvent_t events[MODEL_DEVICES];
    hipEvent_t last_work; /* one of those, or NULL */
    unsigned last_stream; /* the number of the stream that has that work */
};

struct numbered_stream {
    hipStream_t handle;
    int device;
    unsigned number; /* handles may be used again, and the special ones differ between threads */
};

/* What a graph or a turn does. */
struct script {
    int device;
    struct operation operations[MOST_OPERATIONS + 3]; /* and those of a detour */
    size_t count;
    _Alignas(
        uint32_t) uint8_t scratch[SCRATCH_BYTES]; /* the model of the end of an allocation that it makes and frees */
};

struct player {
    uint32_t random;
    struct numbered_stream own[MODEL_DEVICES], per_thread[MODEL_DEVICES];
    hipStream_t capturing[MODEL_DEVICES][2];
    hipEvent_t branching[MODEL_DEVICES];

    struct slot *held[HELD];
    struct numbered_stream stream;

    /* The last graph is kept, for as long as its buffers are. */
    hipGraphExec_t executable;
    struct script *script;
    struct slot *script_slots[HELD];
    unsigned script_generations[HELD];
    uint32_t script_random;
};

static struct {
    uint32_t seed;
    bool peers;
    size_t large_scratch; /* so large that few graphs fit on a device at once */
    struct slot slots[SLOTS];
    struct numbered_stream streams[MODEL_DEVICES][SHARED_STREAMS + 1]; /* the last is the null stream */
    hipMemPool_t pools[MODEL_DEVICES][2];
    pthread_rwlock_t captures; /* a wait for a whole device is not valid during one */
    atomic_uint stream_count, turns, gate_count;
    atomic_uint *gates; /* pinned */
    atomic_bool over;
} game = {.captures = PTHREAD_RWLOCK_INITIALIZER};

static bool one_in(struct player *player, unsigned cases)
{
    return random_below(&player->random, cases) == 0;
}

/* ---- Gates ---- */

static void wait_at_gate(void *gate)
{
    while (!atomic_load((atomic_uint *)gate))
        usleep(200);
}

static void shut_gate(struct player *player)
{
    atomic_uint *gate = &game.gates[game.gate_count++];
    unsigned kind = random_below(&player->random, 3);
    if (kind == 0)
        OK(launch_wait_for_flag(player->stream.handle, (uint32_t *)gate));
    else if (kind == 1)
        OK(hipStreamWaitValue32(player->stream.handle, gate, 1, hipStreamWaitValueEq, UINT32_MAX));
    else
        OK(hipLaunchHostFunc(player->stream.handle, wait_at_gate, gate));
}

/* Opens the oldest gate when the players have had some turns, or when they all seem to be waiting. */
static void *open_gates(void *unused)
{
    unsigned opened = 0;
    unsigned since = 0;
    while (!game.over || opened < game.gate_count) {
        unsigned before = game.turns;
        usleep(2000);
        if (opened == game.gate_count)
            since = game.turns;
        else if (game.turns == before || game.turns - since > TURNS_BEHIND_A_GATE)
            game.gates[opened++] = 1;
    }
    return unused;
}

/* ---- Streams and order ---- */

static struct numbered_stream numbered(hipStream_t handle, int device)
{
    return (struct numbered_stream){handle, device, ++game.stream_count};
}

static struct numbered_stream make_stream(uint32_t *random, int device)
{
    hipStream_t handle = NULL;
    OK(hipStreamCreateWithPriority(&handle, random_below(random, 4) ? hipStreamNonBlocking : hipStreamDefault,
                                   random_below(random, 4) ? 0 : -1));
    return numbered(handle, device);
}

static void choose_stream(struct player *player, int device)
{
    OK(hipSetDevice(device));
    if (one_in(player, 20)) {
        OK(hipStreamDestroy(player->own[device].handle));
        player->own[device] = make_stream(&player->random, device);
    }
    if (one_in(player, 3))
        player->stream = player->own[device];
    else if (one_in(player, 8))
        player->stream = player->per_thread[device];
    else
        player->stream = game.streams[device][random_below(&player->random, SHARED_STREAMS + one_in(player, 3))];
}

static void wait_on_host(struct player *player, struct slot *slot)
{
    if (slot->last_work && one_in(player, 2))
        OK(hipEventSynchronize(slot->last_work));
    for (hipError_t state; slot->last_work && (state = hipEventQuery(slot->last_work)) != hipSuccess; usleep(100))
        REQUIRE(state == hipErrorNotReady);
    (void)hipGetLastError();
    slot->last_work = NULL;
}

/* A copy that is no node of a graph may read pageable memory at once, so the host waits for that. */
static void follow_last_work(struct player *player, bool for_graph)
{
    for (size_t i = 0; i < HELD; i++) {
        struct slot *slot = player->held[i];
        if ((slot->buffer.kind == BUFFER_PAGEABLE && !for_graph) || one_in(player, 40))
            wait_on_host(player, slot);
        else if (slot->last_work && slot->last_stream != player->stream.number)
            OK(hipStreamWaitEvent(player->stream.handle, slot->last_work, 0));
    }
}

static void end_turn(struct player *player)
{
    for (size_t i = 0; i < HELD; i++) {
        struct slot *slot = player->held[i];
        slot->last_work = slot->events[player->stream.device];
        slot->last_stream = player->stream.number;
        OK(hipEventRecord(slot->last_work, player->stream.handle));
        pthread_mutex_unlock(&slot->lock);
    }
}

/* ---- Graphs ---- */

static void begin_capture(struct player *player, hipStream_t stream)
{
    pthread_rwlock_rdlock(&game.captures);
    OK(hipStreamBeginCapture(stream,
                             one_in(player, 2) ? hipStreamCaptureModeThreadLocal : hipStreamCaptureModeRelaxed));
}

static hipGraph_t end_capture(hipStream_t stream)
{
    hipGraph_t graph = NULL;
    OK(hipStreamEndCapture(stream, &graph));
    pthread_rwlock_unlock(&game.captures);
    return graph;
}

/* Other threads' graphs may fill the device for a while. */
static bool must_try_again(hipError_t error, unsigned *tries)
{
    if (error != hipErrorOutOfMemory || ++*tries == 10000) {
        OK(error);
        return false;
    }
    (void)hipGetLastError();
    usleep(1000);
    return true;
}

static void launch_once(hipGraph_t graph, hipStream_t stream)
{
    hipGraphExec_t executable = NULL;
    OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
    OK(hipGraphDestroy(graph));
    OK(hipGraphLaunch(executable, stream));
    OK(hipGraphExecDestroy(executable));
}

static void wait_for_stream(struct player *player, hipStream_t waiter, hipStream_t other)
{
    OK(hipEventRecord(player->branching[player->stream.device], other));
    OK(hipStreamWaitEvent(waiter, player->branching[player->stream.device], 0));
}

static void add_to_script(struct script *script, struct operation operation, uint32_t salt, hipStream_t stream)
{
    struct operation *kept = &script->operations[script->count++];
    *kept = operation;
    kept->salt += salt;
    operation_submit(kept, stream);
}

static struct script *new_script(void)
{
    struct script *script = calloc(1, sizeof(*script));
    REQUIRE(script);
    at_case_end(free, script);
    return script;
}

static void model_script(const struct script *script)
{
    for (size_t i = 0; i < script->count; i++)
        operation_model(&script->operations[i]);
}

/* Takes data from one buffer to another through the end of a temporary allocation. */
static void add_detour(struct player *player, struct script *script, uint32_t *random, uint32_t salt, size_t size,
                       hipStream_t stream)
{
    int device = player->stream.device;
    uint8_t *allocation = NULL;
    for (unsigned tries = 0; must_try_again(hipMallocAsync((void **)&allocation, size, stream), &tries);)
        ;
    uint8_t *end = allocation + size - SCRATCH_BYTES;
    struct buffer scratch = {BUFFER_POOL, device, end, end, 1U << device, SCRATCH_BYTES, script->scratch};
    add_to_script(script, operation_plan_clearing(random, &scratch), salt, stream);
    add_to_script(script, operation_plan(random, device, &scratch, &player->held[0]->buffer), salt, stream);
    if (stream == player->stream.handle && one_in(player, 4))
        shut_gate(player);
    add_to_script(script, operation_plan(random, device, &player->held[3]->buffer, &scratch), salt, stream);
    OK(hipFreeAsync(allocation, stream));
}

/* The same `script_random` gives the same shape, with other values. */
static hipGraph_t capture_script(struct player *player)
{
    struct script *script = player->script = new_script();
    uint32_t random = player->script_random;
    uint32_t salt = next_random(&player->random);
    int device = script->device = player->stream.device;
    const hipStream_t *streams = player->capturing[device];

    begin_capture(player, streams[0]);
    wait_for_stream(player, streams[1], streams[0]);
    for (size_t i = 0; i < 4; i++) {
        size_t to = i % 2 * 2 + random_below(&random, 2);
        add_to_script(script, operation_plan(&random, device, &player->held[to]->buffer, &player->held[to ^ 1]->buffer),
                      salt, streams[i % 2]);
    }
    wait_for_stream(player, streams[0], streams[1]);

    if (random_below(&random, 3)) {
        size_t size = random_below(&random, 5) ? SCRATCH_BYTES + 512 * random_below(&random, 300) : game.large_scratch;
        add_detour(player, script, &random, salt, size, streams[0]);
    }
    return end_capture(streams[0]);
}

static void launch_script(struct player *player)
{
    OK(hipGraphLaunch(player->executable, player->stream.handle));
    model_script(player->script);
}

static void play_new_graph(struct player *player)
{
    if (player->executable)
        OK(hipGraphExecDestroy(player->executable));
    player->script_random = next_random(&player->random) | 1;
    for (size_t i = 0; i < HELD; i++) {
        player->script_slots[i] = player->held[i];
        player->script_generations[i] = player->held[i]->generation;
    }
    hipGraph_t graph = capture_script(player);
    OK(hipGraphInstantiateWithFlags(&player->executable, graph, 0));
    OK(hipGraphDestroy(graph));
    if (one_in(player, 4))
        OK(hipGraphUpload(player->executable, player->stream.handle));
    launch_script(player);
}

/* It goes on from the last launch with no event, since the launches of one executable graph follow each other. */
static void play_graph_again(struct player *player)
{
    int device = player->script->device;
    if (one_in(player, 3)) {
        hipGraph_t graph = capture_script(player);
        OK(hipGraphExecUpdate(player->executable, graph, &(hipGraphNode_t){0}, &(hipGraphExecUpdateResult){0}));
        OK(hipGraphDestroy(graph));
    }
    launch_script(player);
    if (one_in(player, 2)) {
        choose_stream(player, device);
        launch_script(player);
    }
}

/* ---- Buffers ---- */

static void allocate_on_device(struct player *player, struct buffer *buffer)
{
    void **address = (void **)&buffer->address;
    hipStream_t stream = player->stream.handle;
    unsigned pool = random_below(&player->random, 2);
    unsigned tries = 0;
    bool shared = buffer->kind == BUFFER_MANAGED;
    if (buffer->kind == BUFFER_DEVICE) {
        while (must_try_again(hipMalloc(address, buffer->size), &tries))
            ;
        shared = game.peers;
    } else if (buffer->kind == BUFFER_POOL) {
        while (must_try_again(hipMallocFromPoolAsync(address, buffer->size, game.pools[buffer->device][pool], stream),
                              &tries))
            ;
        shared = game.peers && pool;
    } else if (buffer->kind == BUFFER_GRAPH) {
        hipStream_t capturing = player->capturing[buffer->device][0];
        begin_capture(player, capturing);
        OK(hipMallocFromPoolAsync(address, buffer->size, game.pools[buffer->device][pool], capturing));
        launch_once(end_capture(capturing), stream);
        shared = game.peers && pool;
    } else {
        OK(hipMallocManaged(address, buffer->size, hipMemAttachGlobal));
    }
    buffer->in_kernels = buffer->address;
    buffer->reached_by = shared ? 3 : 1U << buffer->device;
}

static void fill_slot(struct player *player, struct slot *slot)
{
    static const size_t sizes[] = {KIB, KIB, 4 * KIB, 4 * KIB, 48 * KIB, 48 * KIB, 48 * KIB, 1200 * KIB};
    unsigned kind = random_below(&player->random, BUFFER_KINDS + 6);
    struct buffer *buffer = &slot->buffer;
    *buffer = (struct buffer){
        .kind = (enum buffer_kind)(kind < BUFFER_KINDS ? kind : kind % 2),
        .device = player->stream.device,
        .size = sizes[random_below(&player->random, COUNT_OF(sizes))] +
                sizeof(uint32_t) * random_below(&player->random, 64),
    };
    buffer->model = malloc(buffer->size);
    REQUIRE(buffer->model);
    slot->generation++;
    if (buffer_is_on_host(buffer))
        buffer_allocate_on_host(buffer);
    else
        allocate_on_device(player, buffer);

    if (buffer->size < MIB && !buffer_is_on_host(buffer) && one_in(player, 2)) {
        struct operation clearing = operation_plan_clearing(&player->random, buffer);
        operation_submit(&clearing, player->stream.handle);
        operation_model(&clearing);
        return;
    }
    uint32_t word = next_random(&player->random);
    for (size_t i = 0; i < buffer->size; i++)
        buffer->model[i] = (uint8_t)((word = word * 1664525U + 1013904223U) >> 24);
    if (buffer_is_on_host(buffer))
        memcpy(buffer->address, buffer->model, buffer->size);
    else
        OK(hipMemcpyAsync(buffer->address, buffer->model, buffer->size, hipMemcpyHostToDevice, player->stream.handle));
}

/* The turn's stream has the buffer's last work. */
static void empty_slot(struct player *player, struct slot *slot)
{
    struct buffer *buffer = &slot->buffer;
    hipStream_t stream = player->stream.handle;
    free(buffer->model);
    if (buffer->kind == BUFFER_GRAPH && one_in(player, 3)) {
        hipStream_t capturing = player->capturing[player->stream.device][0];
        begin_capture(player, capturing);
        OK(hipFreeAsync(buffer->address, capturing));
        launch_once(end_capture(capturing), stream);
        return;
    }
    if ((buffer->kind == BUFFER_POOL || buffer->kind == BUFFER_GRAPH) && !one_in(player, 8)) {
        OK(hipFreeAsync(buffer->address, stream));
        return;
    }

    /* hipFree itself waits for the work of the memory's own device. */
    if (buffer->kind != BUFFER_DEVICE || buffer->device != player->stream.device)
        OK(hipStreamSynchronize(stream));
    buffer_free(buffer);
}

/* The turn's stream has the buffer's last work. */
static void compare(struct player *player, const struct buffer *buffer)
{
    bool directly = buffer_is_on_host(buffer) && one_in(player, 2);
    uint8_t *seen = directly ? buffer->address : malloc(buffer->size);
    REQUIRE(seen);
    if (!directly)
        OK(hipMemcpyAsync(seen, buffer->address, buffer->size, hipMemcpyDefault, player->stream.handle));
    OK(hipStreamSynchronize(player->stream.handle));
    if (!CHECK_BYTES(seen, buffer->model, buffer->size)) {
        fprintf(stderr, "seed %u, turn %u: a buffer of kind %d, with %zu bytes, made on device %d\n", game.seed,
                game.turns, (int)buffer->kind, buffer->size, buffer->device);
        game.over = true;
    }
    if (!directly)
        free(seen);
}

/* ---- Turns ---- */

static void play_operations(struct player *player)
{
    struct script *script = new_script();
    for (size_t count = 1 + random_below(&player->random, MOST_OPERATIONS); count--;) {
        size_t place = random_below(&player->random, HELD);
        const struct buffer *to = &player->held[place]->buffer;
        const struct buffer *from = &player->held[(place + 1 + random_below(&player->random, HELD - 1)) % HELD]->buffer;
        struct operation operation = operation_plan(&player->random, player->stream.device, to, from);
        add_to_script(script, operation, 0, player->stream.handle);
        /* A later copy would not wait for a host function before it reads pageable memory. */
        if (operation.kind == OPERATION_HOST_FUNCTION && to->kind == BUFFER_PAGEABLE)
            OK(hipStreamSynchronize(player->stream.handle));
    }
    if (one_in(player, 2))
        add_detour(player, script, &player->random, 0, SCRATCH_BYTES, player->stream.handle);
    model_script(script);
}

static void tidy_up(struct player *player)
{
    int device = player->stream.device;
    if (one_in(player, 10))
        OK(hipDeviceGraphMemTrim(device));
    if (one_in(player, 10))
        OK(hipMemPoolTrimTo(game.pools[device][random_below(&player->random, 2)], 0));
    if (one_in(player, 60) && pthread_rwlock_trywrlock(&game.captures) == 0) {
        SUCCEEDS(hipDeviceSynchronize());
        pthread_rwlock_unlock(&game.captures);
    }
}

static void hold_any_slots(struct player *player)
{
    for (size_t count = 0; count < HELD;) {
        player->held[count] = &game.slots[random_below(&player->random, SLOTS)];
        count += pthread_mutex_trylock(&player->held[count]->lock) == 0;
    }
}

static bool hold_slots_of_graph(struct player *player)
{
    size_t count = 0;
    bool unchanged = player->executable != NULL;
    for (; unchanged && count < HELD && pthread_mutex_trylock(&player->script_slots[count]->lock) == 0; count++) {
        player->held[count] = player->script_slots[count];
        unchanged = player->held[count]->generation == player->script_generations[count];
    }
    if (unchanged && count == HELD)
        return true;
    while (count)
        pthread_mutex_unlock(&player->held[--count]->lock);
    return false;
}

static void play_turn(struct player *player)
{
    bool again = one_in(player, 3) && hold_slots_of_graph(player);
    bool graph = again || one_in(player, 5);
    if (!again)
        hold_any_slots(player);
    choose_stream(player, again ? player->script->device : (int)random_below(&player->random, MODEL_DEVICES));
    if (one_in(player, 12))
        shut_gate(player);
    follow_last_work(player, graph);

    if (again) {
        play_graph_again(player);
    } else if (graph) {
        play_new_graph(player);
    } else {
        play_operations(player);
        if (one_in(player, 5))
            compare(player, &player->held[0]->buffer);
        if (one_in(player, 3)) {
            empty_slot(player, player->held[1]);
            fill_slot(player, player->held[1]);
        }
    }
    end_turn(player);
    tidy_up(player);
    game.turns++;
}

static struct player make_player(uint32_t number)
{
    struct player player = {.random = (game.seed * (THREADS + 1) + number) * 2654435761U | 1};
    for (int device = 0; device < MODEL_DEVICES; device++) {
        OK(hipSetDevice(device));
        player.own[device] = make_stream(&player.random, device);
        player.per_thread[device] = numbered(hipStreamPerThread, device);
        player.capturing[device][0] = new_stream(hipStreamNonBlocking);
        player.capturing[device][1] = new_stream(hipStreamNonBlocking);
        player.branching[device] = new_event(hipEventDisableTiming);
    }
    return player;
}

static void play(int index, void *unused)
{
    struct player player = make_player((uint32_t)index + 1);
    (void)unused;
    for (int turn = 0; turn < TURNS && !game.over; turn++)
        play_turn(&player);
}

static void set_up_device(struct player *player, int device)
{
    OK(hipSetDevice(device));
    for (size_t i = 0; i < SHARED_STREAMS; i++)
        game.streams[device][i] = make_stream(&player->random, device);
    game.streams[device][SHARED_STREAMS] = numbered(NULL, device);
    for (size_t i = 0; i < SLOTS; i++)
        game.slots[i].events[device] = new_event(i % 3 ? hipEventDisableTiming : hipEventDefault);

    /* The second pool keeps its memory, and is open to the other device. */
    hipMemPool_t *pools = game.pools[device];
    OK(hipDeviceGetDefaultMemPool(&pools[0], device));
    OK(hipMemPoolCreate(&pools[1], &(hipMemPoolProps){.allocType = hipMemAllocationTypePinned,
                                                      .location = {hipMemLocationTypeDevice, device}}));
    OK(hipMemPoolSetAttribute(pools[1], hipMemPoolAttrReleaseThreshold, &(uint64_t){UINT64_MAX}));
    if (!game.peers)
        return;
    OK(hipDeviceEnablePeerAccess(1 - device, 0));
    OK(hipMemPoolSetAccess(
        pools[1], &(hipMemAccessDesc){{hipMemLocationTypeDevice, 1 - device}, hipMemAccessFlagsProtReadWrite}, 1));
}

/* Gives each slot a turn of its own, on the player's stream of one of the devices. */
static void visit_slots(struct player *player, void (*visit)(struct player *player, struct slot *slot))
{
    for (size_t i = 0; i < SLOTS; i++) {
        player->stream = player->own[i % MODEL_DEVICES];
        OK(hipSetDevice(player->stream.device));
        wait_on_host(player, &game.slots[i]);
        visit(player, &game.slots[i]);
        OK(hipStreamSynchronize(player->stream.handle));
    }
}

static void compare_and_empty(struct player *player, struct slot *slot)
{
    compare(player, &slot->buffer);
    empty_slot(player, slot);
}

CHILD(random_calls)
{
    int reaches[MODEL_DEVICES] = {0};
    size_t total = 0;
    parent_receive(&game.seed, sizeof(game.seed));
    OK(hipDeviceCanAccessPeer(&reaches[0], 0, 1));
    OK(hipDeviceCanAccessPeer(&reaches[1], 1, 0));
    OK(hipMemGetInfo(&(size_t){0}, &total));
    game.peers = reaches[0] && reaches[1] && game.seed % 3;
    game.large_scratch = total < GIB ? total * 3 / 8 / MIB * MIB : 32 * MIB;
    game.gates = pinned_buffer(MOST_GATES * sizeof(*game.gates));

    struct player player = make_player(0);
    for (int device = 0; device < MODEL_DEVICES; device++)
        set_up_device(&player, device);
    for (size_t i = 0; i < SLOTS; i++)
        pthread_mutex_init(&game.slots[i].lock, NULL);
    visit_slots(&player, fill_slot);

    pthread_t opener;
    REQUIRE(pthread_create(&opener, NULL, open_gates, NULL) == 0);
    run_threads(play, THREADS, NULL);
    game.over = true;
    pthread_join(opener, NULL);
    REQUIRE(game.turns == THREADS * TURNS);
    visit_slots(&player, compare_and_empty);
}

/* A virtual GPU gets so little memory that graphs have to take it from each other. */
CASE(random_calls_of_several_threads_on_two_gpus_match_a_model, "hipLaunchKernel hipMemcpyAsync hipGraphLaunch",
     TWO_GPUS | LIBHIP_ONLY)
{
    uint32_t seed = suite_seed();
    struct child *child = child_start("random_calls", "VGPU_VRAM=64M", NULL);
    child_send(child, &seed, sizeof(seed));
    child_finish(child);
}
