/* Reserved addresses and physical memory, and memory that arrives as a file descriptor. */
#include <sys/mman.h>
#include <unistd.h>

#include "kernels.h"
#include "suite.h"

static const hipMemAllocationProp on_device = {.type = hipMemAllocationTypePinned,
                                               .requestedHandleType = hipMemHandleTypePosixFileDescriptor,
                                               .location = {hipMemLocationTypeDevice, 0}};
static const hipMemAccessDesc read_write = {{hipMemLocationTypeDevice, 0}, hipMemAccessFlagsProtReadWrite};

static size_t granule(void)
{
    size_t size = 0;
    if (!device_attribute(hipDeviceAttributeVirtualMemoryManagementSupported))
        case_skip("this ROCr has no virtual memory");
    OK(hipMemGetAllocationGranularity(&size, &on_device, hipMemAllocationGranularityRecommended));
    REQUIRE(size != 0);
    return size;
}

static char *reserve(size_t size)
{
    void *address = NULL;
    OK(hipMemAddressReserve(&address, size, 0, NULL, 0));
    return address;
}

static hipMemGenericAllocationHandle_t create(size_t size)
{
    hipMemGenericAllocationHandle_t handle = 0;
    OK(hipMemCreate(&handle, size, &on_device, 0));
    return handle;
}

static unsigned long long access_to(void *address)
{
    unsigned long long flags = 99;
    OK(hipMemGetAccess(&flags, &read_write.location, address));
    return flags;
}

CASE(mapping_that_only_another_gpu_may_use_takes_pageable_copies, "hipMemSetAccess", TWO_GPUS | ALONE | LIBHIP_ONLY)
{
    size_t size = granule() * (2 * MIB / granule() + 1);
    int can = 0;
    OK(hipDeviceCanAccessPeer(&can, 1, 0));
    if (!can)
        case_skip("the GPUs cannot reach each other");
    char *range = reserve(size);
    OK(hipMemMap(range, size, 0, create(size), 0));
    OK(hipMemSetAccess(range, size, &(hipMemAccessDesc){{hipMemLocationTypeDevice, 1}, hipMemAccessFlagsProtReadWrite},
                       1));
    OK(hipSetDevice(1));
    const void *pattern = pattern_buffer(size, 3);
    OK(hipMemcpy(range, pattern, size, hipMemcpyHostToDevice));
    CHECK_DEVICE_BYTES(range, pattern, size);
}

CHILD(create_after_pool)
{
    size_t available = 0;
    void *block = NULL;
    hipMemPool_t pool = NULL;
    OK(hipDeviceGetDefaultMemPool(&pool, 0));
    OK(hipMemPoolSetAttribute(pool, hipMemPoolAttrReleaseThreshold, &(uint64_t){UINT64_MAX}));
    OK(hipMemGetInfo(&available, &(size_t){0}));
    size_t most = available / 4 * 3 / granule() * granule();
    OK(hipMallocAsync(&block, most, NULL));
    OK(hipFreeAsync(block, NULL));
    OK(hipDeviceSynchronize());
    OK(hipMemRelease(create(most)));
}

CASE(physical_memory_is_taken_from_an_idle_pool, "hipMemCreate", LIBHIP_ONLY)
{
    granule();
    child_finish(child_start("create_after_pool", "VGPU_VRAM=256M", NULL));
}

