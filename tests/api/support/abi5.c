/*
 * Lets cases that were compiled for ABI 6 call a libamdhip64.so.5. The program's definitions come before the
 * library's, and turn the old layouts and numbers into today's.
 */
#include <dlfcn.h>
#include <string.h>

#include <hip/hip_deprecated.h>
#include <hip/hip_runtime_api.h>

#define FOR_EACH_PROPERTY(ACTION)                                                                                      \
    ACTION(name), ACTION(totalGlobalMem), ACTION(sharedMemPerBlock), ACTION(regsPerBlock), ACTION(warpSize),           \
        ACTION(maxThreadsPerBlock), ACTION(maxThreadsDim), ACTION(maxGridSize), ACTION(clockRate),                     \
        ACTION(memoryClockRate), ACTION(memoryBusWidth), ACTION(totalConstMem), ACTION(major), ACTION(minor),          \
        ACTION(multiProcessorCount), ACTION(l2CacheSize), ACTION(maxThreadsPerMultiProcessor), ACTION(computeMode),    \
        ACTION(clockInstructionRate), ACTION(arch), ACTION(concurrentKernels), ACTION(pciDomainID), ACTION(pciBusID),  \
        ACTION(pciDeviceID), ACTION(maxSharedMemoryPerMultiProcessor), ACTION(isMultiGpuBoard),                        \
        ACTION(canMapHostMemory), ACTION(gcnArchName), ACTION(integrated), ACTION(cooperativeLaunch),                  \
        ACTION(maxTexture1DLinear), ACTION(maxTexture1D), ACTION(maxTexture2D), ACTION(maxTexture3D),                  \
        ACTION(memPitch), ACTION(textureAlignment), ACTION(texturePitchAlignment), ACTION(isLargeBar),                 \
        ACTION(managedMemory), ACTION(concurrentManagedAccess), ACTION(pageableMemoryAccess)
#define COPY(member) memcpy(&to->member, &from->member, sizeof(to->member))

static void to_new(hipDeviceProp_tR0600 *to, const hipDeviceProp_tR0000 *from)
{
    memset(to, 0, sizeof(*to));
    FOR_EACH_PROPERTY(COPY);
}

static void to_old(hipDeviceProp_tR0000 *to, const hipDeviceProp_tR0600 *from)
{
    memset(to, 0, sizeof(*to));
    FOR_EACH_PROPERTY(COPY);
}

hipError_t hipGetDevicePropertiesR0600(hipDeviceProp_tR0600 *properties, int device)
{
    hipError_t (*get)(hipDeviceProp_tR0000 *, int) = dlsym(RTLD_NEXT, "hipGetDeviceProperties");
    hipDeviceProp_tR0000 old;
    hipError_t error = get(properties ? &old : NULL, device);
    if (error == hipSuccess && properties)
        to_new(properties, &old);
    return error;
}

hipError_t hipChooseDeviceR0600(int *device, const hipDeviceProp_tR0600 *wanted)
{
    hipError_t (*choose)(int *, const hipDeviceProp_tR0000 *) = dlsym(RTLD_NEXT, "hipChooseDevice");
    hipDeviceProp_tR0000 old;
    if (wanted)
        to_old(&old, wanted);
    return choose(device, wanted ? &old : NULL);
}

hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *pointer)
{
    static const hipMemoryType types[] = {hipMemoryTypeHost, hipMemoryTypeDevice, hipMemoryTypeArray,
                                          hipMemoryTypeUnified, hipMemoryTypeManaged};
    hipError_t (*get)(hipPointerAttribute_t *, const void *) = dlsym(RTLD_NEXT, "hipPointerGetAttributes");
    hipError_t error = get(attributes, pointer);
    if (error == hipSuccess && (size_t)attributes->type < sizeof(types) / sizeof(types[0]))
        attributes->type = attributes->isManaged ? hipMemoryTypeManaged : types[attributes->type];
    return error;
}

/* In 5.2.3's headers hipIpcMemLazyEnablePeerAccess is 0. */
hipError_t hipIpcOpenMemHandle(void **pointer, hipIpcMemHandle_t handle, unsigned flags)
{
    hipError_t (*open_handle)(void **, hipIpcMemHandle_t, unsigned) = dlsym(RTLD_NEXT, "hipIpcOpenMemHandle");
    return open_handle(pointer, handle, flags & ~(unsigned)hipIpcMemLazyEnablePeerAccess);
}

