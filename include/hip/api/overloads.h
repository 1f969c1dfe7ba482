/* C++ conveniences over the C functions, on either platform: typed pointers, and variables and kernels by name. */
#pragma once

#ifndef __HIP_DISABLE_CPP_FUNCTIONS__

template <class T> static inline hipError_t hipMalloc(T **pointer, size_t size)
{
    return hipMalloc((void **)pointer, size);
}

template <class T> static inline hipError_t hipMallocPitch(T **pointer, size_t *pitch, size_t width, size_t height)
{
    return hipMallocPitch((void **)pointer, pitch, width, height);
}

template <class T>
static inline hipError_t hipHostMalloc(T **pointer, size_t size, unsigned flags = hipHostMallocDefault)
{
    return hipHostMalloc((void **)pointer, size, flags);
}

template <class T>
static inline hipError_t hipHostAlloc(T **pointer, size_t size, unsigned flags = hipHostMallocDefault)
{
    return hipHostAlloc((void **)pointer, size, flags);
}

template <class T> static inline hipError_t hipMallocHost(T **pointer, size_t size)
{
    return hipMallocHost((void **)pointer, size);
}

#endif

namespace libhip
{

/* What the C functions take for a variable: its address. */
template <class T> static inline const void *symbol_key(const T &variable)
{
    return (const void *)__builtin_addressof(variable);
}

/*
 * A string is taken for a variable's name. A __device__ variable of the same type is null on the host, which tells it
 * from a name.
 */
inline const void *symbol_key(const char *const &name)
{
    return name ? static_cast<const void *>(name) : static_cast<const void *>(&name);
}

} // namespace libhip

template <class T> static inline hipError_t hipGetSymbolAddress(void **pointer, const T &symbol)
{
    return hipGetSymbolAddress(pointer, libhip::symbol_key(symbol));
}

template <class T> static inline hipError_t hipGetSymbolSize(size_t *size, const T &symbol)
{
    return hipGetSymbolSize(size, libhip::symbol_key(symbol));
}

template <class T> static inline hipError_t hipMemcpyToSymbol(const T &symbol, const void *source, size_t size,
                                                              size_t offset = 0,
                                                              hipMemcpyKind kind = hipMemcpyHostToDevice)
{
    return hipMemcpyToSymbol(libhip::symbol_key(symbol), source, size, offset, kind);
}

template <class T> static inline hipError_t hipMemcpyToSymbolAsync(const T &symbol, const void *source, size_t size,
                                                                   size_t offset, hipMemcpyKind kind,
                                                                   hipStream_t stream = nullptr)
{
    return hipMemcpyToSymbolAsync(libhip::symbol_key(symbol), source, size, offset, kind, stream);
}

template <class T> static inline hipError_t hipMemcpyFromSymbol(void *destination, const T &symbol, size_t size,
                                                                size_t offset = 0,
                                                                hipMemcpyKind kind = hipMemcpyDeviceToHost)
{
    return hipMemcpyFromSymbol(destination, libhip::symbol_key(symbol), size, offset, kind);
}

template <class T> static inline hipError_t hipMemcpyFromSymbolAsync(void *destination, const T &symbol, size_t size,
                                                                     size_t offset, hipMemcpyKind kind,
                                                                     hipStream_t stream = nullptr)
{
    return hipMemcpyFromSymbolAsync(destination, libhip::symbol_key(symbol), size, offset, kind, stream);
}

template <class Kernel> static inline hipError_t
hipOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, Kernel kernel, int block_size, size_t shared_bytes)
{
    return hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void *)kernel, block_size, shared_bytes);
}

template <class Kernel>
static inline hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, Kernel kernel,
                                                                               int block_size, size_t shared_bytes,
                                                                               unsigned flags = hipOccupancyDefault)
{
    return hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, (const void *)kernel, block_size, shared_bytes,
                                                                 flags);
}

template <class Kernel>
static inline hipError_t hipOccupancyMaxPotentialBlockSize(int *grid_size, int *block_size, Kernel kernel,
                                                           size_t shared_bytes = 0, int block_size_limit = 0)
{
    return hipOccupancyMaxPotentialBlockSize(grid_size, block_size, (const void *)kernel, shared_bytes,
                                             block_size_limit);
}

template <class Kernel>
static inline hipError_t hipOccupancyMaxPotentialBlockSizeWithFlags(int *grid_size, int *block_size, Kernel kernel,
                                                                    size_t shared_bytes = 0, int block_size_limit = 0,
                                                                    unsigned flags = hipOccupancyDefault)
{
    if (flags != hipOccupancyDefault && flags != hipOccupancyDisableCachingOverride)
        return hipErrorInvalidValue;
    return hipOccupancyMaxPotentialBlockSize(grid_size, block_size, (const void *)kernel, shared_bytes,
                                             block_size_limit);
}

