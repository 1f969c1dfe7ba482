/* Built with AMD's headers of HIP 7, and run on our libamdhip64.so.7 and on AMD's. */
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>

#if defined(LIBHIP_HEADERS) || HIP_VERSION_MAJOR != 7
#error "these are not AMD's headers of HIP 7"
#endif

#define OK(call) assert_int_equal(call, hipSuccess)
#define INVALID(call) assert_int_equal(call, hipErrorInvalidValue)

enum {
    SIZE = 256
};

extern const void *const kernel_count, *const kernel_swap;

static const dim3 one = {1, 1, 1};
static unsigned char *device, *other;
static unsigned char ramp[SIZE];
static hipStream_t stream;
static char bundle[1 << 20];

static bool on_libhip(void)
{
    return dlopen("libhip-core.so", RTLD_LAZY | RTLD_NOLOAD) != NULL;
}

static int prepare(void **state)
{
    (void)state;
    FILE *file = fopen(BUNDLE, "rb");
    assert_non_null(file);
    assert_in_range(fread(bundle, 1, sizeof(bundle), file), 1, sizeof(bundle) - 1);
    fclose(file);
    for (int i = 0; i < SIZE; i++)
        ramp[i] = (unsigned char)i;
    OK(hipMalloc((void **)&device, SIZE));
    OK(hipMalloc((void **)&other, SIZE));
    OK(hipMemcpy(other, ramp, SIZE, hipMemcpyHostToDevice));
    OK(hipStreamCreate(&stream));
    return 0;
}

/* The device's memory starts with `expected`, and the rest is zero. Afterwards all of it is. */
static void assert_written(const void *expected, size_t size)
{
    unsigned char found[SIZE];
    unsigned char whole[SIZE] = {0};
    memcpy(whole, expected, size);
    OK(hipDeviceSynchronize());
    OK(hipMemcpy(found, device, SIZE, hipMemcpyDeviceToHost));
    assert_memory_equal(found, whole, SIZE);
    OK(hipMemset(device, 0, SIZE));
}

#define ASSERT_WRITTEN(type, ...) assert_written((type[]){__VA_ARGS__}, sizeof((type[]){__VA_ARGS__}))

static int clear(void **state)
{
    (void)state;
    OK(hipDeviceSynchronize());
    OK(hipMemset(device, 0, SIZE));
    (void)hipGetLastError();
    return 0;
}

static void rules_that_changed_in_7(void **state)
{
    hipPointerAttribute_t attributes;
    int version = 0;

    (void)state;
    OK(hipRuntimeGetVersion(&version));
    assert_int_equal(version / 10000000, 7);
    assert_int_equal(hipSetDevice(-1), hipErrorInvalidDevice);
    OK(hipFreeAsync(NULL, stream));
    OK(hipPointerGetAttributes(&attributes, NULL));
    assert_int_equal(attributes.type, hipMemoryTypeUnregistered);
    assert_int_equal(hipGetLastError(), hipErrorInvalidDevice);
    OK(hipGetLastError());
}

static void every_kind_of_fill_node_takes_one_struct(void **state)
{
    hipMemsetParams fill = {.dst = device, .pitch = 16, .value = 7, .elementSize = 4, .width = 2, .height = 1};
    hipMemsetParams read_back;
    hipGraphNodeParams general = {.type = hipGraphNodeTypeMemset, .memset = fill};
    hipGraph_t graph;
    hipGraphNode_t node;
    hipGraphExec_t executable;
    hipCtx_t context;

    (void)state;
    general.memset.dst = device + 12;
    OK(hipGraphCreate(&graph, 0));
    OK(hipGraphAddMemsetNode(&node, graph, NULL, 0, &fill));
    OK(hipGraphMemsetNodeGetParams(node, &read_back));
    assert_memory_equal(&read_back, &fill, sizeof(fill));
    OK(hipGraphAddNode(&node, graph, NULL, 0, &general));
    fill.dst = device + 24;
    OK(hipPointerGetAttribute(&context, HIP_POINTER_ATTRIBUTE_CONTEXT, device));
    OK(hipDrvGraphAddMemsetNode(&node, graph, NULL, 0, &fill, context));
    OK(hipGraphInstantiate(&executable, graph, NULL, NULL, 0));
    OK(hipGraphLaunch(executable, stream));
    ASSERT_WRITTEN(uint32_t, 7, 7, 0, 7, 7, 0, 7, 7);
    fill.value = 9;
    OK(hipDrvGraphExecMemsetNodeSetParams(executable, node, &fill, context));
    OK(hipGraphLaunch(executable, stream));
    if (on_libhip()) /* AMD's 7.2.4 loses the value */
        ASSERT_WRITTEN(uint32_t, 7, 7, 0, 7, 7, 0, 9, 9);
    OK(hipGraphExecDestroy(executable));
    OK(hipGraphDestroy(graph));
}

