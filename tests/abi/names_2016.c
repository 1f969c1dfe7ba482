/*
 * Every name of HIP's reference of 2016, used as it was published. The build compiles this as C and as C++; linking it
 * shows that each function is exported. Nothing here runs.
 */
#define __HIP_PLATFORM_HCC__
#include <hip/hcc_detail/hip_runtime_api.h>
#include <hip/hcc_detail/host_defines.h>
#include <hip/hip_runtime.h>
#include <hip/hip_runtime_api.h>
#include <hip/hip_texture.h>

/* A value that has exactly this type. */
extern void *any_value;
void *any_value;
#define ANY(type) (*(type *)any_value)

void call_each_function(void);
void call_each_function(void)
{
    (void)hipDeviceSynchronize();
    (void)hipDeviceReset();
    (void)hipSetDevice(ANY(int));
    (void)hipGetDevice(ANY(int *));
    (void)hipGetDeviceCount(ANY(int *));
    (void)hipDeviceGetAttribute(ANY(int *), ANY(hipDeviceAttribute_t), ANY(int));
    (void)hipGetDeviceProperties(ANY(hipDeviceProp_t *), ANY(int));
    (void)hipDeviceSetCacheConfig(ANY(hipFuncCache_t));
    (void)hipDeviceGetCacheConfig(ANY(hipFuncCache_t *));
    (void)hipDeviceGetLimit(ANY(size_t *), ANY(hipLimit_t));
    (void)hipFuncSetCacheConfig(ANY(hipFuncCache_t));
    (void)hipDeviceGetSharedMemConfig(ANY(hipSharedMemConfig *));
    (void)hipDeviceSetSharedMemConfig(ANY(hipSharedMemConfig));
    (void)hipSetDeviceFlags(ANY(unsigned));
    (void)hipChooseDevice(ANY(int *), ANY(const hipDeviceProp_t *));
    (void)hipGetLastError();
    (void)hipPeekAtLastError();
    (void)hipGetErrorName(ANY(hipError_t));
    (void)hipGetErrorString(ANY(hipError_t));
    (void)hipStreamCreate(ANY(hipStream_t *));
    (void)hipStreamCreateWithFlags(ANY(hipStream_t *), ANY(unsigned int));
    (void)hipStreamDestroy(ANY(hipStream_t));
    (void)hipStreamQuery(ANY(hipStream_t));
    (void)hipStreamSynchronize(ANY(hipStream_t));
    (void)hipStreamWaitEvent(ANY(hipStream_t), ANY(hipEvent_t), ANY(unsigned int));
    (void)hipStreamGetFlags(ANY(hipStream_t), ANY(unsigned int *));
    (void)hipStreamAddCallback(ANY(hipStream_t), ANY(hipStreamCallback_t), ANY(void *), ANY(unsigned int));
    (void)hipEventCreateWithFlags(ANY(hipEvent_t *), ANY(unsigned));
    (void)hipEventCreate(ANY(hipEvent_t *));
    (void)hipEventRecord(ANY(hipEvent_t), ANY(hipStream_t));
    (void)hipEventDestroy(ANY(hipEvent_t));
    (void)hipEventSynchronize(ANY(hipEvent_t));
    (void)hipEventElapsedTime(ANY(float *), ANY(hipEvent_t), ANY(hipEvent_t));
    (void)hipEventQuery(ANY(hipEvent_t));
    (void)hipPointerGetAttributes(ANY(hipPointerAttribute_t *), ANY(void *));
    (void)hipMalloc(ANY(void **), ANY(size_t));
    (void)hipMallocHost(ANY(void **), ANY(size_t));
    (void)hipHostMalloc(ANY(void **), ANY(size_t), ANY(unsigned int));
    (void)hipHostAlloc(ANY(void **), ANY(size_t), ANY(unsigned int));
    (void)hipHostGetDevicePointer(ANY(void **), ANY(void *), ANY(unsigned int));
    (void)hipHostGetFlags(ANY(unsigned int *), ANY(void *));
    (void)hipHostRegister(ANY(void *), ANY(size_t), ANY(unsigned int));
    (void)hipHostUnregister(ANY(void *));
    (void)hipMallocPitch(ANY(void **), ANY(size_t *), ANY(size_t), ANY(size_t));
    (void)hipFree(ANY(void *));
    (void)hipFreeHost(ANY(void *));
    (void)hipHostFree(ANY(void *));
    (void)hipMemcpy(ANY(void *), ANY(const void *), ANY(size_t), ANY(hipMemcpyKind));
    (void)hipMemcpyHtoD(ANY(hipDeviceptr_t), ANY(void *), ANY(size_t));
    (void)hipMemcpyDtoH(ANY(void *), ANY(hipDeviceptr_t), ANY(size_t));
    (void)hipMemcpyDtoD(ANY(hipDeviceptr_t), ANY(hipDeviceptr_t), ANY(size_t));
    (void)hipMemcpyHtoDAsync(ANY(hipDeviceptr_t), ANY(void *), ANY(size_t), ANY(hipStream_t));
    (void)hipMemcpyDtoHAsync(ANY(void *), ANY(hipDeviceptr_t), ANY(size_t), ANY(hipStream_t));
    (void)hipMemcpyDtoDAsync(ANY(hipDeviceptr_t), ANY(hipDeviceptr_t), ANY(size_t), ANY(hipStream_t));
    (void)hipMemcpyToSymbol(ANY(const char *), ANY(const void *), ANY(size_t), ANY(size_t), ANY(hipMemcpyKind));
    (void)hipMemcpyToSymbolAsync(ANY(const char *), ANY(const void *), ANY(size_t), ANY(size_t), ANY(hipMemcpyKind),
                                 ANY(hipStream_t));
    (void)hipMemcpyAsync(ANY(void *), ANY(const void *), ANY(size_t), ANY(hipMemcpyKind), ANY(hipStream_t));
    (void)hipMemset(ANY(void *), ANY(int), ANY(size_t));
    (void)hipMemsetAsync(ANY(void *), ANY(int), ANY(size_t), ANY(hipStream_t));
    (void)hipMemGetInfo(ANY(size_t *), ANY(size_t *));
    (void)hipDeviceCanAccessPeer(ANY(int *), ANY(int), ANY(int));
    (void)hipDeviceEnablePeerAccess(ANY(int), ANY(unsigned int));
    (void)hipDeviceDisablePeerAccess(ANY(int));
    (void)hipMemGetAddressRange(ANY(hipDeviceptr_t *), ANY(size_t *), ANY(hipDeviceptr_t));
    (void)hipMemcpyPeer(ANY(void *), ANY(int), ANY(const void *), ANY(int), ANY(size_t));
    (void)hipMemcpyPeerAsync(ANY(void *), ANY(int), ANY(const void *), ANY(int), ANY(size_t), ANY(hipStream_t));
    (void)hipInit(ANY(unsigned int));
    (void)hipCtxCreate(ANY(hipCtx_t *), ANY(unsigned int), ANY(hipDevice_t));
    (void)hipCtxDestroy(ANY(hipCtx_t));
    (void)hipCtxPopCurrent(ANY(hipCtx_t *));
    (void)hipCtxPushCurrent(ANY(hipCtx_t));
    (void)hipCtxSetCurrent(ANY(hipCtx_t));
    (void)hipCtxGetCurrent(ANY(hipCtx_t *));
    (void)hipCtxGetDevice(ANY(hipDevice_t *));
    (void)hipCtxGetApiVersion(ANY(hipCtx_t), ANY(int *));
    (void)hipCtxGetCacheConfig(ANY(hipFuncCache_t *));
    (void)hipCtxSetCacheConfig(ANY(hipFuncCache_t));
    (void)hipCtxSetSharedMemConfig(ANY(hipSharedMemConfig));
    (void)hipCtxGetSharedMemConfig(ANY(hipSharedMemConfig *));
    (void)hipCtxSynchronize();
    (void)hipCtxGetFlags(ANY(unsigned int *));
    (void)hipCtxEnablePeerAccess(ANY(hipCtx_t), ANY(unsigned int));
    (void)hipCtxDisablePeerAccess(ANY(hipCtx_t));
    (void)hipDeviceGet(ANY(hipDevice_t *), ANY(int));
    (void)hipDeviceComputeCapability(ANY(int *), ANY(int *), ANY(hipDevice_t));
    (void)hipDeviceGetName(ANY(char *), ANY(int), ANY(hipDevice_t));
    (void)hipDeviceGetPCIBusId(ANY(char *), ANY(int), ANY(int));
    (void)hipDeviceGetByPCIBusId(ANY(int *), ANY(const int *));
    (void)hipDeviceTotalMem(ANY(size_t *), ANY(hipDevice_t));
    (void)hipDriverGetVersion(ANY(int *));
    (void)hipRuntimeGetVersion(ANY(int *));
    (void)hipModuleLoad(ANY(hipModule_t *), ANY(const char *));
    (void)hipModuleUnload(ANY(hipModule_t));
    (void)hipModuleGetFunction(ANY(hipFunction_t *), ANY(hipModule_t), ANY(const char *));
    (void)hipModuleGetGlobal(ANY(hipDeviceptr_t *), ANY(size_t *), ANY(hipModule_t), ANY(const char *));
    (void)hipModuleLoadData(ANY(hipModule_t *), ANY(const void *));
    (void)hipModuleLaunchKernel(ANY(hipFunction_t), ANY(unsigned int), ANY(unsigned int), ANY(unsigned int),
                                ANY(unsigned int), ANY(unsigned int), ANY(unsigned int), ANY(unsigned int),
                                ANY(hipStream_t), ANY(void **), ANY(void **));
    (void)hipProfilerStart();
    (void)hipProfilerStop();
    (void)hipIpcGetMemHandle(ANY(hipIpcMemHandle_t *), ANY(void *));
    (void)hipIpcOpenMemHandle(ANY(void **), ANY(hipIpcMemHandle_t), ANY(unsigned int));
    (void)hipIpcCloseMemHandle(ANY(void *));
#ifdef __cplusplus
    (void)hipMalloc(ANY(float **), ANY(size_t));
    (void)hipMallocHost(ANY(float **), ANY(size_t));
    (void)hipHccGetAccelerator(ANY(int), ANY(hc::accelerator *));
    (void)hipHccGetAcceleratorView(ANY(hipStream_t), ANY(hc::accelerator_view **));
#endif
}

