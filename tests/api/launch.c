/* Launches of the program's own kernels: shapes, arguments, shared memory and limits. */
#include "kernels.h"
#include "suite.h"

static const dim3 one = {1, 1, 1};

static dim3 along_x(uint32_t x)
{
    return (dim3){x, 1, 1};
}

CASE(every_thread_of_a_3d_grid_knows_its_place, "hipLaunchKernel", ANYWHERE)
{
    const dim3 grid = {3, 2, 4};
    const dim3 block = {5, 7, 2};
    const uint32_t size[3] = {grid.x * block.x, grid.y * block.y, grid.z * block.z};
    const uint32_t threads = size[0] * size[1] * size[2];
    struct position *out = device_buffer((threads + 1) * sizeof(*out));
    struct position *expected = host_buffer((threads + 1) * sizeof(*out));
    for (uint32_t i = 0; i < threads; i++) {
        uint32_t x = i % size[0];
        uint32_t y = i / size[0] % size[1];
        uint32_t z = i / size[0] / size[1];
        expected[i] = (struct position){{x % block.x, y % block.y, z % block.z},
                                        {x / block.x, y / block.y, z / block.z},
                                        {block.x, block.y, block.z},
                                        {grid.x, grid.y, grid.z}};
    }
    OK(hipLaunchKernel(kernel_geometry, grid, block, (void *[]){&out}, 0, NULL));
    CHECK_DEVICE_BYTES(out, expected, (threads + 1) * sizeof(*out));
}

CASE(arguments_are_laid_out_and_copied_at_the_call, "hipLaunchKernel", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    struct mixed *out = pinned_buffer(sizeof(*out));
    struct mixed *given = pattern_buffer(sizeof(*given), 1);
    given->wide = -1.25;
    const struct mixed expected = *given;
    void *arguments[] = {&given->tiny, &given->wide, &given->small, &given->bulk, &given->odd, &given->last, &out};

    struct gate *gate = gate_shut(stream);
    OK(hipLaunchKernel(kernel_arguments, one, one, arguments, 0, stream));
    memset(given, 0, sizeof(*given));
    gate_open(gate);
    OK(hipStreamSynchronize(stream));
    CHECK(out->tiny == expected.tiny && out->wide == expected.wide && out->small == expected.small);
    CHECK(out->odd == expected.odd && out->last == expected.last);
    CHECK_BYTES(&out->bulk, &expected.bulk, sizeof(expected.bulk));
}

/* Megabytes of arguments, of which the first wait behind a gate, so that reused space shows. */
CASE(arguments_outlast_a_long_queue, "hipLaunchKernel", ANYWHERE)
{
    enum {
        LAUNCHES = 1500
    };
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    struct mixed *results = device_buffer(LAUNCHES * sizeof(*results));
    struct mixed given = {0};
    gate_open_soon(gate_shut(stream));
    for (uint32_t i = 0; i < LAUNCHES; i++) {
        struct mixed *out = results + i;
        void *arguments[] = {&given.tiny, &given.wide, &given.small, &given.bulk, &given.odd, &given.last, &out};
        given.last = given.bulk.words[0] = i + 1;
        OK(hipLaunchKernel(kernel_arguments, one, one, arguments, 0, stream));
    }
    OK(hipStreamSynchronize(stream));

    const struct mixed *seen = downloaded(results, LAUNCHES * sizeof(*results));
    for (uint32_t i = 0; i < LAUNCHES; i++)
        REQUIRE(seen[i].last == i + 1 && seen[i].bulk.words[0] == i + 1);
}

CASE(kernel_without_arguments_takes_null, "hipLaunchKernel", ANYWHERE)
{
    uint32_t count = 0;
    OK(hipMemcpyToSymbol(symbol_device_counter, &count, sizeof(count), 0, hipMemcpyHostToDevice));
    OK(hipLaunchKernel(kernel_tick, one, one, NULL, 0, NULL));
    OK(hipLaunchKernel(kernel_tick, one, one, NULL, 0, NULL));
    OK(hipMemcpyFromSymbol(&count, symbol_device_counter, sizeof(count), 0, hipMemcpyDeviceToHost));
    CHECK_EQUAL(count, 2);
}

