/* The layouts and numbers in which HIP 5 differs from HIP 6, and the functions that translate them. */
#pragma once

#include "hip/hip_runtime_api.h"

enum abi5_memory_type {
    ABI5_MEMORY_HOST = 0,
    ABI5_MEMORY_DEVICE = 1,
    ABI5_MEMORY_ARRAY = 2,
    ABI5_MEMORY_UNIFIED = 3,
    ABI5_MEMORY_MANAGED = 4, /* since 5.7 */
};

/* hipDeviceLmemResizeToMax of 5.2, which overlaps the scheduling flags. */
#define ABI5_RESIZE_TO_MAX 0x16U

/* HIP_MEMCPY3D */
struct abi5_copy_3d {
    unsigned srcXInBytes, srcY, srcZ, srcLOD;
    enum abi5_memory_type srcMemoryType;
    const void *srcHost;
    hipDeviceptr_t srcDevice;
    hipArray_t srcArray;
    unsigned srcPitch, srcHeight;
    unsigned dstXInBytes, dstY, dstZ, dstLOD;
    enum abi5_memory_type dstMemoryType;
    void *dstHost;
    hipDeviceptr_t dstDevice;
    hipArray_t dstArray;
    unsigned dstPitch, dstHeight;
    unsigned WidthInBytes, Height, Depth;
};

/* hipMemAllocationProp of 5.2. 5.7 has today's layout. */
struct abi5_allocation_properties {
    unsigned char compressionType;
    hipMemLocation location;
    hipMemAllocationHandleType requestedHandleType;
    hipMemAllocationType type;
    unsigned short usage;
    void *win32HandleMetaData;
};

const char *abi5_error_string(hipError_t error);

hipError_t abi5_set_device_flags(unsigned flags);

hipError_t abi5_pointer_attributes(hipPointerAttribute_t *attributes, const void *pointer);
hipError_t abi5_pointer_attribute(void *value, hipPointer_attribute attribute, hipDeviceptr_t pointer);
hipError_t abi5_pointer_attribute_list(unsigned count, hipPointer_attribute *attributes, void **values,
                                       hipDeviceptr_t pointer);

hipError_t abi5_copy_2d(const hip_Memcpy2D *copy);
hipError_t abi5_copy_2d_async(const hip_Memcpy2D *copy, hipStream_t stream);
hipError_t abi5_copy_3d(const struct abi5_copy_3d *copy);
hipError_t abi5_copy_3d_async(const struct abi5_copy_3d *copy, hipStream_t stream);

hipError_t abi5_node_type(hipGraphNode_t node, hipGraphNodeType *type);

hipError_t abi5_memory_create(hipMemGenericAllocationHandle_t *handle, size_t size, const void *properties,
                              unsigned long long flags);
hipError_t abi5_memory_granularity(size_t *granularity, const void *properties,
                                   hipMemAllocationGranularity_flags which);
hipError_t abi5_memory_properties(void *properties, hipMemGenericAllocationHandle_t handle);

/* In HIP 5 the descriptions that these two take end before the member `reserved`. */
hipError_t abi5_import_memory(hipExternalMemory_t *memory, const void *description);
hipError_t abi5_map_external_buffer(void **pointer, hipExternalMemory_t memory, const void *part);

/* hip_impl::hipLaunchKernelGGLImpl() */
hipError_t abi5_launch(const void *kernel, const dim3 *grid, const dim3 *block, uint32_t shared_bytes,
                       hipStream_t stream, void **arguments);
