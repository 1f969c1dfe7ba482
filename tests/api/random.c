/* Random kernels, copies and events over many streams must give what the same work gives in order. */
#include "random.h"

#include "kernels.h"

enum {
    BUFFERS = 10,
    PINNED_BUFFERS = 3, /* the first ones */
    WORDS = 8192,
    BUFFER_BYTES = WORDS * sizeof(uint32_t),
    MAX_STREAMS = 16
};

enum action {
    ACTION_STEP,
    ACTION_COPY,
    ACTION_FILL
};

struct operation {
    enum action action;
    int to, from;
    uint32_t to_offset, from_offset, length; /* in words for a step, otherwise in bytes */
    uint32_t salt;
    uint32_t stream_choice;
    hipEvent_t done;
};

struct random_work {
    struct operation *operations;
    int count;
    uint8_t *buffers[BUFFERS];
    uint8_t *model[BUFFERS];
    hipEvent_t edge;
};

static struct operation plan_operation(uint32_t *state)
{
    static const enum action actions[] = {ACTION_STEP, ACTION_STEP, ACTION_STEP, ACTION_STEP,
                                          ACTION_COPY, ACTION_COPY, ACTION_COPY, ACTION_FILL};
    struct operation operation = {.action = actions[next_random(state) % COUNT_OF(actions)]};
    operation.to = (int)(next_random(state) % BUFFERS);
    operation.from = (operation.to + 1 + (int)(next_random(state) % (BUFFERS - 1))) % BUFFERS;
    /* CUDA makes a copy between two host buffers wait on the host. */
    if (operation.action == ACTION_COPY && operation.to < PINNED_BUFFERS && operation.from < PINNED_BUFFERS)
        operation.from += PINNED_BUFFERS;

    /* Mostly short and near the start, so that operations overlap; now and then long enough for a copy engine. */
    uint32_t units = operation.action == ACTION_STEP ? WORDS : BUFFER_BYTES;
    uint32_t reach = operation.action == ACTION_COPY && next_random(state) % 4 == 0 ? units : units / 32;
    operation.length = 1 + next_random(state) % (operation.action == ACTION_FILL ? reach / 8 : reach);
    operation.to_offset = next_random(state) % (reach - operation.length + 1);
    operation.from_offset = next_random(state) % (reach - operation.length + 1);
    operation.salt = next_random(state);
    operation.stream_choice = next_random(state);
    operation.done = new_event(next_random(state) % 4 ? hipEventDisableTiming : hipEventDefault);
    return operation;
}

struct random_work *random_work_plan(uint32_t seed, int operations)
{
    struct random_work *work = host_buffer(sizeof(*work));
    work->operations = host_buffer((size_t)operations * sizeof(*work->operations));
    work->count = operations;
    work->edge = new_event(hipEventDisableTiming);
    for (int i = 0; i < BUFFERS; i++) {
        work->model[i] = pattern_buffer(BUFFER_BYTES, next_random(&seed));
        work->buffers[i] = i < PINNED_BUFFERS ? memcpy(pinned_buffer(BUFFER_BYTES), work->model[i], BUFFER_BYTES)
                                              : device_copy_of(work->model[i], BUFFER_BYTES);
    }
    for (int i = 0; i < operations; i++)
        work->operations[i] = plan_operation(&seed);
    return work;
}

void random_work_change_values(struct random_work *work, uint32_t seed)
{
    for (int i = 0; i < work->count; i++)
        work->operations[i].salt = next_random(&seed);
}

static bool conflicts(const struct operation *earlier, const struct operation *later)
{
    return earlier->to == later->to || (earlier->action != ACTION_FILL && earlier->from == later->to) ||
           (later->action != ACTION_FILL && later->from == earlier->to);
}

/* Waits for the latest conflicting operation of each other stream, which stands for that stream's earlier ones. */
static void wait_for_conflicts(const struct random_work *work, int index, const hipStream_t *streams, uint32_t count)
{
    const struct operation *operation = &work->operations[index];
    uint32_t own = operation->stream_choice % count;
    uint32_t settled = 1U << own;
    for (const struct operation *earlier = operation; earlier-- != work->operations;) {
        uint32_t stream_bit = 1U << earlier->stream_choice % count;
        if (!(settled & stream_bit) && conflicts(earlier, operation)) {
            OK(hipStreamWaitEvent(streams[own], earlier->done, 0));
            settled |= stream_bit;
        }
    }
}

