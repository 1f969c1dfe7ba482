// Kernels that have no bug, in idioms that a checker could take for one.
#pragma once

#include <hip/hip_cooperative_groups.h>

#include "common.h"

KERNEL(idle_values)
{
    struct Padded {
        char tag;
        double value;
    };
    __shared__ Padded tile[64];
    tile[threadIdx.x].tag = 1;
    tile[threadIdx.x].value = 2;
    __syncthreads();
    reinterpret_cast<Padded *>(out)[threadIdx.x] = tile[63 - threadIdx.x];

    // What the other lanes load, and all bits but one here, make no difference.
    if (threadIdx.x < 10)
        fresh[threadIdx.x] = 1;
    int loaded = static_cast<volatile int *>(fresh)[threadIdx.x];
    int bits = static_cast<volatile int *>(fresh)[64 + threadIdx.x] | 1;
    if ((threadIdx.x < 10) & (loaded * 3 == 3) & bits)
        fresh[128 + threadIdx.x] = loaded;
}

KERNEL(shuffle_with_guard)
{
    if (threadIdx.x >= 20)
        return;
    int sum = 1;
    for (unsigned distance = 16; distance > 0; distance /= 2) {
        int other = __shfl_down_sync(__activemask(), sum, distance, 32);
        sum += threadIdx.x + distance < 20 ? other : 0;
    }
    out[threadIdx.x] = sum;
}

KERNEL(same_value_everywhere)
{
    __shared__ int size;
    size = blockDim.x;
    out[0] = 1;
    reinterpret_cast<char *>(out)[64 + threadIdx.x * gridDim.x + blockIdx.x] = size;
}

KERNEL(atomics_of_all_kinds)
{
    atomicAdd(reinterpret_cast<float *>(out) + threadIdx.x % 4, 1.0F);
    atomicMax(&out[8], static_cast<int>(threadIdx.x));
    for (int old = out[9], expected = old - 1; old != expected;) {
        expected = old;
        old = atomicCAS(&out[9], expected, expected * 3 + 1);
    }
}

KERNEL(lanes_in_step)
{
    __shared__ volatile int tile[128];
    tile[threadIdx.x] = 1;
    __syncthreads();
    for (unsigned distance = 16; distance > 0; distance /= 2) {
        int sum = tile[threadIdx.x] + tile[threadIdx.x ^ distance];
        __syncwarp();
        tile[threadIdx.x] = sum;
        __syncwarp();
    }
    // The lanes agree on what they store, and only the first has just loaded that word.
    __syncthreads();
    int sum = tile[threadIdx.x];
    __syncwarp();
    tile[threadIdx.x & ~31] = sum + 1;
    __syncthreads();
    out[threadIdx.x] = tile[threadIdx.x];
}

// Each block waits for the one before, and reads what a wave of every earlier block has written.
KERNEL(chain_of_blocks)
{
    __shared__ int number;
    if (threadIdx.x == 0) {
        number = atomicAdd(out, 1);
        while (number > 0 && LOAD_ACQUIRE(&out[number], DEVICE) == 0) {
        }
    }
    __syncthreads();
    if (static_cast<int>(threadIdx.x) < number)
        out[1024 + threadIdx.x] += out[512 + threadIdx.x];
    if (threadIdx.x == 100)
        out[512 + number] = 1;
    __syncthreads();
    if (threadIdx.x == 0)
        STORE_RELEASE(&out[number + 1], 1, DEVICE);
}

KERNEL(whole_grid_waits)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    for (unsigned round = 0; round < 3; round++) {
        out[round % 2 * 1024 + i] = out[(round + 1) % 2 * 1024 + (i ^ 192)] + 1;
        cooperative_groups::this_grid().sync();
    }
}

KERNEL(heap_reused)
{
    for (int round = 0; round < 3; round++) {
        volatile int *block = static_cast<int *>(malloc(24));
        block[5] = threadIdx.x + round;
        out[blockIdx.x * blockDim.x + threadIdx.x] = block[5];
        free(const_cast<int *>(block));
    }
}

