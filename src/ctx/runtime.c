#include "ctx/runtime.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "ctx/deferred.h"
#include "ctx/device.h"
#include "ctx/fault.h"
#include "ctx/stream.h"
#include "ctx/timeline.h"
#include "util/log.h"
#include "util/options.h"
#include "util/standard_descriptors.h"

enum {
    DRAIN_SECONDS = 5
};

atomic_uint runtime_gate = RUNTIME_GATE_NOT_READY;

static bool forked;
static atomic_bool exiting;

static void configure(void)
{
    standard_descriptors_reserve();
    options_load();
    timeline_configure();
    if (options.trace_api || timeline_on)
        runtime_gate |= RUNTIME_GATE_TRACE;
}

void runtime_configure(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, configure);
}

/* The child has no GPU mappings and none of ROCr's threads, and the driver refuses its calls. */
static void after_fork_in_child(void)
{
    forked = true;
    runtime_gate |= RUNTIME_GATE_NOT_READY;
}

bool runtime_forked(void)
{
    return forked;
}

bool runtime_exiting(void)
{
    return exiting;
}

bool runtime_drain(struct device *device)
{
    static atomic_bool gave_up;
    if (gave_up)
        return false;
    hipError_t error = device_wait(device, clock_now() + DRAIN_SECONDS * SECOND);
    if (error == hipErrorNotReady && !atomic_exchange(&gave_up, true))
        log_error("device %d is still busy after %d s of waiting at exit or dlclose; going on without its results",
                  device->ordinal, DRAIN_SECONDS);
    return error == hipSuccess;
}

static void note_exit(void *unused)
{
    (void)unused;
    exiting = true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): they are glibc's names. */
extern void *__dso_handle;
__attribute__((weak)) int __cxa_thread_atexit_impl(void (*destructor)(void *), void *object, void *library);
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/*
 * Exit handlers run newest first, so those of code that was registered after the start would precede ours, and look
 * like dlclose(). The main thread's thread-local destructors precede them all.
 */
__attribute__((constructor)) static void watch_for_exit(void)
{
    if (__cxa_thread_atexit_impl && gettid() == getpid())
        __cxa_thread_atexit_impl(note_exit, NULL, (void *)&__dso_handle);
}

/* Nothing is freed and ROCr stays up: destructors that run after this one may still call us. */
static void at_exit(void)
{
    exiting = true;
    for (int i = 0; runtime_ready() && i < device_count; i++)
        if (runtime_drain(&devices[i]))
            deferred_flush(&devices[i]); /* the destructors of unloaded modules have yet to run */
    if (timeline_on)
        timeline_flush();
}

static hipError_t start(void)
{
    hipError_t error = hb_agent_count ? hipSuccess : error_from_status(hb_agents_discover());
    if (error == hipSuccess && !device_count)
        error = devices_create();
    if (error == hipSuccess && timeline_on)
        error = timeline_start();
    if (error == hipSuccess)
        error = fault_listen();
    if (error != hipSuccess)
        return error;
    atexit(at_exit);
    runtime_gate &= ~(unsigned)RUNTIME_GATE_NOT_READY;
    return hipSuccess;
}

static void prepare_start(void)
{
    runtime_configure();
    pthread_atfork(NULL, NULL, after_fork_in_child);
}

hipError_t runtime_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static struct lock lock;
    /* Only a want of memory is worth another try: ROCr does not undo a start of its own that has failed. */
    static hipError_t result = hipErrorOutOfMemory;
    if (forked)
        return error_report(hipErrorNotInitialized, "this process was forked after its parent started HIP, and cannot "
                                                    "use the GPU: fork before the first HIP call, or exec");
    pthread_once(&once, prepare_start);
    lock_acquire(&lock);
    hipError_t error = result = result == hipErrorOutOfMemory ? start() : result;
    lock_release(&lock);
    return error;
}
