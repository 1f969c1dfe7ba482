// Bugs inside kernels, for `hip-run --check` to find. `in_kernels NAME` has the bug, and `in_kernels NAME fixed` is its
// correct twin.
// test_in_kernels.py finds the lines that a report must name by the comments on them. It also builds with nvcc.
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>

// Some checks depend on what else a source file holds, so these kernels have files of their own.
#include "kernels/atomics.h"
#include "kernels/common.h"
#include "kernels/idioms.h"
#include "kernels/no_fences.h"
#include "kernels/prebuilt.h"
#include "kernels/release_fence.h"
#include "kernels/returns.h"
#include "kernels/windows.h"

// These need a header from above.
#include "kernels/brackets.h"
#include "kernels/moved.h"

#define OK(call) ((call) == hipSuccess ? (void)0 : (fprintf(stderr, "failed: %s\n", #call), exit(3)))

constexpr int words = 2048;

// ---- Races between blocks ----

BUG(blocks_add)
{
    if (Fixed)
        atomicAdd(out, 1);
    else
        *out += 1; // blocks_add
}

// __syncthreads() does not reach the next block. Its writes may all run before this block starts, or after it ends.
BUG(blocks_read_neighbour)
{
    unsigned i = blockIdx.x * 64 + threadIdx.x;
    out[i] = i + 1; // neighbour_write
    __syncthreads();
    out[1024 + i] = out[Fixed ? i ^ 1 : i ^ 64]; // neighbour_read
}

BUG(counter_cleared_late)
{
    if (!Fixed && blockIdx.x == 3)
        *out = 0;      // late_clear
    atomicAdd(out, 1); // late_add
}

// The first block is likely to run first, and its own addition then lies between its store and the others' additions.
BUG(counter_cleared_early)
{
    if (blockIdx.x == 0)
        out[Fixed] = 0; // early_clear
    for (unsigned i = 0; i < blockIdx.x * 2000; i++)
        atomicMax(&out[128], static_cast<int>(i));
    __syncthreads();
    atomicAdd(out, 1); // after_clear
}

BUG(tickets_order_nothing)
{
    for (int round = 0; round < 2; round++) {
        int ticket = atomicAdd(out, 1);
        out[Fixed ? 1 + blockIdx.x : 1] = ticket; // tickets
    }
}

template <class Fence> __device__ void pass_message(int *out, Fence fence)
{
    if (blockIdx.x == 0) {
        out[64] = 7; // message_write
        fence();
        atomicExch(out, 1);
    } else {
        while (atomicAdd(out, 0) == 0) {
        }
        fence();
        atomicAdd(&out[65], out[64]); // message_read
    }
}

BUG(flag_without_fences)
{
    pass_message(out, [] { Fixed ? __threadfence() : void(); });
}

BUG(flag_with_block_fences)
{
    pass_message(out, [] { Fixed ? __threadfence() : __threadfence_block(); });
}

BUG(write_after_release)
{
    if (blockIdx.x == 0) {
        if (Fixed)
            out[64] = 7;
        STORE_RELEASE(out, 1, DEVICE);
        __threadfence(); // Without it, some targets give the two stores one source line.
        if (!Fixed)
            out[64] = 7; // released_write
    } else {
        while (LOAD_ACQUIRE(out, DEVICE) == 0) {
        }
        atomicAdd(&out[65], out[64]); // released_read
    }
}

BUG(two_locks)
{
    int *lock = &out[Fixed ? 0 : blockIdx.x % 2];
    while (atomicCAS(lock, 0, 1) != 0) {
    }
    __threadfence();
    out[64] += 1; // two_locks
    __threadfence();
    atomicExch(lock, 0);
}

// The last block to finish reads what all have written. Its first thread speaks for waves that it has not waited for.
BUG(last_block_without_barrier)
{
    __shared__ bool is_last;
    out[64 + blockIdx.x * 128 + threadIdx.x] = 1; // last_write
    __threadfence();
    if (Fixed)
        __syncthreads();
    if (threadIdx.x == 0)
        is_last = atomicAdd(out, 1) == static_cast<int>(gridDim.x) - 1;
    __syncthreads();
    if (is_last)
        out[1024 + threadIdx.x] = out[64 + (blockIdx.x ^ 1) * 128 + threadIdx.x]; // last_read
}

// ---- Races between the kernels of two streams ----