CASE(reserved_range_grows_by_blocks_of_any_size,
     "hipMemGetAllocationGranularity hipMemAddressReserve hipMemCreate hipMemMap hipMemSetAccess hipMemGetAccess "
     "hipMemRelease hipMemUnmap hipMemAddressFree",
     ANYWHERE)
{
    static const size_t starts[] = {0, 1, 4, 6, 7};
    size_t unit = granule();
    char *range = reserve(8 * unit);
    for (size_t i = 0; i + 1 < COUNT_OF(starts); i++) {
        size_t size = (starts[i + 1] - starts[i]) * unit;
        hipMemGenericAllocationHandle_t handle = create(size);
        OK(hipMemMap(range + starts[i] * unit, size, 0, handle, 0));
        OK(hipMemRelease(handle));
    }
    OK(hipMemSetAccess(range + unit, 3 * unit, &read_write, 1));
    CHECK(access_to(range) == hipMemAccessFlagsProtNone && access_to(range + unit) == hipMemAccessFlagsProtReadWrite);
    OK(hipMemSetAccess(range + 4 * unit, 3 * unit, &read_write, 1));
    OK(hipMemSetAccess(range, unit, &read_write, 1));

    /* Kernels, copies and fills all cross from one block into the next. */
    const void *pattern = pattern_buffer(64 * KIB, 3);
    OK(launch_fill(NULL, (uint32_t *)(range + unit) - 1, 7, 2));
    CHECK_EQUAL(device_word(range + unit), 7);
    OK(hipMemcpy(range + 4 * unit - KIB, pattern, 64 * KIB, hipMemcpyHostToDevice));
    CHECK_DEVICE_BYTES(range + 4 * unit - KIB, pattern, 64 * KIB);
    OK(hipMemset(range + 6 * unit - 2, 9, 4));
    CHECK_EQUAL(device_word(range + 6 * unit - 2), 0x09090909);

    REFUSED(hipMemAddressFree(range, 8 * unit));
    REFUSED(hipMemUnmap(range + unit, unit));
    OK(hipMemUnmap(range, 7 * unit));
    OK(hipMemAddressFree(range, 8 * unit));
}

CASE(physical_memory_keeps_its_contents_between_mappings,
     "hipMemRetainAllocationHandle hipMemGetAllocationPropertiesFromHandle", ANYWHERE)
{
    size_t unit = granule();
    char *range = reserve(2 * unit);
    hipMemGenericAllocationHandle_t handle = create(unit);
    hipMemGenericAllocationHandle_t again = 0;
    hipMemAllocationProp properties = {0};
    OK(hipMemMap(range, unit, 0, handle, 0));
    REFUSED(hipMemMap(range, unit, 0, handle, 0));
    OK(hipMemSetAccess(range, unit, &read_write, 1));
    OK(launch_fill(NULL, (uint32_t *)range, 7, 1));
    OK(hipDeviceSynchronize());
    OK(hipMemRetainAllocationHandle(&again, range + 100));
    CHECK(again == handle);
    OK(hipMemRelease(handle));
    OK(hipMemUnmap(range, unit));

    OK(hipMemGetAllocationPropertiesFromHandle(&properties, again));
    CHECK(properties.type == hipMemAllocationTypePinned && properties.location.type == hipMemLocationTypeDevice);
    OK(hipMemMap(range + unit, unit, 0, again, 0));
    OK(hipMemSetAccess(range + unit, unit, &read_write, 1));
    CHECK_EQUAL(device_word(range + unit), 7);
    OK(hipMemUnmap(range + unit, unit));
    OK(hipMemRelease(again));
    OK(hipMemAddressFree(range, 2 * unit));
}

