/*
 * The kernels of the core cases, and the cases that need the kernel language or C++. The compiler makes these calls:
 *
 * Covers: __hipRegisterFatBinary __hipUnregisterFatBinary __hipRegisterFunction __hipRegisterVar
 * Covers: __hipPushCallConfiguration __hipPopCallConfiguration
 */
#include <assert.h>
#include <hip/hip_runtime.h>

#include "kernels.h"
#include "suite.h"

__device__ uint32_t initial_table[TABLE_WORDS] = {100, 101, 102, 103};
__device__ uint32_t device_table[TABLE_WORDS] = {100, 101, 102, 103};
__constant__ uint32_t constant_table[TABLE_WORDS] = {100, 101, 102, 103};
__device__ uint32_t device_counter;

namespace
{

constexpr uint32_t block_size = 64;

dim3 blocks_for(uint32_t count)
{
    return dim3((count + block_size - 1) / block_size);
}

__device__ uint32_t global_index()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

} // namespace

__global__ void fill(uint32_t *destination, uint32_t value, uint32_t count)
{
    if (global_index() < count)
        destination[global_index()] = value;
}

__global__ void copy(uint32_t *destination, const uint32_t *source, uint32_t count)
{
    if (global_index() < count)
        destination[global_index()] = source[global_index()];
}

__global__ void step(uint32_t *destination, const uint32_t *source, uint32_t salt, uint32_t count)
{
    uint32_t i = global_index();
    if (i < count)
        destination[i] = STEP(destination[i], source[i], salt);
}

__global__ void wait_for_flag(const volatile uint32_t *flag)
{
    while (!*flag) {
#ifdef __AMDGCN__
        __builtin_amdgcn_s_sleep(127);
#endif
    }
    __threadfence_system();
}

__global__ void trap()
{
#ifdef __HIP_PLATFORM_NVIDIA__
    __trap();
#else
    __builtin_trap();
#endif
}

__global__ void assert_nonzero(uint32_t value)
{
    assert(value != 0);
}

__global__ void illegal_instruction()
{
#ifdef __AMDGCN__
    asm volatile(".long 0xffffffff");
#endif
}

__global__ void geometry(position *out)
{
    uint32_t x = blockIdx.x * blockDim.x + threadIdx.x;
    uint32_t y = blockIdx.y * blockDim.y + threadIdx.y;
    uint32_t z = blockIdx.z * blockDim.z + threadIdx.z;
    out[(z * gridDim.y * blockDim.y + y) * gridDim.x * blockDim.x + x] = {
        {uint8_t(threadIdx.x), uint8_t(threadIdx.y), uint8_t(threadIdx.z)},
        {uint8_t(blockIdx.x), uint8_t(blockIdx.y), uint8_t(blockIdx.z)},
        {uint8_t(blockDim.x), uint8_t(blockDim.y), uint8_t(blockDim.z)},
        {uint8_t(gridDim.x), uint8_t(gridDim.y), uint8_t(gridDim.z)},
    };
}

__global__ void arguments(int8_t tiny, double wide, int16_t small, many_words bulk, uint8_t odd, uint64_t last,
                          mixed *out)
{
    out->tiny = tiny;
    out->wide = wide;
    out->small = small;
    out->bulk = bulk;
    out->odd = odd;
    out->last = last;
}

__global__ void reverse(uint32_t *data, uint32_t count)
{
    extern __shared__ uint32_t staged[];
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x)
        staged[i] = data[i];
    __syncthreads();
    for (uint32_t i = threadIdx.x; i < count; i += blockDim.x)
        data[i] = staged[count - 1 - i];
}

__global__ void __launch_bounds__(64) bounded(uint32_t *counter)
{
    atomicAdd(counter, 1U);
}

__global__ void tick()
{
    device_counter++;
}

__global__ void read_tables(uint32_t *out)
{
    out[threadIdx.x] = device_table[threadIdx.x];
    out[TABLE_WORDS + threadIdx.x] = constant_table[threadIdx.x];
}

__global__ void add_to_table(uint32_t amount)
{
    device_table[threadIdx.x] += amount;
}

__global__ void warp_size(uint32_t *out)
{
    *out = warpSize;
}

template <typename T> __global__ void store(T *out, T value)
{
    *out = value;
}

const void *const kernel_fill = reinterpret_cast<const void *>(fill);
const void *const kernel_step = reinterpret_cast<const void *>(step);
const void *const kernel_geometry = reinterpret_cast<const void *>(geometry);
const void *const kernel_arguments = reinterpret_cast<const void *>(arguments);
const void *const kernel_reverse = reinterpret_cast<const void *>(reverse);
const void *const kernel_bounded = reinterpret_cast<const void *>(bounded);
const void *const kernel_tick = reinterpret_cast<const void *>(tick);

const void *const symbol_initial_table = initial_table;
const void *const symbol_device_table = device_table;
const void *const symbol_constant_table = constant_table;
const void *const symbol_device_counter = &device_counter;

