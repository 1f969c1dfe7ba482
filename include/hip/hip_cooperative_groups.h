/* Cooperative groups: the grid, the block, and tiles of a warp. */
#pragma once

#include "hip_runtime.h"

#if defined(__HIP_PLATFORM_NVIDIA__) && defined(__CUDACC__)
#include <cooperative_groups.h>
#elif defined(__HIP__)

namespace libhip
{
/* What the runtime gives to a cooperative launch. It starts with `arrivals` at 0. */
struct GridSyncBlock {
    void *all_grids;
    uint32_t grid_index;
    uint32_t grid_count;
    uint64_t earlier_threads;
    uint64_t all_threads;
    uint32_t arrivals;
};

LIBHIP_DEVICE GridSyncBlock *grid_sync_block()
{
    return has_v5_arguments() ? hidden_argument<GridSyncBlock *>(88) : hidden_argument<GridSyncBlock *>(48);
}
} // namespace libhip

namespace cooperative_groups
{
struct thread_block {
    static LIBHIP_DEVICE void sync()
    {
        __syncthreads();
    }
    static LIBHIP_DEVICE unsigned thread_rank()
    {
        return (((threadIdx.z * blockDim.y) + threadIdx.y) * blockDim.x) + threadIdx.x;
    }
    static LIBHIP_DEVICE unsigned num_threads()
    {
        return blockDim.x * blockDim.y * blockDim.z;
    }
    static LIBHIP_DEVICE unsigned size()
    {
        return num_threads();
    }
    static LIBHIP_DEVICE dim3 group_index()
    {
        return blockIdx;
    }
    static LIBHIP_DEVICE dim3 thread_index()
    {
        return threadIdx;
    }
    static LIBHIP_DEVICE dim3 group_dim()
    {
        return blockDim;
    }
};

struct grid_group {
    /* Whether the launch was cooperative. */
    static LIBHIP_DEVICE bool is_valid()
    {
        return libhip::grid_sync_block() != nullptr;
    }
    static LIBHIP_DEVICE unsigned long long num_blocks()
    {
        return 1ULL * gridDim.x * gridDim.y * gridDim.z;
    }
    static LIBHIP_DEVICE unsigned long long block_rank()
    {
        return (((1ULL * blockIdx.z * gridDim.y) + blockIdx.y) * gridDim.x) + blockIdx.x;
    }
    static LIBHIP_DEVICE unsigned long long num_threads()
    {
        return num_blocks() * thread_block::num_threads();
    }
    static LIBHIP_DEVICE unsigned long long size()
    {
        return num_threads();
    }
    static LIBHIP_DEVICE unsigned long long thread_rank()
    {
        return (block_rank() * thread_block::num_threads()) + thread_block::thread_rank();
    }

    /* In a launch that was not cooperative it stops the kernel, which might otherwise wait for ever. */
    static LIBHIP_DEVICE void sync()
    {
        if (!is_valid())
            __builtin_trap();
        __threadfence();
        __syncthreads();
        if (thread_block::thread_rank() == 0)
            arrive_and_wait(&libhip::grid_sync_block()->arrivals);
        __syncthreads();
        __threadfence();
    }

  private:
    /* The blocks' shares add up to the top bit, so the last one flips it and leaves the rest ready for the next time.
     */
    static LIBHIP_DEVICE void arrive_and_wait(uint32_t *arrivals)
    {
        constexpr uint32_t phase = 1U << 31;
        uint32_t share = block_rank() == 0 ? phase - (num_blocks() - 1) : 1;
        uint32_t before = __hip_atomic_fetch_add(arrivals, share, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
        while (((__hip_atomic_load(arrivals, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM) ^ before) & phase) == 0)
            __builtin_amdgcn_s_sleep(1);
    }
};

/* `Size` neighbouring threads of a block. It is a power of two, and at most warpSize. */
template <unsigned Size, class Parent = void> struct thread_block_tile {
    static_assert(Size >= 1 && Size <= 64 && (Size & (Size - 1)) == 0, "a tile's size is a power of two up to 64");

    static LIBHIP_DEVICE void sync()
    {
        __syncwarp();
    }
    static LIBHIP_DEVICE unsigned thread_rank()
    {
        return __lane_id() % Size;
    }
    static LIBHIP_DEVICE constexpr unsigned num_threads()
    {
        return Size;
    }
    static LIBHIP_DEVICE constexpr unsigned size()
    {
        return Size;
    }
    static LIBHIP_DEVICE unsigned meta_group_rank()
    {
        return thread_block::thread_rank() / Size;
    }
    static LIBHIP_DEVICE unsigned meta_group_size()
    {
        return (thread_block::num_threads() + Size - 1) / Size;
    }
    static LIBHIP_DEVICE unsigned long long ballot(int predicate)
    {
        return (__ballot(predicate) >> (__lane_id() - thread_rank())) & (~0ULL >> (64 - Size));
    }
    static LIBHIP_DEVICE int any(int predicate)
    {
        return ballot(predicate) != 0;
    }
    static LIBHIP_DEVICE int all(int predicate)
    {
        return ballot(!predicate) == 0;
    }
    template <class T> static LIBHIP_DEVICE T shfl(T value, int source)
    {
        return __shfl(value, source, Size);
    }
    template <class T> static LIBHIP_DEVICE T shfl_up(T value, unsigned distance)
    {
        return __shfl_up(value, distance, Size);
    }
    template <class T> static LIBHIP_DEVICE T shfl_down(T value, unsigned distance)
    {
        return __shfl_down(value, distance, Size);
    }
    template <class T> static LIBHIP_DEVICE T shfl_xor(T value, unsigned flipped)
    {
        return __shfl_xor(value, flipped, Size);
    }
};

LIBHIP_DEVICE grid_group this_grid()
{
    return {};
}

LIBHIP_DEVICE thread_block this_thread_block()
{
    return {};
}

/* A tile wider than this GPU's warp stops the kernel. */
template <unsigned Size> LIBHIP_DEVICE thread_block_tile<Size> tiled_partition(const thread_block &)
{
    if (static_cast<int>(Size) > warpSize)
        __builtin_trap();
    return {};
}

template <class Group> LIBHIP_DEVICE void sync(const Group &group)
{
    group.sync();
}
} // namespace cooperative_groups

#endif
