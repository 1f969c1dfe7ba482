/* Part of runtime_api.h: memory calls whose structs or numbers differ from CUDA's. */
#pragma once

static inline hipError_t hipExtMallocWithFlags(void **pointer, size_t size, unsigned flags)
{
    return flags == hipDeviceMallocDefault ? hipMalloc(pointer, size) : libhip_nvidia_fail(hipErrorNotSupported);
}

static inline hipError_t hipMemcpyWithStream(void *destination, const void *source, size_t size, hipMemcpyKind kind,
                                             hipStream_t stream)
{
    hipError_t error = hipMemcpyAsync(destination, source, size, kind, stream);
    return error != hipSuccess ? error : hipStreamSynchronize(stream);
}

static inline hipError_t hipPointerGetAttributes(hipPointerAttribute_t *attributes, const void *pointer)
{
    struct cudaPointerAttributes theirs;
    if (!attributes)
        return libhip_nvidia_fail(hipErrorInvalidValue);
    cudaError_t result = cudaPointerGetAttributes(&theirs, pointer);
    if (result != cudaSuccess)
        return libhip_nvidia_runtime(result);

    attributes->type = (hipMemoryType)theirs.type;
    attributes->device = theirs.device;
    attributes->devicePointer = theirs.devicePointer;
    attributes->hostPointer = theirs.hostPointer;
    attributes->isManaged = theirs.type == cudaMemoryTypeManaged;
    attributes->allocationFlags = 0;
    if (theirs.type == cudaMemoryTypeHost)
        return hipHostGetFlags(&attributes->allocationFlags, theirs.hostPointer);
    return hipSuccess;
}

/* Where CUDA's struct has reserved bytes that must be zero, ours has padding. */
static inline const CUmemAllocationProp *libhip_nvidia_allocation(CUmemAllocationProp *to,
                                                                  const hipMemAllocationProp *from)
{
    if (!from)
        return NULL;
    memset(to, 0, sizeof(*to));
    memcpy(to, from, offsetof(hipMemAllocationProp, allocFlags) + sizeof(from->allocFlags));
    return to;
}

static inline hipError_t hipMemCreate(hipMemGenericAllocationHandle_t *handle, size_t size,
                                      const hipMemAllocationProp *properties, unsigned long long flags)
{
    CUmemAllocationProp theirs;
    return LIBHIP_NVIDIA_DRIVER(cuMemCreate(handle, size, libhip_nvidia_allocation(&theirs, properties), flags));
}

static inline hipError_t hipMemGetAllocationGranularity(size_t *granularity, const hipMemAllocationProp *properties,
                                                        hipMemAllocationGranularity_flags which)
{
    CUmemAllocationProp theirs;
    return LIBHIP_NVIDIA_DRIVER(cuMemGetAllocationGranularity(
        granularity, libhip_nvidia_allocation(&theirs, properties), (CUmemAllocationGranularity_flags)which));
}

static inline CUmemorytype libhip_nvidia_memory_type(hipMemoryType type)
{
    if (type == hipMemoryTypeUnified || type == hipMemoryTypeManaged)
        return CU_MEMORYTYPE_UNIFIED;
    return type == hipMemoryTypeArray ? CU_MEMORYTYPE_ARRAY : (CUmemorytype)type;
}

static inline hipMemoryType libhip_nvidia_our_memory_type(CUmemorytype type)
{
    if (type == CU_MEMORYTYPE_UNIFIED)
        return hipMemoryTypeUnified;
    return type == CU_MEMORYTYPE_ARRAY ? hipMemoryTypeArray : (hipMemoryType)type;
}

