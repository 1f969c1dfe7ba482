/*
 * consistent [executes|apu|fewer-units]: each limit among a device's properties is what the other calls keep to. A
 * limit is tried at its value, where it must hold, and just past it.
 */
#include <hip/hip_runtime.h>
#include <stdio.h>
#include <string.h>

#include "../harness/checks.h"

extern "C" {
#include "pretend.h"
}

static hipDeviceProp_t device;
static bool executes;

#define OK(call) CHECK((call) == hipSuccess)

__global__ void light()
{
}

/* The most registers with which a block of 1,024 threads still fits gfx90a. */
__global__ void heavy()
{
#if defined(__gfx90a__) || defined(__gfx942__) || defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
    asm volatile("" ::: "v119");
#endif
}

static int attribute(hipDeviceAttribute_t which)
{
    int value = -1;
    OK(hipDeviceGetAttribute(&value, which, 0));
    return value;
}

static int resident(const void *kernel, int threads, size_t shared_bytes)
{
    int blocks = -1;
    OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, kernel, threads, shared_bytes));
    return blocks;
}

static void occupancy_keeps_to_the_limits(const void *kernel)
{
    hipFuncAttributes uses;

    OK(hipFuncGetAttributes(&uses, kernel));
    CHECK(uses.maxThreadsPerBlock <= device.maxThreadsPerBlock);
    CHECK(uses.numRegs * uses.maxThreadsPerBlock <= device.regsPerBlock);
    CHECK(uses.maxDynamicSharedSizeBytes + uses.sharedSizeBytes == device.sharedMemPerBlock);
    for (int threads = 1; threads <= uses.maxThreadsPerBlock; threads += threads < 64 ? 63 : 64) {
        int blocks = resident(kernel, threads, 0);
        CHECK(blocks >= 1 && blocks <= device.maxBlocksPerMultiProcessor);
        CHECK(blocks * threads <= device.maxThreadsPerMultiProcessor);
        CHECK(blocks * threads * uses.numRegs <= device.regsPerMultiprocessor);
    }
    CHECK(resident(kernel, uses.maxThreadsPerBlock + 1, 0) == 0);
}

/* LLVM's AMDGPUUsage: a block's shared memory is allocated in steps of 128 words, or of 320 on gfx950. */
static void shared_memory_comes_in_steps(const void *kernel)
{
    size_t step = strstr(device.gcnArchName, "gfx950") ? 1280 : 512;

    for (int blocks = 1; blocks <= 7; blocks++) {
        size_t bytes = 0;
        OK(hipOccupancyAvailableDynamicSMemPerBlock(&bytes, kernel, blocks, 64));
        CHECK(bytes == device.sharedMemPerMultiprocessor / blocks / step * step);
        CHECK(resident(kernel, 64, bytes) == blocks && resident(kernel, 64, bytes + 1) < blocks);
    }
}

TEST_CASE(occupancy_agrees_with_the_properties)
{
    occupancy_keeps_to_the_limits((const void *)light);
    occupancy_keeps_to_the_limits((const void *)heavy);
    CHECK(resident((const void *)light, 1, 0) == device.maxBlocksPerMultiProcessor);
    shared_memory_comes_in_steps((const void *)light);
    if (pretend.cooperative_units)
        CHECK(device.multiProcessorCount == 2 && attribute(hipDeviceAttributePhysicalMultiProcessorCount) > 2);
}

static bool launches(dim3 grid, dim3 block, size_t shared_bytes)
{
    return hipLaunchKernel((const void *)light, grid, block, nullptr, shared_bytes) == hipSuccess;
}

TEST_CASE(launches_keep_to_the_limits)
{
    const int *most = device.maxThreadsDim;

    CHECK(launches(1, dim3(most[0]), 0) && !launches(1, dim3(most[0] + 1), 0));
    CHECK(launches(1, dim3(1, most[1]), 0) && !launches(1, dim3(1, most[1] + 1), 0));
    CHECK(launches(1, dim3(1, 1, most[2]), 0) && !launches(1, dim3(1, 1, most[2] + 1), 0));
    CHECK(!launches(1, dim3(2, device.maxThreadsPerBlock / 2 + 1), 0));
    CHECK(launches(1, 1, device.sharedMemPerBlockOptin) && !launches(1, 1, device.sharedMemPerBlockOptin + 1));
    CHECK(launches(dim3(1, device.maxGridSize[1]), 1, 0) && launches(dim3(1, 1, device.maxGridSize[2]), 1, 0));

    int grid = 0, block = 0;
    OK(hipOccupancyMaxPotentialBlockSize(&grid, &block, light));
    CHECK(grid == resident((const void *)light, block, 0) * device.multiProcessorCount);
    if (device.cooperativeLaunch) {
        OK(hipLaunchCooperativeKernel(light, grid, block, nullptr));
        CHECK(hipLaunchCooperativeKernel(light, grid + 1, block, nullptr) == hipErrorCooperativeLaunchTooLarge);
    }
    OK(hipDeviceSynchronize());
}

__global__ void count_threads(double *sum, double each)
{
    atomicAdd(sum, each);
}

