/* Device memory, pinned and registered host memory, and what the runtime knows of a pointer. */
#include "kernels.h"
#include "suite.h"

static hipPointerAttribute_t attributes_of(const void *pointer)
{
    hipPointerAttribute_t attributes;
    memset(&attributes, 0xa5, sizeof(attributes));
    OK(hipPointerGetAttributes(&attributes, pointer));
    return attributes;
}

static bool is_known(const void *pointer)
{
    hipPointerAttribute_t attributes;
    return hipPointerGetAttributes(&attributes, pointer) == hipSuccess && attributes.type != hipMemoryTypeUnregistered;
}

CASE(allocations_are_aligned_and_apart, "hipMalloc hipFree", ANYWHERE)
{
    static const size_t sizes[] = {4, 5, 255, 256, 4095, 4097, 64 * KIB, 2 * MIB + 4, 12, 4};
    uint32_t *blocks[COUNT_OF(sizes)];
    for (uint32_t i = 0; i < COUNT_OF(sizes); i++) {
        OK(hipMalloc((void **)&blocks[i], sizes[i]));
        CHECK_EQUAL((uintptr_t)blocks[i] % 256, 0);
        OK(launch_fill(NULL, blocks[i], i, 1));
        OK(launch_fill(NULL, blocks[i] + sizes[i] / 4 - 1, i, 1));
        for (uint32_t j = 0; j < i; j++)
            CHECK((char *)blocks[i] + sizes[i] <= (char *)blocks[j] ||
                  (char *)blocks[j] + sizes[j] <= (char *)blocks[i]);
    }
    for (uint32_t i = 0; i < COUNT_OF(sizes); i++) {
        CHECK_EQUAL(device_word(blocks[i]), i);
        CHECK_EQUAL(device_word(blocks[i] + sizes[i] / 4 - 1), i);
        OK(hipFree(blocks[i]));
        CHECK(!is_known(blocks[i]));
    }
}

CASE(empty_allocations_are_null, "hipMalloc hipHostMalloc hipFree hipHostFree", ANYWHERE)
{
    void *memory = &memory;
    OK(hipMalloc(&memory, 0));
    CHECK(memory == NULL);
    memory = &memory;
    OK(hipHostMalloc(&memory, 0, hipHostMallocDefault));
    CHECK(memory == NULL);
    SUCCEEDS(hipFree(NULL));
    SUCCEEDS(hipHostFree(NULL));
}

CASE(impossible_allocations_fail_and_lose_nothing, "hipMalloc hipHostMalloc", ANYWHERE)
{
    uint32_t *kept = device_copy_of(&(uint32_t){77}, sizeof(uint32_t));
    void *memory = NULL;
    FAILS(hipMalloc(NULL, 16), hipErrorInvalidValue);
    FAILS(hipMalloc(&memory, (size_t)1 << 46), hipErrorOutOfMemory);
    FAILS(hipMalloc(&memory, SIZE_MAX), hipErrorOutOfMemory);
    FAILS(hipMalloc(&memory, SIZE_MAX - 4000), hipErrorOutOfMemory);
    FAILS(hipHostMalloc(NULL, 16, hipHostMallocDefault), hipErrorInvalidValue);
    FAILS_EITHER(hipHostMalloc(&memory, SIZE_MAX, hipHostMallocDefault), hipErrorOutOfMemory, hipErrorInvalidValue);
    CHECK(memory == NULL);
    CHECK_EQUAL(device_word(kept), 77);
    CHECK_EQUAL(device_word(device_buffer(MIB)), 0);
}

CASE(free_refuses_an_interior_pointer, "hipFree hipHostFree", ANYWHERE)
{
    char *memory = NULL;
    char *pinned = NULL;
    OK(hipMalloc((void **)&memory, 4096));
    OK(hipHostMalloc((void **)&pinned, 4096, hipHostMallocDefault));
    FAILS(hipFree(memory + 256), hipErrorInvalidValue);
    FAILS(hipHostFree(pinned + 256), hipErrorInvalidValue);
    SUCCEEDS(hipFree(memory));
    SUCCEEDS(hipHostFree(pinned));
}

