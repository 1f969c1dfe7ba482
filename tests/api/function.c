/* What a kernel says of itself, how many of its blocks fit a GPU, and the less usual ways to launch it. */
#include "kernels.h"
#include "suite.h"

static void unload(void *module)
{
    (void)hipModuleUnload(module);
}

static hipFunction_t module_function(const char *name)
{
    size_t size = 0;
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    OK(hipModuleLoadDataEx(&module, read_file(built_file_path("module.bundle"), &size), 0, NULL, NULL));
    at_case_end(unload, module);
    OK(hipModuleGetFunction(&function, module, name));
    return function;
}

CASE(kernel_tells_its_limits, "hipFuncGetAttributes", ANYWHERE)
{
    hipFuncAttributes attributes = {0};
    OK(hipFuncGetAttributes(&attributes, kernel_bounded));
    CHECK_EQUAL(attributes.maxThreadsPerBlock, 64);
    CHECK_EQUAL(attributes.sharedSizeBytes, 0);
    CHECK(attributes.numRegs > 0 && attributes.maxDynamicSharedSizeBytes >= 48 * 1024);
    FAILS(hipFuncGetAttributes(NULL, kernel_bounded), hipErrorInvalidValue);
}

CASE(function_of_a_kernel_is_that_kernel, "hipGetFuncBySymbol hipFuncGetAttribute", ANYWHERE)
{
    hipFunction_t function = NULL;
    uint32_t *counter = device_buffer(sizeof(*counter));
    int value = 0;
    OK(hipGetFuncBySymbol(&function, kernel_bounded));
    OK(hipFuncGetAttribute(&value, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, function));
    CHECK_EQUAL(value, 64);
    FAILS(hipFuncGetAttribute(&value, (hipFunction_attribute)1000, function), hipErrorInvalidValue);
    OK(hipModuleLaunchKernel(function, 2, 1, 1, 5, 1, 1, 0, NULL, (void *[]){(void *)&counter}, NULL));
    CHECK_EQUAL(device_word(counter), 10);
}

CASE(preferences_of_a_kernel_are_checked, "hipFuncSetAttribute hipFuncSetSharedMemConfig", ANYWHERE)
{
    SUCCEEDS(hipFuncSetAttribute(kernel_tick, hipFuncAttributeMaxDynamicSharedMemorySize, 48 * 1024));
    SUCCEEDS(hipFuncSetAttribute(kernel_tick, hipFuncAttributePreferredSharedMemoryCarveout, 50));
    SUCCEEDS(hipFuncSetSharedMemConfig(kernel_tick, hipSharedMemBankSizeFourByte));
    FAILS(hipFuncSetAttribute(kernel_tick, hipFuncAttributeMaxDynamicSharedMemorySize, 1 << 30), hipErrorInvalidValue);
    FAILS(hipFuncSetAttribute(kernel_tick, hipFuncAttributePreferredSharedMemoryCarveout, 101), hipErrorInvalidValue);
    REFUSED(hipFuncSetSharedMemConfig(NULL, hipSharedMemBankSizeFourByte));
}

CASE(kernels_have_names, "hipKernelNameRef hipKernelNameRefByPtr", AMD_ONLY)
{
    const char *names[] = {hipKernelNameRef(module_function("rotate")), hipKernelNameRefByPtr(kernel_fill, NULL)};
    REQUIRE(names[0] && names[1]);
    CHECK_TEXT(names[0], "rotate");
    CHECK_TEXT(names[1], "_Z4fillPjjj");
}

/* These kernels use so few registers that threads and shared memory alone decide. */
CASE(occupancy_is_bounded_by_threads_and_shared_memory,
     "hipOccupancyMaxActiveBlocksPerMultiprocessor hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags "
     "hipModuleOccupancyMaxActiveBlocksPerMultiprocessor hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags "
     "hipModuleLoadDataEx",
     ANYWHERE)
{
    hipFunction_t function = module_function("rotate");
    int threads = device_attribute(hipDeviceAttributeMaxThreadsPerMultiProcessor);
    int shared = device_attribute(hipDeviceAttributeMaxSharedMemoryPerMultiprocessor);
    for (int bytes = 0; bytes <= 30000; bytes += 30000) {
        int blocks[4] = {0};
        OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks[0], kernel_reverse, 256, bytes));
        OK(hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks[1], kernel_reverse, 256, bytes, 0));
        OK(hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(&blocks[2], function, 256, bytes));
        OK(hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&blocks[3], function, 256, bytes, 0));
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            CHECK_EQUAL(blocks[i], bytes ? shared / bytes : threads / 256);
    }
}

