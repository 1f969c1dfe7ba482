#include "gpu/doorbell.h"

#include "base/descriptors.h"
#include "memory/buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DOORBELL_BYTES 8192
#define DOORBELL_SLOTS (DOORBELL_BYTES / sizeof(uint64_t))
/* What a doorbell holds until it is rung. 0 would not do, since that is the first packet's index. */
#define NOT_RUNG UINT64_MAX
#define WATCH_MILLISECONDS 5000

/* Flags of userfaultfd from Linux 5.11 and 5.19, which older headers lack. */
#define USER_MODE_FAULTS_ONLY 1
#define PROTECTS_SHARED_MEMORY (1U << 12)

static struct doorbell_state {
    pthread_cond_t woken;
    pthread_cond_t to_watch;
    struct kept_descriptor faults;
    bool has_watcher;
    bool must_poll;
    bool armed;
    bool was_rung;
    struct uffdio_range ranges[MAX_GPUS];
} state = {.woken = PTHREAD_COND_INITIALIZER, .to_watch = PTHREAD_COND_INITIALIZER};

static uint64_t *slot_of(const struct queue *queue)
{
    return (uint64_t *)queue->gpu->doorbells->host + (queue->id % DOORBELL_SLOTS);
}

bool doorbell_set_up(struct gpu *gpu)
{
    if (!gpu->doorbells)
        gpu->doorbells = buffer_create(gpu, DOORBELL_BYTES, KFD_MEMORY_DOORBELL);
    return gpu->doorbells != NULL;
}

uint64_t doorbell_assign(const struct queue *queue)
{
    __atomic_store_n(slot_of(queue), NOT_RUNG, __ATOMIC_RELAXED);
    return buffer_mmap_offset(queue->gpu->doorbells) + ((uint8_t *)slot_of(queue) - queue->gpu->doorbells->host);
}

bool doorbell_take(const struct queue *queue, uint64_t *value)
{
    if (__atomic_load_n(slot_of(queue), __ATOMIC_RELAXED) == NOT_RUNG)
        return false;
    /* Pairs with the producer's release of the doorbell. */
    *value = __atomic_exchange_n(slot_of(queue), NOT_RUNG, __ATOMIC_ACQUIRE);
    return true;
}

/* Valgrind runs one thread at a time, so a thread that faulted would keep out the one that lets it go on. */
static bool under_valgrind(void)
{
    const char *preload = getenv("LD_PRELOAD");
    return preload && strstr(preload, "vgpreload_core");
}

static bool open_fault_descriptor(void)
{
    /* A trapped store holds the device's lock, which the thread that would let it go on needs. */
    if (under_valgrind() || vgpu.settings.trap_stores)
        return false;
    struct uffdio_api api = {.api = UFFD_API, .features = PROTECTS_SHARED_MEMORY};
    return descriptor_keep(&state.faults,
                           (int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | USER_MODE_FAULTS_ONLY)) &&
           ioctl(state.faults.number, UFFDIO_API, &api) == 0;
}

void doorbell_watch(const struct gpu *gpu, void *address, size_t size)
{
    struct uffdio_register request = {.range = {(uintptr_t)address, size}, .mode = UFFDIO_REGISTER_MODE_WP};

    state.ranges[gpu->index] = request.range;
    state.must_poll = state.must_poll || (!state.faults.number && !open_fault_descriptor()) ||
                      ioctl(descriptor_of(&state.faults), UFFDIO_REGISTER, &request) != 0;
    /* A thread that is asleep armed the doorbells before these existed, so it must wake and arm them again. */
    doorbell_end_sleep();
}

static bool protect(uint64_t mode)
{
    int descriptor = descriptor_of(&state.faults);
    bool done = !state.must_poll;
    for (size_t i = 0; i < MAX_GPUS; i++) {
        struct uffdio_writeprotect request = {state.ranges[i], mode};
        /* ENOENT means that the host has unmapped these doorbells, so nobody can ring them. */
        if (request.range.len && ioctl(descriptor, UFFDIO_WRITEPROTECT, &request) != 0 && errno != ENOENT)
            done = false;
    }
    return done;
}

/*
 * The thread that waits for a store to an armed doorbell. Having it lets the scheduler sleep on a condition variable.
 * If the program closes the userfaultfd, Linux lifts the protection when poll() returns, and the device polls its
 * doorbells from then on.
 */
static void *watch_for_faults(void *unused)
{
    (void)unused;
    pthread_setname_np(pthread_self(), "vgpu-doorbells");
    device_lock();
    for (;;) {
        while (!state.armed)
            pthread_cond_wait(&state.to_watch, &vgpu.lock);
        struct pollfd faults = {descriptor_of(&state.faults), POLLIN, 0};
        device_unlock();
        /* poll() times out, so that the descriptor is checked again: the program may have reused its number. */
        int ready = faults.fd < 0 ? 1 : poll(&faults, 1, WATCH_MILLISECONDS);
        device_lock();
        if (ready) {
            state.was_rung = true;
            doorbell_disarm();
            doorbell_end_sleep();
        }
    }
    return NULL;
}

bool doorbell_arm(void)
{
    pthread_t watcher;

    /* The watcher inherits this thread's mask, so the program's signals never reach it. */
    if (!state.must_poll && !state.has_watcher)
        state.has_watcher = pthread_create(&watcher, NULL, watch_for_faults, NULL) == 0 && pthread_detach(watcher) == 0;
    if (state.must_poll || !state.has_watcher)
        return false;
    state.was_rung = false;
    state.armed = protect(UFFDIO_WRITEPROTECT_MODE_WP);
    if (state.armed)
        pthread_cond_signal(&state.to_watch);
    else
        doorbell_disarm();
    return state.armed;
}

void doorbell_disarm(void)
{
    /* Lifting the protection also resumes the threads that faulted, and removes their faults from the descriptor. */
    protect(0);
    state.armed = false;
}

bool doorbell_sleep(uint64_t nanoseconds)
{
    struct timespec deadline = deadline_after(nanoseconds == SLEEP_UNTIL_WOKEN ? 0 : nanoseconds);

    if (nanoseconds == SLEEP_UNTIL_WOKEN)
        pthread_cond_wait(&state.woken, &vgpu.lock);
    else
        pthread_cond_clockwait(&state.woken, &vgpu.lock, CLOCK_MONOTONIC, &deadline);
    return state.was_rung;
}

void doorbell_end_sleep(void)
{
    pthread_cond_signal(&state.woken);
}

void doorbell_forget_all(void)
{
    descriptor_close(&state.faults);
    state = (struct doorbell_state){.woken = PTHREAD_COND_INITIALIZER, .to_watch = PTHREAD_COND_INITIALIZER};
}