static void two_pointer_attributes_have_32_bits(void **state)
{
    hipPointer_attribute which[] = {HIP_POINTER_ATTRIBUTE_RANGE_SIZE, HIP_POINTER_ATTRIBUTE_IS_LEGACY_HIP_IPC_CAPABLE};
    uint32_t words[6];

    (void)state;
    memset(words, 0xff, sizeof(words));
    OK(hipPointerGetAttribute(&words[0], which[0], device));
    OK(hipDrvPointerGetAttributes(2, which, (void *[]){&words[2], &words[4]}, device));
    assert_memory_equal(words, ((uint32_t[]){SIZE, UINT32_MAX, SIZE, UINT32_MAX, 1, UINT32_MAX}), sizeof(words));
}

/* Covers: hipMemsetD2D8 hipMemsetD2D16 hipMemsetD2D32 hipMemsetD2D8Async hipMemsetD2D16Async hipMemsetD2D32Async */
static void fills_count_values_in_a_row(void **state)
{
    (void)state;
    OK(hipMemsetD2D8(device, 4, 0xa1, 3, 2));
    OK(hipMemsetD2D8Async(device + 8, 4, 0xb2, 1, 2, stream));
    ASSERT_WRITTEN(uint8_t, 0xa1, 0xa1, 0xa1, 0, 0xa1, 0xa1, 0xa1, 0, 0xb2, 0, 0, 0, 0xb2);
    OK(hipMemsetD2D16(device, 8, 0x1234, 3, 2));
    OK(hipMemsetD2D16Async(device + 16, 8, 0x5678, 2, 2, stream));
    ASSERT_WRITTEN(uint16_t, 0x1234, 0x1234, 0x1234, 0, 0x1234, 0x1234, 0x1234, 0, 0x5678, 0x5678, 0, 0, 0x5678,
                   0x5678);
    OK(hipMemsetD2D32(device, 12, 0x11223344, 2, 2));
    OK(hipMemsetD2D32Async(device + 24, 8, 0x55667788, 1, 2, stream));
    ASSERT_WRITTEN(uint32_t, 0x11223344, 0x11223344, 0, 0x11223344, 0x11223344, 0, 0x55667788, 0, 0x55667788);

    INVALID(hipMemsetD2D32(device, 32, 1, 33, 2));
    INVALID(hipMemsetD2D8(device, 32, 1, 4, 2000));
    INVALID(hipMemsetD2D8(NULL, 32, 1, 4, 2));
}

/* Covers: hipMemcpyBatchAsync */
static void a_batch_of_ranges_is_queued_whole_or_not_at_all(void **state)
{
    void *to[] = {device + 4, device};
    void *from[] = {ramp + 10, other + 20};
    size_t sizes[] = {3, 2};
    size_t failed = 0;

    (void)state;
    OK(hipMemcpyBatchAsync(to, from, sizes, 2, NULL, NULL, 0, &failed, stream));
    assert_int_equal(failed, SIZE_MAX);
    ASSERT_WRITTEN(uint8_t, 20, 21, 0, 0, 10, 11, 12);

    INVALID(hipMemcpyBatchAsync(to, from, sizes, 0, NULL, NULL, 0, &failed, stream));
    to[1] = NULL;
    INVALID(hipMemcpyBatchAsync(to, from, sizes, 2, NULL, NULL, 0, &failed, stream));
    assert_int_equal(failed, 1);
    if (on_libhip()) /* AMD's 7.2.4 has queued the first */
        ASSERT_WRITTEN(uint8_t, 0);
}