TEST_CASE(the_largest_cooperative_grid_runs_whole)
{
    if (!executes)
        case_skip("the GPU executes nothing");
    hipLaunchAttribute cooperative = {};
    hipLaunchConfig_t launch = {};
    double *sum = nullptr;
    double found = 0;

    cooperative.id = hipLaunchAttributeCooperative;
    cooperative.val.cooperative = device.cooperativeLaunch;
    launch.gridDim = resident((const void *)count_threads, 1, 0) * device.multiProcessorCount;
    launch.attrs = &cooperative;
    launch.numAttrs = 1;
    OK(hipMalloc(&sum, sizeof(*sum)));
    OK(hipMemset(sum, 0, sizeof(*sum)));
    OK(hipLaunchKernelEx(&launch, count_threads, sum, 3)); /* The int must become a double. */
    OK(hipMemcpy(&found, sum, sizeof(found), hipMemcpyDeviceToHost));
    CHECK(found == 3.0 * device.maxBlocksPerMultiProcessor * device.multiProcessorCount);
    OK(hipFree(sum));
}

static bool makes_array(size_t width, size_t height, size_t depth, unsigned flags, unsigned levels = 1)
{
    hipChannelFormatDesc bytes = hipCreateChannelDesc<char>();
    hipMipmappedArray_t array;
    hipError_t error = hipMallocMipmappedArray(&array, &bytes, make_hipExtent(width, height, depth), levels, flags);
    return error == hipSuccess && hipFreeMipmappedArray(array) == hipSuccess;
}

/* Each side alone can be as long as `most` says, and no longer. `sides` is 1, 2 or 3; a 1D array's layers count as 2.
 */
static bool arrays_end_at(const int *most, int sides, unsigned flags, unsigned levels = 1)
{
    bool right = true;
    for (int side = 0; side < sides; side++) {
        for (size_t past = 0; past < 2; past++) {
            size_t size[3] = {1, sides > 1, sides > 2};
            size[side] = most[side] + past;
            bool layers_of_rows = sides == 2 && (flags & hipArrayLayered);
            right &= makes_array(size[0], layers_of_rows ? 0 : size[1], size[layers_of_rows ? 1 : 2], flags, levels) ==
                     !past;
        }
    }
    return right;
}

static bool makes_pitched_texture(void *memory, size_t width, size_t height, size_t pitch)
{
    hipResourceDesc resource = {};
    hipTextureDesc sampling = {};
    hipTextureObject_t texture;

    resource.resType = hipResourceTypePitch2D;
    resource.res.pitch2D = {memory, hipCreateChannelDesc<float4>(), width, height, pitch};
    return hipCreateTextureObject(&texture, &resource, &sampling, nullptr) == hipSuccess &&
           hipDestroyTextureObject(texture) == hipSuccess;
}

TEST_CASE(images_keep_to_the_limits)
{
    if (!attribute(hipDeviceAttributeImageSupport)) {
        CHECK(!makes_array(1, 0, 0, 0) && !device.maxTexture2D[0] && !device.maxTexture2DLinear[2]);
        return;
    }
    CHECK(arrays_end_at(&device.maxTexture1D, 1, 0));
    CHECK(arrays_end_at(&device.maxTexture1DMipmap, 1, 0, 2));
    CHECK(arrays_end_at(device.maxTexture1DLayered, 2, hipArrayLayered));
    CHECK(arrays_end_at(device.maxTexture2D, 2, 0));
    CHECK(arrays_end_at(device.maxTexture2DMipmap, 2, 0, 2));
    CHECK(arrays_end_at(device.maxTexture2DGather, 2, hipArrayTextureGather));
    CHECK(arrays_end_at(device.maxTexture2DLayered, 3, hipArrayLayered));
    CHECK(arrays_end_at(device.maxTexture3D, 3, 0));
    CHECK(arrays_end_at(&device.maxSurface1D, 1, hipArraySurfaceLoadStore));
    CHECK(arrays_end_at(device.maxSurface2D, 2, hipArraySurfaceLoadStore));
    CHECK(arrays_end_at(device.maxSurface3D, 3, hipArraySurfaceLoadStore));

    const int *most = device.maxTexture2DLinear;
    size_t row = device.texturePitchAlignment;
    void *memory = nullptr;
    OK(hipMalloc(&memory, row * (most[1] + 1) + 2 * (size_t)most[2]));
    CHECK(makes_pitched_texture(memory, 1, most[1], row) && !makes_pitched_texture(memory, 1, most[1] + 1, row));
    CHECK(makes_pitched_texture(memory, most[0], 2, most[2]) &&
          !makes_pitched_texture(memory, most[0] + 1, 1, most[2]));
    OK(hipFree(memory));
}

TEST_CASE(memory_has_one_size)
{
    size_t available = 0, total = 0, by_device = 0;
    void *memory = nullptr;

    OK(hipMemGetInfo(&available, &total));
    OK(hipDeviceTotalMem(&by_device, 0));
    CHECK(total == device.totalGlobalMem && total == by_device && available <= total);
    CHECK(hipMalloc(&memory, total + 1) == hipErrorOutOfMemory);
    CHECK(device.integrated == pretend.apu);
    if (pretend.apu)
        CHECK(total == pretend.available_bytes && available == total);
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    pretend.apu = strcmp(mode, "apu") == 0;
    pretend.available_bytes = pretend.apu ? UINT64_C(1) << 40 : 0;
    pretend.cooperative_units = strcmp(mode, "fewer-units") == 0 ? 2 : 0;

    executes = strcmp(mode, "executes") == 0;
    if (hipGetDeviceProperties(&device, 0) != hipSuccess) {
        puts("the device has no properties");
        return EXIT_FAILED;
    }

    suite suite = {};
    suite.name = device.gcnArchName;
    /* The mode stands in for the program's name, so that the words after it select cases. */
    return count > 1 ? harness_main(&suite, count - 1, arguments + 1) : harness_main(&suite, count, arguments);
}
