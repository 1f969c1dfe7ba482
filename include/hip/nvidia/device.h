/* Part of runtime_api.h: a device's properties and attributes. */
#pragma once

/* The members that HIP's and CUDA's structs both have, under one name and with one size. */
#define LIBHIP_NVIDIA_SHARED_PROPERTIES(X)                                                                             \
    X(name), X(uuid), X(luid), X(luidDeviceNodeMask), X(totalGlobalMem), X(sharedMemPerBlock), X(regsPerBlock),        \
        X(warpSize), X(memPitch), X(maxThreadsPerBlock), X(maxThreadsDim), X(maxGridSize), X(totalConstMem), X(major), \
        X(minor), X(textureAlignment), X(texturePitchAlignment), X(multiProcessorCount), X(integrated),                \
        X(canMapHostMemory), X(maxTexture1D), X(maxTexture1DMipmap), X(maxTexture2D), X(maxTexture2DMipmap),           \
        X(maxTexture2DLinear), X(maxTexture2DGather), X(maxTexture3D), X(maxTexture3DAlt), X(maxTextureCubemap),       \
        X(maxTexture1DLayered), X(maxTexture2DLayered), X(maxTextureCubemapLayered), X(maxSurface1D), X(maxSurface2D), \
        X(maxSurface3D), X(maxSurface1DLayered), X(maxSurface2DLayered), X(maxSurfaceCubemap),                         \
        X(maxSurfaceCubemapLayered), X(surfaceAlignment), X(concurrentKernels), X(ECCEnabled), X(pciBusID),            \
        X(pciDeviceID), X(pciDomainID), X(tccDriver), X(asyncEngineCount), X(unifiedAddressing), X(memoryBusWidth),    \
        X(l2CacheSize), X(persistingL2CacheMaxSize), X(maxThreadsPerMultiProcessor), X(streamPrioritiesSupported),     \
        X(globalL1CacheSupported), X(localL1CacheSupported), X(sharedMemPerMultiprocessor), X(regsPerMultiprocessor),  \
        X(managedMemory), X(isMultiGpuBoard), X(multiGpuBoardGroupID), X(hostNativeAtomicSupported),                   \
        X(pageableMemoryAccess), X(concurrentManagedAccess), X(computePreemptionSupported),                            \
        X(canUseHostPointerForRegisteredMem), X(cooperativeLaunch), X(sharedMemPerBlockOptin),                         \
        X(pageableMemoryAccessUsesHostPageTables), X(directManagedMemAccessFromHost), X(maxBlocksPerMultiProcessor),   \
        X(accessPolicyMaxWindowSize), X(reservedSharedMemPerBlock), X(hostRegisterSupported),                          \
        X(hostRegisterReadOnlySupported), X(timelineSemaphoreInteropSupported), X(memoryPoolsSupported),               \
        X(gpuDirectRDMASupported), X(gpuDirectRDMAFlushWritesOptions), X(gpuDirectRDMAWritesOrdering),                 \
        X(memoryPoolSupportedHandleTypes), X(ipcEventSupported), X(clusterLaunch), X(unifiedFunctionPointers)
#define LIBHIP_NVIDIA_COPY_PROPERTY(member) memcpy(&to->member, &from->member, sizeof(to->member))

static inline void libhip_nvidia_properties(hipDeviceProp_t *to, const struct cudaDeviceProp *from)
{
    /* Every GPU that CUDA 13 runs on has all of these. */
    const hipDeviceArch_t everything = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
    memset(to, 0, sizeof(*to));
    LIBHIP_NVIDIA_SHARED_PROPERTIES(LIBHIP_NVIDIA_COPY_PROPERTY);
    to->sparseHipArraySupported = from->sparseCudaArraySupported;
    to->deferredMappingHipArraySupported = from->deferredMappingCudaArraySupported;
    to->maxSharedMemoryPerMultiProcessor = from->sharedMemPerMultiprocessor;
    to->arch = everything;
}