/* Covers: hipMemcpy3DBatchAsync */
static void a_batch_of_boxes(void **state)
{
    hipMemcpy3DBatchOp copies[2] = {
        {{hipMemcpyOperandTypePointer, {.ptr = {ramp, 8, 3, {0}}}},
         {hipMemcpyOperandTypePointer, {.ptr = {device, 0, 0, {0}}}},
         {2, 2, 2},
         hipMemcpySrcAccessOrderDuringApiCall,
         0},
        {{hipMemcpyOperandTypePointer, {.ptr = {other + 100, 0, 0, {0}}}},
         {hipMemcpyOperandTypePointer, {.ptr = {device + 8, 3, 2, {0}}}},
         {2, 2, 1},
         hipMemcpySrcAccessOrderStream,
         0},
    };
    size_t failed = 0;

    (void)state;
    OK(hipMemcpy3DBatchAsync(2, copies, &failed, 0, stream));
    assert_int_equal(failed, SIZE_MAX);
    ASSERT_WRITTEN(uint8_t, 0, 1, 8, 9, 24, 25, 32, 33, 100, 101, 0, 102, 103);
    INVALID(hipMemcpy3DBatchAsync(2, copies, &failed, 1, stream));
}

static void a_batch_counts_the_elements_of_an_array(void **state)
{
    hipChannelFormatDesc words = {32, 0, 0, 0, hipChannelFormatKindUnsigned};
    hipArray_t array = NULL;
    size_t failed = 0;
    int has_images = 0;

    (void)state;
    OK(hipDeviceGetAttribute(&has_images, hipDeviceAttributeImageSupport, 0));
    if (!has_images)
        skip();
    OK(hipMallocArray(&array, &words, 4, 4, 0));
    hipMemcpy3DBatchOp copies[2] = {
        {{hipMemcpyOperandTypePointer, {.ptr = {other, 4, 4, {0}}}},
         {hipMemcpyOperandTypeArray, {.array = {array, {0, 0, 0}}}},
         {4, 4, 1},
         hipMemcpySrcAccessOrderStream,
         0},
        {{hipMemcpyOperandTypeArray, {.array = {array, {1, 2, 0}}}},
         {hipMemcpyOperandTypePointer, {.ptr = {device, 2, 2, {0}}}},
         {1, 2, 1},
         hipMemcpySrcAccessOrderStream,
         0},
    };
    OK(hipMemcpy3DBatchAsync(1, &copies[0], &failed, 0, stream));
    OK(hipMemcpy3DBatchAsync(1, &copies[1], &failed, 0, stream));
    ASSERT_WRITTEN(uint8_t, 36, 37, 38, 39, 0, 0, 0, 0, 52, 53, 54, 55);
    OK(hipFreeArray(array));
}

/* Covers: hipMemcpy3DPeer hipMemcpy3DPeerAsync */
static void a_box_comes_from_the_last_device(void **state)
{
    int count = 0;
    void *remote = NULL;

    (void)state;
    OK(hipGetDeviceCount(&count));
    OK(hipSetDevice(count - 1));
    OK(hipMalloc(&remote, SIZE));
    OK(hipMemcpy(remote, ramp, SIZE, hipMemcpyHostToDevice));
    OK(hipSetDevice(0));
    hipMemcpy3DPeerParms copy = {.srcPtr = {remote, 16, 16, 4},
                                 .srcPos = {1, 1, 1},
                                 .srcDevice = count - 1,
                                 .dstPtr = {device, 3, 3, 2},
                                 .extent = {2, 2, 2}};
    OK(hipMemcpy3DPeer(&copy));
    ASSERT_WRITTEN(uint8_t, 81, 82, 0, 97, 98, 0, 145, 146, 0, 161, 162);
    OK(hipMemcpy3DPeerAsync(&copy, stream));
    ASSERT_WRITTEN(uint8_t, 81, 82, 0, 97, 98, 0, 145, 146, 0, 161, 162);
    copy.dstDevice = count;
    assert_int_equal(hipMemcpy3DPeer(&copy), hipErrorInvalidDevice);
    assert_int_equal(hipMemcpy3DPeerAsync(&copy, stream), hipErrorInvalidDevice);
    OK(hipFree(remote));
}