/* A switch also shows that no two codes have become one. */
int is_error_of_2016(hipError_t error);
int is_error_of_2016(hipError_t error)
{
    switch (error) {
    case hipErrorHostMemoryAlreadyRegistered:
    case hipErrorHostMemoryNotRegistered:
    case hipErrorInitializationError:
    case hipErrorInvalidContext:
    case hipErrorInvalidDevice:
    case hipErrorInvalidDevicePointer:
    case hipErrorInvalidKernelFile:
    case hipErrorInvalidMemcpyDirection:
    case hipErrorInvalidResourceHandle:
    case hipErrorInvalidValue:
    case hipErrorLaunchFailure:
    case hipErrorLaunchOutOfResources:
    case hipErrorMapBufferObjectFailed:
    case hipErrorMemoryAllocation:
    case hipErrorMemoryFree:
    case hipErrorNoDevice:
    case hipErrorNotReady:
    case hipErrorOutOfResources:
    case hipErrorPeerAccessAlreadyEnabled:
    case hipErrorPeerAccessNotEnabled:
    case hipErrorRuntimeMemory:
    case hipErrorRuntimeOther:
    case hipErrorTbd:
    case hipErrorUnknown:
    case hipErrorUnknownSymbol:
    case hipSuccess:
        return 1;
    default:
        return 0;
    }
}

