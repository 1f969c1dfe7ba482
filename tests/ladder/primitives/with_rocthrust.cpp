#include "cases.h"

#include <complex>

#include <thrust/complex.h>
#include <thrust/device_vector.h>
#include <thrust/sort.h>
#include <thrust/transform_reduce.h>

static const size_t COUNT = 5003;

static void sort()
{
    std::vector<int> values = sample<int>(COUNT), sorted(COUNT);
    thrust::device_vector<int> keys(values);
    thrust::sort(keys.begin(), keys.end());
    thrust::copy(keys.begin(), keys.end(), sorted.begin());
    std::sort(values.begin(), values.end());
    report("sort", sorted == values);
}

template <class Complex> struct Square {
    __host__ __device__ Complex operator()(int value) const
    {
        return Complex(value, 2) * Complex(value, 2);
    }
};

static void sum_of_squares()
{
    using Ours = std::complex<double>;
    using Theirs = thrust::complex<double>;
    std::vector<int> values = sample<int>(COUNT);
    thrust::device_vector<int> in(values);
    Theirs sum = thrust::transform_reduce(in.begin(), in.end(), Square<Theirs>(), Theirs(), thrust::plus<Theirs>());
    Ours expected = std::transform_reduce(values.begin(), values.end(), Ours(), std::plus<>(), Square<Ours>());
    report("transform_reduce of complex numbers", Ours(sum.real(), sum.imag()) == expected);
}

int main()
{
    sort();
    sum_of_squares();
    return failures;
}
