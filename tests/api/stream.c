/* Streams: their kinds, the null stream's rules, priorities, and host work on them. */
#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

#include "kernels.h"
#include "suite.h"

CASE(stream_runs_its_work_in_order, "hipStreamCreate hipStreamSynchronize hipStreamDestroy", ANYWHERE)
{
    hipStream_t stream = NULL;
    uint32_t *words = pinned_buffer(2 * sizeof(uint32_t));
    uint32_t expected = 0;
    OK(hipStreamCreate(&stream));
    REQUIRE(stream != NULL);
    struct gate *gate = gate_shut(stream);
    for (uint32_t salt = 1; salt <= 20; salt++) {
        OK(launch_step(stream, &words[0], &words[1], salt, 1));
        expected = STEP(expected, 0, salt);
    }
    gate_open_soon(gate);
    OK(hipStreamSynchronize(stream));
    CHECK_EQUAL(words[0], expected);
    OK(hipStreamDestroy(stream));
}

CASE(stream_flags_are_kept, "hipStreamCreate hipStreamCreateWithFlags hipStreamGetFlags", ANYWHERE)
{
    hipStream_t plain = NULL;
    unsigned flags = ~0U;
    OK(hipStreamCreate(&plain));
    OK(hipStreamGetFlags(plain, &flags));
    CHECK_EQUAL(flags, hipStreamDefault);
    OK(hipStreamDestroy(plain));
    OK(hipStreamGetFlags(new_stream(hipStreamNonBlocking), &flags));
    CHECK_EQUAL(flags, hipStreamNonBlocking);
    OK(hipStreamGetFlags(new_stream(hipStreamDefault), &flags));
    CHECK_EQUAL(flags, hipStreamDefault);
    flags = ~0U;
    OK(hipStreamGetFlags(NULL, &flags));
    CHECK_EQUAL(flags, hipStreamDefault);
}

CASE(stream_arguments_are_checked, "hipStreamCreate hipStreamCreateWithFlags hipStreamGetFlags hipStreamDestroy",
     ANYWHERE)
{
    hipStream_t stream = NULL;
    FAILS(hipStreamCreate(NULL), hipErrorInvalidValue);
    FAILS(hipStreamCreateWithFlags(NULL, hipStreamDefault), hipErrorInvalidValue);
    FAILS(hipStreamCreateWithFlags(&stream, 0x80), hipErrorInvalidValue);
    FAILS(hipStreamGetFlags(new_stream(hipStreamDefault), NULL), hipErrorInvalidValue);
    FAILS(hipStreamDestroy(NULL), hipErrorInvalidHandle);
    FAILS(hipStreamDestroy(hipStreamPerThread), hipErrorInvalidHandle);
}

CASE(stream_query_tells_whether_work_is_left, "hipStreamQuery", ANYWHERE)
{
    hipStream_t streams[] = {new_stream(hipStreamDefault), new_stream(hipStreamNonBlocking), NULL, hipStreamPerThread};
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        SUCCEEDS(hipStreamQuery(streams[i]));
        struct gate *gate = gate_shut(streams[i]);
        FAILS(hipStreamQuery(streams[i]), hipErrorNotReady);
        gate_open(gate);
        OK(hipStreamSynchronize(streams[i]));
        SUCCEEDS(hipStreamQuery(streams[i]));
    }
}

CASE(polling_a_stream_is_enough_to_see_results, "hipStreamQuery", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *word = NULL;
    OK(hipHostMalloc((void **)&word, sizeof(*word), hipHostMallocDefault));
    *word = 0;
    OK(launch_fill(stream, word, 3, 1));
    while (hipStreamQuery(stream) == hipErrorNotReady)
        pause_briefly();
    CHECK_EQUAL(*word, 3);
    OK(hipHostFree(word));
}

CASE(destroyed_stream_finishes_its_work, "hipStreamDestroy", ANYWHERE)
{
    hipStream_t stream = NULL;
    uint32_t *word = pinned_buffer(sizeof(uint32_t));
    OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    struct gate *gate = gate_shut(stream);
    OK(launch_fill(stream, word, 9, 1));
    gate_open_soon(gate);
    OK(hipStreamDestroy(stream));
    OK(hipDeviceSynchronize());
    CHECK_EQUAL(*word, 9);
}

