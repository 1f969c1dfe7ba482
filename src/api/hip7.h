/* What HIP 7 added. Only libamdhip64.so.7 exports it, for programs that were built with AMD's headers. */
#pragma once

#include "hip/hip_runtime_api.h"

/* New values of older enums and flags. */
enum {
    hipDeviceAttributeHostNumaId = 92,
    hipDeviceAttributeNumberOfXccs = 10018,
    hipDeviceAttributeMaxAvailableVgprsPerThread = 10019,
    hipDeviceAttributePciChipId = 10020,

    hipMemLocationTypeHost = 2,
    hipMemLocationTypeHostNuma = 3,
    hipMemLocationTypeHostNumaCurrent = 4,

    hipLaunchAttributeSynchronizationPolicy = 3,

    hipHostMallocUncached = 0x10000000,
};

/* The flags of hipGetDriverEntryPoint(). */
enum {
    hipEnableDefault = 0,
    hipEnableLegacyStream = 1,
    hipEnablePerThreadDefaultStream = 2,
};

typedef enum hipDriverEntryPointQueryResult {
    hipDriverEntryPointSuccess = 0,
    hipDriverEntryPointSymbolNotFound = 1,
} hipDriverEntryPointQueryResult;

/* It lies at the start of a hipLaunchAttributeValue. */
typedef enum hipSynchronizationPolicy {
    hipSyncPolicyAuto = 1,
    hipSyncPolicySpin = 2,
    hipSyncPolicyYield = 3,
    hipSyncPolicyBlockingSync = 4,
} hipSynchronizationPolicy;

typedef struct hipLaunchAttribute_st {
    hipLaunchAttributeID id;
    union {
        hipLaunchAttributeValue value;
        char room[64];
    };
} hipLaunchAttribute;

typedef struct hipLaunchConfig_st {
    dim3 gridDim, blockDim;
    size_t dynamicSmemBytes;
    hipStream_t stream;
    hipLaunchAttribute *attrs;
    unsigned numAttrs;
} hipLaunchConfig_t;

typedef struct HIP_LAUNCH_CONFIG_st {
    unsigned gridDimX, gridDimY, gridDimZ;
    unsigned blockDimX, blockDimY, blockDimZ;
    unsigned sharedMemBytes;
    hipStream_t hStream;
    hipLaunchAttribute *attrs;
    unsigned numAttrs;
} HIP_LAUNCH_CONFIG;

/* As in AMD's runtime, these are a module and a function, and so belong to one device. */
typedef struct ihipLibrary_t *hipLibrary_t;
typedef struct ihipKernel_t *hipKernel_t;

typedef enum hipLibraryOption_e {
    hipLibraryHostUniversalFunctionAndDataTable = 0,
    hipLibraryBinaryIsPreserved = 1,
} hipLibraryOption;

typedef enum hipMemcpySrcAccessOrder {
    hipMemcpySrcAccessOrderStream = 1,
    hipMemcpySrcAccessOrderDuringApiCall = 2,
    hipMemcpySrcAccessOrderAny = 3,
} hipMemcpySrcAccessOrder;

typedef struct hipMemcpyAttributes {
    hipMemcpySrcAccessOrder srcAccessOrder;
    hipMemLocation srcLocHint, dstLocHint;
    unsigned flags;
} hipMemcpyAttributes;

typedef enum hipMemcpy3DOperandType {
    hipMemcpyOperandTypePointer = 1,
    hipMemcpyOperandTypeArray = 2,
} hipMemcpy3DOperandType;

typedef struct hipOffset3D {
    size_t x, y, z;
} hipOffset3D;

/* Lengths and offsets count the array's elements, or bytes if neither side is an array. A length of 0 means packed. */
typedef struct hipMemcpy3DOperand {
    hipMemcpy3DOperandType type;
    union {
        struct {
            void *ptr;
            size_t rowLength, layerHeight;
            hipMemLocation locHint;
        } ptr;
        struct {
            hipArray_t array;
            hipOffset3D offset;
        } array;
    } op;
} hipMemcpy3DOperand;

typedef struct hipMemcpy3DBatchOp {
    hipMemcpy3DOperand src, dst;
    hipExtent extent;
    hipMemcpySrcAccessOrder srcAccessOrder;
    unsigned flags;
} hipMemcpy3DBatchOp;