static void submit_operation(const struct random_work *work, const struct operation *operation, hipStream_t stream)
{
    uint8_t *to = work->buffers[operation->to];
    const uint8_t *from = work->buffers[operation->from];
    if (operation->action == ACTION_STEP)
        OK(launch_step(stream, (uint32_t *)to + operation->to_offset, (const uint32_t *)from + operation->from_offset,
                       operation->salt, operation->length));
    else if (operation->action == ACTION_COPY)
        OK(hipMemcpyAsync(to + operation->to_offset, from + operation->from_offset, operation->length, hipMemcpyDefault,
                          stream));
    else
        OK(hipMemsetAsync(to + operation->to_offset, (uint8_t)operation->salt, operation->length, stream));
    OK(hipEventRecord(operation->done, stream));
}

void random_work_submit(struct random_work *work, const hipStream_t *streams, int stream_count)
{
    REQUIRE(stream_count >= 1 && stream_count <= MAX_STREAMS);
    OK(hipEventRecord(work->edge, streams[0]));
    for (int i = 1; i < stream_count; i++)
        OK(hipStreamWaitEvent(streams[i], work->edge, 0));

    for (int i = 0; i < work->count; i++) {
        wait_for_conflicts(work, i, streams, (uint32_t)stream_count);
        submit_operation(work, &work->operations[i], streams[work->operations[i].stream_choice % stream_count]);
    }

    for (int i = 1; i < stream_count; i++) {
        OK(hipEventRecord(work->edge, streams[i]));
        OK(hipStreamWaitEvent(streams[0], work->edge, 0));
    }
}

static void model_operation(struct random_work *work, const struct operation *operation)
{
    uint8_t *to = work->model[operation->to];
    const uint8_t *from = work->model[operation->from];
    if (operation->action == ACTION_COPY) {
        memcpy(to + operation->to_offset, from + operation->from_offset, operation->length);
    } else if (operation->action == ACTION_FILL) {
        memset(to + operation->to_offset, (uint8_t)operation->salt, operation->length);
    } else {
        uint32_t *words = (uint32_t *)to + operation->to_offset;
        const uint32_t *source = (const uint32_t *)from + operation->from_offset;
        for (uint32_t i = 0; i < operation->length; i++)
            words[i] = STEP(words[i], source[i], operation->salt);
    }
}

void random_work_check(struct random_work *work)
{
    for (int i = 0; i < work->count; i++)
        model_operation(work, &work->operations[i]);
    for (int i = 0; i < PINNED_BUFFERS; i++)
        CHECK_BYTES(work->buffers[i], work->model[i], BUFFER_BYTES);
    for (int i = PINNED_BUFFERS; i < BUFFERS; i++)
        CHECK_DEVICE_BYTES(work->buffers[i], work->model[i], BUFFER_BYTES);
}

/* The second run records the same events again, and starts with a backlog behind a gate. */
static void run_twice(uint32_t seed, int operations, const hipStream_t *streams, int stream_count)
{
    struct random_work *work = random_work_plan(seed, operations);
    for (int run = 0; run < 2; run++) {
        if (run == 1)
            gate_open_soon(gate_shut(streams[0]));
        random_work_submit(work, streams, stream_count);
        OK(hipStreamSynchronize(streams[0]));
        random_work_check(work);
    }
}

CASE(random_work_on_many_streams_matches_work_in_order,
     "hipLaunchKernel hipMemcpyAsync hipMemsetAsync hipEventRecord hipStreamWaitEvent", ANYWHERE)
{
    hipStream_t streams[12];
    for (size_t i = 0; i < COUNT_OF(streams); i++)
        streams[i] = new_stream(hipStreamNonBlocking);
    run_twice(suite_seed(), 400, streams, COUNT_OF(streams));
}

CASE(random_work_on_every_kind_of_stream_matches_work_in_order,
     "hipLaunchKernel hipMemcpyAsync hipMemsetAsync hipEventRecord hipStreamWaitEvent", ANYWHERE)
{
    hipStream_t streams[] = {new_stream(hipStreamNonBlocking), NULL, hipStreamPerThread, new_stream(hipStreamDefault),
                             new_stream(hipStreamDefault),     NULL};
    OK(hipStreamCreateWithPriority(&streams[5], hipStreamNonBlocking, -1));
    run_twice(suite_seed() + 1000, 200, streams, COUNT_OF(streams));
    OK(hipStreamDestroy(streams[5]));
}

static void run_on_own_streams(int index, void *data)
{
    hipStream_t streams[] = {hipStreamPerThread, new_stream(hipStreamNonBlocking), new_stream(hipStreamDefault)};
    (void)data;
    run_twice(suite_seed() + 2000 + (uint32_t)index, 60, streams, COUNT_OF(streams));
}

CASE(random_work_of_several_threads_matches_work_in_order,
     "hipLaunchKernel hipMemcpyAsync hipMemsetAsync hipEventRecord hipStreamWaitEvent", ANYWHERE)
{
    run_threads(run_on_own_streams, 4, NULL);
}