/* Covers: hipStreamGetId hipStreamGetAttribute hipStreamSetAttribute hipStreamCopyAttributes */
static void streams_have_ids_and_attributes(void **state)
{
    hipStream_t urgent;
    hipLaunchAttributeValue value = {.syncPolicy = hipSyncPolicyYield};
    unsigned long long ids[3];

    (void)state;
    OK(hipStreamCreateWithPriority(&urgent, 0, -1));
    OK(hipStreamGetId(stream, &ids[0]));
    OK(hipStreamGetId(urgent, &ids[1]));
    OK(hipStreamGetId(stream, &ids[2]));
    assert_true(ids[0] != ids[1] && ids[0] == ids[2]);

    OK(hipStreamSetAttribute(urgent, hipStreamAttributeSynchronizationPolicy, &value));
    OK(hipStreamGetAttribute(stream, hipStreamAttributeSynchronizationPolicy, &value));
    assert_int_equal(value.syncPolicy, hipSyncPolicyAuto);
    OK(hipStreamCopyAttributes(stream, urgent));
    OK(hipStreamGetAttribute(stream, hipStreamAttributeSynchronizationPolicy, &value));
    assert_int_equal(value.syncPolicy, hipSyncPolicyYield);
    OK(hipStreamGetAttribute(urgent, hipStreamAttributePriority, &value));
    assert_int_equal(value.priority, -1);

    INVALID(hipStreamSetAttribute(urgent, hipStreamAttributePriority, &value));
    INVALID(hipStreamSetAttribute(urgent, hipStreamAttributeSynchronizationPolicy, &value));
    INVALID(hipStreamGetAttribute(urgent, hipLaunchAttributeCooperative, &value));
    OK(hipStreamDestroy(urgent));
}

/* Covers: hipLaunchKernelExC hipDrvLaunchKernelEx hipModuleLoadFatBinary hipModuleGetFunctionCount */
static void launches_take_attributes(void **state)
{
    hipLaunchAttribute attributes[2] = {{.id = hipLaunchAttributeCooperative, .val.cooperative = 1},
                                        {.id = hipLaunchAttributeSynchronizationPolicy}};
    hipLaunchConfig_t runtime = {{2, 1, 1}, {5, 1, 1}, 0, stream, NULL, 0};
    HIP_LAUNCH_CONFIG driver = {3, 1, 1, 4, 1, 1, 0, stream, NULL, 0};
    void *arguments[] = {&device};
    size_t size = sizeof(device);
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &device, HIP_LAUNCH_PARAM_BUFFER_SIZE, &size,
                     HIP_LAUNCH_PARAM_END};
    hipModule_t module;
    hipFunction_t function;
    unsigned functions = 0;
    int cooperates = 0;

    (void)state;
    OK(hipModuleLoadFatBinary(&module, bundle));
    OK(hipModuleGetFunctionCount(&functions, module));
    assert_int_equal(functions, 2);
    OK(hipModuleGetFunction(&function, module, "count"));
    OK(hipLaunchKernelExC(&runtime, kernel_count, arguments));
    ASSERT_WRITTEN(uint32_t, 10 * 11 / 2);
    OK(hipDrvLaunchKernelEx(&driver, function, arguments, NULL));
    ASSERT_WRITTEN(uint32_t, 12 * 13 / 2);
    if (on_libhip()) { /* AMD's 7.2.4 refuses this */
        OK(hipDrvLaunchKernelEx(&driver, function, NULL, extra));
        ASSERT_WRITTEN(uint32_t, 12 * 13 / 2);
    }

    runtime = (hipLaunchConfig_t){{2, 1, 1}, one, 0, stream, attributes, 1};
    driver = (HIP_LAUNCH_CONFIG){2, 1, 1, 1, 1, 1, 0, stream, attributes, 1};
    OK(hipModuleGetFunction(&function, module, "swap"));
    OK(hipDeviceGetAttribute(&cooperates, hipDeviceAttributeCooperativeLaunch, 0));
    if (cooperates) {
        OK(hipLaunchKernelExC(&runtime, kernel_swap, arguments));
        ASSERT_WRITTEN(uint32_t, 11, 10, 10, 11);
        OK(hipDrvLaunchKernelEx(&driver, function, arguments, NULL));
        ASSERT_WRITTEN(uint32_t, 11, 10, 10, 11);
    }
    runtime.attrs = driver.attrs = &attributes[1];
    assert_int_equal(hipLaunchKernelExC(&runtime, kernel_count, arguments), hipErrorInvalidConfiguration);
    assert_int_equal(hipDrvLaunchKernelEx(&driver, function, arguments, NULL), hipErrorInvalidConfiguration);
    OK(hipModuleUnload(module));
}

