/* The rows about launches as compiled programs make them. */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "program.h"

enum {
    MANY_ARGUMENTS_LAYER = 5, /* its kernel has 24 */
    OTHER_THREADS = 3,
    CACHE_LINE = 128,
};

static void start(void)
{
    program_start(LAYER_KERNELS);
}

static void few_pointers(void)
{
    launch_few_pointers(stream, count_arguments.counter);
}

static void many_arguments(void)
{
    launch_layer(MANY_ARGUMENTS_LAYER, 1);
}

/* What PyTorch does for each operation. */
static void as_a_framework(void)
{
    int device;

    CHECK(hipGetDevice(&device));
    few_pointers();
    CHECK(hipGetLastError());
}

static void launch_and_wait(void)
{
    few_pointers();
    CHECK(hipStreamSynchronize(stream));
}

/* Each other thread launches on a stream of its own, as often as the measured thread has. */
static _Alignas(CACHE_LINE) atomic_ulong launches_wanted;
static struct follower {
    _Alignas(CACHE_LINE) atomic_ulong launches; /* its release pairs with the acquire in drain_followers() */
    hipStream_t stream;
    unsigned *counter;
} followers[OTHER_THREADS];

static void *follow(void *argument)
{
    struct follower *self = argument;

    for (unsigned long launches = 1;; launches++) {
        while (atomic_load_explicit(&launches_wanted, memory_order_relaxed) < launches)
            sched_yield();
        launch_few_pointers(self->stream, self->counter);
        atomic_store_explicit(&self->launches, launches, memory_order_release);
    }
    return NULL;
}

static void start_followers(void)
{
    start();
    for (struct follower *follower = followers; follower < followers + OTHER_THREADS; follower++) {
        pthread_t thread;
        CHECK(hipStreamCreate(&follower->stream));
        CHECK(hipHostMalloc((void **)&follower->counter, sizeof(unsigned), hipHostMallocDefault));
        *follower->counter = 0;
        if (pthread_create(&thread, NULL, follow, follower) != 0)
            bench_fail("cannot start a thread");
    }
}

static void launch_with_followers(void)
{
    static unsigned long launches;

    atomic_store_explicit(&launches_wanted, ++launches, memory_order_relaxed);
    few_pointers();
}

static void drain_followers(void)
{
    for (size_t i = 0; i < OTHER_THREADS; i++)
        while (atomic_load_explicit(&followers[i].launches, memory_order_acquire) < launches_wanted)
            sched_yield();
    drain_device();
}

static void verify_followers(uint64_t calls)
{
    verify_launches(calls);
    for (size_t i = 0; i < OTHER_THREADS; i++)
        if (*followers[i].counter != calls)
            bench_fail("the GPU ran %u of another thread's %u kernels", *followers[i].counter, (unsigned)calls);
}

const struct bench_work program_launch_rows[] = {
    {"chevron-pointers", start, few_pointers, drain_device, .verify = verify_launches},
    {"chevron-struct", start, launch_by_value, drain_device, .verify = verify_launches},
    {"chevron-shared", start, launch_dynamic_shared, drain_device, .verify = verify_launches},
    {"chevron-many", start, many_arguments, drain_device, .verify = verify_launches},
    {"chevron-framework", start, as_a_framework, drain_device, .verify = verify_launches},
    {"chevron-sync", start, launch_and_wait, .verify = verify_launches},
    {"chevron-threads", start_followers, launch_with_followers, drain_followers, .verify = verify_followers},
    {0},
};
