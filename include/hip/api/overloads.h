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

/* A string is a variable's name. A __device__ variable of this type is told from one by being null on the host. */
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