CASE(free_refuses_foreign_and_freed_pointers, "hipFree hipHostFree hipFreeHost", ANYWHERE)
{
    void *plain = host_buffer(64);
    void *memory = NULL;
    FAILS(hipFree(plain), hipErrorInvalidValue);
    FAILS(hipHostFree(plain), hipErrorInvalidValue);
    FAILS(hipFreeHost(plain), hipErrorInvalidValue);
    OK(hipMalloc(&memory, 64));
    OK(hipFree(memory));
    FAILS(hipFree(memory), hipErrorInvalidValue);
    OK(hipHostMalloc(&memory, 64, hipHostMallocDefault));
    OK(hipHostFree(memory));
    FAILS(hipHostFree(memory), hipErrorInvalidValue);
}

CASE(host_free_refuses_device_memory, "hipHostFree", ANYWHERE)
{
    void *memory = device_buffer(64);
    FAILS(hipHostFree(memory), hipErrorInvalidValue);
    CHECK(is_known(memory));
}

CASE(free_waits_for_work_in_flight, "hipFree hipHostFree", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *seen = pinned_buffer(sizeof(uint32_t));
    for (uint32_t pinned = 0; pinned < 2; pinned++) {
        void *memory = NULL;
        OK(pinned ? hipHostMalloc(&memory, 64, hipHostMallocDefault) : hipMalloc(&memory, 64));
        struct gate *gate = gate_shut(stream);
        OK(launch_fill(stream, memory, 20 + pinned, 16));
        OK(launch_copy(stream, seen, memory, 1));
        gate_open_soon(gate);
        OK(pinned ? hipHostFree(memory) : hipFree(memory));
        CHECK_EQUAL(*seen, 20 + pinned);
    }
}

CASE(memory_info_follows_allocations, "hipMemGetInfo", ANYWHERE)
{
    size_t before = 0;
    size_t during = 0;
    size_t after = 0;
    size_t total = 0;
    size_t device_total = 0;
    void *memory = NULL;
    OK(hipMemGetInfo(&before, &total));
    OK(hipMalloc(&memory, 128 * MIB));
    OK(hipMemGetInfo(&during, &total));
    OK(hipFree(memory));
    OK(hipMemGetInfo(&after, &total));
    OK(hipDeviceTotalMem(&device_total, 0));
    CHECK_EQUAL(total, device_total);
    CHECK(before <= total);
    CHECK(during + 96 * MIB <= before);
    CHECK(during + 96 * MIB <= after);
}

CASE(memory_info_outputs_are_optional, "hipMemGetInfo", ANYWHERE)
{
    size_t available = 0;
    size_t total = 0;
    SUCCEEDS(hipMemGetInfo(NULL, &total));
    SUCCEEDS(hipMemGetInfo(&available, NULL));
    CHECK(available > 0 && available <= total);
}

CASE(pitched_rows_are_aligned_and_all_there, "hipMallocPitch", ANYWHERE)
{
    static const size_t widths[] = {4, 100, 256, 1028};
    enum {
        ROWS = 5
    };
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        char *memory = NULL;
        size_t pitch = 0;
        hipDeviceptr_t base = 0;
        size_t size = 0;
        OK(hipMallocPitch((void **)&memory, &pitch, widths[i], ROWS));
        REQUIRE(pitch >= widths[i] && pitch % 64 == 0);
        OK(hipMemGetAddressRange(&base, &size, (hipDeviceptr_t)memory));
        CHECK(size >= pitch * (ROWS - 1) + widths[i]);
        for (uint32_t row = 0; row < ROWS; row++)
            OK(launch_fill(NULL, (uint32_t *)(memory + row * pitch), row, (uint32_t)widths[i] / 4));
        for (uint32_t row = 0; row < ROWS; row++)
            CHECK_EQUAL(device_word(memory + row * pitch + widths[i] - 4), row);
        OK(hipFree(memory));
    }
}

CASE(pitch_arguments_are_checked, "hipMallocPitch", ANYWHERE)
{
    void *memory = &memory;
    size_t pitch = 0;
    SUCCEEDS(hipMallocPitch(&memory, &pitch, 0, 4));
    CHECK(memory == NULL);
    FAILS(hipMallocPitch(NULL, &pitch, 16, 4), hipErrorInvalidValue);
    FAILS(hipMallocPitch(&memory, NULL, 16, 4), hipErrorInvalidValue);
    /* The product wraps round to a small size. */
    FAILS_EITHER(hipMallocPitch(&memory, &pitch, 1024, ((size_t)1 << 54) + 1), hipErrorOutOfMemory,
                 hipErrorInvalidValue);
    FAILS_EITHER(hipMallocPitch(&memory, &pitch, SIZE_MAX, 1), hipErrorOutOfMemory, hipErrorInvalidValue);
}

