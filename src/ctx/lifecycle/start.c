#include <pthread.h>
#include <stdlib.h>

#include "ctx/copy/timeline.h"
#include "ctx/core/context.h"
#include "ctx/core/device.h"
#include "ctx/core/observer.h"
#include "ctx/lifecycle/lifecycle.h"
#include "ctx/lifecycle/visible.h"
#include "ctx/stream/stream.h"
#include "hsa_backend/fault.h"
#include "util/options.h"
#include "util/standard_descriptors.h"

static void configure(void)
{
    standard_descriptors_reserve();
    options_load();
    observers_add_preloaded();
    timeline_configure();
    if (options.trace_api || timeline_on)
        runtime_gate |= RUNTIME_GATE_TRACE;
}

void runtime_configure(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, configure);
}

/* A forked child has no GPU mappings and none of ROCr's threads, and the driver refuses its calls. */
static void after_fork_in_child(void)
{
    runtime_forked = true;
    runtime_gate |= RUNTIME_GATE_NOT_READY;
}

static hipError_t device_init(struct device *device, int ordinal, struct hb_agent *agent)
{
    device->ordinal = ordinal;
    device->agent = agent;
    for (int list = 0; list < STREAM_LISTS; list++)
        list_init(&device->streams[list]);
    list_init(&device->pools);
    device_restore_limits(device);
    device_agents |= hb_agent_bit(agent);

    /* A start that ran out of memory may have come this far. */
    hipError_t error = device->primary ? hipSuccess : context_create(device, hipDeviceScheduleAuto, &device->primary);
    return error == hipSuccess && !device->null_stream ? stream_create_null(device) : error;
}

/* Makes a device of each GPU that HIP_VISIBLE_DEVICES leaves. */
static hipError_t devices_create(void)
{
    const char *uuids[HB_MAX_AGENTS];
    unsigned order[HB_MAX_AGENTS];
    for (unsigned i = 0; i < hb_agent_count; i++)
        uuids[i] = hb_agents[i].info.uuid;
    unsigned count =
        visible_devices(options.visible_devices_variable, options.visible_devices, uuids, hb_agent_count, order);
    if (!count)
        return error_report(hipErrorNoDevice, "no GPU: %s=\"%s\" selects none of the %u that are there",
                            options.visible_devices_variable, options.visible_devices, hb_agent_count);

    if (!devices)
        devices = calloc(count, sizeof(*devices));
    hipError_t error = devices ? hipSuccess : hipErrorOutOfMemory;
    for (unsigned i = 0; i < count && error == hipSuccess; i++)
        error = device_init(&devices[i], (int)i, &hb_agents[order[i]]);
    if (error == hipSuccess)
        device_count = (int)count;
    return error;
}

static hipError_t start(void)
{
    hipError_t error = hb_agent_count ? hipSuccess : error_from_status(hb_agents_discover());
    if (error == hipSuccess && !device_count)
        error = devices_create();
    if (error == hipSuccess && timeline_on)
        error = timeline_start();
    if (error == hipSuccess)
        error = error_from_status(hb_fault_listen(fault_report));
    if (error != hipSuccess)
        return error;
    atexit(exit_finish_work);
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
    if (runtime_forked)
        return error_report(hipErrorNotInitialized, "this process was forked after its parent started HIP, and cannot "
                                                    "use the GPU: fork before the first HIP call, or exec");
    pthread_once(&once, prepare_start);
    lock_acquire(&lock);
    hipError_t error = result = result == hipErrorOutOfMemory ? start() : result;
    lock_release(&lock);
    return error;
}
