/* Memory as ROCr sees it: the kinds that HIP asks it for, and what others have allocated through it. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "kernels.h"
#include "rocr.h"

static bool is_coherent(void *pointer)
{
    hsa_amd_pointer_info_t info = {.size = sizeof(info)};
    REQUIRE(HSA(hsa_amd_pointer_info)(pointer, &info, NULL, NULL, NULL) == HSA_STATUS_SUCCESS);
    REQUIRE(info.type != HSA_EXT_POINTER_TYPE_UNKNOWN);
    return info.global_flags & HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_FINE_GRAINED;
}

static void check_kernels_reach(uint32_t *words)
{
    OK(launch_fill(NULL, words, 77, 2));
    CHECK_EQUAL(device_word(words + 1), 77);
}

CASE(coherent_device_memory_is_there_on_every_gpu, "hipExtMallocWithFlags", LIBHIP_ONLY)
{
    static const unsigned kinds[] = {hipDeviceMallocFinegrained, hipDeviceMallocUncached, hipDeviceMallocContiguous};
    CHECK(!is_coherent(device_buffer(4 * KIB)));
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        uint32_t *words = NULL;
        hipPointerAttribute_t attributes;
        OK(hipExtMallocWithFlags((void **)&words, 4 * KIB, kinds[i]));
        CHECK(is_coherent(words));
        OK(hipPointerGetAttributes(&attributes, words));
        CHECK_EQUAL(attributes.type, hipMemoryTypeDevice);
        check_kernels_reach(words);
        OK(hipFree(words));
    }
}

CASE(registered_memory_is_coherent_with_every_flag, "hipHostRegister", LIBHIP_ONLY)
{
    static const unsigned choices[] = {hipHostRegisterDefault, hipHostRegisterReadOnly, hipExtHostRegisterUncached};
    uint32_t *seen = pinned_buffer(sizeof(*seen));
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        uint32_t *host = host_buffer(4 * KIB);
        uint32_t *mapped = NULL;
        OK(hipHostRegister(host, 4 * KIB, choices[i]));
        OK(hipHostGetDevicePointer((void **)&mapped, host, 0));
        CHECK(is_coherent(mapped));
        /* No wait of HIP's comes between the two reads. */
        for (uint32_t value = 1; value <= 2; value++) {
            __atomic_store_n(host, value, __ATOMIC_RELEASE);
            __atomic_store_n(seen, 0, __ATOMIC_RELEASE);
            OK(launch_copy(stream, seen, mapped, 1));
            while (!__atomic_load_n(seen, __ATOMIC_ACQUIRE))
                pause_briefly();
            CHECK_EQUAL(*seen, value);
        }
        OK(hipHostUnregister(host));
    }
}

CASE(uncached_physical_memory_is_mapped, "hipMemCreate hipMemGetAllocationGranularity", LIBHIP_ONLY)
{
    const hipMemAllocationProp uncached = {.type = hipMemAllocationTypeUncached,
                                           .location = {hipMemLocationTypeDevice, 0}};
    hipMemAllocationProp read_back;
    hipMemGenericAllocationHandle_t handle = NULL;
    void *address = NULL;
    size_t size = 0;
    if (!device_attribute(hipDeviceAttributeVirtualMemoryManagementSupported))
        case_skip("this ROCr has no virtual memory");
    OK(hipMemGetAllocationGranularity(&size, &uncached, hipMemAllocationGranularityRecommended));
    OK(hipMemCreate(&handle, size, &uncached, 0));
    OK(hipMemGetAllocationPropertiesFromHandle(&read_back, handle));
    CHECK_EQUAL(read_back.type, hipMemAllocationTypeUncached);
    OK(hipMemAddressReserve(&address, size, 0, NULL, 0));
    OK(hipMemMap(address, size, 0, handle, 0));
    OK(hipMemSetAccess(address, size, &(hipMemAccessDesc){uncached.location, hipMemAccessFlagsProtReadWrite}, 1));
    check_kernels_reach(address);
    OK(hipMemUnmap(address, size));
    OK(hipMemRelease(handle));
    OK(hipMemAddressFree(address, size));
}

static hsa_status_t note_first_agent_of_type(hsa_agent_t agent, hsa_device_type_t wanted, hsa_agent_t *found)
{
    hsa_device_type_t type = HSA_DEVICE_TYPE_DSP;
    HSA(hsa_agent_get_info)(agent, HSA_AGENT_INFO_DEVICE, &type);
    *found = agent;
    return type == wanted ? HSA_STATUS_INFO_BREAK : HSA_STATUS_SUCCESS;
}

static hsa_status_t note_cpu(hsa_agent_t agent, void *found)
{
    return note_first_agent_of_type(agent, HSA_DEVICE_TYPE_CPU, found);
}

static hsa_status_t note_gpu(hsa_agent_t agent, void *found)
{
    return note_first_agent_of_type(agent, HSA_DEVICE_TYPE_GPU, found);
}

static hsa_status_t note_pool(hsa_amd_memory_pool_t pool, void *found)
{
    bool allocates = false;
    HSA(hsa_amd_memory_pool_get_info)(pool, HSA_AMD_MEMORY_POOL_INFO_RUNTIME_ALLOC_ALLOWED, &allocates);
    *(hsa_amd_memory_pool_t *)found = pool;
    return allocates ? HSA_STATUS_INFO_BREAK : HSA_STATUS_SUCCESS;
}

