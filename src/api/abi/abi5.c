#include "api/abi/abi5.h"

#include <string.h>

#include "api/abi/abi6.h"
#include "api/abi/dropin.h"
#include "api/shims.h"

/* Soname 5 has two ABIs: this file is built once for 5.2 and once for 5.7. */
#define IS_5_2 (LAYER_VERSION < 50700000)

const char *abi5_error_string(hipError_t error)
{
    return IS_5_2 ? api_hipGetErrorName(error) : api_hipGetErrorString(error);
}

hipError_t abi5_set_device_flags(unsigned flags)
{
    if ((flags & ABI5_RESIZE_TO_MAX) == ABI5_RESIZE_TO_MAX)
        flags = (flags & ~ABI5_RESIZE_TO_MAX) | hipDeviceLmemResizeToMax;
    return api_hipSetDeviceFlags(flags);
}

static enum abi5_memory_type old_memory_type(hipMemoryType type)
{
    switch (type) {
    case hipMemoryTypeDevice:
        return ABI5_MEMORY_DEVICE;
    case hipMemoryTypeArray:
        return ABI5_MEMORY_ARRAY;
    case hipMemoryTypeUnified:
        return ABI5_MEMORY_UNIFIED;
    default: /* managed memory too, which only isManaged tells apart */
        return ABI5_MEMORY_HOST;
    }
}

/* An invalid type stays invalid, so that the shim refuses it. */
static hipMemoryType new_memory_type(unsigned type)
{
    static const hipMemoryType types[] = {
        [ABI5_MEMORY_HOST] = hipMemoryTypeHost,       [ABI5_MEMORY_DEVICE] = hipMemoryTypeDevice,
        [ABI5_MEMORY_ARRAY] = hipMemoryTypeArray,     [ABI5_MEMORY_UNIFIED] = hipMemoryTypeUnified,
        [ABI5_MEMORY_MANAGED] = hipMemoryTypeManaged,
    };

    return type < ARRAY_SIZE(types) ? types[type] : (hipMemoryType)-1;
}

hipError_t abi5_pointer_attributes(hipPointerAttribute_t *attributes, const void *pointer)
{
    hipError_t error = abi6_pointer_attributes(attributes, pointer);

    if (error != hipSuccess)
        return error;
    if (attributes->type == hipMemoryTypeUnregistered) {
        memset(attributes, 0, sizeof(*attributes));
        return hipErrorInvalidValue;
    }
    attributes->type = (hipMemoryType)old_memory_type(attributes->type);
    return hipSuccess;
}

static void translate_attribute(hipPointer_attribute attribute, void *value)
{
    if (attribute == HIP_POINTER_ATTRIBUTE_MEMORY_TYPE)
        *(unsigned *)value = old_memory_type(*(hipMemoryType *)value);
}

hipError_t abi5_pointer_attribute(void *value, hipPointer_attribute attribute, hipDeviceptr_t pointer)
{
    hipError_t error = dropin_pointer_attribute(value, attribute, pointer);

    if (error == hipSuccess)
        translate_attribute(attribute, value);
    return error;
}

hipError_t abi5_pointer_attribute_list(unsigned count, hipPointer_attribute *attributes, void **values,
                                       hipDeviceptr_t pointer)
{
    hipError_t error = dropin_pointer_attribute_list(count, attributes, values, pointer);

    for (unsigned i = 0; error == hipSuccess && i < count; i++)
        translate_attribute(attributes[i], values[i]);
    return error;
}

/* Each new_*() converts a struct of HIP 5 into `room`, and gives that. NULL stays NULL, for the shim to refuse. */
static const hip_Memcpy2D *new_copy_2d(const hip_Memcpy2D *old, hip_Memcpy2D *room)
{
    if (!old)
        return NULL;
    *room = *old;
    room->srcMemoryType = new_memory_type(old->srcMemoryType);
    room->dstMemoryType = new_memory_type(old->dstMemoryType);
    return room;
}

hipError_t abi5_copy_2d(const hip_Memcpy2D *copy)
{
    return api_hipMemcpyParam2D(new_copy_2d(copy, &(hip_Memcpy2D){0}));
}

hipError_t abi5_copy_2d_async(const hip_Memcpy2D *copy, hipStream_t stream)
{
    return api_hipMemcpyParam2DAsync(new_copy_2d(copy, &(hip_Memcpy2D){0}), stream);
}

