/* Part of runtime_api.h: launches, waits and graph calls whose form differs from CUDA's. */
#pragma once

static inline hipError_t libhip_nvidia_record(hipError_t error, hipEvent_t event, hipStream_t stream)
{
    return error == hipSuccess && event ? hipEventRecord(event, stream) : error;
}

/* The only flag, hipExtAnyOrderLaunch, allows any order, so the stream's usual order satisfies it. */
static inline hipError_t hipExtLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                            size_t shared_bytes, hipStream_t stream, hipEvent_t start, hipEvent_t stop,
                                            int flags)
{
    if (flags & ~hipExtAnyOrderLaunch)
        return libhip_nvidia_fail(hipErrorInvalidValue);
    hipError_t error = libhip_nvidia_record(hipSuccess, start, stream);
    if (error == hipSuccess)
        error = hipLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
    return libhip_nvidia_record(error, stop, stream);
}

/* CUDA has no partial blocks, so the grid must be a whole number of them. */
static inline hipError_t hipExtModuleLaunchKernel(hipFunction_t function, uint32_t threads_x, uint32_t threads_y,
                                                  uint32_t threads_z, uint32_t block_x, uint32_t block_y,
                                                  uint32_t block_z, size_t shared_bytes, hipStream_t stream,
                                                  void **arguments, void **extra, hipEvent_t start, hipEvent_t stop,
                                                  uint32_t flags)
{
    if (!block_x || !block_y || !block_z || shared_bytes > UINT32_MAX || (flags & ~(uint32_t)hipExtAnyOrderLaunch))
        return libhip_nvidia_fail(hipErrorInvalidValue);
    if (threads_x % block_x || threads_y % block_y || threads_z % block_z)
        return libhip_nvidia_fail(hipErrorNotSupported);
    hipError_t error = libhip_nvidia_record(hipSuccess, start, stream);
    if (error == hipSuccess)
        error = hipModuleLaunchKernel(function, threads_x / block_x, threads_y / block_y, threads_z / block_z, block_x,
                                      block_y, block_z, (unsigned)shared_bytes, stream, arguments, extra);
    return libhip_nvidia_record(error, stop, stream);
}

static inline hipError_t hipOccupancyMaxPotentialBlockSize(int *grid_size, int *block_size, const void *kernel,
                                                           size_t shared_bytes, int block_size_limit)
{
    hipFunction_t function = NULL;
    hipError_t error = hipGetFuncBySymbol(&function, kernel);
    if (error != hipSuccess)
        return error;
    return hipModuleOccupancyMaxPotentialBlockSize(grid_size, block_size, function, shared_bytes, block_size_limit);
}

/* CUDA compares the whole word, so the mask must have all bits set. */
static inline hipError_t hipStreamWaitValue32(hipStream_t stream, void *address, uint32_t value, unsigned flags,
                                              uint32_t mask)
{
    if (mask != UINT32_MAX)
        return libhip_nvidia_fail(hipErrorNotSupported);
    return LIBHIP_NVIDIA_DRIVER(cuStreamWaitValue32(stream, (CUdeviceptr)address, value, flags));
}

static inline hipError_t hipStreamWaitValue64(hipStream_t stream, void *address, uint64_t value, unsigned flags,
                                              uint64_t mask)
{
    if (mask != UINT64_MAX)
        return libhip_nvidia_fail(hipErrorNotSupported);
    return LIBHIP_NVIDIA_DRIVER(cuStreamWaitValue64(stream, (CUdeviceptr)address, value, flags));
}

static inline hipError_t hipGraphInstantiate(hipGraphExec_t *executable, hipGraph_t graph, hipGraphNode_t *failed_node,
                                             char *log, size_t log_size)
{
    cudaGraphInstantiateParams parameters;
    memset(&parameters, 0, sizeof(parameters));
    cudaError_t result = cudaGraphInstantiateWithParams(executable, graph, &parameters);
    if (failed_node)
        *failed_node = parameters.errNode_out;
    if (log && log_size) {
        strncpy(log, result == cudaSuccess ? "" : cudaGetErrorString(result), log_size - 1);
        log[log_size - 1] = '\0';
    }
    return libhip_nvidia_runtime(result);
}

static inline hipError_t hipGraphExecUpdate(hipGraphExec_t executable, hipGraph_t graph, hipGraphNode_t *failed_node,
                                            hipGraphExecUpdateResult *outcome)
{
    cudaGraphExecUpdateResultInfo information = {cudaGraphExecUpdateError, NULL, NULL};
    cudaError_t result = cudaGraphExecUpdate(executable, graph, &information);
    if (failed_node)
        *failed_node = information.errorNode;
    if (outcome)
        *outcome = information.result;
    return libhip_nvidia_runtime(result);
}