BUG(streams_share_counter)
{
    int ticket = atomicAdd(out, 1);
    out[Fixed ? 1 + ticket : 1] += 1; // streams_counter
}

BUG(streams_skip_lock)
{
    while (Fixed && atomicCAS(out, 0, 1) != 0) {
    }
    __threadfence();
    out[64] += 1; // streams_lock
    __threadfence();
    if (Fixed)
        STORE_RELEASE(out, 0, DEVICE);
    atomicAdd(reinterpret_cast<float *>(out) + 128, 1.0F);
}

// ---- Races between waves ----

// Only gfx12 has a barrier in two steps. Elsewhere the first step is a whole barrier, which orders no more.
BUG(write_inside_split_barrier)
{
    __shared__ volatile int tile[128];
    if (Fixed)
        tile[threadIdx.x] = 1;
#ifdef __GFX12__
    __threadfence_block();
    __builtin_amdgcn_s_barrier_signal(-1);
#else
    __syncthreads();
#endif
    if (!Fixed)
        tile[threadIdx.x] = 1; // split_write
#ifdef __GFX12__
    __builtin_amdgcn_s_barrier_wait(-1);
    __threadfence_block();
#endif
    out[threadIdx.x] = tile[threadIdx.x ^ 64]; // split_read
}

BUG(waves_in_global)
{
    out[threadIdx.x] = threadIdx.x + 1; // global_write
    if (Fixed)
        __syncthreads();
    out[128 + threadIdx.x] = out[127 - threadIdx.x]; // global_read
}

BUG(waves_share_bytes)
{
    __shared__ unsigned char tile[128];
    tile[threadIdx.x] = threadIdx.x; // bytes_write
    if (Fixed)
        __syncthreads();
    out[threadIdx.x] = tile[(threadIdx.x + 1) % 128]; // bytes_read
}

BUG(sum_read_early)
{
    __shared__ int sum;
    if (threadIdx.x == 0)
        sum = 0;
    __syncthreads();
    atomicAdd(&sum, 1); // early_add
    if (Fixed)
        __syncthreads();
    out[threadIdx.x] = sum; // early_read
}

BUG(shared_lock_left_early)
{
    __shared__ int lock, sum;
    if (threadIdx.x == 0)
        lock = sum = 0;
    __syncthreads();
    if (threadIdx.x % 64 == 0) {
        while (atomicCAS(&lock, 0, 1) != 0) {
        }
        __threadfence_block();
        if (Fixed)
            sum += 1;
        __threadfence_block();
        atomicExch(&lock, 0);
        __threadfence_block();
        if (!Fixed)
            sum += 1; // left_early
    }
    __syncthreads();
    out[threadIdx.x] = sum;
}

// In shared memory, these atomics are the same instructions as an ordinary load and store.
BUG(shared_flag_set_early)
{
    __shared__ int flag, value;
    if (threadIdx.x == 0)
        flag = value = 0;
    __syncthreads();
    if (threadIdx.x == 0) {
        if (Fixed)
            value = 7;
        STORE_RELEASE(&flag, 1, BLOCK);
        __threadfence_block();
        if (!Fixed)
            value = 7; // set_early_write
    } else if (threadIdx.x == 64) {
        while (LOAD_ACQUIRE(&flag, BLOCK) == 0) {
        }
        *out = value; // set_early_read
    }
}

// ---- Races between the lanes of a wave ----

BUG(lanes_store_differently)
{
    out[Fixed ? threadIdx.x : threadIdx.x / 2] = threadIdx.x; // lanes_store
}

BUG(lanes_lose_counts)
{
    __shared__ int bins[32];
    bins[threadIdx.x] = 0;
    __syncthreads();
    int bin = out[threadIdx.x] + threadIdx.x % 4;
    if (Fixed)
        atomicAdd(&bins[bin], 1);
    else
        bins[bin]++; // lanes_count
    __syncthreads();
    out[threadIdx.x] = bins[threadIdx.x];
}

// ---- Values that were never written ----

BUG(unwritten_branch)
{
    if ((Fixed ? out : fresh)[threadIdx.x] == 5) // unwritten_branch
        atomicAdd(&out[64], 1);
}

BUG(unwritten_address)
{
    __shared__ int order[64];
    if (Fixed || threadIdx.x < 63)
        order[threadIdx.x] = threadIdx.x;
    __syncthreads();
    int index = order[63 - threadIdx.x]; // address_load
    out[index & 63] = 1;                 // address_use
}

