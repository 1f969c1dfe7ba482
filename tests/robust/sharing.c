/*
 * Threads on separate queues keep off each other's cache lines, and so off each other's locks. `sanitize sharing` has
 * the compiler report each load and store of the library to the hooks here. ROCr's own are not seen.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

#include "actor.h"

enum {
    LINE_BYTES = 64,
    MAX_LINES = 1 << 16,
    TURNS = 50
};

struct line {
    uintptr_t number; /* 0 for a free place */
    void *reader, *writer;
};

struct worker {
    _Alignas(LINE_BYTES) struct actor actor;
    hipStream_t stream;
    hipEvent_t event;
    hipGraphExec_t graph;
    uint32_t *words, *pinned;
    hipError_t (*call)(struct worker *worker, struct actor *actor);
    hipError_t error;
    struct line lines[MAX_LINES];
};

static _Thread_local struct line *noted_lines;

#define UNWATCHED __attribute__((no_sanitize("kernel-address")))

UNWATCHED static struct line *find_line(struct line *lines, uintptr_t number)
{
    for (uintptr_t i = 0; i < MAX_LINES; i++) {
        struct line *line = &lines[(number + i) % MAX_LINES];
        if (!line->number || line->number == number)
            return line;
    }
    abort();
}

UNWATCHED static void note(uintptr_t address, size_t size, bool writes, void *code)
{
    for (uintptr_t number = address / LINE_BYTES; noted_lines && number * LINE_BYTES < address + size; number++) {
        struct line *line = find_line(noted_lines, number);
        line->number = number;
        *(writes ? &line->writer : &line->reader) = code;
    }
}

#define HOOK(name, parameters, size, writes)                                                                           \
    void name parameters;                                                                                              \
    UNWATCHED void name parameters                                                                                     \
    {                                                                                                                  \
        note(address, size, writes, __builtin_return_address(0));                                                      \
    }