/* Fills in the properties that CUDA 13 has dropped from its struct. */
static inline cudaError_t libhip_nvidia_dropped_properties(hipDeviceProp_t *to, int device)
{
    const struct {
        int *member;
        enum cudaDeviceAttr attribute;
    } dropped[] = {
        {&to->clockRate, cudaDevAttrClockRate},
        {&to->memoryClockRate, cudaDevAttrMemoryClockRate},
        {&to->deviceOverlap, cudaDevAttrGpuOverlap},
        {&to->kernelExecTimeoutEnabled, cudaDevAttrKernelExecTimeout},
        {&to->computeMode, cudaDevAttrComputeMode},
        {&to->maxTexture1DLinear, cudaDevAttrMaxTexture1DLinearWidth},
        {&to->singleToDoublePrecisionPerfRatio, cudaDevAttrSingleToDoublePrecisionPerfRatio},
    };
    cudaError_t result = cudaSuccess;
    for (size_t i = 0; i < sizeof(dropped) / sizeof(dropped[0]) && result == cudaSuccess; i++)
        result = cudaDeviceGetAttribute(dropped[i].member, dropped[i].attribute, device);
    to->clockInstructionRate = to->clockRate;
    return result;
}

static inline hipError_t hipGetDeviceProperties(hipDeviceProp_t *properties, int device)
{
    struct cudaDeviceProp theirs;
    if (!properties)
        return libhip_nvidia_fail(hipErrorInvalidValue);
    cudaError_t result = cudaGetDeviceProperties(&theirs, device);
    if (result != cudaSuccess)
        return libhip_nvidia_runtime(result);
    libhip_nvidia_properties(properties, &theirs);
    return libhip_nvidia_runtime(libhip_nvidia_dropped_properties(properties, device));
}

static inline hipError_t hipChooseDevice(int *device, const hipDeviceProp_t *wanted)
{
    const hipDeviceProp_t *from = wanted;
    struct cudaDeviceProp theirs;
    struct cudaDeviceProp *to = &theirs;
    if (!from)
        return libhip_nvidia_fail(hipErrorInvalidValue);
    memset(to, 0, sizeof(*to));
    LIBHIP_NVIDIA_SHARED_PROPERTIES(LIBHIP_NVIDIA_COPY_PROPERTY);
    return libhip_nvidia_runtime(cudaChooseDevice(device, to));
}

static inline hipError_t hipDeviceGetAttribute(int *value, hipDeviceAttribute_t attribute, int device)
{
    int theirs = libhip_nvidia_attribute((int)attribute);
    if (theirs <= 0)
        return libhip_nvidia_fail(theirs < 0 ? hipErrorNotSupported : hipErrorInvalidValue);

    /* CUDA's runtime and driver number the attributes alike. The driver is asked, since it has more of them. */
    hipError_t error = LIBHIP_NVIDIA_UNBOUND(cuDeviceGetAttribute(value, (CUdevice_attribute)theirs, device));
    if (error == hipSuccess && attribute == hipDeviceAttributeImageSupport)
        *value = 1;
    if (error == hipSuccess && attribute == hipDeviceAttributeWallClockRate)
        *value = 1000000; /* kHz: wall_clock64() counts nanoseconds */
    return error;
}

static inline hipError_t hipDeviceComputeCapability(int *major, int *minor, hipDevice_t device)
{
    hipError_t error = hipDeviceGetAttribute(major, hipDeviceAttributeComputeCapabilityMajor, device);
    return error != hipSuccess ? error : hipDeviceGetAttribute(minor, hipDeviceAttributeComputeCapabilityMinor, device);
}

/* The driver leaves a name that it had to cut without its terminator. */
static inline hipError_t hipDeviceGetName(char *name, int size, hipDevice_t device)
{
    if (size <= 0)
        return libhip_nvidia_fail(hipErrorInvalidValue);
    hipError_t error = LIBHIP_NVIDIA_UNBOUND(cuDeviceGetName(name, size, device));
    if (error == hipSuccess)
        name[size - 1] = '\0';
    return error;
}

static inline int hipGetStreamDeviceId(hipStream_t stream)
{
    int device = -1;
    return cudaStreamGetDevice(stream, &device) == cudaSuccess ? device : -1;
}
