/*
 * Graphs whose allocations each fit on the device, though not all at once. Each case runs in a process of its own, in
 * which a virtual GPU has little memory. Sizes are in hundredths of what is free, so a real GPU is filled as well.
 */
#include "graphs.h"

enum {
    PROBES = 5, /* words that are written and read back, from an allocation's start to its end */
    GRAPHS = 5,
};

#define SMALL_DEVICE_CASE(name)                                                                                        \
    static void name(void);                                                                                            \
    CHILD(name)                                                                                                        \
    {                                                                                                                  \
        prepare_device();                                                                                              \
        name();                                                                                                        \
    }                                                                                                                  \
    CASE(name, "hipGraphLaunch", LIBHIP_ONLY | CONCURRENT)                                                             \
    {                                                                                                                  \
        child_finish(child_start(#name, "VGPU_VRAM=128M", NULL));                                                      \
    }                                                                                                                  \
    static void name(void)

static size_t hundredth;
static hipStream_t capturing;

static void prepare_device(void)
{
    size_t available = 0;
    size_t total = 0;
    capturing = new_stream(hipStreamNonBlocking);
    OK(launch_fill(capturing, device_buffer(4), 0, 1));
    OK(hipStreamSynchronize(capturing));
    OK(hipMemGetInfo(&available, &total));
    hundredth = available / 100 / 4096 * 4096;
}

/* A graph that writes its number into each allocation, and adds what it reads back to `sum`. */
struct job {
    hipGraphExec_t executable;
    uint32_t number;
    uint32_t *sum;
    unsigned reads; /* in one launch */
    unsigned launches;
};

static struct job begin_job(uint32_t number)
{
    struct job job = {.number = number, .sum = device_buffer(sizeof(uint32_t))};
    OK(hipStreamBeginCapture(capturing, hipStreamCaptureModeGlobal));
    return job;
}

static uint32_t *probe(uint32_t *memory, size_t hundredths, size_t index)
{
    return memory + (hundredths * hundredth / sizeof(uint32_t) - 1) * index / (PROBES - 1);
}

static uint32_t *allocate_and_write(const struct job *job, size_t hundredths)
{
    uint32_t *memory = NULL;
    OK(hipMallocAsync((void **)&memory, hundredths * hundredth, capturing));
    for (size_t i = 0; i < PROBES; i++)
        OK(launch_fill(capturing, probe(memory, hundredths, i), job->number, 1));
    return memory;
}

static void read_and_free(struct job *job, uint32_t *memory, size_t hundredths)
{
    for (size_t i = 0; i < PROBES; i++, job->reads++)
        OK(launch_step(capturing, job->sum, probe(memory, hundredths, i), 0, 1));
    OK(hipFreeAsync(memory, capturing));
}

static void end_job(struct job *job)
{
    job->executable = instantiated(captured(capturing));
}

static struct job make_job(uint32_t number, size_t hundredths)
{
    struct job job = begin_job(number);
    read_and_free(&job, allocate_and_write(&job, hundredths), hundredths);
    end_job(&job);
    return job;
}

static void launch_job(struct job *job, hipStream_t stream)
{
    OK(hipGraphLaunch(job->executable, stream));
    job->launches++;
}

static void check_jobs(const struct job *jobs, size_t count)
{
    OK(hipDeviceSynchronize());
    for (const struct job *job = jobs; job != jobs + count; job++) {
        uint32_t expected = 0;
        for (unsigned i = 0; i < job->launches * job->reads; i++)
            expected = STEP(expected, job->number, 0);
        CHECK_EQUAL(device_word(job->sum), expected);
    }
}

static size_t reserved_hundredths(hipGraphMemAttributeType which)
{
    return graph_memory(which) / hundredth;
}

SMALL_DEVICE_CASE(graphs_that_each_fit_run_in_turn)
{
    static const size_t sizes[GRAPHS] = {25, 33, 50, 80, 40};
    struct job jobs[GRAPHS];
    for (uint32_t i = 0; i < GRAPHS; i++)
        jobs[i] = make_job(i + 1, sizes[i]);
    CHECK_EQUAL(graph_memory(hipGraphMemAttrReservedMemHigh), 0);

    for (size_t i = 0; i < 2 * COUNT_OF(jobs); i++) {
        launch_job(&jobs[i % GRAPHS], capturing);
        OK(hipStreamSynchronize(capturing));
    }
    check_jobs(jobs, GRAPHS);
    CHECK(reserved_hundredths(hipGraphMemAttrReservedMemCurrent) >= 40);
    CHECK(reserved_hundredths(hipGraphMemAttrReservedMemHigh) < 90);
    OK(hipDeviceGraphMemTrim(0));
    CHECK_EQUAL(graph_memory(hipGraphMemAttrReservedMemCurrent), 0);
}

SMALL_DEVICE_CASE(graphs_that_each_fit_queue_behind_a_gate)
{
    static const size_t sizes[GRAPHS] = {80, 30, 75, 45, 60};
    struct job jobs[GRAPHS];
    for (uint32_t i = 0; i < GRAPHS; i++)
        jobs[i] = make_job(i + 1, sizes[i]);
    hipStream_t streams[] = {new_stream(hipStreamNonBlocking), new_stream(hipStreamNonBlocking)};
    struct gate *gate = gate_shut(streams[0]);
    for (size_t i = 0; i < 2 * COUNT_OF(jobs); i++)
        launch_job(&jobs[i % GRAPHS], streams[i / 3 % 2]);
    gate_open(gate);
    check_jobs(jobs, GRAPHS);
}

SMALL_DEVICE_CASE(graphs_that_run_at_once_share_no_memory)
{
    /* The first is held up between its writes and its reads, while the others run and the device is trimmed. */
    uint32_t *flag = pinned_buffer(sizeof(*flag));
    struct job jobs[GRAPHS] = {begin_job(1)};
    uint32_t *memory = allocate_and_write(&jobs[0], 40);
    OK(launch_wait_for_flag(capturing, flag));
    read_and_free(&jobs[0], memory, 40);
    end_job(&jobs[0]);
    for (uint32_t i = 1; i < GRAPHS; i++)
        jobs[i] = make_job(i + 1, 40);

    hipStream_t other = new_stream(hipStreamNonBlocking);
    launch_job(&jobs[0], new_stream(hipStreamNonBlocking));
    for (size_t i = 1; i < GRAPHS; i++)
        launch_job(&jobs[i], other);
    OK(hipStreamSynchronize(other));
    OK(hipDeviceGraphMemTrim(0));
    CHECK(reserved_hundredths(hipGraphMemAttrReservedMemCurrent) >= 40);
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
    check_jobs(jobs, GRAPHS);
}

SMALL_DEVICE_CASE(allocations_that_outlive_their_graphs_take_turns)
{
    struct job jobs[GRAPHS];
    uint32_t *memory[GRAPHS];
    for (uint32_t i = 0; i < GRAPHS; i++) {
        jobs[i] = begin_job(i + 1);
        memory[i] = allocate_and_write(&jobs[i], 40);
        end_job(&jobs[i]);
    }
    /* Any two may be live at once, and a third is refused until one is freed. */
    launch_job(&jobs[0], capturing);
    for (size_t i = 1; i < GRAPHS; i++) {
        launch_job(&jobs[i], capturing);
        FAILS(hipGraphLaunch(jobs[(i + 1) % GRAPHS].executable, capturing), hipErrorOutOfMemory);
        read_and_free(&jobs[i - 1], memory[i - 1], 40);
    }
    check_jobs(jobs, GRAPHS);
    OK(hipDeviceGraphMemTrim(0));
    CHECK_EQUAL(device_word(probe(memory[GRAPHS - 1], 40, PROBES - 1)), GRAPHS);
}

SMALL_DEVICE_CASE(allocations_of_one_graph_take_turns_whatever_their_sizes)
{
    struct job job = begin_job(7);
    for (size_t size = 20; size <= 80; size += 20)
        read_and_free(&job, allocate_and_write(&job, size), size);
    uint32_t *parts[8];
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        parts[i] = allocate_and_write(&job, 10);
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        read_and_free(&job, parts[i * 3 % COUNT_OF(parts)], 10);
    read_and_free(&job, allocate_and_write(&job, 80), 80);
    end_job(&job);
    launch_job(&job, capturing);
    check_jobs(&job, 1);
}

SMALL_DEVICE_CASE(graphs_pools_and_malloc_take_each_others_idle_memory)
{
    struct job job = make_job(1, 70);
    hipMemPool_t pool = NULL;
    void *memory = NULL;
    OK(hipDeviceGetDefaultMemPool(&pool, 0));
    OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &(uint64_t){UINT64_MAX}));

    /* Each of the three follows each of the others. */
    for (const char *turn = "gmpgpmg"; *turn; turn++) {
        if (*turn == 'g') {
            launch_job(&job, capturing);
        } else if (*turn == 'm') {
            OK(hipMalloc(&memory, 70 * hundredth));
            FAILS(hipGraphLaunch(job.executable, capturing), hipErrorOutOfMemory);
            OK(hipFree(memory));
        } else {
            OK(hipMallocAsync(&memory, 70 * hundredth, capturing));
            OK(hipFreeAsync(memory, capturing));
        }
        OK(hipStreamSynchronize(capturing));
    }
    check_jobs(&job, 1);
}

