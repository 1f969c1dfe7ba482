/* threadIdx, blockIdx, blockDim, gridDim and warpSize. */
#pragma once

#include "../hip_runtime_api.h"
#include "../hip_vector_types.h"
#include "base.h"

namespace libhip
{
/* Before code object v5, only the dispatch packet has the grid's size, and it counts threads. */
LIBHIP_DEVICE unsigned block_count(unsigned axis, unsigned grid_threads, unsigned block_threads)
{
    if (has_v5_arguments())
        return hidden_argument<uint32_t>(4 * axis) + (hidden_argument<uint16_t>(18 + (2 * axis)) != 0);
    return ((grid_threads - 1) / block_threads) + 1;
}

#define LIBHIP_AXIS(axis, value)                                                                                       \
    __declspec(property(get = get_##axis)) unsigned axis;                                                              \
    static LIBHIP_DEVICE unsigned get_##axis()                                                                         \
    {                                                                                                                  \
        return value;                                                                                                  \
    }

#define LIBHIP_COORDINATES(Name, read)                                                                                 \
    struct Name {                                                                                                      \
        LIBHIP_AXIS(x, read(x, 0))                                                                                     \
        LIBHIP_AXIS(y, read(y, 1))                                                                                     \
        LIBHIP_AXIS(z, read(z, 2))                                                                                     \
        LIBHIP_DEVICE operator dim3() const                                                                            \
        {                                                                                                              \
            return {get_x(), get_y(), get_z()};                                                                        \
        }                                                                                                              \
        LIBHIP_DEVICE operator uint3() const                                                                           \
        {                                                                                                              \
            return {get_x(), get_y(), get_z()};                                                                        \
        }                                                                                                              \
    };

#define LIBHIP_THREAD_INDEX(axis, number) __builtin_amdgcn_workitem_id_##axis()
#define LIBHIP_BLOCK_INDEX(axis, number) __builtin_amdgcn_workgroup_id_##axis()
#define LIBHIP_BLOCK_SIZE(axis, number) __builtin_amdgcn_workgroup_size_##axis()
#define LIBHIP_GRID_SIZE(axis, number)                                                                                 \
    block_count(number, __builtin_amdgcn_grid_size_##axis(), LIBHIP_BLOCK_SIZE(axis, number))

LIBHIP_COORDINATES(ThreadIndex, LIBHIP_THREAD_INDEX)
LIBHIP_COORDINATES(BlockIndex, LIBHIP_BLOCK_INDEX)
LIBHIP_COORDINATES(BlockSize, LIBHIP_BLOCK_SIZE)
LIBHIP_COORDINATES(GridSize, LIBHIP_GRID_SIZE)

#undef LIBHIP_GRID_SIZE
#undef LIBHIP_BLOCK_SIZE
#undef LIBHIP_BLOCK_INDEX
#undef LIBHIP_THREAD_INDEX
#undef LIBHIP_COORDINATES
#undef LIBHIP_AXIS

struct WarpSize {
    LIBHIP_DEVICE operator int() const
    {
        return __builtin_amdgcn_wavefrontsize();
    }
};
} // namespace libhip

/* threadIdx and its like have no storage: reading a member calls a function. */
extern const __device__ __attribute__((weak)) libhip::ThreadIndex threadIdx;
extern const __device__ __attribute__((weak)) libhip::BlockIndex blockIdx;
extern const __device__ __attribute__((weak)) libhip::BlockSize blockDim;
extern const __device__ __attribute__((weak)) libhip::GridSize gridDim;

/* From clang 20 on, the macro that gives the wave size is deprecated. */
#if __clang_major__ < 20
constexpr int warpSize = __AMDGCN_WAVEFRONT_SIZE;
#else
constexpr libhip::WarpSize warpSize = {};
#endif