#define HOOKS(suffix, parameters, size)                                                                                \
    HOOK(watch_load##suffix##_noabort, parameters, size, false)                                                        \
    HOOK(watch_store##suffix##_noabort, parameters, size, true)

HOOKS(1, (uintptr_t address), 1)
HOOKS(2, (uintptr_t address), 2)
HOOKS(4, (uintptr_t address), 4)
HOOKS(8, (uintptr_t address), 8)
HOOKS(16, (uintptr_t address), 16)
HOOKS(N, (uintptr_t address, size_t size), size)

void before_no_return(void) __asm__("__asan_handle_no_return");
void before_no_return(void)
{
}

static hipError_t launch(struct worker *worker, struct actor *actor)
{
    return launch_add(actor, worker->stream, worker->words, 1);
}

static hipError_t record(struct worker *worker, struct actor *actor)
{
    STEP(launch(worker, actor));
    TRY(hipEventRecord(worker->event, worker->stream));
    return hipSuccess;
}

static hipError_t copy(struct worker *worker, struct actor *actor)
{
    TRY(hipMemcpyAsync(worker->pinned, worker->words, sizeof(uint32_t), hipMemcpyDeviceToHost, worker->stream));
    TRY(hipMemcpyAsync(worker->words, &(uint32_t){1}, sizeof(uint32_t), hipMemcpyHostToDevice, worker->stream));
    TRY(hipMemsetAsync(worker->words, 0, sizeof(uint32_t), worker->stream));
    return hipSuccess;
}

static hipError_t launch_graph(struct worker *worker, struct actor *actor)
{
    TRY(hipGraphLaunch(worker->graph, worker->stream));
    return hipSuccess;
}

static hipError_t synchronize(struct worker *worker, struct actor *actor)
{
    STEP(record(worker, actor));
    TRY(hipEventSynchronize(worker->event));
    TRY(hipStreamWaitEvent(worker->stream, worker->event, 0));
    STEP(launch(worker, actor));
    TRY(hipStreamSynchronize(worker->stream));
    return hipSuccess;
}

/* Streams of different priorities never have the same queue. */
static hipError_t prepare(struct worker *worker, struct actor *actor, int priority)
{
    hipGraph_t graph = NULL;
    TRY(hipStreamCreateWithPriority(&worker->stream, hipStreamDefault, priority));
    TRY(hipEventCreate(&worker->event));
    TRY(hipMalloc((void **)&worker->words, WORDS * sizeof(uint32_t)));
    TRY(hipHostMalloc((void **)&worker->pinned, sizeof(uint32_t), 0));
    TRY(hipStreamBeginCapture(worker->stream, hipStreamCaptureModeRelaxed));
    STEP(launch(worker, actor));
    TRY(hipStreamEndCapture(worker->stream, &graph));
    TRY(hipGraphInstantiateWithFlags(&worker->graph, graph, 0));
    TRY(hipGraphDestroy(graph));
    return hipSuccess;
}

/* Makes signals in advance. Otherwise both queues would make more whenever the GPU lags, and write one shared count. */
static hipError_t stock_up_signals(struct worker *workers, struct actor *actor)
{
    hipEvent_t events[8 * TURNS];
    for (size_t i = 0; i < COUNT_OF(events); i++) {
        STEP(launch(&workers[i % 2], actor));
        TRY(hipEventCreate(&events[i]));
        TRY(hipEventRecord(events[i], workers[i % 2].stream));
    }
    for (size_t i = 0; i < COUNT_OF(events); i++)
        TRY(hipEventDestroy(events[i]));
    return hipSuccess;
}

static void take_turns(struct worker *worker, int turns)
{
    for (int turn = 0; turn < turns && worker->error == hipSuccess; turn++)
        worker->error = worker->call(worker, &worker->actor);
}

static pthread_barrier_t warm;

/* The barriers keep both threads alive at once. Otherwise the second would reuse the first one's stack. */
static void *work(void *argument)
{
    struct worker *worker = argument;
    take_turns(worker, 1);
    pthread_barrier_wait(&warm);
    noted_lines = worker->lines;
    take_turns(worker, TURNS);
    noted_lines = NULL;
    pthread_barrier_wait(&warm);
    return NULL;
}

static void print_place(const char *verb, const char *code)
{
    Dl_info place;
    if (dladdr(code, &place))
        printf("    %s at %s+%#tx\n", verb, place.dli_fname, code - 1 - (const char *)place.dli_fbase);
}

/* Counts the cache lines that one thread writes and the other uses. -1 if the hooks were not called. */
static int count_shared(struct line *lines, struct line *others)
{
    int written = 0;
    int shared = 0;
    for (const struct line *line = lines; line < lines + MAX_LINES; line++) {
        const struct line *other = line->number ? find_line(others, line->number) : NULL;
        written += line->writer != NULL;
        if (!other || !other->number || (!line->writer && !other->writer))
            continue;
        shared++;
        print_place("written", line->writer ? line->writer : other->writer);
        print_place("and used", line->writer && other->reader ? other->reader : line->reader);
    }
    return written > 0 ? shared : -1;
}

static struct worker workers[2];

static int shared_lines(hipError_t (*call)(struct worker *worker, struct actor *actor))
{
    pthread_t threads[2];
    for (int i = 0; i < 2; i++) {
        workers[i].call = call;
        for (size_t line = 0; line < MAX_LINES; line++)
            workers[i].lines[line] = (struct line){0};
    }
    if (hipDeviceSynchronize() != hipSuccess)
        return -1;
    for (int i = 0; i < 2; i++)
        if (pthread_create(&threads[i], NULL, work, &workers[i]) != 0)
            abort();
    for (int i = 0; i < 2; i++)
        pthread_join(threads[i], NULL);
    return count_shared(workers[0].lines, workers[1].lines);
}

static const struct kind {
    const char *name;
    hipError_t (*call)(struct worker *worker, struct actor *actor);
} kinds[] = {
    {"launches", launch},     {"records", record},    {"small copies and fills", copy},
    {"graphs", launch_graph}, {"waits", synchronize},
};

static void threads_share_no_line(void)
{
    const struct kind *kind = case_current()->data;
    CHECK_EQUAL(shared_lines(kind->call), 0);
    for (int i = 0; i < 2; i++)
        activity_check(&(struct activity){.name = kind->name}, &workers[i].actor, workers[i].error);
    CHECK(hipDeviceSynchronize() == hipSuccess);
}

int main(int argc, char **argv)
{
    pthread_barrier_init(&warm, NULL, 2);
    /* One thread prepares both workers, so that what the library allocates for the two lies side by side. */
    struct actor *actor = &workers[0].actor;
    if (prepare(&workers[0], actor, 0) || prepare(&workers[1], actor, -1) || stock_up_signals(workers, actor))
        workers[0].error = WRONG_RESULT;
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        case_register(&(struct test_case){kinds[i].name, threads_share_no_line, 0, &kinds[i], __FILE__, __LINE__});
    return harness_main(&(struct suite){.name = "sharing"}, argc, argv);
}