CASE(physical_memory_for_the_host_is_shared_with_kernels, "hipMemCreate hipMemSetAccess", AMD_ONLY)
{
    const hipMemAllocationProp on_host = {.type = hipMemAllocationTypePinned, .location = {hipMemLocationTypeHost, 0}};
    const hipMemAccessDesc both[] = {{on_host.location, hipMemAccessFlagsProtReadWrite}, read_write};
    size_t unit = granule();
    if (!device_attribute(hipDeviceAttributeIsLargeBar))
        case_skip("the host cannot reach this device's memory");
    hipMemGenericAllocationHandle_t handle = 0;
    hipMemAllocationProp properties = {0};
    OK(hipMemGetAllocationGranularity(&unit, &on_host, hipMemAllocationGranularityRecommended));
    OK(hipMemCreate(&handle, unit, &on_host, 0));
    OK(hipMemGetAllocationPropertiesFromHandle(&properties, handle));
    CHECK_EQUAL(properties.location.type, hipMemLocationTypeHost);

    uint32_t *words = (uint32_t *)reserve(unit);
    OK(hipMemMap(words, unit, 0, handle, 0));
    OK(hipMemSetAccess(words, unit, both, COUNT_OF(both)));
    for (uint32_t round = 1; round <= 2; round++) {
        words[0] = words[1] = round;
        OK(launch_step(NULL, words, words + 1, 1, 1));
        OK(hipDeviceSynchronize());
        CHECK_EQUAL(words[0], STEP(round, round, 1));
    }
    if (on_libhip()) {
        OK(hipMemset(words, 9, sizeof(*words)));
        CHECK_EQUAL(words[0], 0x09090909);
    }
    OK(hipMemUnmap(words, unit));
    /* The addresses are still reserved, so the system must not give them to another mapping. */
    if (on_libhip())
        CHECK_EQUAL(msync(words, unit, MS_ASYNC), 0);
    OK(hipMemRelease(handle));
    OK(hipMemAddressFree(words, unit));
}

/* Gives a descriptor of memory that is mapped at `*mapped` for the rest of the process, and starts with 7. */
static int exported_memory(size_t size, uint32_t **mapped)
{
    int descriptor = -1;
    hipMemGenericAllocationHandle_t handle = create(size);
    *mapped = (uint32_t *)reserve(size);
    OK(hipMemMap(*mapped, size, 0, handle, 0));
    OK(hipMemSetAccess(*mapped, size, &read_write, 1));
    OK(launch_fill(NULL, *mapped, 7, 2));
    OK(hipDeviceSynchronize());
    OK(hipMemExportToShareableHandle(&descriptor, handle, hipMemHandleTypePosixFileDescriptor, 0));
    return descriptor;
}

CHILD(use_physical_memory)
{
    int descriptor = -1;
    size_t unit = granule();
    hipMemGenericAllocationHandle_t handle = 0;
    uint32_t *words = (uint32_t *)reserve(unit);
    parent_receive(&descriptor, sizeof(descriptor));
    OK(hipMemImportFromShareableHandle(&handle, (void *)(intptr_t)descriptor, hipMemHandleTypePosixFileDescriptor));
    OK(hipMemMap(words, unit, 0, handle, 0));
    OK(hipMemSetAccess(words, unit, &read_write, 1));
    OK(launch_step(NULL, words, words + 1, 1, 1));
    OK(hipDeviceSynchronize());
}

CASE(physical_memory_is_shared_with_another_process, "hipMemExportToShareableHandle hipMemImportFromShareableHandle",
     ALONE)
{
    uint32_t *words = NULL;
    int inherited = dup(exported_memory(granule(), &words));
    struct child *child = child_start("use_physical_memory", NULL);
    child_send(child, &inherited, sizeof(inherited));
    child_finish(child);
    CHECK_EQUAL(device_word(words), STEP(7, 7, 1));
}

/* Programs that were compiled for AMD's 6.3.3 pass the address. */
CASE(only_the_drop_ins_import_a_descriptor_by_its_address, "hipMemImportFromShareableHandle", ALONE | LIBHIP_ONLY)
{
    uint32_t *words = NULL;
    hipMemGenericAllocationHandle_t handle = 0;
    int descriptor = exported_memory(granule(), &words);
    FAILS(hipMemImportFromShareableHandle(&handle, &descriptor, hipMemHandleTypePosixFileDescriptor),
          soname_abi() ? hipSuccess : hipErrorInvalidValue);
}

