/* Devices: choosing one, its properties and settings, and access between them. */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Starts the runtime, which any other call does too. `flags` is 0. */
hipError_t hipInit(unsigned flags);

/* Counts the visible devices. With none it writes 0 and gives hipErrorNoDevice. */
hipError_t hipGetDeviceCount(int *count);

/* Set and get the calling thread's device, on which it allocates and makes streams. It is 0 at first. */
hipError_t hipSetDevice(int device);
hipError_t hipGetDevice(int *device);

/* Lists, best first, the devices for a thread that has not called hipSetDevice(). A count of 0 restores the default. */
hipError_t hipSetValidDevices(int *devices, int count);

/* The handle of a device, which equals its number. */
hipError_t hipDeviceGet(hipDevice_t *device, int ordinal);

/* Waits for all work on every stream of the current device. */
hipError_t hipDeviceSynchronize(void);

/* Waits, then frees the memory, streams and events of the current device and restores its settings. Other devices keep
 * theirs. */
hipError_t hipDeviceReset(void);

#define hipGetDeviceProperties hipGetDevicePropertiesR0600
#define hipChooseDevice hipChooseDeviceR0600

/* All properties of a device. They are gathered once, so later calls are cheap. */
hipError_t hipGetDevicePropertiesR0600(hipDeviceProp_tR0600 *properties, int device);

/* The device that meets most of the non-zero fields of `wanted`; the first, among equals. */
hipError_t hipChooseDeviceR0600(int *device, const hipDeviceProp_tR0600 *wanted);

/* One property. Sizes stop at INT_MAX. The two Hdp attributes write a pointer, so they need room for one. */
hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device);

/* The device's name, cut to `size` bytes with the final NUL. hipErrorInvalidValue if `size` is not positive. */
hipError_t hipDeviceGetName(char *name, int size, hipDevice_t device);

/* The 16 characters that follow "GPU-" in the device's name for HIP_VISIBLE_DEVICES. */
hipError_t hipDeviceGetUuid(hipUUID *uuid, hipDevice_t device);

/* The version of the instruction set: 9 and 0 for gfx90a, 10 and 3 for gfx1030. */
hipError_t hipDeviceComputeCapability(int *major, int *minor, hipDevice_t device);

/* The size of the device's memory. */
hipError_t hipDeviceTotalMem(size_t *bytes, hipDevice_t device);

/* The PCI address, as "0000:03:00.0". If `size` is too small, what fits is written and the result is
 * hipErrorInvalidValue. */
hipError_t hipDeviceGetPCIBusId(char *address, int size, int device);

/* The device at "domain:bus:device.function"; the domain or the function may be left out. hipErrorInvalidValue if there
 * is none. */
hipError_t hipDeviceGetByPCIBusId(int *device, const char *address);

/*
 * Set and get the current device's flags: one hipDeviceSchedule* value, hipDeviceMapHost and hipDeviceLmemResizeToMax.
 */
hipError_t hipSetDeviceFlags(unsigned flags);
hipError_t hipGetDeviceFlags(unsigned *flags);

/* Set and get a limit of the current device. hipErrorUnsupportedLimit for one that it does not have. */
hipError_t hipDeviceSetLimit(enum hipLimit_t limit, size_t value);
hipError_t hipDeviceGetLimit(size_t *value, enum hipLimit_t limit);

/* Set and get the current device's preferred split between cache and shared memory. */
hipError_t hipDeviceSetCacheConfig(hipFuncCache_t config);
hipError_t hipDeviceGetCacheConfig(hipFuncCache_t *config);

/* Set and get the current device's preferred width of a shared memory bank. */
hipError_t hipDeviceSetSharedMemConfig(hipSharedMemConfig config);
hipError_t hipDeviceGetSharedMemConfig(hipSharedMemConfig *config);

/* Writes 1 if kernels on `device` can be given access to the memory of `peer`. A device is not its own peer. */
hipError_t hipDeviceCanAccessPeer(int *can_access, int device, int peer);

/* Lets the current device address all memory of `peer`, old and new. `flags` is 0. hipErrorPeerAccessAlreadyEnabled the
 * second time. */
hipError_t hipDeviceEnablePeerAccess(int peer, unsigned flags);

/* Ends the current device's access to the memory of `peer`. hipErrorPeerAccessNotEnabled if there was none. */
hipError_t hipDeviceDisablePeerAccess(int peer);

/* A property of the link between two devices. hipErrorInvalidDevice if they are the same. */
hipError_t hipDeviceGetP2PAttribute(int *value, hipDeviceP2PAttr attribute, int source_device, int destination_device);

/* The kind of link between two devices, as HSA numbers it (2 is PCIe, 4 is xGMI), and its length in hops. */
hipError_t hipExtGetLinkTypeAndHopCount(int device, int peer, uint32_t *link_type, uint32_t *hops);

/* HSA's own tags for hsa_agent_t and hsa_queue_t, so that this header needs none of HSA's. */
struct hsa_agent_s;
struct hsa_queue_s;

/* The HSA agent behind a device. Only libhip.so has it. */
hipError_t hipHccGetAccelerator(int device, struct hsa_agent_s *agent);

/* The HSA queue behind a stream, valid while the stream lives. A packet with the barrier bit runs there in order with
 * the stream. Only libhip.so has it. */
hipError_t hipHccGetAcceleratorView(hipStream_t stream, struct hsa_queue_s **queue);

/* Readies a device without making it current. With hipInitDeviceFlagsAreValid it also sets the device's flags. */
hipError_t hipInitDevice(int device, unsigned device_flags, unsigned flags);

/* The most elements of this format that a texture over linear memory may have. */
hipError_t hipDeviceGetTexture1DLinearMaxWidth(size_t *width, const hipChannelFormatDesc *channels, int device);

/*
 * Makes what another PCIe device has written into the current device's memory visible to later kernels. It waits for no
 * work. hipErrorNotSupported unless hipDeviceAttributeGPUDirectRDMAFlushWritesOptions has
 * hipFlushGPUDirectRDMAWritesOptionHost.
 */
hipError_t hipDeviceFlushGPUDirectRDMAWrites(hipFlushGPUDirectRDMAWritesTarget target,
                                             hipFlushGPUDirectRDMAWritesScope scope);

/* The identifier that Windows gives to an adapter. Linux has none, so this is hipErrorNotSupported. */
hipError_t hipDeviceGetLuid(char *luid, unsigned *node_mask, hipDevice_t device);

LIBHIP_END_DECLS