/* Holds up a write on `first`, and checks that a read sent to `second` afterwards waits for it. */
static void check_waits_for(hipStream_t second, hipStream_t first)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    uint32_t *seen = pinned_buffer(sizeof(uint32_t));
    struct gate *gate = gate_shut(first);
    OK(launch_fill(first, word, 5, 1));
    gate_open_soon(gate);
    OK(launch_copy(second, seen, word, 1));
    OK(hipStreamSynchronize(second));
    CHECK_EQUAL(*seen, 5);
}

/* Hangs, and so times out, if `second` waits for `first`. */
static void check_overtakes(hipStream_t second, hipStream_t first)
{
    uint32_t *word = pinned_buffer(sizeof(uint32_t));
    OK(launch_fill(second, word, 1, 1));
    OK(hipStreamSynchronize(second));
    struct gate *gate = gate_shut(first);
    OK(launch_fill(second, word, 5, 1));
    OK(hipStreamSynchronize(second));
    CHECK_EQUAL(*word, 5);
    FAILS(hipStreamQuery(first), hipErrorNotReady);
    gate_open(gate);
    OK(hipStreamSynchronize(first));
}

CASE(null_stream_waits_for_blocking_streams, "hipStreamCreateWithFlags hipLaunchKernel", ANYWHERE)
{
    check_waits_for(NULL, new_stream(hipStreamDefault));
}

CASE(blocking_streams_wait_for_the_null_stream, "hipStreamCreateWithFlags hipLaunchKernel", ANYWHERE)
{
    check_waits_for(new_stream(hipStreamDefault), NULL);
}

CASE(null_stream_orders_two_blocking_streams, "hipStreamCreateWithFlags hipMemsetAsync", ANYWHERE)
{
    hipStream_t first = new_stream(hipStreamDefault);
    hipStream_t second = new_stream(hipStreamDefault);
    uint32_t *words = device_buffer(2 * sizeof(uint32_t));
    uint32_t *seen = pinned_buffer(sizeof(uint32_t));
    struct gate *gate = gate_shut(first);
    OK(launch_fill(first, words, 5, 1));
    gate_open_soon(gate);
    OK(hipMemsetAsync(words + 1, 0, sizeof(uint32_t), NULL));
    OK(hipMemcpyAsync(seen, words, sizeof(uint32_t), hipMemcpyDeviceToHost, second));
    OK(hipStreamSynchronize(second));
    CHECK_EQUAL(*seen, 5);
}

CASE(null_stream_query_and_synchronize_cover_blocking_streams, "hipStreamQuery hipStreamSynchronize", ANYWHERE)
{
    struct gate *gate = gate_shut(new_stream(hipStreamDefault));
    FAILS(hipStreamQuery(NULL), hipErrorNotReady);
    gate_open_soon(gate);
    OK(hipStreamSynchronize(NULL));
    CHECK(gate_is_open(gate));
}

CASE(non_blocking_streams_ignore_the_null_stream, "hipStreamCreateWithFlags", CONCURRENT)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    check_overtakes(stream, NULL);
    check_overtakes(NULL, stream);
}

CASE(two_streams_run_side_by_side, "hipStreamCreateWithFlags hipStreamSynchronize", CONCURRENT)
{
    hipStream_t first = new_stream(hipStreamDefault);
    check_overtakes(new_stream(hipStreamDefault), first);
}

CASE(legacy_handle_is_the_null_stream, "hipStreamQuery hipStreamSynchronize", ANYWHERE)
{
    if (soname_abi() == 5)
        case_skip("ABI 5 has no such handle");
    hipStream_t stream = new_stream(hipStreamDefault);
    check_waits_for(hipStreamLegacy, NULL);
    check_waits_for(hipStreamLegacy, stream);
    check_waits_for(stream, hipStreamLegacy);
    SUCCEEDS(hipStreamQuery(hipStreamLegacy));
}