static void check_kernels_reach(uint32_t *host)
{
    uint32_t *on_device = NULL;
    OK(hipHostGetDevicePointer((void **)&on_device, host, 0));
    for (uint32_t round = 1; round <= 2; round++) {
        host[0] = 1000 + round;
        OK(launch_copy(NULL, on_device + 1, on_device, 1));
        OK(hipDeviceSynchronize());
        CHECK_EQUAL(host[1], 1000 + round);
    }
}

CASE(pinned_memory_works_with_every_flag, "hipHostMalloc hipHostGetFlags hipHostGetDevicePointer hipHostFree", ANYWHERE)
{
    static const unsigned choices[] = {
        hipHostMallocDefault,
        hipHostMallocPortable,
        hipHostMallocMapped,
        hipHostMallocWriteCombined,
        hipHostMallocPortable | hipHostMallocMapped | hipHostMallocWriteCombined,
        hipHostMallocCoherent,
        hipHostMallocNonCoherent,
        hipHostMallocNumaUser,
    };
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        uint32_t *host = NULL;
        unsigned flags = ~0U;
        OK(hipHostMalloc((void **)&host, 100, choices[i]));
        OK(hipHostGetFlags(&flags, host));
        /* CUDA reports all of it as mapped, which it is. */
        CHECK_EQUAL(flags | hipHostMallocMapped, choices[i] | hipHostMallocMapped);
        check_kernels_reach(host);
        OK(hipHostFree(host));
        CHECK(!is_known(host));
    }
}

CASE(pinned_memory_has_its_old_names, "hipMallocHost hipHostAlloc hipFreeHost", ANYWHERE)
{
    uint32_t *first = NULL;
    uint32_t *second = NULL;
    unsigned flags = 0;
    OK(hipMallocHost((void **)&first, 64));
    check_kernels_reach(first);
    OK(hipFreeHost(first));
    CHECK(!is_known(first));

    /* Large, since CUDA reports the flags of the block that it carved a small one from. */
    OK(hipHostAlloc((void **)&second, 4 * MIB, hipHostMallocPortable));
    check_kernels_reach(second);
    OK(hipHostGetFlags(&flags, second));
    CHECK(flags & hipHostMallocPortable);
    OK(hipFreeHost(second));
    CHECK(!is_known(second));
    FAILS(hipMallocHost(NULL, 64), hipErrorInvalidValue);
    FAILS(hipHostAlloc(NULL, 64, 0), hipErrorInvalidValue);
}

CASE(pinned_arguments_are_checked, "hipHostMalloc hipHostGetFlags hipHostGetDevicePointer", ANYWHERE)
{
    void *pinned = pinned_buffer(64);
    void *plain = host_buffer(64);
    void *result = NULL;
    unsigned flags = 0;
    FAILS(hipHostMalloc(&result, 64, 0x800), hipErrorInvalidValue);
    if (!on_nvidia())
        FAILS(hipHostMalloc(&result, 64, hipHostMallocCoherent | hipHostMallocNonCoherent), hipErrorInvalidValue);
    FAILS(hipHostGetFlags(&flags, plain), hipErrorInvalidValue);
    FAILS(hipHostGetFlags(&flags, device_buffer(64)), hipErrorInvalidValue);
    FAILS(hipHostGetFlags(NULL, pinned), hipErrorInvalidValue);
    FAILS(hipHostGetDevicePointer(&result, plain, 0), hipErrorInvalidValue);
    FAILS(hipHostGetDevicePointer(&result, pinned, 1), hipErrorInvalidValue);
    FAILS(hipHostGetDevicePointer(NULL, pinned, 0), hipErrorInvalidValue);
}

