/* Managed memory. */
#include "kernels.h"
#include "suite.h"

#define PAGE (4 * KIB)

static void release(void *memory)
{
    (void)hipFree(memory);
}

static uint32_t *managed_buffer(size_t bytes)
{
    uint32_t *memory = NULL;
    OK(hipMallocManaged((void **)&memory, bytes, hipMemAttachGlobal));
    REQUIRE(memory != NULL);
    at_case_end(release, memory);
    return memory;
}

static int range_attribute(hipMemRangeAttribute attribute, const void *memory, size_t bytes)
{
    int value = 12345;
    OK(hipMemRangeGetAttribute(&value, sizeof(value), attribute, memory, bytes));
    return value;
}

CASE(host_and_kernels_share_managed_memory, "hipMallocManaged hipStreamAttachMemAsync", ANYWHERE)
{
    uint32_t *words = managed_buffer(2 * sizeof(uint32_t));
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    OK(hipStreamAttachMemAsync(stream, words, 0, hipMemAttachSingle));
    OK(hipStreamSynchronize(stream));
    words[0] = 0;
    for (uint32_t round = 1; round < 4; round++) {
        uint32_t expected = STEP(words[0], round, 0);
        words[1] = round;
        OK(launch_step(stream, words, words + 1, 0, 1));
        OK(hipStreamSynchronize(stream));
        CHECK_EQUAL(words[0], expected);
    }
    hipPointerAttribute_t attributes;
    OK(hipPointerGetAttributes(&attributes, words + 1));
    CHECK_EQUAL(attributes.type, hipMemoryTypeManaged);
    FAILS(hipStreamAttachMemAsync(stream, device_buffer(4), 0, hipMemAttachSingle), hipErrorInvalidValue);
    FAILS(hipMallocManaged((void **)&words, 4, 0x40), hipErrorInvalidValue);
}

#ifdef __HIP_PLATFORM_AMD__
CASE(memory_that_is_not_managed_has_a_coherency_mode, "hipMemRangeGetAttribute", AMD_ONLY)
{
    void *memory[] = {device_buffer(64), NULL, NULL};
    OK(hipHostMalloc(&memory[1], 64, hipHostMallocNonCoherent));
    OK(hipHostMalloc(&memory[2], 64, hipHostMallocCoherent));
    for (int i = 0; i < 3; i++) {
        int mode = -1;
        OK(hipMemRangeGetAttribute(&mode, sizeof(mode), hipMemRangeAttributeCoherencyMode, memory[i], 64));
        CHECK_EQUAL(mode, i < 2 ? hipMemRangeCoherencyModeCoarseGrain : hipMemRangeCoherencyModeFineGrain);
    }
    OK(hipHostFree(memory[1]));
    OK(hipHostFree(memory[2]));
}
#endif

CASE(advice_is_kept_page_by_page, "hipMemAdvise hipMemRangeGetAttribute hipMemRangeGetAttributes", ANYWHERE)
{
    char *memory = (char *)managed_buffer(4 * PAGE);
    OK(hipMemAdvise(memory, 2 * PAGE, hipMemAdviseSetReadMostly, 0));
    OK(hipMemAdvise(memory, 4 * PAGE, hipMemAdviseSetPreferredLocation, hipCpuDeviceId));
    OK(hipMemAdvise(memory, PAGE, hipMemAdviseSetAccessedBy, 0));
    CHECK_EQUAL(range_attribute(hipMemRangeAttributeReadMostly, memory + PAGE, PAGE), 1);
    CHECK_EQUAL(range_attribute(hipMemRangeAttributeReadMostly, memory, 4 * PAGE), 0);

    int place = 0;
    int users[2] = {5, 5};
    OK(hipMemRangeGetAttributes(
        (void *[]){&place, users}, (size_t[]){sizeof(place), sizeof(users)},
        (hipMemRangeAttribute[]){hipMemRangeAttributePreferredLocation, hipMemRangeAttributeAccessedBy}, 2, memory,
        PAGE));
    CHECK(place == hipCpuDeviceId && users[0] == 0 && users[1] == hipInvalidDeviceId);
    OK(hipMemAdvise(memory, 4 * PAGE, hipMemAdviseUnsetPreferredLocation, 0));
    CHECK_EQUAL(range_attribute(hipMemRangeAttributePreferredLocation, memory, PAGE), hipInvalidDeviceId);
    FAILS(hipMemAdvise(device_buffer(PAGE), PAGE, hipMemAdviseSetReadMostly, 0), hipErrorInvalidValue);
}

CASE(prefetch_keeps_data_and_order, "hipMemPrefetchAsync", ANYWHERE)
{
    uint32_t *words = managed_buffer(PAGE);
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    words[0] = 3;
    words[1] = 4;
    CHECK_EQUAL(range_attribute(hipMemRangeAttributeLastPrefetchLocation, words, PAGE), hipInvalidDeviceId);
    OK(hipMemPrefetchAsync(words, PAGE, 0, stream));
    OK(launch_step(stream, words, words + 1, 5, 1));
    OK(hipMemPrefetchAsync(words, PAGE, hipCpuDeviceId, stream));
    OK(hipStreamSynchronize(stream));
    CHECK_EQUAL(words[0], STEP(3, 4, 5));
    CHECK_EQUAL(range_attribute(hipMemRangeAttributeLastPrefetchLocation, words, PAGE), hipCpuDeviceId);
    FAILS(hipMemPrefetchAsync(words, PAGE, 99, stream), hipErrorInvalidDevice);
}

CASE(module_has_managed_variables, "hipModuleGetGlobal", ANYWHERE)
{
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    uint32_t *variable = NULL;
    size_t size = 0;
    OK(hipModuleLoad(&module, built_file_path("features.bundle")));
    OK(hipModuleGetGlobal((hipDeviceptr_t *)&variable, &size, module, "shared_counts"));
    REQUIRE(size == 3 * sizeof(uint32_t) && variable[2] == 30);
    variable[0] = 5;
    OK(hipModuleGetFunction(&function, module, "add_counts"));
    OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, NULL, NULL, NULL));
    OK(hipDeviceSynchronize());
    CHECK_EQUAL(variable[2], 25);
    OK(hipModuleUnload(module));
}
