/* The launch macros of today and of 2016, and the index names of 2016. Both platforms use this file. */
#pragma once

#include "../hip_runtime_api.h"
#include "base.h"

/* Keeps the commas of a template's arguments from splitting a macro's. */
#define HIP_KERNEL_NAME(...) __VA_ARGS__

#define hipLaunchKernelGGL(kernel, ...) LIBHIP_LAUNCH((kernel), __VA_ARGS__)
#define LIBHIP_LAUNCH(kernel, grid, block, shared_bytes, stream, ...)                                                  \
    do {                                                                                                               \
        kernel<<<(grid), (block), (shared_bytes), (stream)>>>(__VA_ARGS__);                                            \
    } while (0)

#define HIP_DYNAMIC_SHARED(type, name) extern __shared__ type name[];

#define hipThreadIdx_x (threadIdx.x)
#define hipThreadIdx_y (threadIdx.y)
#define hipThreadIdx_z (threadIdx.z)
#define hipBlockIdx_x (blockIdx.x)
#define hipBlockIdx_y (blockIdx.y)
#define hipBlockIdx_z (blockIdx.z)
#define hipBlockDim_x (blockDim.x)
#define hipBlockDim_y (blockDim.y)
#define hipBlockDim_z (blockDim.z)
#define hipGridDim_x (gridDim.x)
#define hipGridDim_y (gridDim.y)
#define hipGridDim_z (gridDim.z)

/* The first parameter of a kernel of 2016. It carries nothing. */
struct hipLaunchParm {
};

/* The launch of 2016, to which the macro hipLaunchKernel below leads. */
template <class... Parameters> inline void libhip_launch(void (*kernel)(hipLaunchParm, Parameters...), dim3 grid,
                                                         dim3 block, size_t shared_bytes, hipStream_t stream,
                                                         typename libhip::Given<Parameters>::type... arguments)
{
    hipLaunchParm first;
    const void *addresses[] = {&first, &arguments...};
    (void)hipLaunchKernel(reinterpret_cast<const void *>(kernel), grid, block, const_cast<void **>(addresses),
                          shared_bytes, stream);
}

/* A source that has kernels of 2016 may make today's call too. */
static inline hipError_t libhip_launch(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                       size_t shared_bytes = 0, hipStream_t stream = nullptr)
{
    return hipLaunchKernel(kernel, grid, block, arguments, shared_bytes, stream);
}

#ifndef hipLaunchKernel

/*
 * In 2016 a template's arguments could be left for the call to deduce. No function can take such a name, so the macro
 * wraps its first argument in lambdas, unless that starts with a parenthesis, as today's cast does. An argument that is
 * already a pointer reaches the functions unchanged.
 */
#if __cplusplus >= 201402L

namespace libhip
{
using LaunchParm = hipLaunchParm;

struct PointerProbe {
    const void *operator()(const void *kernel) const;
    template <class Function> Function *operator()(Function *kernel) const;
};

template <class Launch> struct DeducingLaunch {
    Launch launch;
};

template <class Get, class Launch> auto pointer_or_launch(Get get, Launch, int) -> decltype(get(PointerProbe()))
{
    return get(PointerProbe());
}

template <class Get, class Launch> DeducingLaunch<Launch> pointer_or_launch(Get, Launch launch, long)
{
    return {launch};
}
} // namespace libhip

template <class Launch, class... Arguments> inline void libhip_launch(libhip::DeducingLaunch<Launch> kernel, dim3 grid,
                                                                      dim3 block, size_t shared_bytes,
                                                                      hipStream_t stream, Arguments... arguments)
{
    kernel.launch(grid, block, shared_bytes, stream, arguments...);
}

#define LIBHIP_WRAPPED(...)                                                                                            \
    libhip::pointer_or_launch([&](auto libhip_probe) -> decltype(libhip_probe(__VA_ARGS__)) { return __VA_ARGS__; },   \
                              [&](dim3 libhip_grid, dim3 libhip_block, size_t libhip_bytes, hipStream_t libhip_stream, \
                                  auto... libhip_arguments) {                                                          \
                                  (__VA_ARGS__)<<<libhip_grid, libhip_block, libhip_bytes, libhip_stream>>>(           \
                                      ::libhip::LaunchParm(), libhip_arguments...);                                    \
                              },                                                                                       \
                              0)
#define LIBHIP_UNWRAPPED(...) __VA_ARGS__

#define LIBHIP_SECOND(first, second, ...) second
#define LIBHIP_PROBE(...) LIBHIP_SECOND(__VA_ARGS__)
#define LIBHIP_PARENTHESIS(...) ~, LIBHIP_UNWRAPPED, ~
#define LIBHIP_WRAPPER_FOR(first, ...) LIBHIP_PROBE(LIBHIP_PARENTHESIS first, LIBHIP_WRAPPED, ~)
#define LIBHIP_KERNEL(...) LIBHIP_WRAPPER_FOR(__VA_ARGS__, ~)(__VA_ARGS__)

#ifdef __NVCC__
/* nvcc refuses <<<>>> on a pointer even in a lambda that is never called, so calls as short as today's go unwrapped. */
#define LIBHIP_SHORT_CALL() ~, LIBHIP_UNWRAPPED, ~
#define LIBHIP_SIXTH(first, second, third, fourth, fifth, sixth, ...) sixth
#define LIBHIP_BY_LENGTH(marker) LIBHIP_PROBE(marker(), LIBHIP_KERNEL, ~)
#define hipLaunchKernel(kernel, ...)                                                                                   \
    libhip_launch(LIBHIP_BY_LENGTH(                                                                                    \
                      LIBHIP_SIXTH(__VA_ARGS__, LIBHIP_SHORT_CALL, LIBHIP_SHORT_CALL, LIBHIP_SHORT_CALL, ~))(kernel),  \
                  __VA_ARGS__)
#else
#define hipLaunchKernel(kernel, ...) libhip_launch(LIBHIP_KERNEL(kernel), __VA_ARGS__)
#endif

#else
#define hipLaunchKernel(...) libhip_launch(__VA_ARGS__)
#endif

/*
 * For today's programs hipLaunchKernel must be one plain function, which they declare, wrap and take the address of. So
 * the macro is put aside here. Every kernel of 2016 names hipLaunchParm before it is launched, and that brings it back.
 */
#pragma push_macro("hipLaunchKernel")
#undef hipLaunchKernel
#define hipLaunchParm _Pragma("pop_macro(\"hipLaunchKernel\")") _Pragma("push_macro(\"hipLaunchKernel\")") hipLaunchParm

#endif