CASE(registered_memory_works_with_every_flag, "hipHostRegister hipHostUnregister hipHostGetDevicePointer", ANYWHERE)
{
    static const unsigned choices[] = {hipHostRegisterDefault, hipHostRegisterPortable, hipHostRegisterMapped,
                                       hipHostRegisterPortable | hipHostRegisterMapped};
    uint32_t *unaligned = (uint32_t *)host_buffer(3 * 4096) + 25;
    for (size_t i = 0; i < COUNT_OF(choices); i++) {
        OK(hipHostRegister(unaligned, 2 * 4096, choices[i]));
        CHECK_EQUAL(attributes_of(unaligned + 7).type, hipMemoryTypeHost);
        check_kernels_reach(unaligned);
        check_kernels_reach(unaligned + 2046);
        OK(hipHostUnregister(unaligned));
        CHECK(!is_known(unaligned));
        CHECK_EQUAL(unaligned[1], 1002);
    }
}

/* Only a driver's mapping is truly I/O memory, so a runtime may refuse the flag here, but not half accept it. */
CASE(io_memory_flag_registers_or_refuses, "hipHostRegister", ANYWHERE)
{
    uint32_t *host = host_buffer(4096);
    if (hipHostRegister(host, 4096, hipHostRegisterIoMemory | hipHostRegisterMapped) != hipSuccess) {
        CHECK(!is_known(host));
        return;
    }
    check_kernels_reach(host);
    OK(hipHostUnregister(host));
}

CASE(registered_memory_is_copied_in_stream_order, "hipHostRegister hipMemcpyAsync", ANYWHERE)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    uint32_t *host = host_buffer(8192);
    uint32_t *memory = device_buffer(4096);
    OK(hipHostRegister(host, 8192, hipHostRegisterDefault));
    struct gate *gate = gate_shut(stream);
    OK(hipMemcpyAsync(memory, host + 3, 4000, hipMemcpyHostToDevice, stream));
    OK(hipMemcpyAsync(host + 1024, memory, 4000, hipMemcpyDeviceToHost, stream));
    host[3 + 999] = 12;
    gate_open(gate);
    OK(hipStreamSynchronize(stream));
    CHECK_EQUAL(host[1024 + 999], 12);
    OK(hipHostUnregister(host));
}

CASE(a_range_is_registered_once, "hipHostRegister hipHostUnregister", ANYWHERE)
{
    char *host = host_buffer(4 * 4096);
    OK(hipHostRegister(host + 4096, 8192, hipHostRegisterDefault));
    FAILS(hipHostRegister(host + 4096, 8192, hipHostRegisterDefault), hipErrorHostMemoryAlreadyRegistered);
    FAILS(hipHostRegister(host, 8192, hipHostRegisterDefault), hipErrorHostMemoryAlreadyRegistered);
    FAILS(hipHostRegister(host + 8192, 8192, hipHostRegisterDefault), hipErrorHostMemoryAlreadyRegistered);
    FAILS(hipHostRegister(host, 16384, hipHostRegisterDefault), hipErrorHostMemoryAlreadyRegistered);
    OK(hipHostUnregister(host + 4096));
    FAILS(hipHostUnregister(host + 4096), hipErrorHostMemoryNotRegistered);
}

CASE(neighbours_on_one_page_are_registered_apart, "hipHostRegister hipHostUnregister", ANYWHERE)
{
    uint32_t *host = host_buffer(4096);
    OK(hipHostRegister(host, 256, hipHostRegisterMapped));
    OK(hipHostRegister(host + 64, 256, hipHostRegisterMapped));
    check_kernels_reach(host);
    OK(hipHostUnregister(host));
    check_kernels_reach(host + 64);
    OK(hipHostUnregister(host + 64));
}

CASE(register_arguments_are_checked, "hipHostRegister hipHostUnregister", ALONE)
{
    char *host = host_buffer(8192);
    void *pinned = pinned_buffer(4096);
    FAILS(hipHostRegister(NULL, 4096, hipHostRegisterDefault), hipErrorInvalidValue);
    FAILS(hipHostRegister(host, 0, hipHostRegisterDefault), hipErrorInvalidValue);
    FAILS(hipHostUnregister(NULL), hipErrorInvalidValue);
    FAILS(hipHostUnregister(host), hipErrorHostMemoryNotRegistered);
    FAILS(hipHostRegister(host, 4096, 0x800), hipErrorInvalidValue);
    FAILS_EITHER(hipHostRegister(pinned, 4096, hipHostRegisterDefault), hipErrorHostMemoryAlreadyRegistered,
                 hipErrorInvalidValue);
    REFUSED(hipHostUnregister(pinned));
    CHECK(is_known(pinned));
}