BUG(unwritten_sum)
{
    __shared__ float tile[64];
    if (Fixed || threadIdx.x < 50)
        tile[threadIdx.x] = 1;
    __syncthreads();
    float sum = 0;
    for (int i = 0; threadIdx.x == 0 && i < 64; i++)
        sum += tile[i]; // unwritten_sum
    out[threadIdx.x] = sum;
}

// The value passes through memory, another wave, a shuffle and a function's stack before it decides anything.
__device__ __noinline__ int pick(int value, int index)
{
    volatile int values[4] = {0, value, 0, 0};
    return values[index];
}

BUG(unwritten_travels)
{
    __shared__ short tile[128];
    fresh[1024 + threadIdx.x] = (Fixed ? out : fresh)[threadIdx.x]; // travels_load
    __syncthreads();
    tile[threadIdx.x] = fresh[1024 + 127 - threadIdx.x];
    __syncthreads();
    if (pick(__shfl_xor_sync(__activemask(), static_cast<int>(tile[threadIdx.x ^ 64]), 1), 1) > 3) // travels_use
        atomicAdd(&out[1024], 1);
}

BUG(unwritten_heap)
{
    volatile int *block = static_cast<int *>(malloc(16)); // heap_fresh
    for (int i = 0; i < (Fixed ? 4 : 3); i++)
        block[i] = i;
    if (block[3] == 3) // heap_unwritten
        atomicAdd(out, 1);
    free(const_cast<int *>(block));
}

// The host copies the whole list. That is right if the count says where its items end.
BUG(list_with_gap)
{
    if (threadIdx.x % 3 == 0) {
        int place = atomicAdd(out, 1);
        if (Fixed || place < 20)
            fresh[place] = threadIdx.x;
    }
}

// ---- Barriers and shuffles ----

// The other threads have no work, but have not returned.
BUG(barrier_in_guard)
{
    __shared__ int tile[128];
    if (threadIdx.x < (Fixed ? 128 : 100)) {
        tile[threadIdx.x] = 1;
        __syncthreads(); // in_guard
        out[threadIdx.x] = tile[threadIdx.x ^ 1];
    }
}

BUG(barriers_in_both_branches)
{
    if (threadIdx.x < 64) {
        out[threadIdx.x] = 1;
        if (!Fixed)
            __syncthreads(); // then_barrier
        atomicAdd(&out[200], 1);
    } else {
        atomicMax(&out[201], 2);
        if (!Fixed)
            __syncthreads(); // else_barrier
        out[threadIdx.x] = 2;
    }
}

BUG(shuffle_stores_absent_lane)
{
    if (threadIdx.x < 16)
        out[threadIdx.x] = __shfl_xor_sync(0xffff, threadIdx.x, Fixed ? 8 : 16); // absent_stored
}

BUG(barrier_in_branch)
{
    __shared__ int tile[128];
    tile[threadIdx.x] = 1;
    if (Fixed || threadIdx.x < 64) {
        __syncthreads(); // in_branch
        out[threadIdx.x] = tile[threadIdx.x ^ 1];
    }
}

BUG(barrier_in_uneven_loop)
{
    for (int i = threadIdx.x; i < out[1024] + (Fixed ? 256 : 200); i += blockDim.x) {
        out[i] = i;
        __syncthreads(); // uneven_loop
    }
}

BUG(barrier_skipped_once)
{
    if (Fixed || threadIdx.x >= 64)
        __syncthreads(); // skipped_once
    out[threadIdx.x] = 1;
    __syncthreads();
    out[128 + threadIdx.x] = 1;
}

BUG(barrier_after_return)
{
    if (!Fixed && threadIdx.x >= 100)
        return;
    __syncthreads(); // after_return
    out[threadIdx.x] = 1;
}

BUG(shuffle_from_absent_lane)
{
    int sum = threadIdx.x < 20 ? threadIdx.x : 0;
    if (!Fixed && threadIdx.x >= 20)
        return;
    for (int distance = 16; distance > 0; distance /= 2)
        sum += __shfl_down_sync(static_cast<decltype(__activemask())>(~0ULL), sum, distance, 32); // absent_lane
    if (threadIdx.x == 0)
        *out = sum;
}

// ---- Bounds ----

