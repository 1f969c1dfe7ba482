/* Devices: counting, choosing, properties, settings, waiting and reset. */
#include <ctype.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "kernels.h"
#include "suite.h"

static int device_count(void)
{
    int count = 0;
    OK(hipGetDeviceCount(&count));
    return count;
}

static hipDeviceProp_t properties_of(int device)
{
    hipDeviceProp_t properties;
    memset(&properties, 0xa5, sizeof(properties));
    OK(hipGetDeviceProperties(&properties, device));
    return properties;
}

CASE(init_takes_no_flags, "hipInit", ANYWHERE)
{
    OK(hipInit(0));
    OK(hipInit(0));
    FAILS(hipInit(1), hipErrorInvalidValue);
}

CASE(versions_are_reported, "hipDriverGetVersion hipRuntimeGetVersion", ANYWHERE)
{
    int driver = 0;
    int runtime = 0;
    OK(hipDriverGetVersion(&driver));
    OK(hipRuntimeGetVersion(&runtime));
    CHECK(driver > 0 && runtime > 0);
    if (!on_nvidia()) {
        CHECK_EQUAL(driver, runtime);
        CHECK_EQUAL(runtime / 10000000, soname_abi() ? soname_abi() : HIP_VERSION_MAJOR);
    }
    FAILS(hipDriverGetVersion(NULL), hipErrorInvalidValue);
    FAILS(hipRuntimeGetVersion(NULL), hipErrorInvalidValue);
}

CASE(each_counted_device_can_be_made_current, "hipGetDeviceCount hipSetDevice hipGetDevice hipDeviceGet", ANYWHERE)
{
    int count = device_count();
    int current = -1;
    REQUIRE(count >= 1);
    OK(hipGetDevice(&current));
    CHECK_EQUAL(current, 0);
    for (int ordinal = count - 1; ordinal >= 0; ordinal--) {
        hipDevice_t handle = -1;
        OK(hipSetDevice(ordinal));
        OK(hipGetDevice(&current));
        OK(hipDeviceGet(&handle, ordinal));
        CHECK_EQUAL(current, ordinal);
        CHECK_EQUAL(handle, ordinal);
    }
}

CASE(device_numbers_are_checked, "hipGetDeviceCount hipSetDevice hipGetDevice hipDeviceGet", ANYWHERE)
{
    int count = device_count();
    int current = -1;
    hipDevice_t handle = 0;
    FAILS(hipSetDevice(count), hipErrorInvalidDevice);
    FAILS(hipSetDevice(-1), hipErrorInvalidDevice);
    OK(hipGetDevice(&current));
    CHECK_EQUAL(current, 0);
    FAILS(hipDeviceGet(&handle, count), hipErrorInvalidDevice);
    FAILS(hipDeviceGet(&handle, -1), hipErrorInvalidDevice);
    FAILS(hipDeviceGet(NULL, 0), hipErrorInvalidValue);
    FAILS(hipGetDeviceCount(NULL), hipErrorInvalidValue);
    FAILS(hipGetDevice(NULL), hipErrorInvalidValue);
}

static void expect_device_zero(int index, void *data)
{
    int current = -1;
    (void)data;
    OK(hipGetDevice(&current));
    CHECK_EQUAL(current, 0);
    OK(hipSetDevice(index));
}

CASE(current_device_is_per_thread, "hipSetDevice hipGetDevice", TWO_GPUS)
{
    int current = -1;
    OK(hipSetDevice(1));
    run_threads(expect_device_zero, 1, NULL);
    OK(hipGetDevice(&current));
    CHECK_EQUAL(current, 1);
}

