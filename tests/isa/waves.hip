// Races that a chip hides, because the waves of a block advance together. Shipped libraries have them.
#include "../kernels/fixture.hpp"

constexpr int threads = 1024;

template <bool in_lds> __device__ volatile int *racing_word(int *global)
{
    __shared__ int shared;
    return in_lds ? &shared : global;
}

// Every thread reads the word, and one overwrites it at once.
template <bool in_lds> __global__ void read_then_write(int *global, int *seen, unsigned writer)
{
    volatile int *word = racing_word<in_lds>(global);
    if (threadIdx.x == 0)
        *word = 1;
    __syncthreads();
    int value = *word;
    if (threadIdx.x == writer)
        *word = value + 1;
    seen[threadIdx.x] = value;
}

// One thread writes the word, and every thread reads it after some work.
template <bool in_lds> __global__ void write_then_read(int *global, int *seen, unsigned writer)
{
    volatile int *word = racing_word<in_lds>(global);
    if (threadIdx.x == 0)
        *word = 0;
    __syncthreads();
    if (threadIdx.x == writer)
        *word = 1;
    asm volatile(".rept 32\ns_nop 7\n.endr" ::: "memory");
    seen[threadIdx.x] = *word;
}

static void expect_all_see_one(void (*kernel)(int *, int *, unsigned))
{
    Array<int> word(1), seen(threads);
    HostArray<int> ones(threads);

    for (int i = 0; i < threads; i++)
        ones[i] = 1;
    for (unsigned writer = 0; writer < threads; writer += 64) {
        kernel<<<1, threads>>>(word.device(), seen.device(), writer);
        expect_equal("seen", seen, ones);
    }
}

TEST_CASE(shared_write_stays_behind_reads)
{
    expect_all_see_one(read_then_write<true>);
}

TEST_CASE(global_write_stays_behind_reads)
{
    expect_all_see_one(read_then_write<false>);
}

TEST_CASE(shared_reads_stay_behind_write)
{
    expect_all_see_one(write_then_read<true>);
}

TEST_CASE(global_reads_stay_behind_write)
{
    expect_all_see_one(write_then_read<false>);
}