static void check_reversal(uint32_t count, uint32_t threads)
{
    size_t bytes = count * sizeof(uint32_t);
    const uint32_t *pattern = pattern_buffer(bytes, 2);
    uint32_t *data = device_copy_of(pattern, bytes);
    OK(hipLaunchKernel(kernel_reverse, one, along_x(threads), (void *[]){&data, &count}, bytes, NULL));
    const uint32_t *seen = downloaded(data, bytes);
    for (uint32_t i = 0; i < count; i++)
        REQUIRE(seen[i] == pattern[count - 1 - i]);
}

CASE(the_largest_block_and_shared_memory_work, "hipLaunchKernel hipDeviceGetAttribute", ANYWHERE)
{
    check_reversal(3, 1);
    check_reversal((uint32_t)device_attribute(hipDeviceAttributeMaxSharedMemoryPerBlock) / 4,
                   (uint32_t)device_attribute(hipDeviceAttributeMaxThreadsPerBlock));
}

static hipError_t try_fill(dim3 grid, dim3 block, size_t shared_bytes, uint32_t *word)
{
    uint32_t value = 1;
    return hipLaunchKernel(kernel_fill, grid, block, (void *[]){&word, &value, &value}, shared_bytes, NULL);
}

/* HIP 6 and CUDA 13 say InvalidValue where HIP 7 and CUDA 12 say InvalidConfiguration. */
#define BAD_SHAPE(call) FAILS_EITHER_AS(#call, call, hipErrorInvalidConfiguration, hipErrorInvalidValue)

CASE(impossible_shapes_are_refused, "hipLaunchKernel", ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    BAD_SHAPE(try_fill(one, along_x(1025), 0, word));
    CHECK_MESSAGE("1024");
    BAD_SHAPE(try_fill(one, (dim3){32, 32, 2}, 0, word));
    BAD_SHAPE(try_fill(one, along_x(0), 0, word));
    BAD_SHAPE(try_fill(along_x(0), one, 0, word));
    BAD_SHAPE(try_fill((dim3){1, 1, 0}, one, 0, word));
    CHECK_EQUAL(device_word(word), 0);
}

CASE(block_sizes_that_wrap_are_refused, "hipLaunchKernel", ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    BAD_SHAPE(try_fill(one, along_x(65537), 0, word));
    BAD_SHAPE(try_fill(one, (dim3){641, 6700417, 1}, 0, word)); /* 2^32 + 1 threads */
    CHECK_EQUAL(device_word(word), 0);
}

CASE(too_much_shared_memory_is_refused, "hipLaunchKernel", ANYWHERE)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    size_t most = (size_t)device_attribute(hipDeviceAttributeMaxSharedMemoryPerBlock);
    BAD_SHAPE(try_fill(one, one, most + 4, word));
    CHECK_MESSAGE("shared memory");
    CHECK_EQUAL(device_word(word), 0);
    BAD_SHAPE(try_fill(one, one, 4 * GIB + 4, word));
}

/* A dispatch packet counts work-items in 32 bits, where this grid would shrink to one block. */
CASE(grid_of_2_to_the_32_threads_is_refused, "hipLaunchKernel", AMD_ONLY)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    BAD_SHAPE(try_fill(along_x((1U << 22) + 1), along_x(1024), 0, word));
    CHECK_EQUAL(device_word(word), 0);
}

