// malloc, free, new and delete in kernels.
#pragma once

#include "../fixture.hpp"

// AMD's device libraries have blocks of 24 bytes.
#ifdef LIBHIP_HEADERS
constexpr size_t heap_alignment = 16;
#else
constexpr size_t heap_alignment = 8;
#endif

__host__ __device__ inline unsigned words_in_block(unsigned thread)
{
    return thread == 5 ? 20000 : 1 + (thread * 37 % 60);
}

__global__ void allocate_and_fill(unsigned **blocks)
{
    unsigned thread = global_index();
    auto *block = blocks[thread] = static_cast<unsigned *>(malloc(words_in_block(thread) * sizeof(unsigned)));
    for (unsigned i = 0; block && i < words_in_block(thread); i += 1 + (i / 60))
        block[i] = thread + i;
}

// Blocks that overlapped would have overwritten each other by now. Each is freed by another thread than its owner.
__global__ void sum_and_free(unsigned **blocks, unsigned *sums)
{
    unsigned thread = (gridDim.x * blockDim.x) - 1 - global_index();
    unsigned *block = blocks[thread];
    bool aligned = reinterpret_cast<uintptr_t>(block) % heap_alignment == 0;
    for (unsigned i = 0; block && aligned && i < words_in_block(thread); i += 1 + (i / 60))
        sums[thread] += block[i];
    free(block);
}

TEST_CASE(malloc_across_kernels)
{
    constexpr unsigned threads = 80;
    constexpr unsigned rounds = 2;
    Array<unsigned *> blocks(threads);
    Array<unsigned> sums(threads);
    HostArray<unsigned> expected(threads);
    sums.upload();
    for (unsigned round = 0; round < rounds; round++) {
        allocate_and_fill<<<2, threads / 2>>>(blocks.device());
        sum_and_free<<<2, threads / 2>>>(blocks.device(), sums.device());
    }
    for (unsigned thread = 0; thread < threads; thread++) {
        for (unsigned i = 0; i < words_in_block(thread); i += 1 + (i / 60))
            expected[thread] += rounds * (thread + i);
    }
    expect_equal("sums", sums, expected);
}

struct ListNode {
    int value;
    ListNode *next;
};

__global__ void build_and_drop_list(int *sums)
{
    ListNode *list = nullptr;
    for (unsigned i = 0; i <= threadIdx.x; i++)
        list = new ListNode{static_cast<int>(i), list};
    while (list) {
        ListNode *next = list->next;
        sums[threadIdx.x] += list->value + 1;
        delete list;
        list = next;
    }
}

TEST_CASE(new_and_delete)
{
    Array<int> sums(6);
    HostArray<int> expected(6);
    for (int i = 0; i < 6; i++)
        expected[i] = (i + 1) * (i + 2) / 2;
    build_and_drop_list<<<1, 6>>>(sums.upload());
    expect_equal("sums", sums, expected);
}

__global__ void try_to_allocate(bool *refused, size_t size)
{
    void *volatile block = malloc(size);
    *refused = !block;
    free(block);
}

TEST_CASE(malloc_too_large)
{
    Array<bool> refused(2);
    HostArray<bool> expected(2);
    expected[0] = refused[1] = true;
    try_to_allocate<<<1, 1>>>(refused.upload(), size_t{1} << 45);
    try_to_allocate<<<1, 1>>>(refused.device() + 1, 100);
    expect_equal("refused", refused, expected);
}