/*
 * Covers: hipLibraryLoadData hipLibraryLoadFromFile hipLibraryUnload hipLibraryGetKernel hipLibraryGetKernelCount
 * Covers: hipLibraryEnumerateKernels hipKernelGetLibrary hipKernelGetName
 */
static void a_library_gives_kernels_to_launch(void **state)
{
    hipLibrary_t libraries[2];
    void *arguments[] = {&device};

    (void)state;
    OK(hipLibraryLoadData(&libraries[0], bundle, NULL, NULL, 0, NULL, NULL, 0));
    OK(hipLibraryLoadFromFile(&libraries[1], BUNDLE, NULL, NULL, 0, NULL, NULL, 0));
    for (int i = 0; i < 2; i++) {
        hipKernel_t kernel, all[3] = {NULL};
        hipLibrary_t owner;
        unsigned count = 0;
        const char *name = NULL;
        OK(hipLibraryGetKernelCount(&count, libraries[i]));
        assert_int_equal(count, 2);
        OK(hipLibraryEnumerateKernels(all, 1, libraries[i]));
        assert_true(all[0] && !all[1]);
        OK(hipLibraryEnumerateKernels(all, 3, libraries[i]));
        OK(hipLibraryGetKernel(&kernel, libraries[i], "count"));
        assert_true((kernel == all[0] || kernel == all[1]) && !all[2]);
        OK(hipKernelGetName(&name, all[kernel == all[0]]));
        assert_string_equal(name, "swap");
        OK(hipKernelGetLibrary(&owner, kernel));
        assert_ptr_equal(owner, libraries[i]);

        OK(hipLaunchKernel(kernel, one, (dim3){4, 1, 1}, arguments, 0, stream));
        OK(hipModuleLaunchKernel((hipFunction_t)kernel, 1, 1, 1, 2, 1, 1, 0, stream, arguments, NULL));
        ASSERT_WRITTEN(uint32_t, 10 + 3);
        assert_int_equal(hipLibraryGetKernel(&kernel, libraries[i], "missing"), hipErrorNotFound);
        OK(hipLibraryUnload(libraries[i]));
    }
    INVALID(hipLibraryLoadFromFile(&libraries[0], "/no/such/file", NULL, NULL, 0, NULL, NULL, 0));
    INVALID(hipLibraryLoadData(&libraries[0], bundle, NULL, NULL, 1, NULL, NULL, 0));
    INVALID(hipKernelGetName(&(const char *){NULL}, NULL));
    assert_int_equal(hipLibraryUnload(NULL), hipErrorInvalidHandle);
}

/* Covers: hipOccupancyAvailableDynamicSMemPerBlock */
static void shared_memory_is_divided_among_blocks(void **state)
{
    hipDeviceProp_t properties;
    size_t bytes = 0;

    (void)state;
    OK(hipGetDeviceProperties(&properties, 0));
    for (int blocks = 1; blocks <= 4; blocks *= 2) {
        OK(hipOccupancyAvailableDynamicSMemPerBlock(&bytes, kernel_count, blocks, 64));
        assert_int_equal(bytes, properties.sharedMemPerBlock / blocks);
    }
    INVALID(hipOccupancyAvailableDynamicSMemPerBlock(&bytes, kernel_count, 0, 64));
}

