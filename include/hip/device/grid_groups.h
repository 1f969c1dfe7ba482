/* The cooperative groups that are made of whole blocks, and thread_group, which can stand for any group. */
#pragma once

#include "sync.h"

namespace libhip
{
/* What the runtime gives to a cooperative launch. It starts with `arrivals` at 0. */
struct GridSyncBlock {
    uint32_t *grid_arrivals; /* Shared by the grids of a launch on several devices. */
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

/*
 * Each block adds a share to the counter, and all shares add up to its top bit. So the last block to arrive flips that
 * bit, which releases the others, and leaves the lower bits at 0 for the next barrier.
 */
constexpr uint32_t barrier_phase = 1U << 31;

LIBHIP_DEVICE uint32_t arrive_among_blocks(uint32_t *arrivals, bool is_first, uint32_t count)
{
    uint32_t share = is_first ? barrier_phase - (count - 1) : 1;
    return __hip_atomic_fetch_add(arrivals, share, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
}

/* `before` is what arrive_among_blocks() gave. */
LIBHIP_DEVICE void wait_for_blocks(uint32_t *arrivals, uint32_t before)
{
    while (((__hip_atomic_load(arrivals, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM) ^ before) & barrier_phase) == 0)
        __builtin_amdgcn_s_sleep(1);
}

/*
 * The counter of grids outlives the launch, and kernels built with AMD's headers use it too, so it has their layout:
 * the low byte counts the grids that wait, and the rest the barriers passed.
 */
LIBHIP_DEVICE void wait_for_grids(uint32_t *arrivals, bool is_first, uint32_t count)
{
    uint32_t before =
        __hip_atomic_fetch_add(arrivals, is_first ? 256 - (count - 1) : 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
    while ((__hip_atomic_load(arrivals, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM) ^ before) >> 8 == 0)
        __builtin_amdgcn_s_sleep(1);
}
} // namespace libhip

namespace cooperative_groups
{
namespace internal
{
/* What cg_type() gives. */
enum group_type {
    cg_invalid,
    cg_multi_grid,
    cg_grid,
    cg_workgroup,
    cg_tiled_group,
    cg_coalesced_group,
};
} // namespace internal

/* Every group converts to this one, which finds out at run time what it is. */
class thread_group
{
  public:
    LIBHIP_DEVICE void sync() const;
    LIBHIP_DEVICE unsigned thread_rank() const;
    LIBHIP_DEVICE bool is_valid() const;
    LIBHIP_DEVICE unsigned num_threads() const;
    LIBHIP_DEVICE unsigned size() const
    {
        return num_threads();
    }
    LIBHIP_DEVICE unsigned cg_type() const
    {
        return type_;
    }

  protected:
    friend LIBHIP_DEVICE thread_group tiled_partition(const thread_group &parent, unsigned size);

    LIBHIP_DEVICE explicit thread_group(internal::group_type type, uint64_t lanes = 0) : type_(type), lanes_(lanes)
    {
    }

    internal::group_type type_;
    uint64_t lanes_; /* The members of a group within a warp. */
};

class thread_block : public thread_group
{
  public:
    LIBHIP_DEVICE thread_block() : thread_group(internal::cg_workgroup)
    {
    }
    static LIBHIP_DEVICE void sync()
    {
        __syncthreads();
    }
    /* The two halves of sync(). The block has one barrier in hardware, so the second half does all the work. */
    struct arrival_token {
    };
    static LIBHIP_DEVICE arrival_token barrier_arrive()
    {
        return {};
    }
    static LIBHIP_DEVICE void barrier_wait(arrival_token && = {})
    {
        sync();
    }
    static LIBHIP_DEVICE unsigned block_rank()
    {
        return (((blockIdx.z * gridDim.y) + blockIdx.y) * gridDim.x) + blockIdx.x;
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
    static LIBHIP_DEVICE bool is_valid()
    {
        return true;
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
    static LIBHIP_DEVICE dim3 dim_threads()
    {
        return blockDim;
    }
};

/* The GPUs that libhip knows cannot launch clusters of blocks, so each block is a cluster by itself. */
class cluster_group : public thread_block
{
  public:
    static LIBHIP_DEVICE unsigned num_blocks()
    {
        return 1;
    }
    static LIBHIP_DEVICE dim3 dim_blocks()
    {
        return {1, 1, 1};
    }
    static LIBHIP_DEVICE unsigned block_rank()
    {
        return 0;
    }
    static LIBHIP_DEVICE dim3 block_index()
    {
        return {0, 0, 0};
    }
    static LIBHIP_DEVICE unsigned query_shared_rank(const void * /* address */)
    {
        return 0;
    }
    /* Asking for another block's shared memory stops the kernel. */
    template <class T> static LIBHIP_DEVICE T *map_shared_rank(T *address, int rank)
    {
        if (rank != 0)
            __builtin_trap();
        return address;
    }
};

class grid_group : public thread_group
{
  public:
    LIBHIP_DEVICE grid_group() : thread_group(internal::cg_grid)
    {
    }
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
    static LIBHIP_DEVICE dim3 group_dim()
    {
        return gridDim;
    }
    static LIBHIP_DEVICE dim3 dim_blocks()
    {
        return gridDim;
    }
    static LIBHIP_DEVICE dim3 block_index()
    {
        return blockIdx;
    }

    struct arrival_token {
        uint32_t before;
    };
    /*
     * In a launch that was not cooperative this stops the kernel, since blocks that are not resident could make
     * barrier_wait() wait for ever.
     */
    static LIBHIP_DEVICE arrival_token barrier_arrive()
    {
        if (!is_valid())
            __builtin_trap();
        __threadfence();
        __syncthreads();
        if (thread_block::thread_rank() != 0)
            return {};
        return {libhip::arrive_among_blocks(&libhip::grid_sync_block()->arrivals, block_rank() == 0, num_blocks())};
    }
    static LIBHIP_DEVICE void barrier_wait(arrival_token &&token)
    {
        if (thread_block::thread_rank() == 0)
            libhip::wait_for_blocks(&libhip::grid_sync_block()->arrivals, token.before);
        __syncthreads();
        __threadfence();
    }
    static LIBHIP_DEVICE void sync()
    {
        barrier_wait(barrier_arrive());
    }
};

/* The grids of hipLaunchCooperativeKernelMultiDevice(). After any other launch, only is_valid() means anything. */
class multi_grid_group : public thread_group
{
  public:
    LIBHIP_DEVICE multi_grid_group() : thread_group(internal::cg_multi_grid)
    {
    }
    static LIBHIP_DEVICE bool is_valid()
    {
        return grid_group::is_valid() && libhip::grid_sync_block()->grid_arrivals != nullptr;
    }
    static LIBHIP_DEVICE unsigned num_grids()
    {
        return libhip::grid_sync_block()->grid_count;
    }
    static LIBHIP_DEVICE unsigned grid_rank()
    {
        return libhip::grid_sync_block()->grid_index;
    }
    static LIBHIP_DEVICE unsigned long long num_threads()
    {
        return libhip::grid_sync_block()->all_threads;
    }
    static LIBHIP_DEVICE unsigned long long size()
    {
        return num_threads();
    }
    static LIBHIP_DEVICE unsigned long long thread_rank()
    {
        return libhip::grid_sync_block()->earlier_threads + grid_group::thread_rank();
    }
    static LIBHIP_DEVICE void sync()
    {
        if (!is_valid())
            __builtin_trap();
        __threadfence_system();
        grid_group::sync();
        if (grid_group::thread_rank() == 0)
            libhip::wait_for_grids(libhip::grid_sync_block()->grid_arrivals, grid_rank() == 0, num_grids());
        grid_group::sync();
        __threadfence_system();
    }
};

LIBHIP_DEVICE void thread_group::sync() const
{
    if (type_ == internal::cg_multi_grid)
        multi_grid_group::sync();
    else if (type_ == internal::cg_grid)
        grid_group::sync();
    else if (type_ == internal::cg_workgroup)
        thread_block::sync();
    else
        __syncwarp();
}

#define LIBHIP_BY_TYPE(Result, name, within_warp)                                                                      \
    LIBHIP_DEVICE Result thread_group::name() const                                                                    \
    {                                                                                                                  \
        return static_cast<Result>(type_ == internal::cg_multi_grid  ? multi_grid_group::name()                        \
                                   : type_ == internal::cg_grid      ? grid_group::name()                              \
                                   : type_ == internal::cg_workgroup ? thread_block::name()                            \
                                                                     : within_warp);                                   \
    }
LIBHIP_BY_TYPE(unsigned, thread_rank, __builtin_popcountll(lanes_ &__lanemask_lt()))
LIBHIP_BY_TYPE(unsigned, num_threads, __builtin_popcountll(lanes_))
LIBHIP_BY_TYPE(bool, is_valid, true)
#undef LIBHIP_BY_TYPE

LIBHIP_DEVICE multi_grid_group this_multi_grid()
{
    return {};
}

LIBHIP_DEVICE grid_group this_grid()
{
    return {};
}

LIBHIP_DEVICE cluster_group this_cluster()
{
    return {};
}

LIBHIP_DEVICE thread_block this_thread_block()
{
    return {};
}
} // namespace cooperative_groups
