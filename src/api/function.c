/* Reading the resources that a kernel uses, and setting preferences for it. */
#include <string.h>

#include "api/check.h"
#include "api/shims.h"
#include "ctx/core/thread.h"
#include "ctx/launch/fatbin.h"

static hipFuncAttributes describe(const struct function *function)
{
    const struct hb_agent_info *info = &function->device->agent->info;
    int version = (int)(info->major * 10 + info->minor);
    return (hipFuncAttributes){
        .binaryVersion = version,
        .localSizeBytes = function->private_size,
        .maxDynamicSharedSizeBytes = function->preferred_shared_bytes,
        .maxThreadsPerBlock = (int)function->max_block_size,
        .numRegs = (int)function->kernel->vgpr_count,
        .preferredShmemCarveout = function->preferred_carveout,
        .ptxVersion = version,
        .sharedSizeBytes = function->group_size,
    };
}

hipError_t api_hipFuncGetAttributes(hipFuncAttributes *attributes, const void *kernel)
{
    struct function *function = NULL;
    hipError_t error = attributes ? fatbin_function(kernel, thread_device(), &function) : error_null(attributes);
    if (error == hipSuccess)
        *attributes = describe(function);
    return error;
}

hipError_t api_hipFuncGetAttribute(int *value, hipFunction_attribute attribute, hipFunction_t handle)
{
    if (!value)
        return error_null(value);
    const struct function *function = function_from_handle(handle);
    if (!function)
        return hipErrorInvalidHandle;
    if ((unsigned)attribute >= HIP_FUNC_ATTRIBUTE_MAX)
        return error_report(hipErrorInvalidValue, "%d is not a hipFunction_attribute", (int)attribute);

    hipFuncAttributes all = describe(function);
    const int values[HIP_FUNC_ATTRIBUTE_MAX] = {
        [HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK] = all.maxThreadsPerBlock,
        [HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES] = (int)all.sharedSizeBytes,
        [HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES] = (int)all.localSizeBytes,
        [HIP_FUNC_ATTRIBUTE_NUM_REGS] = all.numRegs,
        [HIP_FUNC_ATTRIBUTE_PTX_VERSION] = all.ptxVersion,
        [HIP_FUNC_ATTRIBUTE_BINARY_VERSION] = all.binaryVersion,
        [HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES] = all.maxDynamicSharedSizeBytes,
        [HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT] = all.preferredShmemCarveout,
    };
    *value = values[attribute];
    return hipSuccess;
}

/*
 * A launch may always use all of the device's shared memory. So the limit on it is checked and stored, and has no
 * effect.
 */
static hipError_t set_attribute(struct function *function, hipFuncAttribute attribute, int value)
{
    if (attribute >= hipFuncAttributeClusterDimMustBeSet && attribute < hipFuncAttributeMax)
        return error_report(hipErrorInvalidValue, "attribute %d is about clusters, which device %d cannot launch",
                            (int)attribute, function->device->ordinal);
    bool is_size = attribute == hipFuncAttributeMaxDynamicSharedMemorySize;
    if (!is_size && attribute != hipFuncAttributePreferredSharedMemoryCarveout)
        return error_report(hipErrorInvalidValue, "%d is no attribute of a kernel that can be set", (int)attribute);
    int least = is_size ? 0 : -1;
    int most = is_size ? (int)function->max_shared_bytes : 100;
    if (value < least || value > most)
        return error_report(hipErrorInvalidValue, "attribute %d of %s goes from %d to %d, and cannot be %d",
                            (int)attribute, function->kernel->name, least, most, value);
    *(is_size ? &function->preferred_shared_bytes : &function->preferred_carveout) = value;
    return hipSuccess;
}

hipError_t api_hipFuncSetAttribute(const void *kernel, hipFuncAttribute attribute, int value)
{
    struct function *function = NULL;
    hipError_t error = fatbin_function(kernel, thread_device(), &function);
    return error == hipSuccess ? set_attribute(function, attribute, value) : error;
}

/* A library's kernel is loaded on one device. Its attributes also hold for any other device with the same target. */
static hipError_t find_kernel_for(hipKernel_t kernel, int ordinal, struct function **function)
{
    *function = function_from_handle((hipFunction_t)kernel);
    if (!*function)
        return hipErrorInvalidHandle;
    const struct device *device = device_from_ordinal(ordinal);
    if (!device)
        return hipErrorInvalidDevice;
    const struct device *own = (*function)->device;
    if (strcmp(device->agent->info.isa, own->agent->info.isa) != 0)
        return error_report(hipErrorInvalidDevice, "%s was loaded for device %d, and device %d is of another kind",
                            (*function)->kernel->name, own->ordinal, ordinal);
    return hipSuccess;
}

hipError_t api_hipKernelGetAttribute(int *value, hipFunction_attribute attribute, hipKernel_t kernel,
                                     hipDevice_t device)
{
    struct function *function = NULL;
    hipError_t error = value ? find_kernel_for(kernel, device, &function) : error_null(value);
    return error == hipSuccess ? api_hipFuncGetAttribute(value, attribute, (hipFunction_t)kernel) : error;
}

hipError_t api_hipKernelSetAttributeForDevice(hipKernel_t kernel, hipFuncAttribute attribute, int value, int device)
{
    struct function *function = NULL;
    hipError_t error = kernel ? find_kernel_for(kernel, device, &function) : error_null(kernel);
    return error == hipSuccess ? set_attribute(function, attribute, value) : error;
}

hipError_t api_hipFuncSetCacheConfig(const void *kernel, hipFuncCache_t config)
{
    struct function *function = NULL;
    hipError_t error = fatbin_function(kernel, thread_device(), &function);
    return error == hipSuccess ? check_enum(config, hipFuncCache_t, hipFuncCachePreferEqual) : error;
}

hipError_t api_hipFuncSetSharedMemConfig(const void *kernel, hipSharedMemConfig config)
{
    struct function *function = NULL;
    hipError_t error = fatbin_function(kernel, thread_device(), &function);
    return error == hipSuccess ? check_enum(config, hipSharedMemConfig, hipSharedMemBankSizeEightByte) : error;
}

const char *api_hipKernelNameRef(hipFunction_t handle)
{
    const struct function *function = handle_find(&function_table, handle);
    return function ? function->kernel->name : NULL;
}

const char *api_hipKernelNameRefByPtr(const void *kernel, hipStream_t stream)
{
    const struct symbol *symbol = pointer_table_get(&fatbin_symbols, kernel);
    (void)stream;
    return symbol && !symbol->variable ? symbol->name : NULL;
}