struct old_allocation_properties {
    unsigned char compression;
    hipMemLocation location;
    hipMemAllocationHandleType handle_type;
    hipMemAllocationType type;
    unsigned short usage;
    void *win32;
};
#define OLD_PROPERTIES(now)                                                                                            \
    ((now) ? &(struct old_allocation_properties){0, (now)->location, (now)->requestedHandleType, (now)->type, 0, NULL} \
           : NULL)

hipError_t hipMemGetAllocationGranularity(size_t *granularity, const hipMemAllocationProp *properties,
                                          hipMemAllocationGranularity_flags which)
{
    hipError_t (*get)(size_t *, const void *, unsigned) = dlsym(RTLD_NEXT, "hipMemGetAllocationGranularity");
    return get(granularity, OLD_PROPERTIES(properties), which);
}

hipError_t hipMemCreate(hipMemGenericAllocationHandle_t *handle, size_t size, const hipMemAllocationProp *properties,
                        unsigned long long flags)
{
    hipError_t (*create)(void *, size_t, const void *, unsigned long long) = dlsym(RTLD_NEXT, "hipMemCreate");
    return create((void *)handle, size, OLD_PROPERTIES(properties), flags);
}

hipError_t hipMemGetAllocationPropertiesFromHandle(hipMemAllocationProp *properties,
                                                   hipMemGenericAllocationHandle_t handle)
{
    hipError_t (*get)(void *, void *) = dlsym(RTLD_NEXT, "hipMemGetAllocationPropertiesFromHandle");
    struct old_allocation_properties old;
    hipError_t error = get(properties ? &old : NULL, handle);
    if (error == hipSuccess && properties)
        *properties =
            (hipMemAllocationProp){.type = old.type, .requestedHandleType = old.handle_type, .location = old.location};
    return error;
}

static hipMemoryType old_memory_type(hipMemoryType type)
{
    static const hipMemoryType types[] = {hipMemoryTypeHost, hipMemoryTypeDevice, hipMemoryTypeArray,
                                          hipMemoryTypeUnified};
    for (size_t i = 0; i < sizeof(types) / sizeof(types[0]); i++)
        if (types[i] == type)
            return (hipMemoryType)i;
    return type;
}

/* Calls the library's function of that name with old memory types. One that takes no stream ignores `stream`. */
static hipError_t copy_rows(const char *name, const hip_Memcpy2D *rows, hipStream_t stream)
{
    hipError_t (*copy)(const hip_Memcpy2D *, hipStream_t) = dlsym(RTLD_NEXT, name);
    if (!rows)
        return copy(NULL, stream);
    hip_Memcpy2D old = *rows;
    old.srcMemoryType = old_memory_type(rows->srcMemoryType);
    old.dstMemoryType = old_memory_type(rows->dstMemoryType);
    return copy(&old, stream);
}

hipError_t hipMemcpyParam2D(const hip_Memcpy2D *copy)
{
    return copy_rows(__func__, copy, NULL);
}

hipError_t hipMemcpyParam2DAsync(const hip_Memcpy2D *copy, hipStream_t stream)
{
    return copy_rows(__func__, copy, stream);
}

hipError_t hipDrvMemcpy2DUnaligned(const hip_Memcpy2D *copy)
{
    return copy_rows(__func__, copy, NULL);
}

struct old_side {
    unsigned x, y, z, level;
    hipMemoryType type;
    const void *host;
    hipDeviceptr_t device;
    hipArray_t array;
    unsigned pitch, height;
};
#define OLD_SIDE(now, side)                                                                                            \
    {                                                                                                                  \
        now->side##XInBytes,                                                                                           \
        now->side##Y,                                                                                                  \
        now->side##Z,                                                                                                  \
        now->side##LOD,                                                                                                \
        old_memory_type(now->side##MemoryType),                                                                        \
        now->side##Host,                                                                                               \
        now->side##Device,                                                                                             \
        now->side##Array,                                                                                              \
        now->side##Pitch,                                                                                              \
        now->side##Height}

static hipError_t copy_volume(const char *name, const HIP_MEMCPY3D *now, hipStream_t stream)
{
    hipError_t (*copy)(const void *, hipStream_t) = dlsym(RTLD_NEXT, name);
    if (!now)
        return copy(NULL, stream);
    struct {
        struct old_side from, to;
        unsigned width, height, depth;
    } old = {OLD_SIDE(now, src), OLD_SIDE(now, dst), now->WidthInBytes, now->Height, now->Depth};
    return copy(&old, stream);
}

hipError_t hipDrvMemcpy3D(const HIP_MEMCPY3D *copy)
{
    return copy_volume(__func__, copy, NULL);
}

hipError_t hipDrvMemcpy3DAsync(const HIP_MEMCPY3D *copy, hipStream_t stream)
{
    return copy_volume(__func__, copy, stream);
}