CASE(per_thread_stream_is_a_blocking_stream, "hipStreamSynchronize", ANYWHERE)
{
    check_waits_for(hipStreamPerThread, NULL);
    check_waits_for(NULL, hipStreamPerThread);
}

static void fill_on_own_stream(int index, void *words)
{
    OK(launch_fill(hipStreamPerThread, (uint32_t *)words + index, 4, 1));
    OK(hipStreamSynchronize(hipStreamPerThread));
}

CASE(each_thread_has_its_own_stream, "hipStreamQuery hipStreamSynchronize", CONCURRENT)
{
    uint32_t *word = pinned_buffer(sizeof(uint32_t));
    struct gate *gate = gate_shut(hipStreamPerThread);
    run_threads(fill_on_own_stream, 1, word);
    CHECK_EQUAL(*word, 4);
    FAILS(hipStreamQuery(hipStreamPerThread), hipErrorNotReady);
    gate_open(gate);
}

static void check_priority(int asked, int expected)
{
    hipStream_t stream = NULL;
    int priority = 99;
    unsigned flags = 0;
    uint32_t *word = pinned_buffer(sizeof(uint32_t));
    OK(hipStreamCreateWithPriority(&stream, hipStreamNonBlocking, asked));
    OK(hipStreamGetPriority(stream, &priority));
    OK(hipStreamGetFlags(stream, &flags));
    CHECK_EQUAL(priority, expected);
    CHECK_EQUAL(flags, hipStreamNonBlocking);
    OK(launch_fill(stream, word, 8, 1));
    OK(hipStreamSynchronize(stream));
    CHECK_EQUAL(*word, 8);
    OK(hipStreamDestroy(stream));
}

CASE(priorities_are_clamped_and_kept,
     "hipDeviceGetStreamPriorityRange hipStreamCreateWithPriority hipStreamGetPriority", ANYWHERE)
{
    int least = -99;
    int greatest = 99;
    int priority = 99;
    hipStream_t stream = NULL;
    OK(hipDeviceGetStreamPriorityRange(&least, &greatest));
    REQUIRE(greatest < least && greatest <= 0 && least >= 0);
    check_priority(greatest, greatest);
    check_priority(least, least);
    check_priority(greatest - 100, greatest);
    check_priority(least + 100, least);
    OK(hipStreamGetPriority(new_stream(hipStreamDefault), &priority));
    CHECK_EQUAL(priority, 0);
    SUCCEEDS(hipDeviceGetStreamPriorityRange(NULL, NULL));
    FAILS(hipStreamGetPriority(NULL, NULL), hipErrorInvalidValue);
    FAILS(hipStreamCreateWithPriority(&stream, 0x80, 0), hipErrorInvalidValue);
}

CASE(many_streams_all_make_progress, "hipStreamCreateWithFlags hipStreamSynchronize", ANYWHERE)
{
    hipStream_t streams[24];
    uint32_t *words = pinned_buffer(sizeof(uint32_t) * COUNT_OF(streams));
    for (uint32_t i = 0; i < COUNT_OF(streams); i++) {
        streams[i] = new_stream(i % 2 ? hipStreamNonBlocking : hipStreamDefault);
        OK(launch_fill(streams[i], &words[i], i + 1, 1));
    }
    for (uint32_t i = 0; i < COUNT_OF(streams); i++) {
        OK(hipStreamSynchronize(streams[i]));
        CHECK_EQUAL(words[i], i + 1);
    }
}

struct visit {
    uint32_t *word; /* pinned */
    uint32_t seen;
    hipStream_t stream;
    hipError_t status;
    pthread_t thread;
    atomic_int calls;
};

/* Takes its time, so that later work which does not wait for it reads the old word. */
static void visit_word(void *data)
{
    struct visit *visit = data;
    pause_briefly();
    visit->seen = *visit->word;
    *visit->word = visit->seen + 1;
    visit->thread = pthread_self();
    visit->calls++;
}

static void visit_word_with_status(hipStream_t stream, hipError_t status, void *data)
{
    struct visit *visit = data;
    visit->stream = stream;
    visit->status = status;
    visit_word(visit);
}