SMALL_DEVICE_CASE(pool_allocations_that_each_fit_take_turns_on_a_busy_stream)
{
    uint32_t *sum = device_buffer(sizeof(uint32_t));
    uint32_t expected = 0;
    gate_open_soon(gate_shut(capturing));
    for (uint32_t size = 40; size <= 80; size += 20) {
        uint32_t *memory = NULL;
        OK(hipMallocAsync((void **)&memory, size * hundredth, capturing));
        OK(launch_fill(capturing, probe(memory, size, PROBES - 1), size, 1));
        OK(launch_step(capturing, sum, probe(memory, size, PROBES - 1), 0, 1));
        OK(hipFreeAsync(memory, capturing));
        expected = STEP(expected, size, 0);
    }
    OK(hipStreamSynchronize(capturing));
    CHECK_EQUAL(device_word(sum), expected);
}

/* Queues writes all over a new block of the default pool, and reads of them that count for the job. */
static uint32_t *use_block(struct job *job, size_t hundredths, hipStream_t stream)
{
    uint32_t *memory = NULL;
    OK(hipMallocAsync((void **)&memory, hundredths * hundredth, stream));
    for (size_t i = 0; i < PROBES; i++)
        OK(launch_fill(stream, probe(memory, hundredths, i), job->number, 1));
    for (size_t i = 0; i < PROBES; i++, job->reads++)
        OK(launch_step(stream, job->sum, probe(memory, hundredths, i), 0, 1));
    return memory;
}