CASE(properties_describe_a_gpu, "hipGetDeviceProperties", ANYWHERE)
{
    hipDeviceProp_t properties = properties_of(0);
    uint32_t *warp_size = pinned_buffer(sizeof(uint32_t));
    OK(launch_warp_size(NULL, warp_size));
    OK(hipDeviceSynchronize());

    CHECK(memchr(properties.name, 0, sizeof(properties.name)) && isgraph(properties.name[0]));
    CHECK_EQUAL(properties.warpSize, *warp_size);
    CHECK_EQUAL(properties.maxThreadsPerBlock, 1024);
    CHECK(properties.totalGlobalMem >= 128 * MIB && properties.totalGlobalMem < 1024 * GIB);
    CHECK(properties.sharedMemPerBlock >= 32 * KIB && properties.sharedMemPerBlock <= 256 * KIB);
    CHECK(properties.totalConstMem >= 64 * KIB);
    CHECK(properties.regsPerBlock >= 16384);
    CHECK(properties.clockRate > 10000 && properties.clockRate < 10000000);
    CHECK(properties.clockInstructionRate > 0);
    CHECK(properties.major > 0 && properties.minor >= 0);
    CHECK(properties.multiProcessorCount > 0);
    CHECK(properties.l2CacheSize >= 0);
    CHECK(properties.maxThreadsPerMultiProcessor >= properties.maxThreadsPerBlock);
    CHECK_EQUAL(properties.computeMode, hipComputeModeDefault);
    CHECK(properties.canMapHostMemory == 1 && properties.concurrentKernels == 1);
    for (int axis = 0; axis < 3; axis++)
        CHECK(properties.maxThreadsDim[axis] >= 64 && properties.maxGridSize[axis] >= 65535);
    CHECK(on_nvidia() || strncmp(properties.gcnArchName, "gfx", 3) == 0);

    FAILS(hipGetDeviceProperties(NULL, 0), hipErrorInvalidValue);
    FAILS(hipGetDeviceProperties(&properties, device_count()), hipErrorInvalidDevice);
    FAILS(hipGetDeviceProperties(&properties, -1), hipErrorInvalidDevice);
}

CASE(arch_flags_promise_the_kernel_language, "hipGetDeviceProperties", ANYWHERE)
{
    hipDeviceArch_t arch = properties_of(0).arch;
    CHECK(arch.hasGlobalInt32Atomics && arch.hasSharedInt32Atomics);
    CHECK(arch.hasGlobalFloatAtomicExch && arch.hasSharedFloatAtomicExch && arch.hasFloatAtomicAdd);
    CHECK(arch.hasGlobalInt64Atomics && arch.hasSharedInt64Atomics && arch.hasDoubles);
    CHECK(arch.hasWarpVote && arch.hasWarpBallot && arch.hasWarpShuffle);
    CHECK(arch.hasThreadFenceSystem && arch.has3dGrid);
    CHECK(arch.hasFunnelShift && arch.hasSyncThreadsExt);
    CHECK(on_nvidia() || !arch.hasDynamicParallelism);
}