CASE(registered_memory_is_not_the_runtimes_to_free, "hipHostRegister hipHostFree hipFree hipHostUnregister", ALONE)
{
    char *host = host_buffer(8192);
    OK(hipHostRegister(host, 8192, hipHostRegisterDefault));
    FAILS(hipHostFree(host), hipErrorInvalidValue);
    FAILS(hipFree(host), hipErrorInvalidValue);
    REFUSED(hipHostUnregister(host + 4096));
    SUCCEEDS(hipHostUnregister(host));
}

CASE(pointer_attributes_tell_the_kind, "hipPointerGetAttributes", ANYWHERE)
{
    char *memory = device_buffer(1000);
    char *pinned = pinned_buffer(1000);
    hipPointerAttribute_t attributes = attributes_of(memory + 999);
    CHECK_EQUAL(attributes.type, hipMemoryTypeDevice);
    CHECK_EQUAL(attributes.device, 0);
    CHECK(attributes.devicePointer == memory + 999 && attributes.hostPointer == NULL);
    CHECK_EQUAL(attributes.isManaged, 0);

    attributes = attributes_of(pinned + 10);
    CHECK_EQUAL(attributes.type, hipMemoryTypeHost);
    CHECK(attributes.devicePointer == pinned + 10 && attributes.hostPointer == pinned + 10);
    CHECK_EQUAL(attributes.isManaged, 0);
    FAILS(hipPointerGetAttributes(NULL, memory), hipErrorInvalidValue);
}

CASE(pointer_attributes_of_plain_memory, "hipPointerGetAttributes", ANYWHERE)
{
    hipPointerAttribute_t attributes;
    const void *pointers[] = {&attributes, host_buffer(16)};
    for (size_t i = 0; i < COUNT_OF(pointers); i++) {
        if (soname_abi() == 5) {
            FAILS(hipPointerGetAttributes(&attributes, pointers[i]), hipErrorInvalidValue);
            continue;
        }
        attributes = attributes_of(pointers[i]);
        CHECK_EQUAL(attributes.type, hipMemoryTypeUnregistered);
        CHECK(attributes.device < 0);
    }
}

CASE(address_range_is_the_whole_allocation, "hipMemGetAddressRange", ANYWHERE)
{
    static const size_t offsets[] = {0, 1, 12344};
    char *memory = device_buffer(12345);
    hipDeviceptr_t base = 0;
    size_t size = 0;
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        base = 0;
        size = 0;
        OK(hipMemGetAddressRange(&base, &size, (hipDeviceptr_t)(memory + offsets[i])));
        CHECK(base == (hipDeviceptr_t)memory);
        CHECK_EQUAL(size, 12345);
    }
    FAILS(hipMemGetAddressRange(&base, &size, (hipDeviceptr_t)host_buffer(16)), hipErrorNotFound);
}

CASE(address_range_outputs_are_optional, "hipMemGetAddressRange", ANYWHERE)
{
    hipDeviceptr_t memory = (hipDeviceptr_t)device_buffer(64);
    hipDeviceptr_t base = 0;
    size_t size = 0;
    OK(hipMemGetAddressRange(&base, NULL, memory));
    OK(hipMemGetAddressRange(NULL, &size, memory));
    CHECK(base == memory && size == 64);
}

static void allocate_work_and_free(int index, void *data)
{
    (void)data;
    for (uint32_t round = 0; round < 12; round++) {
        uint32_t words[2] = {(uint32_t)index, round};
        uint32_t *memory = NULL;
        OK(hipMalloc((void **)&memory, sizeof(words) + round * 700));
        OK(hipMemcpy(memory, words, sizeof(words), hipMemcpyHostToDevice));
        OK(launch_step(hipStreamPerThread, memory, memory + 1, 5, 1));
        CHECK_EQUAL(device_word(memory), STEP(index, round, 5));
        OK(hipFree(memory));
    }
}

CASE(threads_allocate_launch_and_free_at_once, "hipMalloc hipFree hipMemcpy", ANYWHERE)
{
    run_threads(allocate_work_and_free, 8, NULL);
}