static void free_through_rocr(void *memory)
{
    HSA(hsa_amd_memory_pool_free)(memory);
}

/* As OpenMP's offloading allocates: on the first GPU, or on the host and mapped for that GPU. */
static char *allocate_through_rocr(hsa_status_t (*note_owner)(hsa_agent_t, void *), size_t size)
{
    hsa_agent_t owner;
    hsa_agent_t gpu;
    hsa_amd_memory_pool_t pool;
    void *memory = NULL;
    OK(hipFree(NULL));
    HSA(hsa_iterate_agents)(note_owner, &owner);
    HSA(hsa_iterate_agents)(note_gpu, &gpu);
    HSA(hsa_amd_agent_iterate_memory_pools)(owner, note_pool, &pool);
    REQUIRE(HSA(hsa_amd_memory_pool_allocate)(pool, size, 0, &memory) == HSA_STATUS_SUCCESS);
    at_case_end(free_through_rocr, memory);
    REQUIRE(HSA(hsa_amd_agents_allow_access)(1, &gpu, NULL, memory) == HSA_STATUS_SUCCESS);
    return memory;
}

static void check_copies_and_fills(char *foreign, size_t size)
{
    char *expected = pattern_buffer(size, 3);
    char *ours = device_buffer(size);
    char *back = host_buffer(size);
    OK(hipMemcpy(foreign, expected, size, hipMemcpyHostToDevice));
    OK(hipMemset(foreign + 10, 7, 100));
    OK(hipMemcpy(foreign + 200, expected, 50, hipMemcpyDefault));
    memcpy(expected + 200, expected, 50);
    memset(expected + 10, 7, 100);
    OK(hipMemcpy(ours, foreign, size, hipMemcpyDeviceToDevice));
    CHECK_DEVICE_BYTES(ours, expected, size);
    OK(hipMemcpy(back, foreign, size, hipMemcpyDefault));
    CHECK_BYTES(back, expected, size);
}

CASE(memory_that_only_rocr_knows_is_copied_and_filled, "hipMemcpy hipMemset", AMD_ONLY)
{
    check_copies_and_fills(allocate_through_rocr(note_gpu, 3 * MIB), 3 * MIB);
    check_copies_and_fills(allocate_through_rocr(note_cpu, 8 * KIB), 8 * KIB);
}

CASE(memory_that_only_rocr_knows_is_described_and_bounded, "hipPointerGetAttributes hipMemGetAddressRange", LIBHIP_ONLY)
{
    char *foreign = allocate_through_rocr(note_gpu, 8 * KIB);
    hipPointerAttribute_t attributes;
    void *base = NULL;
    size_t size = 0;
    OK(hipPointerGetAttributes(&attributes, foreign + 100));
    CHECK(attributes.type == hipMemoryTypeDevice && attributes.device == 0 &&
          attributes.devicePointer == foreign + 100);
    OK(hipMemGetAddressRange(&base, &size, foreign + 100));
    CHECK(base == foreign && size == 8 * KIB);
    OK(hipStreamWriteValue32(NULL, foreign + 4, 12, 0));
    CHECK_EQUAL(device_word(foreign + 4), 12);
    FAILS(hipMemset(foreign + 1, 0, 8 * KIB), hipErrorInvalidValue);
    FAILS(hipFree(foreign), hipErrorInvalidValue);
}

CASE(freed_block_of_a_pool_does_not_pass_for_foreign_memory, "hipFreeAsync", LIBHIP_ONLY)
{
    void *blocks[2];
    OK(hipMallocAsync(&blocks[0], 4 * KIB, NULL));
    OK(hipMallocAsync(&blocks[1], 4 * KIB, NULL));
    OK(hipFreeAsync(blocks[1], NULL));
    FAILS(hipMemset(blocks[1], 0, 4), hipErrorInvalidValue);
    OK(hipFreeAsync(blocks[0], NULL));
}

CHILD(use_plain_memory_as_device_memory)
{
    char *plain = host_buffer(8 * KIB);
    void *unmapped = mmap(NULL, 4 * KIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (!device_attribute(hipDeviceAttributePageableMemoryAccess)) {
        FAILS(hipMemset(plain, 1, 4), hipErrorInvalidValue);
        return;
    }
    check_copies_and_fills(plain, 8 * KIB);
    munmap(unmapped, 4 * KIB);
    FAILS(hipMemset(unmapped, 1, 4), hipErrorInvalidValue);
    puts("reached");
}

CASE(plain_memory_is_device_memory_with_xnack_only, "hipMemcpy hipMemset", LIBHIP_ONLY)
{
    child_finish(child_start("use_plain_memory_as_device_memory", NULL));
    /* Only Instinct cards have XNACK. */
    const char *target = getenv("VGPU_ARCH");
    const char *instinct = target && strncmp(target, "gfx9", 4) == 0 ? NULL : "VGPU_ARCH=gfx90a";
    const char *output = child_finish(
        child_start("use_plain_memory_as_device_memory", "HSA_XNACK=1", "VGPU_PROFILE=xnack", instinct, NULL));
    CHECK(!on_virtual_gpu() || strstr(output, "reached"));
}