static void the_limit_of_scratch_memory_is_set_or_kept(void **state)
{
    size_t least = 1, most = 0, before = 0, current = 0;

    (void)state;
    /* ROCr tells the limits from 6.4, which also brought this function. */
    if (!dlsym(RTLD_DEFAULT, "hsa_amd_signal_wait_all")) {
        assert_int_equal(hipDeviceGetLimit(&least, hipExtLimitScratchMin), hipErrorUnsupportedLimit);
        return;
    }
    OK(hipDeviceGetLimit(&least, hipExtLimitScratchMin));
    OK(hipDeviceGetLimit(&most, hipExtLimitScratchMax));
    assert_int_equal(least, 0);
    assert_in_range(most, 1 << 20, SIZE_MAX);
    /* ROCr takes a new limit only for MI300 and later with recent firmware, which the virtual GPU does not have. */
    OK(hipDeviceGetLimit(&before, hipExtLimitScratchCurrent));
    hipError_t result = hipDeviceSetLimit(hipExtLimitScratchCurrent, most / 2);
    assert_true(result == hipSuccess || result == hipErrorInvalidValue);
    OK(hipDeviceGetLimit(&current, hipExtLimitScratchCurrent));
    assert_int_equal(current, result == hipSuccess ? most / 2 : before);
    INVALID(hipDeviceSetLimit(hipExtLimitScratchCurrent, most + 1));
}

/* Covers: hipMemAdvise_v2 hipMemPrefetchAsync_v2 */
static void managed_memory_takes_locations(void **state)
{
    hipMemLocation gpu = {hipMemLocationTypeDevice, 0}, host = {hipMemLocationTypeHost, 0};
    void *memory = NULL;

    (void)state;
    OK(hipMallocManaged(&memory, 4096, hipMemAttachGlobal));
    for (int on_host = 0; on_host < 2; on_host++) {
        int places[2] = {7, 7};
        OK(hipMemAdvise_v2(memory, 4096, hipMemAdviseSetPreferredLocation, on_host ? host : gpu));
        OK(hipMemPrefetchAsync_v2(memory, 4096, on_host ? host : gpu, 0, stream));
        OK(hipStreamSynchronize(stream));
        OK(hipMemRangeGetAttribute(&places[0], 4, hipMemRangeAttributePreferredLocation, memory, 4096));
        OK(hipMemRangeGetAttribute(&places[1], 4, hipMemRangeAttributeLastPrefetchLocation, memory, 4096));
        assert_int_equal(places[0], on_host ? hipCpuDeviceId : 0);
        assert_int_equal(places[1], on_host ? hipCpuDeviceId : 0);
    }
    INVALID(hipMemAdvise_v2(memory, 4096, hipMemAdviseSetPreferredLocation, (hipMemLocation){0}));
    INVALID(hipMemPrefetchAsync_v2(memory, 4096, gpu, 1, stream));
    gpu.id = -1;
    assert_int_equal(hipMemPrefetchAsync_v2(memory, 4096, gpu, 0, stream), hipErrorInvalidDevice);
    OK(hipFree(memory));
}

static void pinned_memory_can_be_uncached(void **state)
{
    unsigned *word = NULL;

    (void)state;
    INVALID(hipHostMalloc((void **)&word, 4, hipHostMallocUncached | hipHostMallocCoherent));
    OK(hipHostMalloc((void **)&word, 4, hipHostMallocUncached));
    *word = 40;
    OK(hipLaunchKernel(kernel_count, one, (dim3){2, 1, 1}, (void *[]){&word}, 0, stream));
    OK(hipStreamSynchronize(stream));
    assert_int_equal(*word, 43);
    OK(hipHostFree(word));
}

static void assert_entry_point(__typeof__(hipGetDriverEntryPoint) *find, const char *name, int flags,
                               const char *symbol)
{
    hipDriverEntryPointQueryResult status = hipDriverEntryPointSymbolNotFound;
    void *function = NULL;
    OK(find(name, &function, flags, &status));
    assert_int_equal(status, hipDriverEntryPointSuccess);
    assert_ptr_equal(function, dlsym(RTLD_DEFAULT, symbol));
}