static void free_either_kind(void *memory)
{
    (void)(hipHostFree(memory) == hipSuccess || hipFree(memory) == hipSuccess);
}

CASE(other_kinds_of_memory_work_in_kernels, "hipExtMallocWithFlags hipMemAllocHost hipMemPtrGetInfo", AMD_ONLY)
{
    uint32_t *words[3] = {0};
    OK(hipExtMallocWithFlags((void **)&words[0], 1000, hipDeviceMallocDefault));
    OK(hipExtMallocWithFlags((void **)&words[1], 8, hipMallocSignalMemory));
    OK(hipMemAllocHost((void **)&words[2], 1000));
    for (uint32_t i = 0; i < COUNT_OF(words); i++) {
        size_t size = 0;
        REQUIRE(words[i] != NULL);
        at_case_end(free_either_kind, words[i]);
        OK(launch_fill(NULL, words[i], i + 1, 2));
        CHECK_EQUAL(device_word(words[i] + 1), i + 1);
        OK(hipMemPtrGetInfo(words[i], &size));
        CHECK_EQUAL(size, i == 1 ? 8 : 1000);
    }
    FAILS(hipExtMallocWithFlags((void **)&words[0], 16, hipMallocSignalMemory), hipErrorInvalidValue);
    FAILS(hipExtMallocWithFlags((void **)&words[0], 16, 0x4000), hipErrorInvalidValue);
}

CASE(pointer_attributes_are_read_together, "hipDrvPointerGetAttributes", ANYWHERE)
{
    char *memory = device_buffer(1000);
    hipPointer_attribute attributes[] = {HIP_POINTER_ATTRIBUTE_DEVICE_POINTER, HIP_POINTER_ATTRIBUTE_RANGE_START_ADDR,
                                         HIP_POINTER_ATTRIBUTE_RANGE_SIZE,     HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
                                         HIP_POINTER_ATTRIBUTE_IS_MANAGED,     HIP_POINTER_ATTRIBUTE_BUFFER_ID};
    uint64_t values[COUNT_OF(attributes)] = {0};
    void *places[] = {&values[0], &values[1], &values[2], &values[3], &values[4], &values[5]};
    OK(hipDrvPointerGetAttributes(COUNT_OF(attributes), attributes, places, (hipDeviceptr_t)(memory + 10)));
    CHECK(values[0] == (uintptr_t)memory + 10 && values[1] == (uintptr_t)memory);
    CHECK(values[2] == 1000 && values[3] == 0 && values[4] == 0);
    uint64_t first_id = values[5];
    OK(hipDrvPointerGetAttributes(COUNT_OF(attributes), attributes, places, (hipDeviceptr_t)device_buffer(1000)));
    CHECK(values[5] != first_id);
}

CASE(access_flags_of_a_pointer_are_those_of_its_allocation, "hipPointerGetAttribute", AMD_ONLY)
{
    void *memory = NULL;
    unsigned flags = 99;
    OK(hipHostMalloc(&memory, 100, hipHostMallocMapped));
    OK(hipPointerGetAttribute(&flags, HIP_POINTER_ATTRIBUTE_ACCESS_FLAGS, memory));
    CHECK_EQUAL(flags, hipHostMallocMapped);
    OK(hipHostFree(memory));
}

CASE(allocation_of_no_bytes_has_the_size_0, "hipMemPtrGetInfo", AMD_ONLY)
{
    void *memory = NULL;
    size_t size = 99;
    OK(hipMalloc(&memory, 0));
    OK(hipMemPtrGetInfo(memory, &size));
    CHECK_EQUAL(size, 0);
}

CASE(memory_is_marked_as_synchronous, "hipPointerSetAttribute", ANYWHERE)
{
    hipDeviceptr_t memory = (hipDeviceptr_t)device_buffer(1000);
    unsigned value = 0;
    OK(hipPointerSetAttribute(&(unsigned){1}, HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS, memory));
    OK(hipPointerGetAttribute(&value, HIP_POINTER_ATTRIBUTE_SYNC_MEMOPS, memory));
    CHECK_EQUAL(value, 1);
    FAILS(hipPointerSetAttribute(&value, HIP_POINTER_ATTRIBUTE_BUFFER_ID, memory), hipErrorInvalidValue);
}