const void *launch_markers[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, HIP_LAUNCH_PARAM_BUFFER_SIZE, HIP_LAUNCH_PARAM_END};

unsigned flags[] = {hipIpcMemLazyEnablePeerAccess,
                    hipStreamDefault,
                    hipStreamNonBlocking,
                    hipEventDefault,
                    hipEventBlockingSync,
                    hipEventDisableTiming,
                    hipEventInterprocess,
                    hipHostMallocDefault,
                    hipHostMallocPortable,
                    hipHostMallocMapped,
                    hipHostMallocWriteCombined,
                    hipHostRegisterDefault,
                    hipHostRegisterPortable,
                    hipHostRegisterMapped,
                    hipHostRegisterIoMemory,
                    hipDeviceScheduleAuto,
                    hipDeviceScheduleSpin,
                    hipDeviceScheduleYield,
                    hipDeviceScheduleBlockingSync,
                    hipDeviceScheduleMask,
                    hipDeviceMapHost,
                    hipDeviceLmemResizeToMax,
                    USE_PEER_NON_UNIFIED};

hipDeviceAttribute_t attributes[] = {hipDeviceAttributeClockRate,
                                     hipDeviceAttributeComputeCapabilityMajor,
                                     hipDeviceAttributeComputeCapabilityMinor,
                                     hipDeviceAttributeComputeMode,
                                     hipDeviceAttributeConcurrentKernels,
                                     hipDeviceAttributeIsMultiGpuBoard,
                                     hipDeviceAttributeL2CacheSize,
                                     hipDeviceAttributeMaxBlockDimX,
                                     hipDeviceAttributeMaxBlockDimY,
                                     hipDeviceAttributeMaxBlockDimZ,
                                     hipDeviceAttributeMaxGridDimX,
                                     hipDeviceAttributeMaxGridDimY,
                                     hipDeviceAttributeMaxGridDimZ,
                                     hipDeviceAttributeMaxRegistersPerBlock,
                                     hipDeviceAttributeMaxSharedMemoryPerBlock,
                                     hipDeviceAttributeMaxSharedMemoryPerMultiprocessor,
                                     hipDeviceAttributeMaxThreadsPerBlock,
                                     hipDeviceAttributeMaxThreadsPerMultiProcessor,
                                     hipDeviceAttributeMemoryBusWidth,
                                     hipDeviceAttributeMemoryClockRate,
                                     hipDeviceAttributeMultiprocessorCount,
                                     hipDeviceAttributePciBusId,
                                     hipDeviceAttributePciDeviceId,
                                     hipDeviceAttributeTotalConstantMemory,
                                     hipDeviceAttributeWarpSize};

