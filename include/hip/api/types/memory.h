/* Types and flags of allocations, pointers and handles between processes. */
#pragma once

#include <stddef.h>

typedef enum hipMemoryType {
    hipMemoryTypeUnregistered = 0, /* ordinary memory that HIP does not know */
    hipMemoryTypeHost = 1,
    hipMemoryTypeDevice = 2,
    hipMemoryTypeManaged = 3,
    hipMemoryTypeArray = 10,
    hipMemoryTypeUnified = 11, /* in a copy: find the type from the address */
} hipMemoryType;

typedef struct hipPointerAttribute_t {
    union {
        enum hipMemoryType type;
        enum hipMemoryType memoryType; /* its name until HIP 6 */
    };
    int device;
    void *devicePointer; /* the same byte as a kernel addresses it, or NULL */
    void *hostPointer;   /* the same byte as the CPU addresses it, or NULL */
    int isManaged;
    unsigned allocationFlags;
} hipPointerAttribute_t;

/* The attributes of a pointer. Beside each stands the type that hipPointerGetAttribute() writes. */
typedef enum hipPointer_attribute {
    HIP_POINTER_ATTRIBUTE_CONTEXT = 1,        /* hipCtx_t */
    HIP_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,    /* hipMemoryType */
    HIP_POINTER_ATTRIBUTE_DEVICE_POINTER = 3, /* void * */
    HIP_POINTER_ATTRIBUTE_HOST_POINTER = 4,   /* void * */
    HIP_POINTER_ATTRIBUTE_P2P_TOKENS = 5,
    HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS = 6,    /* a truth value */
    HIP_POINTER_ATTRIBUTE_BUFFER_ID = 7,      /* a number that no other allocation of the process has */
    HIP_POINTER_ATTRIBUTE_IS_MANAGED = 8,     /* a truth value */
    HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9, /* int */
    HIP_POINTER_ATTRIBUTE_IS_LEGACY_HIP_IPC_CAPABLE = 10,
    HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR = 11, /* void * */
    HIP_POINTER_ATTRIBUTE_RANGE_SIZE = 12,       /* size_t; libamdhip64 writes only its low 32 bits */
    HIP_POINTER_ATTRIBUTE_MAPPED = 13,           /* a truth value */
    HIP_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES = 14,
    HIP_POINTER_ATTRIBUTE_IS_GPU_DIRECT_RDMA_CAPABLE = 15,
    HIP_POINTER_ATTRIBUTE_ACCESS_FLAGS = 16,
    HIP_POINTER_ATTRIBUTE_MEMPOOL_HANDLE = 17, /* hipMemPool_t */
} hipPointer_attribute;

#define hipHostMallocDefault 0x0
#define hipHostMallocPortable 0x1 /* for every device */
#define hipHostMallocMapped 0x2   /* kernels may address it */
#define hipHostMallocWriteCombined 0x4
#define hipHostMallocUncached 0x10000000
#define hipHostMallocNumaUser 0x20000000    /* follows the calling thread's NUMA policy */
#define hipHostMallocCoherent 0x40000000    /* CPU and GPU see each other's writes while a kernel runs */
#define hipHostMallocNonCoherent 0x80000000 /* the GPU may cache it until the kernel ends */

#define hipHostAllocDefault hipHostMallocDefault
#define hipHostAllocPortable hipHostMallocPortable
#define hipHostAllocMapped hipHostMallocMapped
#define hipHostAllocWriteCombined hipHostMallocWriteCombined
#define hipHostAllocUncached hipHostMallocUncached

#define hipHostRegisterDefault 0x0
#define hipHostRegisterPortable 0x1
#define hipHostRegisterMapped 0x2
#define hipHostRegisterIoMemory 0x4
#define hipHostRegisterReadOnly 0x8
#define hipExtHostRegisterCoarseGrained 0x8
#define hipExtHostRegisterUncached 0x80000000

/* For hipExtMallocWithFlags(). These are values, not bits. */
#define hipDeviceMallocDefault 0x0
#define hipDeviceMallocFinegrained 0x1
#define hipMallocSignalMemory 0x2 /* 8 bytes, for hipStreamWaitValue64() */
#define hipDeviceMallocUncached 0x3
#define hipDeviceMallocContiguous 0x4

#define hipIpcMemLazyEnablePeerAccess 0x1
#define HIP_IPC_HANDLE_SIZE 64

/* A handle is plain bytes, which a program may send to the other process by any means. */
typedef struct hipIpcMemHandle_st {
    char reserved[HIP_IPC_HANDLE_SIZE];
} hipIpcMemHandle_t;

typedef struct hipIpcEventHandle_st {
    char reserved[HIP_IPC_HANDLE_SIZE];
} hipIpcEventHandle_t;

/* Who uses a range of managed memory. */
#define hipMemAttachGlobal 0x1
#define hipMemAttachHost 0x2
#define hipMemAttachSingle 0x4

typedef enum hipMemoryAdvise {
    hipMemAdviseSetReadMostly = 1,
    hipMemAdviseUnsetReadMostly = 2,
    hipMemAdviseSetPreferredLocation = 3,
    hipMemAdviseUnsetPreferredLocation = 4,
    hipMemAdviseSetAccessedBy = 5,
    hipMemAdviseUnsetAccessedBy = 6,
    hipMemAdviseSetCoarseGrain = 100,
    hipMemAdviseUnsetCoarseGrain = 101,
} hipMemoryAdvise;

typedef enum hipMemRangeAttribute {
    hipMemRangeAttributeReadMostly = 1,
    hipMemRangeAttributePreferredLocation = 2,
    hipMemRangeAttributeAccessedBy = 3,
    hipMemRangeAttributeLastPrefetchLocation = 4,
    hipMemRangeAttributeCoherencyMode = 100,
} hipMemRangeAttribute;

typedef enum hipMemRangeCoherencyMode {
    hipMemRangeCoherencyModeFineGrain = 0,
    hipMemRangeCoherencyModeCoarseGrain = 1,
    hipMemRangeCoherencyModeIndeterminate = 2, /* parts of the range differ */
} hipMemRangeCoherencyMode;

typedef enum hipMemRangeHandleType {
    hipMemRangeHandleTypeDmaBufFd = 1,
    hipMemRangeHandleTypeMax = 0x7fffffff,
} hipMemRangeHandleType;

typedef enum hipMemRangeFlags {
    hipMemRangeFlagDmaBufMappingTypePcie = 1, /* the other device reaches the memory through the PCIe BAR */
    hipMemRangeFlagsMax = 0x7fffffff,
} hipMemRangeFlags;