static struct visit *check_host_work(hipStream_t stream, bool as_callback)
{
    struct visit *visit = host_buffer(sizeof(*visit));
    uint32_t *later = pinned_buffer(sizeof(uint32_t));
    visit->word = pinned_buffer(sizeof(uint32_t));
    visit->status = hipErrorUnknown;

    struct gate *gate = gate_shut(stream);
    OK(launch_fill(stream, visit->word, 40, 1));
    if (as_callback)
        OK(hipStreamAddCallback(stream, visit_word_with_status, visit, 0));
    else
        OK(hipLaunchHostFunc(stream, visit_word, visit));
    OK(launch_copy(stream, later, visit->word, 1));
    gate_open(gate);
    OK(hipStreamSynchronize(stream));

    CHECK_EQUAL(visit->calls, 1);
    CHECK_EQUAL(visit->seen, 40);
    CHECK_EQUAL(*later, 41);
    CHECK(!pthread_equal(visit->thread, pthread_self()));
    return visit;
}

CASE(callback_runs_between_its_neighbours, "hipStreamAddCallback", ANYWHERE)
{
    hipStream_t streams[] = {new_stream(hipStreamNonBlocking), NULL};
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        const struct visit *visit = check_host_work(streams[i], true);
        CHECK(visit->stream == streams[i]);
        CHECK_EQUAL(visit->status, hipSuccess);
    }
}

CASE(host_function_runs_between_its_neighbours, "hipLaunchHostFunc", ANYWHERE)
{
    check_host_work(new_stream(hipStreamDefault), false);
    check_host_work(hipStreamPerThread, false);
    FAILS(hipLaunchHostFunc(NULL, NULL, NULL), hipErrorInvalidValue);
}

CASE(callback_arguments_are_checked, "hipStreamAddCallback", ANYWHERE)
{
    struct visit *visit = host_buffer(sizeof(*visit));
    visit->word = &visit->seen;
    FAILS(hipStreamAddCallback(NULL, NULL, NULL, 0), hipErrorInvalidValue);
    FAILS(hipStreamAddCallback(NULL, visit_word_with_status, visit, 1), hipErrorInvalidValue);
    OK(hipDeviceSynchronize());
    CHECK_EQUAL(visit->calls, 0);
}

CASE(synchronize_waits_for_a_last_callback, "hipStreamAddCallback hipStreamSynchronize hipDeviceSynchronize", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    struct visit *visit = host_buffer(sizeof(*visit));
    visit->word = host_buffer(sizeof(uint32_t));
    OK(hipStreamAddCallback(stream, visit_word_with_status, visit, 0));
    OK(hipStreamSynchronize(stream));
    CHECK_EQUAL(visit->calls, 1);
    OK(hipStreamAddCallback(stream, visit_word_with_status, visit, 0));
    OK(hipDeviceSynchronize());
    CHECK_EQUAL(visit->calls, 2);
}

struct turn {
    uint32_t *word;
    uint32_t salt;
};

static void take_turn(hipStream_t stream, hipError_t status, void *data)
{
    const struct turn *turn = data;
    (void)stream;
    *turn->word = STEP(*turn->word, status, turn->salt);
}

CASE(callbacks_run_in_order, "hipStreamAddCallback", ANYWHERE)
{
    enum {
        TURNS = 100
    };
    hipStream_t stream = new_stream(hipStreamDefault);
    struct turn *turns = host_buffer(TURNS * sizeof(*turns));
    uint32_t *words = pinned_buffer(2 * sizeof(uint32_t));
    uint32_t expected = 0;
    for (uint32_t i = 0; i < TURNS; i++) {
        turns[i] = (struct turn){words, i};
        OK(i % 5 == 3 ? launch_step(stream, words, words + 1, i, 1)
                      : hipStreamAddCallback(stream, take_turn, &turns[i], 0));
        expected = STEP(expected, 0, i);
    }
    OK(hipStreamSynchronize(stream));
    CHECK_EQUAL(*words, expected);
}

struct follower {
    hipStream_t stream;
    const uint32_t *word;
    uint32_t *seen;
};