typedef struct hipMemcpy3DPeerParms {
    hipArray_t srcArray;
    hipPos srcPos;
    hipPitchedPtr srcPtr;
    int srcDevice;
    hipArray_t dstArray;
    hipPos dstPos;
    hipPitchedPtr dstPtr;
    int dstDevice;
    hipExtent extent;
} hipMemcpy3DPeerParms;

hipError_t hipDeviceGetTexture1DLinearMaxWidth(size_t *width, const hipChannelFormatDesc *channels, int device);

hipError_t hipStreamGetId(hipStream_t stream, unsigned long long *id);
hipError_t hipStreamGetAttribute(hipStream_t stream, hipLaunchAttributeID attribute, hipLaunchAttributeValue *value);
hipError_t hipStreamSetAttribute(hipStream_t stream, hipLaunchAttributeID attribute,
                                 const hipLaunchAttributeValue *value);
hipError_t hipStreamCopyAttributes(hipStream_t destination, hipStream_t source);

/* `width` counts values, and `pitch` bytes. */
hipError_t hipMemsetD2D8(hipDeviceptr_t destination, size_t pitch, unsigned char value, size_t width, size_t height);
hipError_t hipMemsetD2D16(hipDeviceptr_t destination, size_t pitch, unsigned short value, size_t width, size_t height);
hipError_t hipMemsetD2D32(hipDeviceptr_t destination, size_t pitch, unsigned value, size_t width, size_t height);
hipError_t hipMemsetD2D8Async(hipDeviceptr_t destination, size_t pitch, unsigned char value, size_t width,
                              size_t height, hipStream_t stream);
hipError_t hipMemsetD2D16Async(hipDeviceptr_t destination, size_t pitch, unsigned short value, size_t width,
                               size_t height, hipStream_t stream);
hipError_t hipMemsetD2D32Async(hipDeviceptr_t destination, size_t pitch, unsigned value, size_t width, size_t height,
                               hipStream_t stream);

/* `failed` gets the index of the copy that was refused, or SIZE_MAX. Then none of the batch is queued. */
hipError_t hipMemcpyBatchAsync(void **destinations, void **sources, size_t *sizes, size_t count,
                               hipMemcpyAttributes *attributes, size_t *attribute_starts, size_t attribute_count,
                               size_t *failed, hipStream_t stream);
hipError_t hipMemcpy3DBatchAsync(size_t count, hipMemcpy3DBatchOp *copies, size_t *failed, unsigned long long flags,
                                 hipStream_t stream);
hipError_t hipMemcpy3DPeer(hipMemcpy3DPeerParms *parameters);
hipError_t hipMemcpy3DPeerAsync(hipMemcpy3DPeerParms *parameters, hipStream_t stream);

hipError_t hipMemPrefetchAsync_v2(const void *pointer, size_t size, hipMemLocation location, unsigned flags,
                                  hipStream_t stream);
hipError_t hipMemAdvise_v2(const void *pointer, size_t size, hipMemoryAdvise advice, hipMemLocation location);

hipError_t hipModuleLoadFatBinary(hipModule_t *module, const void *bundle);
hipError_t hipModuleGetFunctionCount(unsigned *count, hipModule_t module);

hipError_t hipLibraryLoadData(hipLibrary_t *library, const void *image, hipJitOption *jit_names, void **jit_values,
                              unsigned jit_count, hipLibraryOption *option_names, void **option_values,
                              unsigned option_count);
hipError_t hipLibraryLoadFromFile(hipLibrary_t *library, const char *path, hipJitOption *jit_names, void **jit_values,
                                  unsigned jit_count, hipLibraryOption *option_names, void **option_values,
                                  unsigned option_count);
hipError_t hipLibraryUnload(hipLibrary_t library);
hipError_t hipLibraryGetKernel(hipKernel_t *kernel, hipLibrary_t library, const char *name);
hipError_t hipLibraryGetKernelCount(unsigned *count, hipLibrary_t library);
hipError_t hipLibraryEnumerateKernels(hipKernel_t *kernels, unsigned room, hipLibrary_t library);
hipError_t hipKernelGetLibrary(hipLibrary_t *library, hipKernel_t kernel);
hipError_t hipKernelGetName(const char **name, hipKernel_t kernel);

hipError_t hipLaunchKernelExC(const hipLaunchConfig_t *configuration, const void *kernel, void **arguments);
hipError_t hipDrvLaunchKernelEx(const HIP_LAUNCH_CONFIG *configuration, hipFunction_t function, void **arguments,
                                void **extra);

hipError_t hipOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, const void *kernel, int blocks, int block_size);
