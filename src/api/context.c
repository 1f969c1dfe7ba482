#include "ctx/core/context.h"

#include "api/check.h"
#include "api/shims.h"
#include "ctx/lifecycle/lifecycle.h"

/* hipCtxGetApiVersion() gives this number, which every release of AMD's headers documents for it. */
enum {
    CONTEXT_API_VERSION = 4
};

hipError_t api_hipCtxCreate(hipCtx_t *handle, unsigned flags, hipDevice_t ordinal)
{
    hipError_t error = handle ? check_device_flags(__func__, flags) : error_null(handle);
    if (error != hipSuccess)
        return error;
    struct device *device = device_from_ordinal(ordinal);
    struct context *context = NULL;
    error = device ? context_create(device, flags, &context) : hipErrorInvalidDevice;
    if (error != hipSuccess)
        return error;
    error = context_push(context);
    if (error == hipSuccess)
        *handle = handle_of(&context->slot);
    else
        context_destroy(context);
    return error;
}

hipError_t api_hipCtxDestroy(hipCtx_t handle)
{
    if (!handle)
        return error_null(handle);
    struct context *context = context_from_handle(handle);
    return context ? context_destroy(context) : hipErrorInvalidContext;
}

hipError_t api_hipCtxPushCurrent(hipCtx_t handle)
{
    struct context *context = context_from_handle(handle);
    return context ? context_push(context) : hipErrorInvalidContext;
}

hipError_t api_hipCtxPopCurrent(hipCtx_t *handle)
{
    return context_pop(handle);
}

hipError_t api_hipCtxSetCurrent(hipCtx_t handle)
{
    if (!handle)
        return context_top() ? context_pop(NULL) : hipSuccess;
    struct context *context = context_from_handle(handle);
    return context ? context_set(context) : hipErrorInvalidContext;
}

hipError_t api_hipCtxGetCurrent(hipCtx_t *handle)
{
    return answer(handle, context_top());
}

static bool has_context(void)
{
    hipCtx_t top = context_top();
    if (!top)
        error_log("this thread has no current context");
    return top && context_from_handle(top);
}

hipError_t api_hipCtxGetDevice(hipDevice_t *device)
{
    return has_context() ? api_hipGetDevice(device) : hipErrorInvalidContext;
}

hipError_t api_hipCtxGetFlags(unsigned *flags)
{
    return has_context() ? api_hipGetDeviceFlags(flags) : hipErrorInvalidContext;
}

hipError_t api_hipCtxGetApiVersion(hipCtx_t handle, unsigned *version)
{
    if (!version)
        return error_null(version);
    if (handle ? !context_from_handle(handle) : !has_context())
        return hipErrorInvalidContext;
    *version = CONTEXT_API_VERSION;
    return hipSuccess;
}

hipError_t api_hipCtxSetCacheConfig(hipFuncCache_t config)
{
    return has_context() ? api_hipDeviceSetCacheConfig(config) : hipErrorInvalidContext;
}

hipError_t api_hipCtxGetCacheConfig(hipFuncCache_t *config)
{
    return has_context() ? api_hipDeviceGetCacheConfig(config) : hipErrorInvalidContext;
}

hipError_t api_hipCtxSetSharedMemConfig(hipSharedMemConfig config)
{
    return has_context() ? api_hipDeviceSetSharedMemConfig(config) : hipErrorInvalidContext;
}

hipError_t api_hipCtxGetSharedMemConfig(hipSharedMemConfig *config)
{
    return has_context() ? api_hipDeviceGetSharedMemConfig(config) : hipErrorInvalidContext;
}

hipError_t api_hipCtxSynchronize(void)
{
    return has_context() ? api_hipDeviceSynchronize() : hipErrorInvalidContext;
}

hipError_t api_hipCtxEnablePeerAccess(hipCtx_t handle, unsigned flags)
{
    const struct context *peer = has_context() ? context_from_handle(handle) : NULL;
    return peer ? api_hipDeviceEnablePeerAccess(peer->device->ordinal, flags) : hipErrorInvalidContext;
}

hipError_t api_hipCtxDisablePeerAccess(hipCtx_t handle)
{
    const struct context *peer = has_context() ? context_from_handle(handle) : NULL;
    return peer ? api_hipDeviceDisablePeerAccess(peer->device->ordinal) : hipErrorInvalidContext;
}

hipError_t api_hipDevicePrimaryCtxRetain(hipCtx_t *handle, hipDevice_t ordinal)
{
    struct device *device = device_from_ordinal(ordinal);
    if (!device)
        return hipErrorInvalidDevice;
    if (!handle)
        return error_null(handle);
    device->primary->retained++;
    *handle = handle_of(&device->primary->slot);
    return hipSuccess;
}

hipError_t api_hipDevicePrimaryCtxRelease(hipDevice_t ordinal)
{
    struct device *device = device_from_ordinal(ordinal);
    if (!device)
        return hipErrorInvalidDevice;
    /* The runtime keeps a reference of its own, so the last release frees nothing, and one too many does no harm. */
    unsigned count = device->primary->retained;
    while (count && !atomic_compare_exchange_weak(&device->primary->retained, &count, count - 1))
        ;
    return hipSuccess;
}

hipError_t api_hipDevicePrimaryCtxReset(hipDevice_t ordinal)
{
    struct device *device = device_from_ordinal(ordinal);
    return device ? device_reset(device) : hipErrorInvalidDevice;
}

hipError_t api_hipDevicePrimaryCtxSetFlags(hipDevice_t ordinal, unsigned flags)
{
    struct device *device = device_from_ordinal(ordinal);
    hipError_t error = device ? check_device_flags(__func__, flags) : hipErrorInvalidDevice;
    if (error == hipSuccess)
        device->primary->flags = flags;
    return error;
}

hipError_t api_hipDevicePrimaryCtxGetState(hipDevice_t ordinal, unsigned *flags, int *active)
{
    const struct device *device = device_from_ordinal(ordinal);
    if (!device)
        return hipErrorInvalidDevice;
    if (!flags || !active)
        return flags ? error_null(active) : error_null(flags);
    *flags = device->primary->flags;
    *active = device->primary->retained || device->primary->used;
    return hipSuccess;
}