/* For a kernel whose shared memory depends on its block size: shared_bytes_for(block size) gives it. */
template <class Function, class Kernel> static inline hipError_t
hipOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(int *grid_size, int *block_size, Kernel kernel,
                                                       Function shared_bytes_for, int block_size_limit = 0,
                                                       unsigned flags = hipOccupancyDefault)
{
    const void *key = (const void *)kernel;
    hipFuncAttributes attributes;
    int device = 0, units = 0, wave = 0, best_blocks = 0, best_size = 0;
    hipError_t error;

    if (!grid_size || !block_size || !key || block_size_limit < 0)
        return hipErrorInvalidValue;
    if ((error = hipGetDevice(&device)) != hipSuccess ||
        (error = hipFuncGetAttributes(&attributes, key)) != hipSuccess ||
        (error = hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, device)) != hipSuccess ||
        (error = hipDeviceGetAttribute(&wave, hipDeviceAttributeWarpSize, device)) != hipSuccess)
        return error;
    if (block_size_limit == 0 || block_size_limit > attributes.maxThreadsPerBlock)
        block_size_limit = attributes.maxThreadsPerBlock;

    /* Tries the limit itself as the block size, and then each whole number of waves below it. */
    for (int size = block_size_limit; size > 0; size = (size - 1) / wave * wave) {
        int blocks = 0;

        error =
            hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks, key, size, shared_bytes_for(size), flags);
        if (error != hipSuccess)
            return error;
        if (blocks * size > best_blocks * best_size) {
            best_blocks = blocks;
            best_size = size;
        }
    }
    *grid_size = best_blocks * units;
    *block_size = best_size;
    return hipSuccess;
}

template <class Function, class Kernel>
static inline hipError_t hipOccupancyMaxPotentialBlockSizeVariableSMem(int *grid_size, int *block_size, Kernel kernel,
                                                                       Function shared_bytes_for,
                                                                       int block_size_limit = 0)
{
    return hipOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(grid_size, block_size, kernel, shared_bytes_for,
                                                                  block_size_limit);
}

template <class Kernel> static inline hipError_t hipOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, Kernel kernel,
                                                                                          int blocks, int block_size)
{
    return hipOccupancyAvailableDynamicSMemPerBlock(bytes, (const void *)kernel, blocks, block_size);
}

/* Converts each argument to the type of the kernel's parameter, as <<<>>> does. */
template <class... Parameters, class... Arguments> static inline hipError_t
hipLaunchKernelEx(const hipLaunchConfig_t *configuration, void (*kernel)(Parameters...), Arguments &&...arguments)
{
    struct Converted {
        static hipError_t launch(const hipLaunchConfig_t *given, const void *address, Parameters... values)
        {
            const void *addresses[] = {&values..., nullptr};
            return hipLaunchKernelExC(given, address, const_cast<void **>(addresses));
        }
    };
    return Converted::launch(configuration, (const void *)kernel, static_cast<Arguments &&>(arguments)...);
}

#if defined(__HIP_PLATFORM_NVIDIA__) && defined(__CUDACC__)
template <class T> static inline hipChannelFormatDesc hipCreateChannelDesc()
{
    return cudaCreateChannelDesc<T>();
}
#endif

#ifdef __HIP_PLATFORM_AMD__
#include "texture_overloads.h"

template <class Kernel> static inline hipError_t hipLaunchCooperativeKernel(Kernel kernel, dim3 grid, dim3 block,
                                                                            void **arguments, unsigned shared_bytes = 0,
                                                                            hipStream_t stream = nullptr)
{
    return hipLaunchCooperativeKernel((const void *)kernel, grid, block, arguments, shared_bytes, stream);
}

#ifndef __HIP_DISABLE_CPP_FUNCTIONS__
template <class T>
static inline hipError_t hipMallocManaged(T **pointer, size_t size, unsigned flags = hipMemAttachGlobal)
{
    return hipMallocManaged((void **)pointer, size, flags);
}
#endif

template <class T> static inline hipError_t hipMallocAsync(T **pointer, size_t size, hipStream_t stream)
{
    return hipMallocAsync((void **)pointer, size, stream);
}

template <class T>
static inline hipError_t hipMallocAsync(T **pointer, size_t size, hipMemPool_t pool, hipStream_t stream)
{
    return hipMallocFromPoolAsync((void **)pointer, size, pool, stream);
}

template <class T>
static inline hipError_t hipMallocFromPoolAsync(T **pointer, size_t size, hipMemPool_t pool, hipStream_t stream)
{
    return hipMallocFromPoolAsync((void **)pointer, size, pool, stream);
}
#endif
