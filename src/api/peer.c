/* Access from one device to the memory of another, be it a GPU or a network card. */
#include "api/check.h"
#include "api/shims.h"
#include "ctx/core/thread.h"
#include "ctx/memory/external.h"
#include "ctx/memory/memory.h"

static bool can_access(const struct device *device, const struct device *peer)
{
    return device != peer && hb_agent_can_reach(device->agent, peer->agent);
}

hipError_t api_hipDeviceCanAccessPeer(int *answer, int ordinal, int peer_ordinal)
{
    if (!answer)
        return error_null(answer);
    const struct device *device = device_from_ordinal(ordinal);
    const struct device *peer = device_from_ordinal(peer_ordinal);
    if (!device || !peer)
        return hipErrorInvalidDevice;
    *answer = can_access(device, peer);
    return hipSuccess;
}

hipError_t api_hipDeviceEnablePeerAccess(int peer_ordinal, unsigned flags)
{
    struct device *device = thread_device();
    struct device *peer = device_from_ordinal(peer_ordinal);
    if (!peer)
        return hipErrorInvalidDevice;
    hipError_t error = check_flags(__func__, flags, 0);
    if (error != hipSuccess)
        return error;
    if (!can_access(device, peer))
        return error_report(hipErrorInvalidDevice, "device %d cannot be a peer of device %d: %s", device->ordinal,
                            peer->ordinal,
                            device == peer ? "it is the same" : "they have no direct link, or a small BAR");
    return memory_enable_peer(device, peer);
}

hipError_t api_hipDeviceDisablePeerAccess(int peer_ordinal)
{
    struct device *peer = device_from_ordinal(peer_ordinal);
    return peer ? memory_disable_peer(thread_device(), peer) : hipErrorInvalidDevice;
}

/* If the two devices have no link, this succeeds and `link->hops` is 0. */
static hipError_t find_link(int ordinal, int peer_ordinal, hipError_t if_same, struct hb_link *link)
{
    const struct device *device = device_from_ordinal(ordinal);
    const struct device *peer = device_from_ordinal(peer_ordinal);
    if (!device || !peer)
        return hipErrorInvalidDevice;
    if (device == peer)
        return error_report(if_same, "device %d has no link to itself", ordinal);
    if (!hb_agent_link(device->agent, peer->agent, link))
        *link = (struct hb_link){0};
    return hipSuccess;
}

hipError_t api_hipDeviceGetP2PAttribute(int *value, hipDeviceP2PAttr attribute, int source, int destination)
{
    struct hb_link link;
    hipError_t error = value ? find_link(source, destination, hipErrorInvalidDevice, &link) : error_null(value);
    if (error != hipSuccess)
        return error;
    switch (attribute) {
    case hipDevP2PAttrPerformanceRank:
        *value = (int)link.distance;
        return hipSuccess;
    case hipDevP2PAttrAccessSupported:
    case hipDevP2PAttrHipArrayAccessSupported:
        *value = can_access(&devices[source], &devices[destination]);
        return hipSuccess;
    case hipDevP2PAttrNativeAtomicSupported:
        *value = link.atomics;
        return hipSuccess;
    default:
        return error_report(hipErrorInvalidValue, "%d is not a hipDeviceP2PAttr", (int)attribute);
    }
}

hipError_t api_hipExtGetLinkTypeAndHopCount(int device, int peer, uint32_t *link_type, uint32_t *hops)
{
    if (!link_type || !hops)
        return link_type ? error_null(hops) : error_null(link_type);
    struct hb_link link;
    hipError_t error = find_link(device, peer, hipErrorInvalidValue, &link);
    if (error != hipSuccess)
        return device < 0 || peer < 0 ? hipErrorInvalidValue : error;
    if (!link.hops)
        return error_report(hipErrorRuntimeOther, "the driver knows no link from device %d to device %d", device, peer);
    *link_type = link.type;
    *hops = link.hops;
    return hipSuccess;
}

/* The only flag asks for access through the PCIe BAR, which is how an AMD GPU's dma-buf is always reached. */
hipError_t api_hipMemGetHandleForAddressRange(void *handle, hipDeviceptr_t pointer, size_t size,
                                              hipMemRangeHandleType type, unsigned long long flags)
{
    if (!handle)
        return error_null(handle);
    if (type != hipMemRangeHandleTypeDmaBufFd || flags > hipMemRangeFlagDmaBufMappingTypePcie)
        return error_report(hipErrorInvalidValue, "the handle of a range is a dma-buf, and its flags are 0 or 1");
    return dmabuf_export(pointer, size, handle);
}

hipError_t api_hipDeviceFlushGPUDirectRDMAWrites(hipFlushGPUDirectRDMAWritesTarget target,
                                                 hipFlushGPUDirectRDMAWritesScope scope)
{
    if (target != hipFlushGPUDirectRDMAWritesTargetCurrentDevice ||
        (scope != hipFlushGPUDirectRDMAWritesToOwner && scope != hipFlushGPUDirectRDMAWritesToAllDevices))
        return error_report(hipErrorInvalidValue, "a flush has the target 0 and the scope 100 or 200, not %d and %d",
                            (int)target, (int)scope);
    return dmabuf_flush_writes(thread_device());
}
