#include "ctx/device.h"

#include <stdlib.h>

#include "ctx/arena.h"
#include "ctx/context.h"
#include "ctx/deferred.h"
#include "ctx/event.h"
#include "ctx/external_memory.h"
#include "ctx/fatbin.h"
#include "ctx/heap.h"
#include "ctx/memory.h"
#include "ctx/module.h"
#include "ctx/pool.h"
#include "ctx/stream.h"
#include "ctx/texture.h"
#include "ctx/visible.h"
#include "util/options.h"

struct device *devices;
int device_count;
hb_agent_set device_agents;

static void restore_limits(struct device *device)
{
    device->limits[hipLimitStackSize] = KIB;
    device->limits[hipLimitPrintfFifoSize] = MIB;
    device->limits[hipLimitMallocHeapSize] = 8 * MIB;
}

static hipError_t device_init(struct device *device, int ordinal, struct hb_agent *agent)
{
    device->ordinal = ordinal;
    device->agent = agent;
    for (int list = 0; list < STREAM_LISTS; list++)
        list_init(&device->streams[list]);
    list_init(&device->pools);
    restore_limits(device);
    device_agents |= hb_agent_bit(agent);

    /* A start that ran out of memory may have come this far. */
    hipError_t error = device->primary ? hipSuccess : context_create(device, hipDeviceScheduleAuto, &device->primary);
    return error == hipSuccess && !device->null_stream ? stream_create_null(device) : error;
}

hipError_t devices_create(void)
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

void device_report_ordinal(int ordinal)
{
    error_log("there is no device %d: the devices are 0 to %d", ordinal, device_count - 1);
}

struct device *device_from_location(const hipMemLocation *location)
{
    if (location->type == hipMemLocationTypeDevice)
        return device_from_ordinal(location->id);
    error_log("memory is located on a device, and a location of type %d is none", (int)location->type);
    return NULL;
}

hipError_t device_reset(struct device *device)
{
    /* A lost GPU cannot be brought back. */
    hipError_t error = device_wait(device, HB_FOREVER);
    if (error != hipSuccess)
        return error;

    deferred_flush(device);
    fatbin_unload_device(device);
    module_unload_device(device);
    event_destroy_device(device);
    stream_destroy_device(device);
    texture_destroy_device(device);
    array_destroy_device(device);
    external_destroy_device(device);
    arena_forget_device(device);
    pool_destroy_device(device);
    memory_free_device(device);
    heap_forget(device);
    context_restore(device->primary);
    restore_limits(device);
    return hipSuccess;
}