KERNEL(relaxed_stores)
{
    __shared__ int winner;
    STORE(&winner, static_cast<int>(threadIdx.x), RELAXED, BLOCK);
    STORE(out, static_cast<int>(blockIdx.x * 1000 + threadIdx.x + LOAD(&winner, RELAXED, BLOCK)), RELAXED, DEVICE);
}

// Each wave looks once at what the others have reached.
KERNEL(relaxed_loads)
{
    __shared__ int best, is_ready, value;
    if (threadIdx.x == 0)
        best = is_ready = 0;
    __syncthreads();
    if (LOAD(&best, RELAXED, BLOCK) < static_cast<int>(threadIdx.x))
        atomicMax(&best, static_cast<int>(threadIdx.x));
    atomicAdd(&out[blockIdx.x], LOAD(&out[blockIdx.x], RELAXED, BLOCK) + LOAD(&best, RELAXED, BLOCK));
    if (threadIdx.x == 0) {
        value = 7;
        STORE_RELEASE(&is_ready, 1, BLOCK);
    }
    for (int i = 0; i < 20; i++)
        atomicAdd(&out[8], 1);
    if (LOAD_ACQUIRE(&is_ready, BLOCK))
        atomicAdd(&out[9], value);
}

KERNEL(volatile_early_exit)
{
    __shared__ volatile int is_found;
    volatile int *words = out;
    is_found = 0;
    __syncthreads();
    for (int round = 0; round < 4 && !words[0] && !is_found; round++) {
        atomicAdd(&out[1], 1);
        if (blockIdx.x == 2 && threadIdx.x == 70)
            words[0] = 1, is_found = 1;
    }
    out[64 + blockIdx.x * blockDim.x + threadIdx.x] = words[1];
}

// The producer waits only while the ring is full.
KERNEL(ring_in_shared)
{
    __shared__ volatile int head, tail, ring[4];
    if (threadIdx.x == 0)
        head = 0, tail = 0;
    __syncthreads();
    for (int i = 0; i < 12 && threadIdx.x == 0; i++) {
        while (head - tail == 4) {
        }
        ring[i % 4] = i;
        __threadfence_block();
        head = i + 1;
    }
    for (int i = 0; i < 12 && threadIdx.x == 64; i++) {
        while (head == tail) {
        }
        __threadfence_block();
        out[i] = ring[i % 4];
        __threadfence_block();
        tail = i + 1;
    }
}

// A scan in one pass. A status is 1 once the block's own sum is there, and 2 once that of all blocks up to it is.
KERNEL(look_back)
{
    __shared__ int number, before;
    volatile int *statuses = out + 64, *own_sums = fresh, *whole_sums = fresh + 64;
    if (threadIdx.x == 0) {
        number = atomicAdd(out, 1);
        own_sums[number] = number;
        __threadfence();
        statuses[number] = 1;
        int sum = 0;
        for (int other = number - 1, status = 1; other >= 0 && status == 1; other--) {
            while ((status = statuses[other]) == 0) {
            }
            __threadfence();
            sum += status == 1 ? own_sums[other] : whole_sums[other];
        }
        whole_sums[number] = sum + number;
        __threadfence();
        statuses[number] = 2;
        before = sum;
    }
    __syncthreads();
    out[256 + number * blockDim.x + threadIdx.x] = before;
}

// The loop that waits has a barrier in it.
KERNEL(flags_polled_by_block)
{
    __shared__ int seen;
    volatile int *flags = out;
    if (blockIdx.x == 0) {
        fresh[threadIdx.x] = 1;
        __threadfence();
        flags[threadIdx.x] = 1;
        return;
    }
    do {
        if (threadIdx.x == 0)
            seen = flags[0];
    } while (!__syncthreads_and(flags[threadIdx.x]) || !__syncthreads_and(threadIdx.x > 0 || seen));
    __threadfence();
    out[256 + threadIdx.x] = fresh[threadIdx.x ^ 64];
}
