#include "cases.h"

#include <rocprim/rocprim.hpp>

static const size_t COUNT = 20011;

/* Blocks wait for the results of those before them. */
static void scan()
{
    std::vector<int> values = sample<int>(COUNT);
    Buffer<int> in(values), out(COUNT);
    run([&](void *room, size_t &bytes) { return rocprim::inclusive_scan(room, bytes, in.data, out.data, COUNT); });
    std::partial_sum(values.begin(), values.end(), values.begin());
    report("inclusive_scan", out.starts_with(values));
}

static void reduce()
{
    std::vector<double> values = sample<double>(COUNT);
    Buffer<double> in(values), out(1);
    run([&](void *room, size_t &bytes) { return rocprim::reduce(room, bytes, in.data, out.data, COUNT); });
    report("reduce", out.starts_with({std::accumulate(values.begin(), values.end(), 0.0)}));
}

template <class Key> __global__ void sort_block(Key *keys)
{
    Key own[2] = {keys[2 * threadIdx.x], keys[2 * threadIdx.x + 1]};
    rocprim::block_radix_sort<Key, 128, 2>().sort(own);
    keys[2 * threadIdx.x] = own[0];
    keys[2 * threadIdx.x + 1] = own[1];
}

template <class Key> static void sort(const char *name)
{
    std::vector<Key> values = sample<Key>(256);
    Buffer<Key> keys(values);
    sort_block<<<1, 128>>>(keys.data);
    std::sort(values.begin(), values.end(), [](Key a, Key b) { return float(a) < float(b); });
    report(name, keys.starts_with(values));
}

int main()
{
    scan();
    reduce();
    sort<rocprim::half>("block_radix_sort of half");
    sort<rocprim::bfloat16>("block_radix_sort of bfloat16");
    return failures;
}
