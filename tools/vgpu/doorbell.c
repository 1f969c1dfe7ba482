#include "doorbell.h"

#include "buffer.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#define DOORBELL_BYTES 8192
#define DOORBELL_SLOTS (DOORBELL_BYTES / sizeof(uint64_t))
/* The first packet's index is 0, so 0 cannot stand for silence. */
#define NOT_RUNG UINT64_MAX

/* Linux 5.11 and 5.19, which older headers lack. */
#define USER_MODE_FAULTS_ONLY 1
#define PROTECTS_SHARED_MEMORY (1U << 12)

static struct doorbell_state {
    int wake_descriptor;
    int fault_descriptor;
    bool must_poll;
    bool armed;
    bool sleeping;
    struct uffdio_range ranges[MAX_GPUS];
} state = {.wake_descriptor = -1, .fault_descriptor = -1};

static uint64_t *slot_of(const struct queue *queue)
{
    return (uint64_t *)queue->gpu->doorbells->host + (queue->id % DOORBELL_SLOTS);
}

bool doorbell_set_up(struct gpu *gpu)
{
    if (state.wake_descriptor < 0)
        state.wake_descriptor = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (!gpu->doorbells)
        gpu->doorbells = buffer_create(gpu, DOORBELL_BYTES, KFD_MEMORY_DOORBELL);
    return state.wake_descriptor >= 0 && gpu->doorbells;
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
    if (under_valgrind())
        return false;
    struct uffdio_api api = {.api = UFFD_API, .features = PROTECTS_SHARED_MEMORY};
    state.fault_descriptor = (int)syscall(SYS_userfaultfd, O_CLOEXEC | O_NONBLOCK | USER_MODE_FAULTS_ONLY);
    return state.fault_descriptor >= 0 && ioctl(state.fault_descriptor, UFFDIO_API, &api) == 0;
}

void doorbell_watch(const struct gpu *gpu, void *address, size_t size)
{
    struct uffdio_register request = {.range = {(uintptr_t)address, size}, .mode = UFFDIO_REGISTER_MODE_WP};

    state.ranges[gpu->index] = request.range;
    state.must_poll = state.must_poll || (state.fault_descriptor < 0 && !open_fault_descriptor()) ||
                      ioctl(state.fault_descriptor, UFFDIO_REGISTER, &request) != 0;
    /* A sleeper has not armed these. */
    doorbell_end_sleep();
}

static bool protect(uint64_t mode)
{
    bool done = !state.must_poll;
    for (size_t i = 0; i < MAX_GPUS; i++) {
        struct uffdio_writeprotect request = {state.ranges[i], mode};
        /* ENOENT: the host has unmapped them. */
        if (request.range.len && ioctl(state.fault_descriptor, UFFDIO_WRITEPROTECT, &request) != 0 && errno != ENOENT)
            done = false;
    }
    return done;
}

bool doorbell_arm(void)
{
    if (state.must_poll)
        return false;
    state.armed = protect(UFFDIO_WRITEPROTECT_MODE_WP);
    if (!state.armed)
        doorbell_disarm();
    return state.armed;
}

void doorbell_disarm(void)
{
    /* This also lets the threads that faulted go on, and withdraws their messages. */
    protect(0);
    state.armed = false;
}

bool doorbell_sleep(uint64_t nanoseconds)
{
    struct pollfd sources[] = {{state.wake_descriptor, POLLIN, 0},
                               {state.armed ? state.fault_descriptor : -1, POLLIN, 0}};
    struct timespec timeout = {0, (long)nanoseconds};

    state.sleeping = true;
    device_unlock();
    ppoll(sources, COUNT_OF(sources), nanoseconds == SLEEP_UNTIL_WOKEN ? NULL : &timeout, NULL);
    device_lock();
    state.sleeping = false;

    eventfd_t count = 0;
    if (sources[0].revents)
        eventfd_read(state.wake_descriptor, &count);
    return sources[1].revents != 0;
}

void doorbell_end_sleep(void)
{
    if (state.sleeping)
        eventfd_write(state.wake_descriptor, 1);
    state.sleeping = false;
}

void doorbell_forget_all(void)
{
    if (state.wake_descriptor >= 0)
        close(state.wake_descriptor);
    if (state.fault_descriptor >= 0)
        close(state.fault_descriptor);
    state = (struct doorbell_state){.wake_descriptor = -1, .fault_descriptor = -1};
}
