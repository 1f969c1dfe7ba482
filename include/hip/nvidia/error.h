/* Part of runtime_api.h: the last error, and the names of errors. */
#pragma once

static inline hipError_t hipPeekAtLastError(void)
{
    cudaError_t result = cudaPeekAtLastError();
    return result != cudaSuccess ? libhip_nvidia_runtime(result) : (hipError_t)libhip_nvidia_last_error;
}

static inline hipError_t hipGetLastError(void)
{
    cudaError_t result = cudaGetLastError();
    hipError_t other = (hipError_t)libhip_nvidia_last_error;
    libhip_nvidia_last_error = hipSuccess;
    return result != cudaSuccess ? libhip_nvidia_runtime(result) : other;
}

static inline const char *hipGetErrorName(hipError_t error)
{
    const char *name = libhip_nvidia_error_name((int)error);
    if (name)
        return name;
    name = cudaGetErrorName((cudaError_t)error);
    return strncmp(name, "cuda", 4) == 0 ? name : "hipErrorUnknown";
}

static inline const char *hipGetErrorString(hipError_t error)
{
    if (error == hipErrorInvalidChannelDescriptor)
        return cudaGetErrorString(cudaErrorInvalidChannelDescriptor);
    return cudaGetErrorString(error == hipErrorInvalidTexture ? cudaErrorInvalidTexture : (cudaError_t)error);
}

static inline hipError_t hipDrvGetErrorName(hipError_t error, const char **name)
{
    if (!name)
        return libhip_nvidia_fail(hipErrorInvalidValue);
    *name = hipGetErrorName(error);
    if (error != hipErrorUnknown && strcmp(*name, "hipErrorUnknown") == 0)
        return libhip_nvidia_fail(hipErrorInvalidValue);
    return hipSuccess;
}

static inline hipError_t hipDrvGetErrorString(hipError_t error, const char **text)
{
    hipError_t result = hipDrvGetErrorName(error, text);
    if (text)
        *text = hipGetErrorString(error);
    return result;
}
