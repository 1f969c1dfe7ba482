#include "cases.h"

#include <hipcub/hipcub.hpp>

static const int COUNT = 20011;

struct IsPositive {
    __host__ __device__ bool operator()(int value) const
    {
        return value > 0;
    }
};

static void select_positive()
{
    std::vector<int> values = sample<int>(COUNT), chosen;
    Buffer<int> in(values), out(COUNT), count(1);
    run([&](void *room, size_t &bytes) {
        return hipcub::DeviceSelect::If(room, bytes, in.data, out.data, count.data, COUNT, IsPositive());
    });
    std::copy_if(values.begin(), values.end(), std::back_inserter(chosen), IsPositive());
    report("DeviceSelect", out.starts_with(chosen) && count.starts_with({int(chosen.size())}));
}

static void histogram()
{
    std::vector<int> values = sample<int>(COUNT), bins(16);
    Buffer<int> in(values), out(bins);
    run([&](void *room, size_t &bytes) {
        return hipcub::DeviceHistogram::HistogramEven(room, bytes, in.data, out.data, 17, -128, 128, COUNT);
    });
    for (int value : values)
        bins[(value + 128) / 16]++;
    report("DeviceHistogram", out.starts_with(bins));
}

__global__ void scan_block(float *values)
{
    using Scan = hipcub::BlockScan<float, 256>;
    __shared__ Scan::TempStorage room;
    Scan(room).InclusiveSum(values[threadIdx.x], values[threadIdx.x]);
}

static void scan()
{
    std::vector<float> values = sample<float>(256);
    Buffer<float> sums(values);
    scan_block<<<1, 256>>>(sums.data);
    std::partial_sum(values.begin(), values.end(), values.begin());
    report("BlockScan", sums.starts_with(values));
}

int main()
{
    select_positive();
    histogram();
    scan();
    return failures;
}