/* The members of the source or the destination that 2D and 3D copies share, but for the type of memory. */
#define LIBHIP_NVIDIA_COPY_END(end, Address, Handle)                                                                   \
    (to->end##XInBytes = from->end##XInBytes, to->end##Y = from->end##Y, to->end##Host = from->end##Host,              \
     to->end##Device = (Address)from->end##Device, to->end##Array = (Handle)from->end##Array,                          \
     to->end##Pitch = from->end##Pitch)
#define LIBHIP_NVIDIA_COPY_2D(memory_type, Address, Handle)                                                            \
    (memset(to, 0, sizeof(*to)), LIBHIP_NVIDIA_COPY_END(src, Address, Handle),                                         \
     LIBHIP_NVIDIA_COPY_END(dst, Address, Handle), to->srcMemoryType = memory_type(from->srcMemoryType),               \
     to->dstMemoryType = memory_type(from->dstMemoryType), to->WidthInBytes = from->WidthInBytes,                      \
     to->Height = from->Height)
#define LIBHIP_NVIDIA_COPY_DEPTH()                                                                                     \
    (to->srcZ = from->srcZ, to->srcLOD = from->srcLOD, to->srcHeight = from->srcHeight, to->dstZ = from->dstZ,         \
     to->dstLOD = from->dstLOD, to->dstHeight = from->dstHeight, to->Depth = from->Depth)

static inline const CUDA_MEMCPY2D *libhip_nvidia_copy_2d(CUDA_MEMCPY2D *to, const hip_Memcpy2D *from)
{
    if (!from)
        return NULL;
    LIBHIP_NVIDIA_COPY_2D(libhip_nvidia_memory_type, CUdeviceptr, CUarray);
    return to;
}

static inline const CUDA_MEMCPY3D *libhip_nvidia_copy_3d(CUDA_MEMCPY3D *to, const HIP_MEMCPY3D *from)
{
    if (!from)
        return NULL;
    LIBHIP_NVIDIA_COPY_2D(libhip_nvidia_memory_type, CUdeviceptr, CUarray);
    LIBHIP_NVIDIA_COPY_DEPTH();
    return to;
}

static inline hipError_t hipMemcpyParam2D(const hip_Memcpy2D *copy)
{
    CUDA_MEMCPY2D theirs;
    return LIBHIP_NVIDIA_DRIVER(cuMemcpy2D(libhip_nvidia_copy_2d(&theirs, copy)));
}

static inline hipError_t hipMemcpyParam2DAsync(const hip_Memcpy2D *copy, hipStream_t stream)
{
    CUDA_MEMCPY2D theirs;
    return LIBHIP_NVIDIA_DRIVER(cuMemcpy2DAsync(libhip_nvidia_copy_2d(&theirs, copy), stream));
}

static inline hipError_t hipDrvMemcpy2DUnaligned(const hip_Memcpy2D *copy)
{
    CUDA_MEMCPY2D theirs;
    return LIBHIP_NVIDIA_DRIVER(cuMemcpy2DUnaligned(libhip_nvidia_copy_2d(&theirs, copy)));
}

static inline hipError_t hipDrvMemcpy3D(const HIP_MEMCPY3D *copy)
{
    CUDA_MEMCPY3D theirs;
    return LIBHIP_NVIDIA_DRIVER(cuMemcpy3D(libhip_nvidia_copy_3d(&theirs, copy)));
}

static inline hipError_t hipDrvMemcpy3DAsync(const HIP_MEMCPY3D *copy, hipStream_t stream)
{
    CUDA_MEMCPY3D theirs;
    return LIBHIP_NVIDIA_DRIVER(cuMemcpy3DAsync(libhip_nvidia_copy_3d(&theirs, copy), stream));
}

static inline hipError_t hipDrvGraphAddMemcpyNode(hipGraphNode_t *node, hipGraph_t graph,
                                                  const hipGraphNode_t *dependencies, size_t dependency_count,
                                                  const HIP_MEMCPY3D *copy, hipCtx_t context)
{
    CUDA_MEMCPY3D theirs;
    return LIBHIP_NVIDIA_DRIVER(cuGraphAddMemcpyNode(node, graph, dependencies, dependency_count,
                                                     libhip_nvidia_copy_3d(&theirs, copy), context));
}

static inline hipError_t hipDrvGraphMemcpyNodeSetParams(hipGraphNode_t node, const HIP_MEMCPY3D *copy)
{
    CUDA_MEMCPY3D theirs;
    return LIBHIP_NVIDIA_DRIVER(cuGraphMemcpyNodeSetParams(node, libhip_nvidia_copy_3d(&theirs, copy)));
}

static inline hipError_t hipDrvGraphExecMemcpyNodeSetParams(hipGraphExec_t executable, hipGraphNode_t node,
                                                            const HIP_MEMCPY3D *copy, hipCtx_t context)
{
    CUDA_MEMCPY3D theirs;
    return LIBHIP_NVIDIA_DRIVER(
        cuGraphExecMemcpyNodeSetParams(executable, node, libhip_nvidia_copy_3d(&theirs, copy), context));
}

static inline hipError_t hipDrvGraphMemcpyNodeGetParams(hipGraphNode_t node, HIP_MEMCPY3D *copy)
{
    HIP_MEMCPY3D *to = copy;
    CUDA_MEMCPY3D theirs;
    const CUDA_MEMCPY3D *from = &theirs;
    if (!to)
        return libhip_nvidia_fail(hipErrorInvalidValue);
    hipError_t error = LIBHIP_NVIDIA_DRIVER(cuGraphMemcpyNodeGetParams(node, &theirs));
    if (error == hipSuccess) {
        LIBHIP_NVIDIA_COPY_2D(libhip_nvidia_our_memory_type, hipDeviceptr_t, hipArray_t);
        LIBHIP_NVIDIA_COPY_DEPTH();
    }
    return error;
}

/* CUDA 13 no longer says which copy of a batch it refused. */
static inline hipError_t hipMemcpyBatchAsync(void **destinations, void **sources, size_t *sizes, size_t count,
                                             hipMemcpyAttributes *attributes, size_t *attribute_starts,
                                             size_t attribute_count, size_t *failed, hipStream_t stream)
{
    if (failed)
        *failed = SIZE_MAX;
    return libhip_nvidia_runtime(cudaMemcpyBatchAsync(destinations, (const void *const *)sources, sizes, count,
                                                      attributes, attribute_starts, attribute_count, stream));
}

static inline hipError_t hipMemcpy3DBatchAsync(size_t count, hipMemcpy3DBatchOp *copies, size_t *failed,
                                               unsigned long long flags, hipStream_t stream)
{
    if (failed)
        *failed = SIZE_MAX;
    return libhip_nvidia_runtime(cudaMemcpy3DBatchAsync(count, copies, flags, stream));
}
