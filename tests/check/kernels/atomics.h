// Bugs that the machine code hides on some targets, and the source shows: scopes, missing fences and volatile data.
#pragma once

#include "common.h"

// ---- Scopes ----

BUG(narrow_addition)
{
    atomicAdd_block(&out[Fixed ? blockIdx.x : 0], 1); // narrow_add
}

BUG(narrow_lock)
{
    while ((Fixed ? atomicCAS(out, 0, 1) : atomicCAS_block(out, 0, 1)) != 0) { // narrow_take
    }
    __threadfence();
    out[64] += 1;
    __threadfence();
    atomicExch(out, 0);
}

BUG(narrow_flag)
{
    if (blockIdx.x == 0)
        STORE_RELEASE(out, 1, DEVICE); // wide_store
    else if (Fixed)
        out[64] = LOAD_ACQUIRE(out, DEVICE);
    else
        out[64] = LOAD_ACQUIRE(out, BLOCK); // narrow_load
}

// ---- Fences that only the writer lacks ----

BUG(writer_without_fence)
{
    if (blockIdx.x == 0) {
        out[64] = 7; // unfenced_write
        Fixed ? __threadfence() : __threadfence_block();
        atomicExch(out, 1);
    } else {
        while (atomicAdd(out, 0) == 0) {
        }
        __threadfence();
        out[65] = out[64]; // unfenced_read
    }
}

BUG(volatile_writer_without_fence)
{
    volatile int *words = out;
    if (blockIdx.x == 0) {
        words[64] = 7; // volatile_write
        if (Fixed)
            __threadfence();
        words[0] = 1;
    } else {
        while (words[0] == 0) {
        }
        __threadfence();
        out[65] = words[64]; // volatile_read
    }
}

BUG(last_block_without_fence)
{
    __shared__ bool is_last;
    out[64 + blockIdx.x * 128 + threadIdx.x] = 1; // barrier_only_write
    __syncthreads();
    if (threadIdx.x == 0) {
        if (Fixed)
            __threadfence();
        is_last = atomicAdd(out, 1) == static_cast<int>(gridDim.x) - 1;
    }
    __syncthreads();
    if (is_last) {
        __threadfence();
        out[1024 + threadIdx.x] = out[64 + (blockIdx.x ^ 1) * 128 + threadIdx.x]; // barrier_only_read
    }
}

// ---- Volatile data ----

BUG(volatile_counter)
{
    volatile int *count = out;
    if (Fixed)
        atomicAdd(out, 1);
    else
        *count = *count + 1; // volatile_count
}

BUG(volatile_neighbour)
{
    volatile int *words = out;
    unsigned i = blockIdx.x * 64 + threadIdx.x;
    words[i] = i + 1; // volatile_own
    __syncthreads();
    out[1024 + i] = words[Fixed ? i ^ 1 : i ^ 64]; // volatile_other
}

BUG(volatile_partial_sums)
{
    volatile int *sums = out + 64;
    sums[blockIdx.x] = 1; // partial_write
    if (Fixed)
        __threadfence();
    if (atomicAdd(out, 1) != static_cast<int>(gridDim.x) - 1)
        return;
    int total = 0;
#pragma unroll 1
    for (unsigned block = 0; block < gridDim.x; block++)
        total += sums[block]; // partial_read
    out[1] = total;
}

// ---- Atomics that do less than they seem to ----

BUG(one_store_is_plain)
{
    __shared__ int winner;
    if (threadIdx.x == 0)
        STORE(&winner, 1, RELAXED, BLOCK); // atomic_winner
    if (threadIdx.x == 64 && Fixed)
        STORE(&winner, 2, RELAXED, BLOCK);
    if (threadIdx.x == 64 && !Fixed)
        winner = 2; // plain_winner
    __syncthreads();
    out[threadIdx.x] = winner;
}

// The second block is slow, so its addition comes second. But it does not look.
BUG(statistics_order_nothing)
{
    if (blockIdx.x == 0)
        out[64] = 7; // statistics_write
    for (unsigned i = 0; i < blockIdx.x * 5000; i++)
        atomicMax(&out[128], static_cast<int>(i));
    __threadfence();
    atomicAdd(out, 1);
    while (Fixed && LOAD(out, RELAXED, DEVICE) < 2) {
    }
    __threadfence();
    if (blockIdx.x == 1)
        out[65] = out[64]; // statistics_read
}

BUG(lanes_lose_wide_counts)
{
    unsigned long long *counts = reinterpret_cast<unsigned long long *>(out);
    if (Fixed)
        atomicAdd(&counts[threadIdx.x % 4], 1ULL);
    else
        counts[threadIdx.x % 4]++; // wide_count
}