static void copy_from_other_thread(int index, void *data)
{
    const struct follower *follower = data;
    OK(hipMemcpyAsync(follower->seen + index, follower->word, sizeof(uint32_t), hipMemcpyDefault, follower->stream));
}

CASE(callback_holds_up_work_of_other_threads, "hipStreamAddCallback", ANYWHERE)
{
    struct visit *visit = host_buffer(sizeof(*visit));
    visit->word = pinned_buffer(sizeof(uint32_t));
    struct follower follower = {new_stream(hipStreamNonBlocking), visit->word, device_buffer(2 * sizeof(uint32_t))};
    OK(hipStreamAddCallback(follower.stream, visit_word_with_status, visit, 0));
    run_threads(copy_from_other_thread, 2, &follower);
    OK(hipStreamSynchronize(follower.stream));
    CHECK_EQUAL(device_word(follower.seen), 1);
    CHECK_EQUAL(device_word(follower.seen + 1), 1);
}

struct waiters {
    hipStream_t stream;
    hipEvent_t event;
    struct gate *gate;
};

static void synchronize_or_submit(int index, void *data)
{
    const struct waiters *waiters = data;
    if (index == 0) {
        OK(hipStreamSynchronize(waiters->stream));
        CHECK(gate_is_open(waiters->gate));
        return;
    }
    pause_briefly();
    SUCCEEDS(hipStreamWaitEvent(waiters->stream, waiters->event, 0));
    gate_open(waiters->gate);
}

CASE(a_waiting_thread_does_not_block_the_stream_for_others, "hipStreamSynchronize hipStreamWaitEvent", ANYWHERE)
{
    struct waiters waiters = {new_stream(hipStreamNonBlocking), new_event(hipEventDefault), NULL};
    OK(hipEventRecord(waiters.event, new_stream(hipStreamNonBlocking)));
    OK(hipEventSynchronize(waiters.event));
    waiters.gate = gate_shut(waiters.stream);
    run_threads(synchronize_or_submit, 2, &waiters);
}

CASE(launched_kernel_runs_without_any_further_call, "hipLaunchKernel", ANYWHERE)
{
    volatile uint32_t *word = pinned_buffer(sizeof(uint32_t));
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    for (uint32_t round = 1; round <= 3; round++) {
        OK(launch_fill(stream, (uint32_t *)word, round, 1));
        for (int tries = 0; *word != round && tries < 200; tries++)
            pause_briefly();
        REQUIRE(*word == round);
    }
}

static void wait_for_word(void *word)
{
    while (!atomic_load((atomic_uint *)word))
        pause_briefly();
}

CASE(copy_behind_a_callback_holds_up_no_other_copy, "hipLaunchHostFunc hipMemcpyAsync", LIBHIP_ONLY | CONCURRENT)
{
    hipStream_t held = new_stream(hipStreamNonBlocking);
    hipStream_t other = new_stream(hipStreamNonBlocking);
    char *device = device_buffer(2 * MIB);
    char *pinned = memcpy(pinned_buffer(MIB), pattern_buffer(MIB, 1), MIB);
    atomic_uint *go = host_buffer(sizeof(*go));
    OK(hipLaunchHostFunc(held, wait_for_word, go));
    OK(hipMemcpyAsync(device, pinned, MIB, hipMemcpyHostToDevice, held));
    OK(hipMemcpyAsync(device + MIB, pinned, MIB, hipMemcpyHostToDevice, other));
    OK(hipStreamSynchronize(other));
    *go = 1;
    OK(hipStreamSynchronize(held));
    CHECK_DEVICE_BYTES(device, pinned, MIB);
    CHECK_DEVICE_BYTES(device + MIB, pinned, MIB);
}

static void finish_slowly(void *word)
{
    nanosleep(&(struct timespec){.tv_nsec = 600000000}, NULL);
    *(atomic_uint *)word = 1;
}

CASE(long_wait_lasts_until_the_work_ends, "hipLaunchHostFunc hipStreamSynchronize", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    atomic_uint *finished = host_buffer(sizeof(*finished));
    OK(hipLaunchHostFunc(stream, finish_slowly, finished));
    OK(hipStreamSynchronize(stream));
    CHECK_EQUAL(*finished, 1);
}