#define CHECK_ATTRIBUTE(attribute, member)                                                                             \
    CHECK_EQUAL(device_attribute(hipDeviceAttribute##attribute), (int)properties.member)

CASE(attributes_agree_with_properties, "hipDeviceGetAttribute hipGetDeviceProperties", ANYWHERE)
{
    for (int device = 0; device < device_count(); device++) {
        hipDeviceProp_t properties = properties_of(device);
        OK(hipSetDevice(device));
        CHECK_ATTRIBUTE(ClockRate, clockRate);
        CHECK_ATTRIBUTE(ComputeCapabilityMajor, major);
        CHECK_ATTRIBUTE(ComputeCapabilityMinor, minor);
        CHECK_ATTRIBUTE(ComputeMode, computeMode);
        CHECK_ATTRIBUTE(ConcurrentKernels, concurrentKernels);
        CHECK_ATTRIBUTE(IsMultiGpuBoard, isMultiGpuBoard);
        CHECK_ATTRIBUTE(L2CacheSize, l2CacheSize);
        CHECK_ATTRIBUTE(MaxBlockDimX, maxThreadsDim[0]);
        CHECK_ATTRIBUTE(MaxBlockDimY, maxThreadsDim[1]);
        CHECK_ATTRIBUTE(MaxBlockDimZ, maxThreadsDim[2]);
        CHECK_ATTRIBUTE(MaxGridDimX, maxGridSize[0]);
        CHECK_ATTRIBUTE(MaxGridDimY, maxGridSize[1]);
        CHECK_ATTRIBUTE(MaxGridDimZ, maxGridSize[2]);
        CHECK_ATTRIBUTE(MaxRegistersPerBlock, regsPerBlock);
        CHECK_ATTRIBUTE(MaxSharedMemoryPerBlock, sharedMemPerBlock);
        CHECK_ATTRIBUTE(MaxSharedMemoryPerMultiprocessor, maxSharedMemoryPerMultiProcessor);
        CHECK_ATTRIBUTE(MaxThreadsPerBlock, maxThreadsPerBlock);
        CHECK_ATTRIBUTE(MaxThreadsPerMultiProcessor, maxThreadsPerMultiProcessor);
        CHECK_ATTRIBUTE(MemoryBusWidth, memoryBusWidth);
        CHECK_ATTRIBUTE(MemoryClockRate, memoryClockRate);
        CHECK_ATTRIBUTE(MultiprocessorCount, multiProcessorCount);
        CHECK_ATTRIBUTE(PciBusId, pciBusID);
        CHECK_ATTRIBUTE(PciDeviceId, pciDeviceID);
        CHECK_ATTRIBUTE(WarpSize, warpSize);
        CHECK_EQUAL(device_attribute(hipDeviceAttributeTotalConstantMemory),
                    properties.totalConstMem > INT32_MAX ? INT32_MAX : properties.totalConstMem);
    }
}

CASE(attribute_queries_are_checked, "hipDeviceGetAttribute", ANYWHERE)
{
    int value = 0;
    FAILS(hipDeviceGetAttribute(NULL, hipDeviceAttributeWarpSize, 0), hipErrorInvalidValue);
    FAILS(hipDeviceGetAttribute(&value, (hipDeviceAttribute_t)54321, 0), hipErrorInvalidValue);
    FAILS(hipDeviceGetAttribute(&value, hipDeviceAttributeWarpSize, device_count()), hipErrorInvalidDevice);
}

CASE(driver_queries_agree_with_properties, "hipDeviceGetName hipDeviceTotalMem hipDeviceComputeCapability", ANYWHERE)
{
    hipDeviceProp_t properties = properties_of(0);
    char name[256];
    size_t total = 0;
    int major = -1;
    int minor = -1;
    OK(hipDeviceGetName(name, sizeof(name), 0));
    OK(hipDeviceTotalMem(&total, 0));
    OK(hipDeviceComputeCapability(&major, &minor, 0));
    CHECK_TEXT(name, properties.name);
    CHECK_EQUAL(total, properties.totalGlobalMem);
    CHECK_EQUAL(major, properties.major);
    CHECK_EQUAL(minor, properties.minor);

    FAILS(hipDeviceGetName(name, sizeof(name), device_count()), hipErrorInvalidDevice);
    FAILS(hipDeviceGetName(NULL, 16, 0), hipErrorInvalidValue);
    FAILS(hipDeviceGetName(name, -1, 0), hipErrorInvalidValue);
    FAILS(hipDeviceTotalMem(&total, device_count()), hipErrorInvalidDevice);
    FAILS(hipDeviceTotalMem(NULL, 0), hipErrorInvalidValue);
    FAILS(hipDeviceComputeCapability(&major, &minor, device_count()), hipErrorInvalidDevice);
    FAILS(hipDeviceComputeCapability(NULL, &minor, 0), hipErrorInvalidValue);
}

CASE(device_name_is_cut_to_fit, "hipDeviceGetName", ANYWHERE)
{
    hipDeviceProp_t properties = properties_of(0);
    char name[] = "########";
    OK(hipDeviceGetName(name, 4, 0));
    CHECK_BYTES(name, properties.name, 3);
    CHECK_EQUAL(name[3], 0);
    CHECK_EQUAL(name[4], '#');
}

CASE(pci_bus_id_names_the_device, "hipDeviceGetPCIBusId hipDeviceGetByPCIBusId", ANYWHERE)
{
    for (int device = 0; device < device_count(); device++) {
        hipDeviceProp_t properties = properties_of(device);
        char text[32] = "";
        char expected[32];
        int found = -1;
        int length = snprintf(expected, sizeof(expected), "%04x:%02x:%02x.", properties.pciDomainID,
                              properties.pciBusID, properties.pciDeviceID);
        OK(hipDeviceGetPCIBusId(text, sizeof(text), device));
        CHECK(strncasecmp(text, expected, (size_t)length) == 0 && isdigit(text[length]));
        OK(hipDeviceGetByPCIBusId(&found, text));
        CHECK_EQUAL(found, device);

        for (char *letter = text; *letter; letter++)
            *letter = (char)toupper(*letter);
        found = -1;
        SUCCEEDS(hipDeviceGetByPCIBusId(&found, text));
        CHECK_EQUAL(found, device);
    }
}

CASE(pci_bus_id_may_keep_the_end_of_its_line, "hipDeviceGetByPCIBusId", AMD_ONLY)
{
    char address[32], line[40];
    int found = -1;
    OK(hipDeviceGetPCIBusId(address, sizeof(address), 0));
    snprintf(line, sizeof(line), "%s\r\n", address);
    OK(hipDeviceGetByPCIBusId(&found, line));
    CHECK_EQUAL(found, 0);
}

CASE(pci_bus_ids_are_checked, "hipDeviceGetPCIBusId hipDeviceGetByPCIBusId", ANYWHERE)
{
    char text[32] = "################";
    int found = -1;
    FAILS(hipDeviceGetPCIBusId(text, 5, 0), hipErrorInvalidValue);
    CHECK_EQUAL(text[5], '#');
    FAILS(hipDeviceGetPCIBusId(NULL, 32, 0), hipErrorInvalidValue);
    FAILS(hipDeviceGetPCIBusId(text, 32, device_count()), hipErrorInvalidDevice);
    FAILS_EITHER(hipDeviceGetByPCIBusId(&found, "7777:fe:1f.0"), hipErrorInvalidDevice, hipErrorInvalidValue);
    FAILS_EITHER(hipDeviceGetByPCIBusId(&found, "a graphics card"), hipErrorInvalidDevice, hipErrorInvalidValue);
    FAILS(hipDeviceGetByPCIBusId(&found, (const char *)NULL), hipErrorInvalidValue);
}

CASE(devices_have_different_uuids, "hipDeviceGetUuid", TWO_GPUS)
{
    hipUUID first = {{0}};
    hipUUID second = {{0}};
    OK(hipDeviceGetUuid(&first, 0));
    OK(hipDeviceGetUuid(&second, 1));
    CHECK(memcmp(&first, &second, sizeof(first)) != 0);
    FAILS(hipDeviceGetUuid(&first, device_count()), hipErrorInvalidDevice);
}

CASE(choose_device_finds_a_match, "hipChooseDevice", ANYWHERE)
{
    hipDeviceProp_t last = properties_of(device_count() - 1);
    hipDeviceProp_t wanted;
    int chosen = -1;
    memset(&wanted, 0, sizeof(wanted));
    wanted.major = last.major;
    wanted.minor = last.minor;
    wanted.totalGlobalMem = last.totalGlobalMem;
    OK(hipChooseDevice(&chosen, &wanted));
    CHECK(properties_of(chosen).major >= last.major && properties_of(chosen).totalGlobalMem >= last.totalGlobalMem);

    /* The closest device is given even when none matches. */
    wanted.major = 99;
    chosen = -1;
    OK(hipChooseDevice(&chosen, &wanted));
    CHECK(chosen >= 0 && chosen < device_count());
    FAILS(hipChooseDevice(NULL, &wanted), hipErrorInvalidValue);
    FAILS(hipChooseDevice(&chosen, NULL), hipErrorInvalidValue);
}

CASE(cache_config_is_kept, "hipDeviceSetCacheConfig hipDeviceGetCacheConfig", ANYWHERE)
{
    static const hipFuncCache_t configs[] = {hipFuncCachePreferShared, hipFuncCachePreferL1, hipFuncCachePreferEqual,
                                             hipFuncCachePreferNone};
    for (size_t i = 0; i < COUNT_OF(configs); i++) {
        hipFuncCache_t config = (hipFuncCache_t)99;
        OK(hipDeviceSetCacheConfig(configs[i]));
        OK(hipDeviceGetCacheConfig(&config));
        CHECK_EQUAL(config, configs[i]);
    }
    FAILS(hipDeviceSetCacheConfig((hipFuncCache_t)99), hipErrorInvalidValue);
    FAILS(hipDeviceGetCacheConfig(NULL), hipErrorInvalidValue);
}

CASE(shared_memory_config_is_kept, "hipDeviceSetSharedMemConfig hipDeviceGetSharedMemConfig", ANYWHERE)
{
    static const hipSharedMemConfig configs[] = {hipSharedMemBankSizeEightByte, hipSharedMemBankSizeFourByte};
    for (size_t i = 0; i < COUNT_OF(configs); i++) {
        hipSharedMemConfig config = (hipSharedMemConfig)99;
        OK(hipDeviceSetSharedMemConfig(configs[i]));
        OK(hipDeviceGetSharedMemConfig(&config));
        CHECK_EQUAL(config, configs[i]);
    }
    OK(hipDeviceSetSharedMemConfig(hipSharedMemBankSizeDefault));
    FAILS(hipDeviceSetSharedMemConfig((hipSharedMemConfig)99), hipErrorInvalidValue);
    FAILS(hipDeviceGetSharedMemConfig(NULL), hipErrorInvalidValue);
}

static void check_limit_is_kept(hipLimit_t limit, size_t wanted)
{
    size_t before = 0;
    size_t after = 0;
    OK(hipDeviceGetLimit(&before, limit));
    OK(hipDeviceSetLimit(limit, wanted));
    OK(hipDeviceGetLimit(&after, limit));
    CHECK_EQUAL(after, wanted);
    OK(hipDeviceSetLimit(limit, before));
}

CASE(heap_limit_is_reported, "hipDeviceGetLimit", ANYWHERE)
{
    size_t bytes = 0;
    OK(hipDeviceGetLimit(&bytes, hipLimitMallocHeapSize));
    CHECK(bytes >= MIB);
    FAILS(hipDeviceGetLimit(NULL, hipLimitMallocHeapSize), hipErrorInvalidValue);
    FAILS_EITHER(hipDeviceGetLimit(&bytes, (hipLimit_t)99), hipErrorUnsupportedLimit, hipErrorInvalidValue);
}

CASE(limits_are_kept, "hipDeviceSetLimit hipDeviceGetLimit", ALONE)
{
    check_limit_is_kept(hipLimitStackSize, 4 * KIB);
    check_limit_is_kept(hipLimitMallocHeapSize, 32 * MIB);
    FAILS_EITHER(hipDeviceSetLimit((hipLimit_t)99, 1), hipErrorUnsupportedLimit, hipErrorInvalidValue);
}

CASE(device_flags_are_kept_and_waits_work_under_each, "hipSetDeviceFlags hipGetDeviceFlags", ANYWHERE)
{
    static const unsigned schedules[] = {hipDeviceScheduleSpin, hipDeviceScheduleYield, hipDeviceScheduleBlockingSync,
                                         hipDeviceScheduleAuto};
    for (size_t i = 0; i < COUNT_OF(schedules); i++) {
        unsigned flags = ~0U;
        OK(hipSetDeviceFlags(schedules[i] | hipDeviceMapHost | hipDeviceLmemResizeToMax));
        OK(hipGetDeviceFlags(&flags));
        CHECK_EQUAL(flags & hipDeviceScheduleMask, schedules[i]);

        struct gate *gate = gate_shut(NULL);
        gate_open_soon(gate);
        OK(hipDeviceSynchronize());
        CHECK(gate_is_open(gate));
    }
    OK(hipSetDeviceFlags(hipDeviceScheduleAuto));
    FAILS(hipSetDeviceFlags(hipDeviceScheduleSpin | hipDeviceScheduleYield), hipErrorInvalidValue);
    FAILS(hipSetDeviceFlags(1U << 20), hipErrorInvalidValue);
    FAILS(hipGetDeviceFlags(NULL), hipErrorInvalidValue);
}

static void sleep_on_stream(void *microseconds)
{
    usleep(*(const unsigned *)microseconds);
}

static double thread_cpu_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* A loaded machine only lowers the share of a core that the waiting thread gets. */
CASE(blocking_sync_sleeps_while_it_waits, "hipSetDeviceFlags hipLaunchHostFunc", ANYWHERE)
{
    static unsigned microseconds = 200 * 1000;
    uint32_t *word = device_buffer(sizeof(uint32_t));
    uint32_t *source = pinned_buffer(sizeof(uint32_t));
    OK(hipSetDeviceFlags(hipDeviceScheduleBlockingSync));
    OK(launch_fill(NULL, word, 1, 1));
    OK(hipLaunchHostFunc(NULL, sleep_on_stream, &microseconds));
    double before = thread_cpu_seconds();
    SUCCEEDS(hipMemcpy(word, source, sizeof(uint32_t), hipMemcpyHostToDevice));
    SUCCEEDS(hipDeviceSynchronize());
    CHECK(thread_cpu_seconds() - before < 0.08);
    OK(hipSetDeviceFlags(hipDeviceScheduleAuto));
}

CASE(device_synchronize_waits_for_every_stream, "hipDeviceSynchronize", ANYWHERE)
{
    hipStream_t streams[] = {NULL, hipStreamPerThread, new_stream(hipStreamDefault), new_stream(hipStreamNonBlocking)};
    uint32_t *words = pinned_buffer(sizeof(uint32_t) * COUNT_OF(streams));
    for (size_t i = 0; i < COUNT_OF(streams); i++) {
        struct gate *gate = gate_shut(streams[i]);
        OK(launch_fill(streams[i], &words[i], 7, 1));
        gate_open_soon(gate);
        OK(hipDeviceSynchronize());
        CHECK_EQUAL(words[i], 7);
    }
}

static size_t free_memory(void)
{
    size_t available = 0;
    size_t total = 0;
    OK(hipMemGetInfo(&available, &total));
    return available;
}

CASE(reset_frees_what_the_device_holds, "hipDeviceReset", ALONE)
{
    static const uint32_t initial[TABLE_WORDS] = {100, 101, 102, 103};
    uint32_t *memory = NULL;
    hipDeviceptr_t base = 0;
    size_t size = 0;
    unsigned flags = 0;
    OK(hipMalloc((void **)&memory, 256 * MIB));
    void *pinned = pinned_buffer(64);
    OK(launch_add_to_table(NULL, 5));
    OK(launch_fill(new_stream(hipStreamNonBlocking), memory, 1, 256));
    size_t before = free_memory();

    OK(hipDeviceReset());
    CHECK(free_memory() >= before + 128 * MIB);
    REFUSED(hipMemGetAddressRange(&base, &size, (hipDeviceptr_t)memory));
    REFUSED(hipHostGetFlags(&flags, pinned));

    uint32_t *tables = device_buffer(2 * sizeof(initial));
    OK(launch_read_tables(NULL, tables));
    CHECK_DEVICE_BYTES(tables, initial, sizeof(initial));
}

CASE(reset_ends_streams_events_and_settings, "hipDeviceReset", ALONE | LIBHIP_ONLY)
{
    hipStream_t stream = new_stream(hipStreamDefault);
    hipEvent_t event = new_event(hipEventDefault);
    hipFuncCache_t config = hipFuncCachePreferL1;
    OK(hipDeviceSetCacheConfig(config));
    OK(hipDeviceReset());
    FAILS_EITHER(hipStreamQuery(stream), hipErrorInvalidHandle, hipErrorContextIsDestroyed);
    FAILS_EITHER(hipEventQuery(event), hipErrorInvalidHandle, hipErrorContextIsDestroyed);
    OK(hipDeviceGetCacheConfig(&config));
    CHECK_EQUAL(config, hipFuncCachePreferNone);
}

CASE(reset_leaves_other_devices_alone, "hipDeviceReset", ALONE | TWO_GPUS)
{
    OK(hipSetDevice(1));
    uint32_t *kept = device_buffer(2 * sizeof(uint32_t));
    uint32_t *pinned = pinned_buffer(sizeof(uint32_t));
    hipStream_t stream = new_stream(hipStreamDefault);
    hipEvent_t event = new_event(hipEventDefault);
    OK(launch_fill(stream, kept, 11, 1));

    OK(hipSetDevice(0));
    OK(launch_fill(NULL, device_buffer(sizeof(uint32_t)), 1, 1));
    OK(hipDeviceReset());

    OK(hipSetDevice(1));
    OK(launch_copy(stream, pinned, kept, 1));
    OK(hipEventRecord(event, stream));
    OK(hipEventSynchronize(event));
    CHECK_EQUAL(*pinned, 11);
}
