#include "ctx/launch/occupancy.h"

#include <limits.h>

#include "api/check.h"
#include "api/shims.h"
#include "ctx/core/thread.h"
#include "ctx/launch/fatbin.h"

/* The only flag concerns a cache that AMD's GPUs do not have, so it is checked and then ignored. */
static hipError_t find_function(hipFunction_t handle, unsigned flags, const struct function **function)
{
    *function = function_from_handle(handle);
    return *function ? check_flags("an occupancy call", flags, hipOccupancyDisableCachingOverride)
                     : hipErrorInvalidValue;
}

hipError_t api_hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, hipFunction_t handle,
                                                                           int block_size, size_t shared_bytes,
                                                                           unsigned flags)
{
    const struct function *function = NULL;
    hipError_t error = blocks ? find_function(handle, flags, &function) : error_null(blocks);
    if (error != hipSuccess)
        return error;
    if (block_size <= 0)
        return error_report(hipErrorInvalidValue, "a block cannot have %d threads", block_size);
    *blocks = (int)occupancy_blocks(function, (unsigned)block_size, shared_bytes);
    return hipSuccess;
}

hipError_t api_hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *kernel, int block_size,
                                                                     size_t shared_bytes, unsigned flags)
{
    hipFunction_t handle = NULL;
    hipError_t error = api_hipGetFuncBySymbol(&handle, kernel);
    if (error != hipSuccess)
        return error;
    return api_hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, handle, block_size, shared_bytes,
                                                                           flags);
}

hipError_t api_hipModuleOccupancyMaxPotentialBlockSizeWithFlags(int *grid_size, int *block_size, hipFunction_t handle,
                                                                size_t shared_bytes, int limit, unsigned flags)
{
    if (!grid_size || !block_size)
        return grid_size ? error_null(block_size) : error_null(grid_size);
    const struct function *function = NULL;
    hipError_t error = find_function(handle, flags, &function);
    if (error != hipSuccess)
        return error;
    unsigned best = occupancy_best_block(function, limit > 0 ? (unsigned)limit : UINT_MAX, shared_bytes);
    *block_size = (int)best;
    *grid_size = (int)(occupancy_blocks(function, best, shared_bytes) * occupancy_multiprocessors(function->device));
    return hipSuccess;
}

hipError_t api_hipOccupancyMaxPotentialBlockSize(int *grid_size, int *block_size, const void *kernel,
                                                 size_t shared_bytes, int limit)
{
    hipFunction_t handle = NULL;
    hipError_t error = api_hipGetFuncBySymbol(&handle, kernel);
    if (error != hipSuccess)
        return error;
    return api_hipModuleOccupancyMaxPotentialBlockSize(grid_size, block_size, handle, shared_bytes, limit);
}

hipError_t api_hipOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, const void *kernel, int blocks, int block_size)
{
    if (!bytes)
        return error_null(bytes);
    if (blocks <= 0 || block_size <= 0)
        return error_report(hipErrorInvalidValue, "cannot fit %d blocks of %d threads", blocks, block_size);
    struct function *function = NULL;
    hipError_t error = fatbin_function(kernel, thread_device(), &function);
    if (error == hipSuccess)
        *bytes = occupancy_shared_bytes(function, (unsigned)block_size, (unsigned)blocks);
    return error;
}
