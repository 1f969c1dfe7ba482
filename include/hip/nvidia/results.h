/* Part of runtime_api.h: turns CUDA's results into HIP's, and what else the generated functions call. */
#pragma once

#ifdef __cplusplus
extern "C" {
#endif

/*
 * CUDA's runtime remembers only its own failures. This holds the thread's latest failure in CUDA's driver or in these
 * headers.
 */
__attribute__((weak, visibility("default"))) __thread int libhip_nvidia_last_error;

/* Not every installation of CUDA has the header that declares these two functions. */
cudaError_t cudaProfilerStart(void);
cudaError_t cudaProfilerStop(void);

#ifdef __cplusplus
}
#endif

/*
 * HIP took its numbers from CUDA, except for the codes that this function translates. A code that HIP lacks keeps
 * CUDA's number.
 */
static inline hipError_t libhip_nvidia_runtime(cudaError_t result)
{
    if (result == cudaSuccess)
        return hipSuccess;
    if (result == cudaErrorInvalidChannelDescriptor)
        return hipErrorInvalidChannelDescriptor;
    if (result == cudaErrorInvalidTexture)
        return hipErrorInvalidTexture;
    if (result == cudaErrorExternalDevice)
        return hipErrorLaunchFailure;
    return result == cudaErrorInvalidClusterSize ? hipErrorInvalidConfiguration : (hipError_t)result;
}

/*
 * Records a failure of ours, and clears the last error of CUDA's runtime. If both are set later, CUDA's is therefore
 * the newer.
 */
static inline hipError_t libhip_nvidia_fail(hipError_t error)
{
    (void)cudaGetLastError();
    libhip_nvidia_last_error = (int)error;
    return error;
}

static inline hipError_t libhip_nvidia_driver(CUresult result)
{
    if (result == CUDA_SUCCESS || result == CUDA_ERROR_NOT_READY)
        return (hipError_t)result;
    return libhip_nvidia_fail(libhip_nvidia_runtime((cudaError_t)result));
}

/*
 * HIP starts by itself and always has a current device, where the driver wants cuInit() and a context. A call that
 * fails for want of them has done nothing, so it is repeated once the runtime has provided them.
 */
#define LIBHIP_NVIDIA_DRIVER(call)                                                                                     \
    __extension__({                                                                                                    \
        CUresult libhip_result = (call);                                                                               \
        if (libhip_result == CUDA_ERROR_NOT_INITIALIZED || libhip_result == CUDA_ERROR_INVALID_CONTEXT ||              \
            libhip_result == CUDA_ERROR_CONTEXT_IS_DESTROYED) {                                                        \
            libhip_result = (CUresult)cudaFree(NULL);                                                                  \
            if (libhip_result == CUDA_SUCCESS)                                                                         \
                libhip_result = (call);                                                                                \
        }                                                                                                              \
        libhip_nvidia_driver(libhip_result);                                                                           \
    })

/* For the calls that manage contexts, or need none. */
#define LIBHIP_NVIDIA_UNBOUND(call)                                                                                    \
    __extension__({                                                                                                    \
        CUresult libhip_result = cuInit(0);                                                                            \
        libhip_nvidia_driver(libhip_result == CUDA_SUCCESS ? (call) : libhip_result);                                  \
    })

static inline struct cudaMemLocation libhip_nvidia_location(int device)
{
    struct cudaMemLocation location;
    memset(&location, 0, sizeof(location));
    location.type = device == hipCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice;
    location.id = device == hipCpuDeviceId ? 0 : device;
    return location;
}