int enumerators[] = {hipFilterModePoint,
                     hipFuncCachePreferEqual,
                     hipFuncCachePreferL1,
                     hipFuncCachePreferNone,
                     hipFuncCachePreferShared,
                     hipLimitMallocHeapSize,
                     hipMemcpyDefault,
                     hipMemcpyDeviceToDevice,
                     hipMemcpyDeviceToHost,
                     hipMemcpyHostToDevice,
                     hipMemcpyHostToHost,
                     hipReadModeElementType,
                     hipSharedMemBankSizeDefault,
                     hipSharedMemBankSizeEightByte,
                     hipSharedMemBankSizeFourByte};

size_t types[] = {sizeof(dim3),
                  sizeof(hipCtx_t),
                  sizeof(hipDevice_t),
                  sizeof(hipStream_t),
                  sizeof(hipEvent_t),
                  sizeof(hipModule_t),
                  sizeof(hipFunction_t),
                  sizeof(hipDeviceptr_t),
                  sizeof(hipIpcMemHandle_t),
                  sizeof(hipIpcEventHandle_t),
                  sizeof(hipFuncCache_t),
                  sizeof(hipSharedMemConfig),
                  sizeof(hipMemcpyKind),
                  sizeof(hipLimit_t),
                  sizeof(hipStreamCallback_t),
                  sizeof(hipDeviceAttribute_t),
                  sizeof(hipPointerAttribute_t),
                  sizeof(hipDeviceProp_t),
                  sizeof(hipDeviceArch_t),
                  sizeof(hipError_t)};

#define FIELD(name) offsetof(hipDeviceProp_t, name)
size_t properties[] = {FIELD(name),
                       FIELD(totalGlobalMem),
                       FIELD(sharedMemPerBlock),
                       FIELD(regsPerBlock),
                       FIELD(warpSize),
                       FIELD(maxThreadsPerBlock),
                       FIELD(maxThreadsDim),
                       FIELD(maxGridSize),
                       FIELD(clockRate),
                       FIELD(totalConstMem),
                       FIELD(major),
                       FIELD(minor),
                       FIELD(multiProcessorCount),
                       FIELD(l2CacheSize),
                       FIELD(maxThreadsPerMultiProcessor),
                       FIELD(computeMode),
                       FIELD(clockInstructionRate),
                       FIELD(arch)};

int has_everything(hipDeviceArch_t arch);
int has_everything(hipDeviceArch_t arch)
{
    return arch.hasGlobalInt32Atomics && arch.hasGlobalFloatAtomicExch && arch.hasSharedInt32Atomics &&
           arch.hasSharedFloatAtomicExch && arch.hasFloatAtomicAdd && arch.hasGlobalInt64Atomics &&
           arch.hasSharedInt64Atomics && arch.hasDoubles && arch.hasWarpVote && arch.hasWarpBallot &&
           arch.hasWarpShuffle && arch.hasFunnelShift && arch.hasThreadFenceSystem && arch.hasSyncThreadsExt &&
           arch.hasSurfaceFuncs && arch.has3dGrid && arch.hasDynamicParallelism;
}