CASE(external_memory_is_mapped_from_a_dma_buf,
     "hipImportExternalMemory hipExternalMemoryGetMappedBuffer hipDestroyExternalMemory", ALONE | AMD_ONLY)
{
    uint32_t *words = NULL;
    uint32_t *buffer = NULL;
    size_t unit = granule();
    hipExternalMemory_t memory = NULL;
    OK(hipImportExternalMemory(&memory, &(hipExternalMemoryHandleDesc){.type = hipExternalMemoryHandleTypeOpaqueFd,
                                                                       .handle.fd = exported_memory(unit, &words),
                                                                       .size = unit}));
    FAILS(hipExternalMemoryGetMappedBuffer((void **)&buffer, memory,
                                           &(hipExternalMemoryBufferDesc){.offset = 4, .size = unit}),
          hipErrorInvalidValue);
    OK(hipExternalMemoryGetMappedBuffer((void **)&buffer, memory,
                                        &(hipExternalMemoryBufferDesc){.offset = 4, .size = 64}));
    OK(launch_step(NULL, buffer, buffer, 1, 1));
    CHECK_EQUAL(device_word(words + 1), STEP(7, 7, 1));
    OK(hipFree(buffer));
    OK(hipDestroyExternalMemory(memory));
}

CASE(virtual_and_external_memory_refuse_bad_arguments_on_every_rocr,
     "hipMemGetAllocationGranularity hipMemAddressReserve hipMemAddressFree hipMemCreate hipMemRelease hipMemMap "
     "hipMemUnmap hipMemSetAccess hipMemGetAccess hipMemRetainAllocationHandle hipMemGetAllocationPropertiesFromHandle "
     "hipMemExportToShareableHandle hipMemImportFromShareableHandle hipImportExternalMemory "
     "hipExternalMemoryGetMappedBuffer hipDestroyExternalMemory",
     LIBHIP_ONLY)
{
    void *plain = device_buffer(4 * KIB);
    void *address = NULL;
    hipMemGenericAllocationHandle_t handle = 0;
    hipExternalMemory_t external = NULL;
    bool works = device_attribute(hipDeviceAttributeVirtualMemoryManagementSupported);
    FAILS(hipMemGetAllocationGranularity(&(size_t){0}, &on_device, hipMemAllocationGranularityMinimum),
          works ? hipSuccess : hipErrorNotSupported);
    FAILS(hipMemAddressReserve(&address, 100, 0, NULL, 0), hipErrorInvalidValue);
    FAILS(hipMemCreate(&handle, 100, &on_device, 0), hipErrorInvalidValue);
    REFUSED(hipMemAddressFree(plain, 4 * KIB));
    REFUSED(hipMemUnmap(plain, 4 * KIB));
    REFUSED(hipMemSetAccess(plain, 4 * KIB, &read_write, 1));
    REFUSED(hipMemImportFromShareableHandle(&handle, (void *)999, hipMemHandleTypePosixFileDescriptor));
    FAILS(hipMemRelease(handle), hipErrorInvalidValue);
    FAILS(hipMemMap(plain, 4 * KIB, 0, handle, 0), hipErrorInvalidValue);
    FAILS(hipMemGetAccess(&(unsigned long long){0}, &read_write.location, plain), hipErrorInvalidValue);
    FAILS(hipMemRetainAllocationHandle(&handle, plain), hipErrorInvalidValue);
    FAILS(hipMemGetAllocationPropertiesFromHandle(&(hipMemAllocationProp){0}, handle), hipErrorInvalidValue);
    FAILS(hipMemExportToShareableHandle(&(int){0}, handle, hipMemHandleTypePosixFileDescriptor, 0),
          hipErrorInvalidValue);
    FAILS(hipImportExternalMemory(&external, &(hipExternalMemoryHandleDesc){.type = hipExternalMemoryHandleTypeOpaqueFd,
                                                                            .handle.fd = 999,
                                                                            .size = 4096}),
          hipErrorInvalidValue);
    FAILS(hipExternalMemoryGetMappedBuffer(&address, plain, &(hipExternalMemoryBufferDesc){.size = 4}),
          hipErrorInvalidValue);
    FAILS(hipDestroyExternalMemory(plain), hipErrorInvalidValue);
}
