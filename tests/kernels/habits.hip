// What real programs and libraries take for granted in AMD's headers. It only has to compile.

// rocWMMA uses these before it includes anything.
__device__ inline uint32_t before_any_include(float x)
{
    return std::min(static_cast<uint32_t>(sqrtf(x)), 7U);
}

#include <hip/hip_bf16.h>
#include <hip/hip_ext.h>
#include <hip/hip_fp16.h>

// rocThrust looks for this guard, and rocPRIM uses the clock without including its header.
#ifndef HIP_INCLUDE_HIP_AMD_DETAIL_HOST_DEFINES_H
#error "rocThrust would undefine its attributes"
#endif
typedef std::chrono::high_resolution_clock Clock;

// Programs do the same with containers.
static_assert(sizeof(std::array<std::vector<std::string>, 2>) > 0);

// Programs define what AMD's headers lack, and must get their own.
struct Own {
};
__device__ Own __hgt2_mask(half2, half2);
__device__ Own atomicAdd(half *, half);
__device__ Own atomicAdd(int64_t *, int64_t);
__device__ Own __syncwarp();
__device__ Own __ballot_sync(unsigned long long, int);
__device__ Own __fadd_rz(float, float);

__device__ void call_own(half2 pair, half *halves, int64_t *sum)
{
    const Own results[] = {__hgt2_mask(pair, pair),
                           atomicAdd(halves, pair.x),
                           atomicAdd(sum, 1),
                           __syncwarp(),
                           __ballot_sync(0xffffffff, 1),
                           __fadd_rz(1, 2)};
    (void)results;
}

// rocWMMA declares its own types arithmetic after it has used an operator on them.
struct Wrapped {
    friend bool operator==(Wrapped, Wrapped);
};
typedef decltype(Wrapped() == Wrapped()) Comparison;
template <> struct std::is_arithmetic<Wrapped> : std::true_type {
};

// rocRAND and rocWMMA reach a vector's elements through `data`, in templates too.
template <class T> __device__ T through_data(HIP_vector_type<T, 4> vector, unsigned index)
{
    vector.data[index] = vector.data[0];
    auto [x, y, z, w] = vector;
    return x + y + z + w;
}
template __device__ float through_data(float4, unsigned);

// An assignment takes a temporary half, and leaves one between other types to the compiler.
__device__ half2 assign_to_temporary(half value, float &sum)
{
    sum += value;
    return half2{value, value} *= half2{1, 2};
}

// So does one between vectors. Its right side may be a proxy, such as rocThrust's reference.
struct Proxy {
    __device__ operator float2() const;
};
__device__ float2 assign_vectors(float2 sum, float1 single, Proxy element, half value)
{
    sum += element;
    single += value;
    single *= 2;
    single -= single;
    return (float2{sum} *= 2) + (float2{sum} -= element);
}

// Algorithms are given the conversions by name.
void convert_all(float *floats, half *halves, __hip_bfloat16 *bfloats)
{
    std::transform(floats, floats + 8, halves, __float2half);
    std::transform(halves, halves + 8, floats, __half2float);
    std::transform(floats, floats + 8, bfloats, __float2bfloat16);
    std::transform(bfloats, bfloats + 8, floats, __bfloat162float);
}

__device__ float apply_by_name(float x)
{
    auto apply = [x](auto function) { return function(x); };
    return apply(__saturatef) + apply(__fsqrt_rn);
}

// A texture of vectors gives a vector, also of one element.
__device__ float read_single(texture<uchar1, 2, hipReadModeNormalizedFloat> reference)
{
    return tex2D(reference, 0, 0).x;
}

// A raw half is made from a number, or from its bits by name. Both are constant expressions.
static_assert(__half(__half_raw{1}).__x == 0x3c00 && __half(__half_raw{{.x = 0x4000}}).__x == 0x4000);

// Halves mix with the compiler's own types, which its builtins take.
__device__ _Float16_2 to_native(half2 pair, half value)
{
    pair.data[1] = value;
    return pair.data + _Float16_2{value, pair.data.x};
}

// The last steps of a reduction in shared memory go through a volatile pointer.
template <class T> __device__ T through_volatile(volatile T *shared, T value)
{
    shared[0] = value;
    shared[1] = shared[0];
    value = shared[1];
    return value;
}
static_assert(std::is_assignable_v<half, volatile __half_raw &&> && std::is_trivially_assignable_v<half &, half &>);
template __device__ half through_volatile(volatile half *, half);
template __device__ __hip_bfloat16 through_volatile(volatile __hip_bfloat16 *, __hip_bfloat16);

// A library's own half may convert through float, or have a conversion of its own, which then takes precedence.
struct OnlyFloat {
    __device__ operator float() const;
};
struct AlsoHalf : OnlyFloat {
    constexpr operator half() const
    {
        return __half_raw{2};
    }
};
static_assert(std::is_constructible_v<__hip_bfloat16, OnlyFloat> && half(AlsoHalf()).__x == 0x4000);

// std::min needs two arguments of one type.
__device__ unsigned at_most_four(unsigned bits)
{
    return std::min(__popc(bits), 4U);
}

// A launch with events deduces a template's arguments, and converts those of a kernel that is named in full.
template <class T> __global__ void scale(T *, T);
void launch_with_events(float *values)
{
    hipExtLaunchKernelGGL(scale, 1, 1, 0, nullptr, nullptr, nullptr, 0, values, 2.0F);
    hipExtLaunchKernelGGL(scale<float>, 1, 1, 0, nullptr, nullptr, nullptr, 0, values, 2.0F);
    hipExtLaunchKernelGGL(scale<float>, 1, 1, 0, nullptr, nullptr, nullptr, 0, nullptr, 2);
}