CASE(suggested_block_fills_the_gpu,
     "hipOccupancyMaxPotentialBlockSize hipModuleOccupancyMaxPotentialBlockSize "
     "hipModuleOccupancyMaxPotentialBlockSizeWithFlags",
     ANYWHERE)
{
    hipFunction_t function = module_function("rotate");
    int threads = device_attribute(hipDeviceAttributeMaxThreadsPerMultiProcessor) *
                  device_attribute(hipDeviceAttributeMultiprocessorCount);
    int grids[3] = {0};
    int blocks[3] = {0};
    OK(hipOccupancyMaxPotentialBlockSize(&grids[0], &blocks[0], kernel_reverse, 0, 256));
    OK(hipModuleOccupancyMaxPotentialBlockSize(&grids[1], &blocks[1], function, 0, 256));
    OK(hipModuleOccupancyMaxPotentialBlockSizeWithFlags(&grids[2], &blocks[2], function, 0, 256, 0));
    for (size_t i = 0; i < COUNT_OF(grids); i++) {
        CHECK_EQUAL(blocks[i], 256);
        CHECK_EQUAL(grids[i] * blocks[i], threads);
    }
    OK(hipOccupancyMaxPotentialBlockSize(&grids[0], &blocks[0], kernel_bounded, 0, 0));
    CHECK_EQUAL(blocks[0], 64);
}

CASE(launch_lies_between_its_own_events, "hipExtLaunchKernel", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    hipEvent_t start = new_event(hipEventDefault);
    hipEvent_t stop = new_event(hipEventDefault);
    uint32_t *word = pinned_buffer(sizeof(*word));
    void *arguments[] = {(void *)&word, &(uint32_t){9}, &(uint32_t){1}};
    float milliseconds = -1;
    OK(launch_fill(stream, word, 1, 1));
    struct gate *gate = gate_shut(stream);
    OK(hipExtLaunchKernel(kernel_fill, (dim3){1, 1, 1}, (dim3){1, 1, 1}, arguments, 0, stream, start, stop, 0));
    FAILS(hipEventQuery(stop), hipErrorNotReady);
    gate_open(gate);
    OK(hipEventSynchronize(stop));
    CHECK_EQUAL(*word, 9);
    OK(hipEventElapsedTime(&milliseconds, start, stop));
    CHECK(milliseconds >= 0);
}

CASE(grid_is_given_in_threads, "hipExtModuleLaunchKernel hipHccModuleLaunchKernel", AMD_ONLY)
{
    hipFunction_t function = module_function("scale");
    hipEvent_t stop = new_event(hipEventDefault);
    uint64_t *out = pinned_buffer(25 * sizeof(*out));
    uint8_t factor = 3;
    void *arguments[] = {&factor, (void *)&out, &(uint16_t){1}, &(uint64_t){0}};
    OK(hipExtModuleLaunchKernel(function, 24, 1, 1, 8, 1, 1, 0, NULL, arguments, NULL, NULL, stop, 0));
    OK(hipEventSynchronize(stop));
    CHECK(out[23] == 70 && out[24] == 0);
    factor = 5;
    OK(hipHccModuleLaunchKernel(function, 8, 2, 1, 4, 1, 1, 0, NULL, arguments, NULL, NULL, NULL));
    OK(hipDeviceSynchronize());
    CHECK(out[15] == 76 && out[16] == 49);
}

CASE(last_block_of_a_grid_in_threads_may_be_partial, "hipExtModuleLaunchKernel hipGetFuncBySymbol",
     LIBHIP_ONLY | AMD_ONLY)
{
    hipFunction_t function = NULL;
    uint32_t *counter = device_buffer(sizeof(*counter));
    OK(hipGetFuncBySymbol(&function, kernel_bounded));
    OK(hipExtModuleLaunchKernel(function, 70, 3, 1, 32, 2, 1, 0, NULL, (void *[]){(void *)&counter}, NULL, NULL, NULL,
                                0));
    CHECK_EQUAL(device_word(counter), 210);
}

CASE(launch_is_set_up_piece_by_piece, "hipConfigureCall hipSetupArgument hipLaunchByPtr", AMD_ONLY)
{
    uint32_t *words = device_buffer(8 * sizeof(*words));
    OK(hipConfigureCall((dim3){1, 1, 1}, (dim3){8, 1, 1}, 0, NULL));
    OK(hipSetupArgument((void *)&words, sizeof(words), 0));
    OK(hipSetupArgument(&(uint32_t){6}, sizeof(uint32_t), 8));
    OK(hipSetupArgument(&(uint32_t){7}, sizeof(uint32_t), 12));
    OK(hipLaunchByPtr(kernel_fill));
    CHECK(device_word(&words[6]) == 6 && device_word(&words[7]) == 0);
}

CASE(pieces_of_a_launch_are_checked, "hipSetupArgument hipLaunchByPtr", LIBHIP_ONLY | AMD_ONLY)
{
    FAILS(hipSetupArgument(&(int){0}, sizeof(int), 0), hipErrorMissingConfiguration);
    FAILS(hipLaunchByPtr(kernel_fill), hipErrorMissingConfiguration);
    OK(hipConfigureCall((dim3){1, 1, 1}, (dim3){1, 1, 1}, 0, NULL));
    FAILS(hipSetupArgument(&(int){0}, sizeof(int), SIZE_MAX), hipErrorInvalidValue);
    REFUSED(hipLaunchByPtr(kernel_fill));
}