// The size is that of the allocator's smallest blocks, so nothing lies between one block and the next one's header.
BUG(heap_overflow)
{
    volatile int *block = static_cast<int *>(malloc(16)); // heap_made
    for (int i = 0; i < (Fixed ? 4 : 5); i++)
        block[i] = i; // heap_overflow
    free(const_cast<int *>(block));
}

BUG(heap_use_after_free)
{
    volatile int *block = static_cast<int *>(malloc(40));
    block[1] = 1;
    if (Fixed)
        out[threadIdx.x] = block[1];
    free(const_cast<int *>(block)); // heap_freed
    if (!Fixed)
        out[threadIdx.x] = block[1]; // heap_stale
}

__device__ int first_table[64], second_table[64], third_table[64];

// Whichever order the three lie in, two of them run into another.
BUG(variable_overflow)
{
    int index = static_cast<int>(blockDim.x) - (Fixed ? 1 : 0);
    out[threadIdx.x] = first_table[index] + second_table[index] + third_table[index]; // variable_overflow
}

BUG(variable_shifted)
{
    size_t index = threadIdx.x + size_t{Fixed ? 0 : 1};
    first_table[index] = second_table[index] = third_table[index] = 1; // variable_shifted
}

struct Case {
    const char *name;
    void (*kernels[2])(int *, int *);
    unsigned blocks, threads;
    bool has_two_streams = false;
    bool copies_fresh = false;
};

#define PAIR(name, blocks, threads) {#name, {name<false>, name<true>}, blocks, threads}
#define ON_TWO_STREAMS(name) {#name, {name<false>, name<true>}, 1, 1, true}
#define WITH_LIST(name) {#name, {name<false>, name<true>}, 1, 64, false, true}
#define CORRECT(name, blocks, threads) {#name, {name, name}, blocks, threads}

static const Case cases[] = {
    PAIR(blocks_add, 4, 1),
    PAIR(blocks_read_neighbour, 4, 64),
    PAIR(counter_cleared_late, 4, 1),
    PAIR(counter_cleared_early, 3, 1),
    PAIR(tickets_order_nothing, 4, 1),
    PAIR(flag_without_fences, 2, 1),
    PAIR(flag_with_block_fences, 2, 1),
    PAIR(write_after_release, 2, 1),
    PAIR(two_locks, 4, 1),
    PAIR(last_block_without_barrier, 4, 128),
    ON_TWO_STREAMS(streams_share_counter),
    ON_TWO_STREAMS(streams_skip_lock),
    PAIR(write_inside_split_barrier, 1, 128),
    PAIR(waves_in_global, 1, 128),
    PAIR(waves_share_bytes, 1, 128),
    PAIR(sum_read_early, 1, 128),
    PAIR(shared_lock_left_early, 1, 256),
    PAIR(shared_flag_set_early, 1, 128),
    PAIR(lanes_store_differently, 1, 32),
    PAIR(lanes_lose_counts, 1, 32),
    PAIR(unwritten_branch, 1, 64),
    PAIR(unwritten_address, 1, 64),
    PAIR(unwritten_sum, 1, 64),
    PAIR(unwritten_travels, 1, 128),
    PAIR(barrier_in_branch, 1, 128),
    PAIR(barrier_in_uneven_loop, 1, 128),
    PAIR(barrier_skipped_once, 1, 128),
    PAIR(barrier_after_return, 1, 128),
    PAIR(shuffle_from_absent_lane, 1, 32),
    PAIR(heap_overflow, 1, 4),
    PAIR(heap_use_after_free, 1, 4),
    PAIR(variable_overflow, 1, 64),
    PAIR(variable_shifted, 1, 64),
    PAIR(unwritten_heap, 1, 4),
    WITH_LIST(list_with_gap),
    PAIR(barrier_in_guard, 1, 128),
    PAIR(barriers_in_both_branches, 1, 128),
    PAIR(shuffle_stores_absent_lane, 1, 32),
    PAIR(narrow_addition, 4, 64),
    PAIR(narrow_lock, 4, 1),
    PAIR(narrow_flag, 2, 1),
    PAIR(writer_without_fence, 2, 1),
    PAIR(volatile_writer_without_fence, 2, 1),
    PAIR(last_block_without_fence, 4, 128),
    PAIR(volatile_counter, 4, 1),
    PAIR(volatile_neighbour, 4, 64),
    PAIR(volatile_partial_sums, 40, 1),
    PAIR(one_store_is_plain, 1, 128),
    PAIR(statistics_order_nothing, 2, 1),
    PAIR(lanes_lose_wide_counts, 1, 32),
    PAIR(shared_ticket_orders_nothing, 1, 128),
    PAIR(guard_in_windows_file, 1, 128),
    PAIR(guard_beside_returns, 1, 128),
    PAIR(library_stores_absent_lane, 1, 32),
    PAIR(return_before_loop_macro, 1, 128),
    PAIR(return_before_empty_macro, 1, 128),
    PAIR(return_after_many_macros, 1, 128),
    PAIR(return_in_pasted_macro, 1, 128),
    PAIR(return_in_barrier_macro, 1, 128),
    PAIR(return_after_long_comment, 1, 128),
    PAIR(return_in_included_statement, 1, 128),
    PAIR(return_later_in_loop, 1, 128),
    PAIR(return_before_quoted_brace, 1, 128),
    PAIR(return_after_raw_string, 1, 128),
    PAIR(return_after_digit_separator, 1, 128),
    PAIR(return_after_hidden_brace, 1, 128),
    PAIR(return_in_windows_file, 1, 128),
    PAIR(return_in_near_header, 1, 128),
    PAIR(guard_in_moved_file, 1, 128),
    PAIR(return_in_far_header, 1, 128),
    {"relaxed_stores_of_streams", {relaxed_stores, relaxed_stores}, 2, 128, true},
    CORRECT(relaxed_loads, 2, 256),
    CORRECT(volatile_early_exit, 8, 128),
    CORRECT(ring_in_shared, 1, 128),
    CORRECT(look_back, 12, 128),
    CORRECT(flags_polled_by_block, 2, 128),
    CORRECT(fence_that_only_releases, 2, 128),
    CORRECT(fence_in_far_header, 2, 128),
    CORRECT(atomic_in_far_header, 2, 1),
    CORRECT(idle_values, 1, 64),
    CORRECT(shuffle_with_guard, 1, 32),
    CORRECT(same_value_everywhere, 4, 128),
    CORRECT(atomics_of_all_kinds, 4, 128),
    CORRECT(lanes_in_step, 1, 128),
    CORRECT(chain_of_blocks, 40, 128),
    CORRECT(whole_grid_waits, 2, 128),
    CORRECT(heap_reused, 2, 70),
};

