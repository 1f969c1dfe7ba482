/* Choosing a device, and its settings. */
#include "api/check.h"
#include "api/shims.h"
#include "ctx/core/context.h"
#include "ctx/core/runtime.h"
#include "ctx/lifecycle/lifecycle.h"
#include "ctx/memory/pool.h"
#include "ctx/stream/capturing.h"
#include "ctx/stream/wait.h"
#include "hsa_backend/features.h"

/* A wave gets less than 8 MiB of scratch memory, which its 64 lanes share for their stacks. */
#define MAX_STACK_SIZE (128 * KIB - 16)

hipError_t api_hipInit(unsigned flags)
{
    return check_flags(__func__, flags, 0);
}

/* There is nothing to prepare: a device is ready once the runtime has started, and makes queues on demand. */
hipError_t api_hipInitDevice(int ordinal, unsigned device_flags, unsigned flags)
{
    hipError_t error = check_flags(__func__, flags, hipInitDeviceFlagsAreValid);
    if (error != hipSuccess)
        return error;
    struct device *device = device_from_ordinal(ordinal);
    if (!device)
        return hipErrorInvalidDevice;
    error = flags ? check_device_flags(__func__, device_flags) : hipSuccess;
    if (flags && error == hipSuccess)
        device->primary->flags = device_flags;
    return error == hipSuccess ? device_error(device) : error;
}

hipError_t api_hipRuntimeGetVersion(int *version)
{
    return answer(version, HIP_VERSION);
}

hipError_t api_hipGetDeviceCount(int *count)
{
    if (!count)
        return error_null(count);
    hipError_t error = runtime_start();
    *count = error == hipSuccess ? device_count : 0;
    return error;
}

hipError_t api_hipSetDevice(int ordinal)
{
    struct device *device = device_from_ordinal(ordinal);
    return device ? context_set(device->primary) : hipErrorInvalidDevice;
}

hipError_t api_hipGetDevice(int *device)
{
    return answer(device, thread_self.device);
}

hipError_t api_hipSetValidDevices(int *ordinals, int count)
{
    if (count < 0 || count > device_count || (count && !ordinals))
        return error_report(hipErrorInvalidValue, "hipSetValidDevices: expected a list of 0 to %d devices",
                            device_count);
    for (int i = 0; i < count; i++)
        if (!device_from_ordinal(ordinals[i]))
            return hipErrorInvalidDevice;
    /* No AMD GPU is exclusive to a process, so the first device of the list is always available. */
    if (!thread_self.device_chosen)
        thread_set_device(count ? ordinals[0] : 0);
    return hipSuccess;
}

hipError_t api_hipDeviceGet(hipDevice_t *device, int ordinal)
{
    if (!device)
        return error_null(device);
    if (!device_from_ordinal(ordinal))
        return hipErrorInvalidDevice;
    *device = ordinal;
    return hipSuccess;
}

hipError_t api_hipDeviceSynchronize(void)
{
    struct device *device = thread_device();
    hipError_t error = runtime_capturing() ? capture_check_device_wait(device) : hipSuccess;
    return error == hipSuccess ? pool_after_wait(device, device_wait(device, HB_FOREVER)) : error;
}

hipError_t api_hipDeviceReset(void)
{
    return device_reset(thread_device());
}

hipError_t api_hipSetDeviceFlags(unsigned flags)
{
    hipError_t error = check_device_flags(__func__, flags);
    if (error == hipSuccess)
        context_of(thread_device())->flags = flags;
    return error;
}

hipError_t api_hipGetDeviceFlags(unsigned *flags)
{
    return answer(flags, context_of(thread_device())->flags);
}

static hipError_t check_limit(enum hipLimit_t limit)
{
    if ((unsigned)limit > hipLimitMallocHeapSize)
        return error_report(hipErrorUnsupportedLimit, "%d is not a limit of an AMD GPU", (int)limit);
    return hipSuccess;
}

static hipError_t get_scratch_limit(const struct device *device, enum hipLimit_t limit, size_t *value)
{
    uint64_t current = 0, most = 0;
    if (hb_scratch_limits(device->agent, &current, &most) != HB_OK)
        return error_report(hipErrorUnsupportedLimit, "the limits of scratch memory need ROCr 6.4 or later");
    *value = limit == hipExtLimitScratchCurrent ? current : limit == hipExtLimitScratchMax ? most : 0;
    return hipSuccess;
}

static hipError_t set_scratch_limit(const struct device *device, size_t value)
{
    size_t most = 0;
    hipError_t error = get_scratch_limit(device, hipExtLimitScratchMax, &most);
    if (error == hipSuccess && value > most)
        return error_report(hipErrorInvalidValue, "a queue keeps %zu bytes of scratch at most, not %zu", most, value);
    return error == hipSuccess ? error_from_status(hb_scratch_limit_set(device->agent, value)) : error;
}

hipError_t api_hipDeviceSetLimit(enum hipLimit_t limit, size_t value)
{
    struct device *device = thread_device();
    if (limit == hipExtLimitScratchCurrent)
        return set_scratch_limit(device, value);
    hipError_t error = check_limit(limit);
    if (error != hipSuccess)
        return error;
    size_t most = limit == hipLimitStackSize ? MAX_STACK_SIZE : device->agent->info.memory_size;
    if (value > most)
        return error_report(hipErrorInvalidValue, "hipDeviceSetLimit: %zu bytes are too many; the most is %zu", value,
                            most);
    device->limits[limit] = limit == hipLimitStackSize ? align_up(value, 16) : value;
    return hipSuccess;
}

hipError_t api_hipDeviceGetLimit(size_t *value, enum hipLimit_t limit)
{
    if (value && limit >= hipExtLimitScratchMin && limit <= hipExtLimitScratchCurrent)
        return get_scratch_limit(thread_device(), limit, value);
    hipError_t error = value ? check_limit(limit) : error_null(value);
    if (error == hipSuccess)
        *value = thread_device()->limits[limit];
    return error;
}

hipError_t api_hipDeviceSetCacheConfig(hipFuncCache_t config)
{
    hipError_t error = check_enum(config, hipFuncCache_t, hipFuncCachePreferEqual);
    if (error == hipSuccess)
        context_of(thread_device())->cache_config = config;
    return error;
}

hipError_t api_hipDeviceGetCacheConfig(hipFuncCache_t *config)
{
    return answer(config, (hipFuncCache_t)context_of(thread_device())->cache_config);
}

hipError_t api_hipDeviceSetSharedMemConfig(hipSharedMemConfig config)
{
    hipError_t error = check_enum(config, hipSharedMemConfig, hipSharedMemBankSizeEightByte);
    if (error == hipSuccess)
        context_of(thread_device())->shared_config =
            config == hipSharedMemBankSizeDefault ? hipSharedMemBankSizeFourByte : config;
    return error;
}

hipError_t api_hipDeviceGetSharedMemConfig(hipSharedMemConfig *config)
{
    return answer(config, (hipSharedMemConfig)context_of(thread_device())->shared_config);
}

hipError_t api_hipHccGetAccelerator(int ordinal, struct hsa_agent_s *agent)
{
    if (!agent)
        return error_null(agent);
    const struct device *device = device_from_ordinal(ordinal);
    if (!device)
        return hipErrorInvalidDevice;
    *(uint64_t *)agent = device->agent->handle;
    return hipSuccess;
}