static const HIP_MEMCPY3D *new_copy_3d(const struct abi5_copy_3d *old, HIP_MEMCPY3D *room)
{
    if (!old)
        return NULL;
    *room = (HIP_MEMCPY3D){
        .srcXInBytes = old->srcXInBytes,
        .srcY = old->srcY,
        .srcZ = old->srcZ,
        .srcLOD = old->srcLOD,
        .srcMemoryType = new_memory_type(old->srcMemoryType),
        .srcHost = old->srcHost,
        .srcDevice = old->srcDevice,
        .srcArray = old->srcArray,
        .srcPitch = old->srcPitch,
        .srcHeight = old->srcHeight,
        .dstXInBytes = old->dstXInBytes,
        .dstY = old->dstY,
        .dstZ = old->dstZ,
        .dstLOD = old->dstLOD,
        .dstMemoryType = new_memory_type(old->dstMemoryType),
        .dstHost = old->dstHost,
        .dstDevice = old->dstDevice,
        .dstArray = old->dstArray,
        .dstPitch = old->dstPitch,
        .dstHeight = old->dstHeight,
        .WidthInBytes = old->WidthInBytes,
        .Height = old->Height,
        .Depth = old->Depth,
    };
    return room;
}

hipError_t abi5_copy_3d(const struct abi5_copy_3d *copy)
{
    return api_hipDrvMemcpy3D(new_copy_3d(copy, &(HIP_MEMCPY3D){0}));
}

hipError_t abi5_copy_3d_async(const struct abi5_copy_3d *copy, hipStream_t stream)
{
    return api_hipDrvMemcpy3DAsync(new_copy_3d(copy, &(HIP_MEMCPY3D){0}), stream);
}

hipError_t abi5_node_type(hipGraphNode_t node, hipGraphNodeType *type)
{
    hipError_t error = api_hipGraphNodeGetType(node, type);

    if (!IS_5_2 || error != hipSuccess)
        return error;
    /*
     * 5.2 counts from 1, and has the two copies of symbols at 10 and 11. A type that it lacks becomes an invalid
     * number.
     */
    if (*type <= hipGraphNodeTypeEventRecord)
        *type += 1;
    else if (*type == hipGraphNodeTypeMemcpyFromSymbol || *type == hipGraphNodeTypeMemcpyToSymbol)
        *type -= 2;
    else
        *type = hipGraphNodeTypeCount;
    return hipSuccess;
}

static const hipMemAllocationProp *new_allocation_properties(const void *properties, hipMemAllocationProp *room)
{
    const struct abi5_allocation_properties *old = properties;

    if (!IS_5_2 || !old)
        return properties;
    *room = (hipMemAllocationProp){
        .type = old->type,
        .requestedHandleType = old->requestedHandleType,
        .location = old->location,
        .win32HandleMetaData = old->win32HandleMetaData,
        .allocFlags = {.compressionType = old->compressionType, .usage = old->usage},
    };
    return room;
}

hipError_t abi5_memory_create(hipMemGenericAllocationHandle_t *handle, size_t size, const void *properties,
                              unsigned long long flags)
{
    return api_hipMemCreate(handle, size, new_allocation_properties(properties, &(hipMemAllocationProp){0}), flags);
}

hipError_t abi5_memory_granularity(size_t *granularity, const void *properties, hipMemAllocationGranularity_flags which)
{
    return api_hipMemGetAllocationGranularity(granularity,
                                              new_allocation_properties(properties, &(hipMemAllocationProp){0}), which);
}

hipError_t abi5_memory_properties(void *properties, hipMemGenericAllocationHandle_t handle)
{
    if (!IS_5_2 || !properties)
        return api_hipMemGetAllocationPropertiesFromHandle(properties, handle);

    hipMemAllocationProp current;
    hipError_t error = api_hipMemGetAllocationPropertiesFromHandle(&current, handle);
    if (error != hipSuccess)
        return error;
    *(struct abi5_allocation_properties *)properties = (struct abi5_allocation_properties){
        .compressionType = current.allocFlags.compressionType,
        .location = current.location,
        .requestedHandleType = current.requestedHandleType,
        .type = current.type,
        .usage = current.allocFlags.usage,
        .win32HandleMetaData = current.win32HandleMetaData,
    };
    return hipSuccess;
}

hipError_t abi5_import_memory(hipExternalMemory_t *memory, const void *description)
{
    hipExternalMemoryHandleDesc room = {0};

    return api_hipImportExternalMemory(
        memory, description ? memcpy(&room, description, offsetof(hipExternalMemoryHandleDesc, reserved)) : NULL);
}

hipError_t abi5_map_external_buffer(void **pointer, hipExternalMemory_t memory, const void *part)
{
    hipExternalMemoryBufferDesc room = {0};

    return api_hipExternalMemoryGetMappedBuffer(
        pointer, memory, part ? memcpy(&room, part, offsetof(hipExternalMemoryBufferDesc, reserved)) : NULL);
}

hipError_t abi5_launch(const void *kernel, const dim3 *grid, const dim3 *block, uint32_t shared_bytes,
                       hipStream_t stream, void **arguments)
{
    return api_hipLaunchKernel(kernel, *grid, *block, arguments, shared_bytes, stream);
}