static void run(const Case &each, bool fixed)
{
    static int results[words];
    int *out = nullptr;
    int *fresh = nullptr;
    void *arguments[] = {&out, &fresh};
    const void *kernel = reinterpret_cast<const void *>(each.kernels[fixed]);

    OK(hipMalloc(&out, sizeof(results)));
    OK(hipMalloc(&fresh, sizeof(results)));
    OK(hipMemset(out, 0, sizeof(results)));
    for (int launch = 0; launch <= each.has_two_streams; launch++) {
        hipStream_t stream = nullptr;
        OK(hipStreamCreate(&stream));
        if (each.kernels[0] == whole_grid_waits)
            OK(hipLaunchCooperativeKernel(kernel, each.blocks, each.threads, arguments, 0, stream));
        else
            OK(hipLaunchKernel(kernel, each.blocks, each.threads, arguments, 0, stream));
    }
    // The struct of idle_values() fills the first part, and its padding repeats only there.
    hipError_t error = hipMemcpy(results, out, 1024, hipMemcpyDeviceToHost); // copy_back
    if (error != hipSuccess && !fixed)
        return; // An overflow may fault. The status is left to the checker.
    OK(error);
    if (each.copies_fresh)
        OK(hipMemcpy(results, fresh, sizeof(results), hipMemcpyDeviceToHost)); // copy_list
    OK(hipFree(out));
    OK(hipFree(fresh));
}

// With no name it lists the bugs. The name "all" runs every twin, and every kernel that has no bug.
int main(int argc, char **argv)
{
    bool found = argc == 1;
    for (const Case &each : cases) {
        if (argc == 1 && each.kernels[0] != each.kernels[1])
            puts(each.name);
        if (argc > 1 && (strcmp(argv[1], each.name) == 0 || strcmp(argv[1], "all") == 0)) {
            run(each, argc > 2 || strcmp(argv[1], "all") == 0);
            found = true;
        }
    }
    return found ? 0 : 2;
}