static struct job pool_job(uint32_t number)
{
    return (struct job){.number = number, .sum = device_buffer(sizeof(uint32_t)), .launches = 1};
}

/* All the blocks are cut from the memory of the first, and one of them stays allocated. */
SMALL_DEVICE_CASE(pool_joins_neighbours_that_two_blocked_streams_have_freed)
{
    struct job jobs[] = {pool_job(1), pool_job(2), pool_job(3), pool_job(4)};
    hipStream_t streams[] = {new_stream(hipStreamNonBlocking), new_stream(hipStreamNonBlocking)};
    uint32_t *blocks[2];
    OK(hipMallocAsync((void **)&blocks[0], 90 * hundredth, capturing));
    OK(hipFreeAsync(blocks[0], capturing));
    const uint32_t *kept = use_block(&jobs[3], 5, capturing);
    struct gate *gates[] = {gate_shut(streams[0]), gate_shut(streams[1])};
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        blocks[i] = use_block(&jobs[i], 40, streams[i]);
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        OK(hipFreeAsync(blocks[i], streams[i]));
    use_block(&jobs[2], 80, capturing);
    gate_open(gates[0]);
    OK(hipStreamSynchronize(streams[0]));
    pause_briefly();
    FAILS(hipStreamQuery(capturing), hipErrorNotReady);
    gate_open(gates[1]);
    check_jobs(jobs, COUNT_OF(jobs));
    CHECK_EQUAL(device_word(kept), 4);
}