/* A launcher first drops the error of an earlier call, which it would otherwise give as its own. */
#define LAUNCHER(launch) ((void)hipGetLastError(), launch, hipGetLastError())

hipError_t launch_fill(hipStream_t stream, uint32_t *destination, uint32_t value, uint32_t count)
{
    return LAUNCHER((fill<<<blocks_for(count), block_size, 0, stream>>>(destination, value, count)));
}

hipError_t launch_copy(hipStream_t stream, uint32_t *destination, const uint32_t *source, uint32_t count)
{
    return LAUNCHER((copy<<<blocks_for(count), block_size, 0, stream>>>(destination, source, count)));
}

hipError_t launch_step(hipStream_t stream, uint32_t *destination, const uint32_t *source, uint32_t salt, uint32_t count)
{
    return LAUNCHER((step<<<blocks_for(count), block_size, 0, stream>>>(destination, source, salt, count)));
}

hipError_t launch_wait_for_flag(hipStream_t stream, uint32_t *flag)
{
    return LAUNCHER((wait_for_flag<<<1, 1, 0, stream>>>(flag)));
}

hipError_t launch_trap(hipStream_t stream)
{
    return LAUNCHER((trap<<<1, 1, 0, stream>>>()));
}

hipError_t launch_assert(hipStream_t stream, uint32_t value)
{
    return LAUNCHER((assert_nonzero<<<1, 1, 0, stream>>>(value)));
}

hipError_t launch_illegal_instruction(hipStream_t stream)
{
    return LAUNCHER((illegal_instruction<<<1, 1, 0, stream>>>()));
}

hipError_t launch_read_tables(hipStream_t stream, uint32_t *out)
{
    return LAUNCHER((read_tables<<<1, TABLE_WORDS, 0, stream>>>(out)));
}

hipError_t launch_add_to_table(hipStream_t stream, uint32_t amount)
{
    return LAUNCHER((add_to_table<<<1, TABLE_WORDS, 0, stream>>>(amount)));
}

hipError_t launch_warp_size(hipStream_t stream, uint32_t *out)
{
    return LAUNCHER((warp_size<<<1, 1, 0, stream>>>(out)));
}

CASE(launch_of_templates_by_macro, "hipLaunchKernel", ANYWHERE)
{
    auto *real = static_cast<double *>(pinned_buffer(sizeof(double)));
    auto *whole = static_cast<int16_t *>(pinned_buffer(sizeof(int16_t)));
    hipStream_t stream = new_stream(hipStreamDefault);
    hipLaunchKernelGGL(HIP_KERNEL_NAME(store<double>), dim3(1), dim3(1), 0, stream, real, 2.5);
    hipLaunchKernelGGL(store<int16_t>, 1, 1, 0, stream, whole, int16_t(-7));
    OK(hipStreamSynchronize(stream));
    CHECK(*real == 2.5);
    CHECK_EQUAL(*whole, -7);
}

CASE(launch_while_evaluating_arguments_of_another, "hipLaunchKernel", ANYWHERE)
{
    auto *words = static_cast<uint32_t *>(pinned_buffer(256 * sizeof(uint32_t)));
    fill<<<2, 64>>>(words, (fill<<<1, 3>>>(words + 200, 5, 50), 9), 200);
    OK(hipDeviceSynchronize());
    CHECK(words[127] == 9 && words[128] == 0);
    CHECK(words[202] == 5 && words[203] == 0);
}

CASE(launch_failure_shows_as_last_error, "hipGetLastError hipLaunchKernel", ANYWHERE)
{
    auto *word = static_cast<uint32_t *>(pinned_buffer(sizeof(uint32_t)));
    fill<<<1, 4096>>>(word, 1, 1);
    REFUSED(hipGetLastError());
    OK(hipDeviceSynchronize());
    CHECK_EQUAL(*word, 0);
}

CASE(typed_pointers_and_symbols_need_no_cast, "hipMalloc hipHostMalloc hipMemcpyToSymbol hipMemcpyFromSymbol", ANYWHERE)
{
    uint32_t *on_device = nullptr;
    uint32_t *on_host = nullptr;
    uint32_t value = 41;
    OK(hipMalloc(&on_device, sizeof(uint32_t)));
    OK(hipHostMalloc(&on_host, sizeof(uint32_t)));
    OK(launch_fill(nullptr, on_device, 6, 1));
    OK(launch_copy(nullptr, on_host, on_device, 1));
    OK(hipMemcpyToSymbol(HIP_SYMBOL(device_counter), &value, sizeof(value)));
    tick<<<1, 1>>>();
    OK(hipMemcpyFromSymbol(&value, HIP_SYMBOL(device_counter), sizeof(value)));
    CHECK_EQUAL(value, 42);
    CHECK_EQUAL(*on_host, 6);
    OK(hipFree(on_device));
    OK(hipHostFree(on_host));
}