/* Covers: hipGetDriverEntryPoint hipGetDriverEntryPoint_spt */
static void entry_points_follow_the_default_stream(void **state)
{
    hipDriverEntryPointQueryResult status = hipDriverEntryPointSuccess;
    void *function = NULL;

    (void)state;
    assert_entry_point(hipGetDriverEntryPoint, "hipMemcpy", hipEnableDefault, "hipMemcpy");
    assert_entry_point(hipGetDriverEntryPoint, "hipMemcpy", hipEnablePerThreadDefaultStream, "hipMemcpy_spt");
    assert_entry_point(hipGetDriverEntryPoint, "hipMalloc", hipEnablePerThreadDefaultStream, "hipMalloc");
    assert_entry_point(hipGetDriverEntryPoint_spt, "hipMemcpy", hipEnableDefault, "hipMemcpy_spt");
    assert_entry_point(hipGetDriverEntryPoint_spt, "hipMemcpy", hipEnableLegacyStream, "hipMemcpy");
    INVALID(hipGetDriverEntryPoint("hipMemcpy", &function, 3, &status));
    INVALID(hipGetDriverEntryPoint("hipNothing", &function, 0, &status));
    assert_int_equal(status, hipDriverEntryPointSymbolNotFound);
}

/* Covers: hipDeviceGetTexture1DLinearMaxWidth */
static void new_facts_of_a_device(void **state)
{
    hipChannelFormatDesc widest = {32, 32, 32, 32, hipChannelFormatKindFloat};
    hipDeviceProp_t properties;
    size_t width = 0;
    int value = -1;

    (void)state;
    OK(hipGetDeviceProperties(&properties, 0));
    OK(hipDeviceGetTexture1DLinearMaxWidth(&width, &widest, 0));
    assert_int_equal(width, properties.maxTexture1DLinear / 16);
    INVALID(hipDeviceGetTexture1DLinearMaxWidth(&width, &(hipChannelFormatDesc){0}, 0));

    OK(hipDeviceGetAttribute(&value, hipDeviceAttributeNumberOfXccs, 0));
    assert_true(value > 0 && properties.multiProcessorCount % value == 0);
    OK(hipDeviceGetAttribute(&value, hipDeviceAttributeMaxAvailableVgprsPerThread, 0));
    if (strncmp(properties.gcnArchName, "gfx90a", 6) == 0 || strncmp(properties.gcnArchName, "gfx1030", 7) == 0)
        assert_int_equal(value, properties.major == 9 ? 512 : 256);
    OK(hipDeviceGetAttribute(&value, hipDeviceAttributePciChipId, 0));
    assert_in_range(value, 1, 0xffff);
    OK(hipDeviceGetAttribute(&value, hipDeviceAttributeHostNumaId, 0));
    assert_in_range(value, 0, 63);
}

#define TEST(name) cmocka_unit_test_setup(name, clear)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(rules_that_changed_in_7),
        TEST(every_kind_of_fill_node_takes_one_struct),
        TEST(two_pointer_attributes_have_32_bits),
        TEST(fills_count_values_in_a_row),
        TEST(a_batch_of_ranges_is_queued_whole_or_not_at_all),
        TEST(a_batch_of_boxes),
        TEST(a_batch_counts_the_elements_of_an_array),
        TEST(a_box_comes_from_the_last_device),
        TEST(streams_have_ids_and_attributes),
        TEST(launches_take_attributes),
        TEST(a_library_gives_kernels_to_launch),
        TEST(shared_memory_is_divided_among_blocks),
        TEST(the_limit_of_scratch_memory_is_set_or_kept),
        TEST(managed_memory_takes_locations),
        TEST(pinned_memory_can_be_uncached),
        TEST(entry_points_follow_the_default_stream),
        TEST(new_facts_of_a_device),
    };
    return cmocka_run_group_tests(tests, prepare, NULL);
}
