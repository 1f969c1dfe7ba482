/* Contexts, the driver-style way to choose a device. Each thread has a stack of them, and the top one is current. A
 * context that is not alive gives hipErrorInvalidContext. */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Makes a context on a device and pushes it. `flags` are those of hipSetDeviceFlags(). */
hipError_t hipCtxCreate(hipCtx_t *context, unsigned flags, hipDevice_t device);

/* Destroys a context, and pops it if it is the calling thread's current one. */
hipError_t hipCtxDestroy(hipCtx_t context);

/* Makes a context, and with it its device, current until it is popped. */
hipError_t hipCtxPushCurrent(hipCtx_t context);

/* Pops the current context and gives it back, unless `context` is NULL. hipErrorInvalidContext if the stack is empty.
 */
hipError_t hipCtxPopCurrent(hipCtx_t *context);

/* Replaces the top of the stack. NULL pops it. */
hipError_t hipCtxSetCurrent(hipCtx_t context);

/* The current context, its device and its flags. */
hipError_t hipCtxGetCurrent(hipCtx_t *context);
hipError_t hipCtxGetDevice(hipDevice_t *device);
hipError_t hipCtxGetFlags(unsigned *flags);

/* The version of the API that a context serves. */
hipError_t hipCtxGetApiVersion(hipCtx_t context, unsigned *version);

/* As hipDeviceSetCacheConfig() and its like, for the current context. */
hipError_t hipCtxSetCacheConfig(hipFuncCache_t config);
hipError_t hipCtxGetCacheConfig(hipFuncCache_t *config);
hipError_t hipCtxSetSharedMemConfig(hipSharedMemConfig config);
hipError_t hipCtxGetSharedMemConfig(hipSharedMemConfig *config);

/* Waits for all work on the current context's device. */
hipError_t hipCtxSynchronize(void);

/* As hipDeviceEnablePeerAccess() and hipDeviceDisablePeerAccess(), with the device of `peer`. */
hipError_t hipCtxEnablePeerAccess(hipCtx_t peer, unsigned flags);
hipError_t hipCtxDisablePeerAccess(hipCtx_t peer);

/* Take and drop a reference to the context that hipSetDevice() uses for a device. Neither changes the stack. */
hipError_t hipDevicePrimaryCtxRetain(hipCtx_t *context, hipDevice_t device);
hipError_t hipDevicePrimaryCtxRelease(hipDevice_t device);

/* As hipDeviceReset(), for this device. Waits. */
hipError_t hipDevicePrimaryCtxReset(hipDevice_t device);

/* As hipSetDeviceFlags(), for this device. */
hipError_t hipDevicePrimaryCtxSetFlags(hipDevice_t device, unsigned flags);

/* The primary context's flags, and whether it is in use. */
hipError_t hipDevicePrimaryCtxGetState(hipDevice_t device, unsigned *flags, int *active);

LIBHIP_END_DECLS