CASE(launch_bounds_limit_the_block, "hipLaunchKernel", ANYWHERE)
{
    uint32_t *counter = device_buffer(sizeof(uint32_t));
    OK(hipLaunchKernel(kernel_bounded, along_x(2), along_x(64), (void *[]){&counter}, 0, NULL));
    REFUSED(hipLaunchKernel(kernel_bounded, one, along_x(128), (void *[]){&counter}, 0, NULL));
    CHECK_EQUAL(device_word(counter), 128);
}

CASE(only_kernels_are_launched, "hipLaunchKernel", ANYWHERE)
{
    FAILS_EITHER(hipLaunchKernel(&one, one, one, NULL, 0, NULL), hipErrorInvalidDeviceFunction, hipErrorInvalidHandle);
}

CASE(missing_kernel_and_arguments_are_refused, "hipLaunchKernel", ANYWHERE)
{
    FAILS(hipLaunchKernel(NULL, one, one, NULL, 0, NULL), hipErrorInvalidDeviceFunction);
    FAILS(hipLaunchKernel(kernel_fill, one, one, NULL, 0, NULL), hipErrorInvalidValue);
}

CASE(function_cache_config_is_checked_and_harmless, "hipFuncSetCacheConfig", ANYWHERE)
{
    OK(hipFuncSetCacheConfig(kernel_reverse, hipFuncCachePreferL1));
    check_reversal(8192, 64);
    OK(hipFuncSetCacheConfig(kernel_reverse, hipFuncCachePreferNone));
    FAILS(hipFuncSetCacheConfig(kernel_reverse, (hipFuncCache_t)99), hipErrorInvalidValue);
    FAILS_EITHER(hipFuncSetCacheConfig(&one, hipFuncCachePreferL1), hipErrorInvalidDeviceFunction,
                 hipErrorInvalidHandle);
}

/* LLVM gives a wave of gfx12 16 bits for each of its block's y and z. */
CASE(tall_grid_runs_whole_or_is_refused, "hipLaunchKernel", LIBHIP_ONLY | AMD_ONLY)
{
    hipDeviceProp_t properties;
    uint32_t *counter = pinned_buffer(sizeof(*counter));
    void *arguments[] = {(void *)&counter};
    OK(hipGetDeviceProperties(&properties, 0));
    bool numbered = strncmp(properties.gcnArchName, "gfx12", 5) != 0;
    hipError_t expected = numbered ? hipSuccess : hipErrorInvalidConfiguration;
    OK(hipLaunchKernel(kernel_tick, (dim3){1, 1, 1}, (dim3){1, 1, 1}, NULL, 0, NULL));
    FAILS(hipLaunchKernel(kernel_bounded, (dim3){1, 65537, 1}, (dim3){1, 1, 1}, arguments, 0, NULL), expected);
    FAILS(hipLaunchKernel(kernel_bounded, (dim3){1, 1, 65537}, (dim3){1, 1, 1}, arguments, 0, NULL), expected);
    OK(hipDeviceSynchronize());
    CHECK_EQUAL(*counter, numbered ? 2 * 65537 : 0);
}

/* The arguments of so many launches outgrow the memory that their queue began with. */
CHILD(launch_on_full_device)
{
    enum {
        LAUNCHES = 2500
    };
    uint32_t *word = pinned_buffer(sizeof(*word));
    OK(launch_fill(NULL, word, 0, 1));
    for (size_t size = (size_t)1 << 40; size >= 64 * KIB; size /= 2)
        while (hipMalloc(&(void *){0}, size) == hipSuccess)
            ;
    (void)hipGetLastError();
    for (uint32_t i = 1; i <= LAUNCHES; i++)
        OK(launch_fill(NULL, word, i, 1));
    OK(hipDeviceSynchronize());
    CHECK_EQUAL(*word, LAUNCHES);
}

CASE(launches_go_on_when_the_device_is_full, "hipLaunchKernel", LIBHIP_ONLY)
{
    child_finish(child_start("launch_on_full_device", "VGPU_VRAM=128M", "HIP_FORCE_DEV_KERNARG=1", NULL));
}
