#include "ctx/core/device.h"

struct device *devices;
int device_count;
hb_agent_set device_agents;

void device_report_ordinal(int ordinal)
{
    error_log("there is no device %d: the devices are 0 to %d", ordinal, device_count - 1);
}

struct device *device_of_agent(const struct hb_agent *agent)
{
    for (int i = 0; i < device_count; i++)
        if (devices[i].agent == agent)
            return &devices[i];
    return NULL;
}

struct device *device_from_location(const hipMemLocation *location)
{
    if (location->type == hipMemLocationTypeDevice)
        return device_from_ordinal(location->id);
    error_log("memory is located on a device, and a location of type %d is none", (int)location->type);
    return NULL;
}

void device_restore_limits(struct device *device)
{
    device->limits[hipLimitStackSize] = KIB;
    device->limits[hipLimitPrintfFifoSize] = MIB;
    device->limits[hipLimitMallocHeapSize] = 8 * MIB;
}
