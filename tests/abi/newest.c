/*
 * newest BUNDLE [xnack]: what HIP has gained since 7.2.4, the latest release that can be installed to compare with.
 * The expected values are those of HIP's documentation and of its own tests.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <hip/hip_runtime_api.h>
#include <unistd.h>

#include "pretend.h"

#define OK(call) assert_int_equal(call, hipSuccess)
#define INVALID(call) assert_int_equal(call, hipErrorInvalidValue)

#define PAGE ((size_t)4096)
#define BUFFER ((size_t)2 << 20)

static const char *bundle;
static hipLibrary_t library;
static hipKernel_t gather, store;
static hipStream_t stream;
static hipMemLocation gpu = {hipMemLocationTypeDevice, 0}, host = {hipMemLocationTypeHost, 0};

static int attribute(hipDeviceAttribute_t which)
{
    int value = -1;
    OK(hipDeviceGetAttribute(&value, which, 0));
    return value;
}

static int prepare(void **state)
{
    (void)state;
    OK(hipLibraryLoadFromFile(&library, bundle, NULL, NULL, 0, NULL, NULL, 0));
    OK(hipLibraryGetKernel(&gather, library, "gather"));
    OK(hipLibraryGetKernel(&store, library, "store"));
    OK(hipStreamCreate(&stream));
    return 0;
}

/* Covers: hipKernelGetParamInfo hipKernelGetFunction hipLibraryGetGlobal hipLibraryGetManaged */
static void a_kernel_runs_from_what_its_library_tells(void **state)
{
    double *sum;
    int *plain, *managed;
    size_t size = 0, offset = 0;

    (void)state;
    OK(hipHostMalloc((void **)&sum, sizeof(*sum), 0));
    OK(hipLibraryGetGlobal((void **)&plain, &size, library, "plain"));
    assert_int_equal(size, 12);
    OK(hipMemcpy(plain + 1, &(int){20}, sizeof(int), hipMemcpyHostToDevice));
    OK(hipLibraryGetManaged((void **)&managed, &size, library, "shared_with_host"));
    assert_int_equal(size, 4);
    assert_int_equal(*managed, 7);
    assert_int_equal(hipLibraryGetManaged(NULL, &size, library, "plain"), hipErrorNotFound);
    assert_int_equal(hipLibraryGetGlobal(NULL, &size, library, "absent"), hipErrorNotFound);
    assert_int_equal(hipLibraryGetGlobal(NULL, &size, NULL, "plain"), hipErrorInvalidHandle);
    INVALID(hipLibraryGetManaged(NULL, NULL, library, "shared_with_host"));

    /* The offsets are those of a C struct with the same members. */
    const size_t offsets[] = {0, 8, 16, 28}, sizes[] = {1, 8, 12, 2};
    const void *values[] = {&(char){1}, (void *)&sum, (int[]){0, 0, 300}, &(short){4000}};
    char packed[32] = {0};
    for (size_t i = 0; i < 4; i++) {
        OK(hipKernelGetParamInfo(gather, i, &offset, &size));
        assert_int_equal(offset, offsets[i]);
        assert_int_equal(size, sizes[i]);
        memcpy(packed + offset, values[i], size);
    }
    INVALID(hipKernelGetParamInfo(gather, 4, &offset, NULL));

    hipFunction_t function;
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, packed, HIP_LAUNCH_PARAM_BUFFER_SIZE, &(size_t){sizeof(packed)},
                     HIP_LAUNCH_PARAM_END};
    OK(hipKernelGetFunction(&function, gather));
    OK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, stream, NULL, extra));
    OK(hipStreamSynchronize(stream));
    assert_int_equal((int)*sum, 4328);
    assert_int_equal(*managed, 8);
    OK(hipHostFree(sum));
}

/* Covers: hipLibraryGetModule hipModuleEnumerateFunctions */
static void a_library_is_a_module(void **state)
{
    hipModule_t module;
    hipFunction_t functions[3] = {NULL}, by_name;

    (void)state;
    OK(hipLibraryGetModule(&module, library));
    OK(hipModuleEnumerateFunctions(functions, 1, module));
    assert_null(functions[1]);
    OK(hipModuleEnumerateFunctions(functions, 3, module));
    assert_null(functions[2]);
    assert_ptr_not_equal(functions[0], functions[1]);
    OK(hipModuleGetFunction(&by_name, module, "store"));
    assert_true(by_name == functions[0] || by_name == functions[1]);
    assert_int_equal(hipLibraryGetModule(&module, NULL), hipErrorInvalidHandle);
    INVALID(hipModuleEnumerateFunctions(NULL, 1, module));
}

/* Covers: hipKernelGetAttribute hipKernelSetAttribute hipKernelSetAttributeForDevice */
static void a_kernel_keeps_its_attributes(void **state)
{
    const hipFunction_attribute shared = HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
    int most = attribute(hipDeviceAttributeMaxSharedMemoryPerBlock), value = 0;

    (void)state;
    OK(hipKernelSetAttribute(shared, 2048, store, 0));
    OK(hipKernelGetAttribute(&value, shared, store, 0));
    assert_int_equal(value, 2048);
    OK(hipKernelGetAttribute(&value, shared, gather, 0));
    assert_int_equal(value, most);
    OK(hipKernelSetAttributeForDevice(store, hipFuncAttributePreferredSharedMemoryCarveout, 50, 0));
    OK(hipKernelGetAttribute(&value, HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT, store, 0));
    assert_int_equal(value, 50);
    INVALID(hipKernelSetAttribute(shared, most + 1, store, 0));
    INVALID(hipKernelSetAttribute(HIP_FUNC_ATTRIBUTE_NUM_REGS, 1, store, 0));
    assert_int_equal(hipKernelGetAttribute(&value, shared, store, 99), hipErrorInvalidDevice);
    assert_int_equal(hipKernelGetAttribute(&value, shared, NULL, 0), hipErrorInvalidHandle);
}

/* Covers: hipOccupancyMaxPotentialClusterSize hipOccupancyMaxActiveClusters */
static void hints_are_taken_and_clusters_are_refused(void **state)
{
    unsigned *word;
    hipLaunchAttribute attributes[] = {{.id = hipLaunchAttributeClusterDimension, .val.clusterDim = {2, 1, 1}},
                                       {.id = hipLaunchAttributeIgnore},
                                       {.id = hipLaunchAttributePriority}};
    hipLaunchConfig_t launch = {{2, 1, 1}, {1, 1, 1}, .stream = stream, .attrs = attributes, .numAttrs = 3};
    int count = 1;

    (void)state;
    OK(hipHostMalloc((void **)&word, sizeof(*word), 0));
    *word = 0;
    assert_int_equal(hipOccupancyMaxActiveClusters(&count, store, &launch), hipErrorInvalidClusterSize);
    assert_int_equal(hipOccupancyMaxPotentialClusterSize(&count, store, &launch), hipErrorInvalidClusterSize);
    assert_int_equal(count, 0);
    assert_int_equal(hipLaunchKernelExC(&launch, store, (void *[]){(void *)&word}), hipErrorInvalidClusterSize);
    attributes[0].val.clusterDim.x = 1;
    OK(hipLaunchKernelExC(&launch, store, (void *[]){(void *)&word}));
    OK(hipStreamSynchronize(stream));
    assert_int_equal(*word, 41);
    OK(hipHostFree(word));
}

/* Imports the descriptor as another API's memory, and reads its first word. */
static unsigned first_word_of(int descriptor)
{
    hipExternalMemoryHandleDesc whole = {hipExternalMemoryHandleTypeOpaqueFd, {descriptor}, .size = PAGE};
    hipExternalMemory_t memory;
    void *view;
    unsigned word = 0;

    assert_true(fcntl(descriptor, F_GETFD) >= 0);
    OK(hipImportExternalMemory(&memory, &whole));
    OK(hipExternalMemoryGetMappedBuffer(&view, memory, &(hipExternalMemoryBufferDesc){.size = PAGE}));
    OK(hipMemcpy(&word, view, sizeof(word), hipMemcpyDeviceToHost));
    OK(hipFree(view));
    OK(hipDestroyExternalMemory(memory));
    return word;
}

/* Covers: hipMemGetHandleForAddressRange */
static void a_dmabuf_starts_at_its_range(void **state)
{
    const hipMemRangeHandleType dmabuf = hipMemRangeHandleTypeDmaBufFd;
    char *memory;
    int descriptor = -1;

    (void)state;
    OK(hipMalloc((void **)&memory, BUFFER));
    OK(hipMemcpy(memory, &(unsigned){1234}, 4, hipMemcpyHostToDevice));
    INVALID(hipMemGetHandleForAddressRange(&descriptor, memory, BUFFER + 1, dmabuf, 0));
    INVALID(hipMemGetHandleForAddressRange(&descriptor, memory, 0, dmabuf, 0));
    INVALID(hipMemGetHandleForAddressRange(&descriptor, memory, BUFFER, dmabuf, 2));
    INVALID(hipMemGetHandleForAddressRange(&descriptor, &descriptor, 4, dmabuf, 0));
    assert_int_equal(hipMemGetHandleForAddressRange(&descriptor, memory + PAGE, PAGE, dmabuf, 0), hipErrorNotSupported);
    assert_int_equal(descriptor, -1);
    if (attribute(hipDeviceAttributeDmaBufSupported)) {
        OK(hipMemGetHandleForAddressRange(&descriptor, memory, BUFFER, dmabuf, hipMemRangeFlagDmaBufMappingTypePcie));
        assert_int_equal(first_word_of(descriptor), 1234);
    } else {
        assert_null(dlsym(RTLD_DEFAULT, "hsa_amd_portable_export_dmabuf"));
        assert_int_equal(hipMemGetHandleForAddressRange(&descriptor, memory, BUFFER, dmabuf, 0), hipErrorNotSupported);
    }
    OK(hipFree(memory));
}

static void mapped_memory_has_a_dmabuf(void **state)
{
    hipMemAllocationProp properties = {.type = hipMemAllocationTypePinned, .location = gpu};
    hipMemGenericAllocationHandle_t physical;
    void *address;
    int descriptor = -1;

    (void)state;
    if (!attribute(hipDeviceAttributeGPUDirectRDMAWithHipVMMSupported))
        skip();
    OK(hipMemCreate(&physical, BUFFER, &properties, 0));
    OK(hipMemAddressReserve(&address, BUFFER, 0, NULL, 0));
    INVALID(hipMemGetHandleForAddressRange(&descriptor, address, BUFFER, hipMemRangeHandleTypeDmaBufFd, 0));
    OK(hipMemMap(address, BUFFER, 0, physical, 0));
    OK(hipMemSetAccess(address, BUFFER, &(hipMemAccessDesc){gpu, hipMemAccessFlagsProtReadWrite}, 1));
    OK(hipMemcpy(address, &(unsigned){5678}, 4, hipMemcpyHostToDevice));
    OK(hipMemGetHandleForAddressRange(&descriptor, address, BUFFER, hipMemRangeHandleTypeDmaBufFd, 0));
    assert_int_equal(first_word_of(descriptor), 5678);
    OK(hipMemUnmap(address, BUFFER));
    OK(hipMemRelease(physical));
    OK(hipMemAddressFree(address, BUFFER));
}

/* Covers: hipDeviceFlushGPUDirectRDMAWrites */
static void remote_writes_are_flushed_through_the_register(void **state)
{
    const hipFlushGPUDirectRDMAWritesTarget here = hipFlushGPUDirectRDMAWritesTargetCurrentDevice;
    hipDeviceProp_t properties;

    (void)state;
    OK(hipGetDeviceProperties(&properties, 0));
    bool offered = attribute(hipDeviceAttributeGPUDirectRDMAFlushWritesOptions) & hipFlushGPUDirectRDMAWritesOptionHost;
    assert_int_equal(offered, properties.hdpMemFlushCntl != NULL);
    assert_true(offered || !attribute(hipDeviceAttributeGPUDirectRDMASupported));
    assert_int_equal(hipDeviceFlushGPUDirectRDMAWrites(here, hipFlushGPUDirectRDMAWritesToAllDevices),
                     offered ? hipSuccess : hipErrorNotSupported);
    INVALID(hipDeviceFlushGPUDirectRDMAWrites(here, (hipFlushGPUDirectRDMAWritesScope)99));
}

static void pause_briefly(void *unused)
{
    (void)unused;
    usleep(20000);
}

static void a_batch_of_copies_takes_attributes(void **state)
{
    hipMemcpyAttributes attributes[] = {
        {.srcAccessOrder = hipMemcpySrcAccessOrderStream, .flags = hipMemcpyFlagExtPreferCE},
        {.srcAccessOrder = hipMemcpySrcAccessOrderDuringApiCall}};
    int *pinned, *device, found[2];
    size_t sizes[] = {4, 4}, starts[] = {0, 1}, failed = 0;

    (void)state;
    OK(hipHostMalloc((void **)&pinned, 8, 0));
    OK(hipMalloc((void **)&device, 8));
    void *to[] = {device, device + 1}, *from[] = {pinned, pinned + 1};
    pinned[0] = 1;
    pinned[1] = 2;
    /* The stream is late, so a source that was not read during the call would be read after it has changed. */
    OK(hipLaunchHostFunc(stream, pause_briefly, NULL));
    OK(hipMemcpyBatchAsync(to, from, sizes, 2, attributes, starts, 2, NULL, stream));
    pinned[1] = -1;
    OK(hipMemcpy(found, device, 8, hipMemcpyDeviceToHost));
    assert_memory_equal(found, ((int[]){1, 2}), 8);

    INVALID(hipMemcpyBatchAsync(to, from, sizes, 1, attributes, starts, 2, &failed, stream));
    attributes[1].flags = hipMemcpyFlagExtOpSwap;
    assert_int_equal(hipMemcpyBatchAsync(to, from, sizes, 2, attributes, starts, 2, &failed, stream),
                     hipErrorNotSupported);
    assert_int_equal(failed, SIZE_MAX);
    OK(hipFree(device));
    OK(hipHostFree(pinned));
}

static int last_prefetch(const void *memory)
{
    int place = 99;
    OK(hipMemRangeGetAttribute(&place, sizeof(place), hipMemRangeAttributeLastPrefetchLocation, memory, PAGE));
    return place;
}

/* Covers: hipMemPrefetchBatchAsync hipMemDiscardAndPrefetchBatchAsync hipDrvMemDiscardAndPrefetchBatchAsync */
static void a_batch_is_prefetched_whole_or_not_at_all(void **state)
{
    char *memory;

    (void)state;
    OK(hipMallocManaged((void **)&memory, 3 * PAGE, hipMemAttachGlobal));
    void *pages[] = {memory, memory + PAGE, memory + 2 * PAGE};
    size_t sizes[] = {PAGE, PAGE, PAGE}, starts[] = {0, 2};
    hipMemLocation places[] = {gpu, host};

    INVALID(hipMemPrefetchBatchAsync(pages, (size_t[]){PAGE, PAGE, PAGE + 1}, 3, places, starts, 2, 0, stream));
    INVALID(hipMemPrefetchBatchAsync(pages, sizes, 3, places, (size_t[]){1, 2}, 2, 0, stream));
    INVALID(hipMemPrefetchBatchAsync(pages, sizes, 3, places, (size_t[]){0, 3}, 2, 0, stream));
    INVALID(hipMemPrefetchBatchAsync(pages, sizes, 3, places, starts, 2, 1, stream));
    INVALID(hipMemPrefetchBatchAsync(pages, sizes, 3, places, starts, 2, 0, NULL));
    assert_int_equal(last_prefetch(memory), hipInvalidDeviceId);

    OK(hipMemPrefetchBatchAsync(pages, sizes, 3, places, starts, 2, 0, stream));
    assert_int_equal(last_prefetch(pages[1]), 0);
    assert_int_equal(last_prefetch(pages[2]), hipCpuDeviceId);
    OK(hipMemDiscardAndPrefetchBatchAsync(pages, sizes, 3, &host, starts, 1, 0, stream));
    assert_int_equal(last_prefetch(pages[0]), hipCpuDeviceId);
    OK(hipDrvMemDiscardAndPrefetchBatchAsync(pages, sizes, 3, &gpu, starts, 1, 0, stream));
    assert_int_equal(last_prefetch(pages[2]), 0);
    OK(hipFree(memory));
}

/* Covers: hipMemDiscardBatchAsync hipDrvMemDiscardBatchAsync */
static void discarding_keeps_to_its_range_and_to_the_stream(void **state)
{
    unsigned char *memory;

    (void)state;
    OK(hipMallocManaged((void **)&memory, 4 * PAGE, hipMemAttachGlobal));
    void *range = memory + 100;
    size_t size = 3 * PAGE;
    OK(hipMemsetAsync(memory, 0xdd, 4 * PAGE, stream));
    OK(hipMemDiscardBatchAsync(&range, &size, 1, 0, stream));
    OK(hipMemsetAsync(memory + 2 * PAGE, 0x22, 1, stream));
    OK(hipStreamSynchronize(stream));
    assert_int_equal(memory[99], 0xdd);
    assert_int_equal(memory[100 + size], 0xdd);
    assert_int_equal(memory[2 * PAGE], 0x22);
    if (pretend.xnack) /* Linux gives a dropped page back as zeros. */
        assert_int_equal(memory[PAGE], 0);
    OK(hipDrvMemDiscardBatchAsync(&range, &(size_t){1}, 1, 0, stream));
    INVALID(hipDrvMemDiscardBatchAsync(&range, &(size_t){4 * PAGE}, 1, 0, stream));
    INVALID(hipMemDiscardBatchAsync(&range, &size, 0, 0, stream));
    OK(hipFree(memory));
}

static void pageable_memory_takes_advice_where_gpus_reach_it(void **state)
{
    hipError_t expected = attribute(hipDeviceAttributePageableMemoryAccess) ? hipSuccess : hipErrorInvalidValue;
    char *memory = aligned_alloc(PAGE, PAGE);

    (void)state;
    assert_true(expected == hipSuccess || !pretend.xnack);
    assert_int_equal(hipMemAdvise(memory, PAGE, hipMemAdviseSetReadMostly, 0), expected);
    assert_int_equal(hipMemPrefetchAsync(memory, PAGE, 0, stream), expected);
    OK(hipStreamSynchronize(stream));
    free(memory);
}

static uint64_t used_in(hipMemPool_t pool)
{
    uint64_t bytes = 1;
    OK(hipMemPoolGetAttribute(pool, hipMemPoolAttrUsedMemCurrent, &bytes));
    return bytes;
}

/* Covers: hipMemGetDefaultMemPool hipMemGetMemPool hipMemSetMemPool */
static void each_type_of_memory_has_a_current_pool(void **state)
{
    (void)state;
    for (hipMemAllocationType type = hipMemAllocationTypePinned; type <= hipMemAllocationTypeManaged; type++) {
        hipMemPool_t by_default, own, current, pinned;
        hipPointerAttribute_t about;
        void *memory, *more;

        OK(hipMemGetDefaultMemPool(&by_default, &gpu, type));
        INVALID(hipMemPoolDestroy(by_default));
        OK(hipMemPoolCreate(&own, &(hipMemPoolProps){.allocType = type, .location = gpu, .maxSize = BUFFER}));
        INVALID(hipMemSetMemPool(&gpu, hipMemAllocationTypePinned + hipMemAllocationTypeManaged - type, own));
        OK(hipMemSetMemPool(&gpu, type, own));
        OK(hipMemGetMemPool(&current, &gpu, type));
        assert_ptr_equal(current, own);
        OK(hipDeviceGetMemPool(&pinned, 0));
        assert_int_equal(pinned == own, type == hipMemAllocationTypePinned);

        OK(hipMallocFromPoolAsync(&memory, PAGE, own, stream));
        OK(hipPointerGetAttributes(&about, memory));
        assert_int_equal(about.isManaged, type == hipMemAllocationTypeManaged);
        assert_int_equal(hipMallocFromPoolAsync(&more, 2 * BUFFER, own, stream), hipErrorOutOfMemory);
        assert_int_equal(used_in(own), PAGE);
        OK(hipFreeAsync(memory, stream));
        OK(hipStreamSynchronize(stream));
        assert_int_equal(used_in(own), 0);

        OK(hipMemPoolDestroy(own));
        OK(hipMemGetMemPool(&current, &gpu, type));
        assert_ptr_equal(current, by_default);
        INVALID(hipMemGetMemPool(&current, &host, type));
    }
}

/* Covers: hipMipmappedArrayGetMemoryRequirements */
static void a_mipmap_needs_all_of_its_levels(void **state)
{
    hipChannelFormatDesc four_bytes = {32, 0, 0, 0, hipChannelFormatKindFloat};
    hipArrayMemoryRequirements needs;
    hipMipmappedArray_t mipmap;

    (void)state;
    if (!attribute(hipDeviceAttributeImageSupport))
        skip();
    /* Rows of 256 bytes or more have no padding. */
    OK(hipMallocMipmappedArray(&mipmap, &four_bytes, make_hipExtent(256, 64, 0), 3, 0));
    OK(hipMipmappedArrayGetMemoryRequirements(&needs, mipmap, 0));
    assert_int_equal(needs.size, 4 * (256 * 64 + 128 * 32 + 64 * 16));
    assert_int_equal(needs.alignment, attribute(hipDeviceAttributeTextureAlignment));
    OK(hipFreeMipmappedArray(mipmap));
    assert_int_equal(hipMipmappedArrayGetMemoryRequirements(&needs, mipmap, 0), hipErrorInvalidHandle);
}

/* Covers: hipInitDevice */
static void a_device_is_readied_without_becoming_current(void **state)
{
    int count = 0, current = -1;
    unsigned flags = 0;

    (void)state;
    OK(hipGetDeviceCount(&count));
    OK(hipInitDevice(count - 1, hipDeviceScheduleBlockingSync, hipInitDeviceFlagsAreValid));
    OK(hipInitDevice(count - 1, hipDeviceScheduleSpin, 0));
    OK(hipGetDevice(&current));
    assert_int_equal(current, 0);
    OK(hipDevicePrimaryCtxGetState(count - 1, &flags, &(int){0}));
    assert_int_equal(flags & hipDeviceScheduleMask, hipDeviceScheduleBlockingSync);
    INVALID(hipInitDevice(0, hipDeviceScheduleMask, hipInitDeviceFlagsAreValid));
    INVALID(hipInitDevice(0, 0, 2));
    assert_int_equal(hipInitDevice(count, 0, 0), hipErrorInvalidDevice);
}

/* Covers: hipGetProcAddress_spt */
static void the_flags_choose_a_twin(void **state)
{
    __typeof__(hipGetProcAddress) *twin;
    void *found;

    (void)state;
    OK(hipGetProcAddress("hipGetProcAddress", (void **)&twin, 700, HIP_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM,
                         NULL));
    OK(twin("hipMemcpy", &found, 700, HIP_GET_PROC_ADDRESS_DEFAULT, NULL));
    assert_ptr_equal(found, dlsym(RTLD_DEFAULT, "hipMemcpy_spt"));
    OK(twin("hipMemcpy", &found, 700, HIP_GET_PROC_ADDRESS_LEGACY_STREAM, NULL));
    assert_ptr_equal(found, dlsym(RTLD_DEFAULT, "hipMemcpy"));
    OK(twin("hipGetDeviceProperties", &found, 700, HIP_GET_PROC_ADDRESS_DEFAULT, NULL));
    assert_ptr_equal(found, dlsym(RTLD_DEFAULT, "hipGetDevicePropertiesR0600"));
    INVALID(twin("hipMemcpy", &found, 700, 3, NULL));
}

static struct failure {
    uint32_t version, code;
    const char *name, *text;
} last_failure;

/* Covers: __hipOnError */
void __hipOnError(const void *details);
void __hipOnError(const void *details)
{
    last_failure = *(const struct failure *)details;
}

static void a_debugger_is_shown_each_failure(void **state)
{
    (void)state;
    assert_int_equal(hipSetDevice(-1), hipErrorInvalidDevice);
    OK(hipSetDevice(0));
    assert_int_equal(last_failure.version, 1);
    assert_int_equal(last_failure.code, hipErrorInvalidDevice);
    assert_string_equal(last_failure.name, "hipErrorInvalidDevice");
    assert_string_equal(last_failure.text, hipGetErrorString(hipErrorInvalidDevice));
}

int main(int count, char **arguments)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_kernel_runs_from_what_its_library_tells),
        cmocka_unit_test(a_library_is_a_module),
        cmocka_unit_test(a_kernel_keeps_its_attributes),
        cmocka_unit_test(hints_are_taken_and_clusters_are_refused),
        cmocka_unit_test(a_dmabuf_starts_at_its_range),
        cmocka_unit_test(mapped_memory_has_a_dmabuf),
        cmocka_unit_test(remote_writes_are_flushed_through_the_register),
        cmocka_unit_test(a_batch_of_copies_takes_attributes),
        cmocka_unit_test(a_batch_is_prefetched_whole_or_not_at_all),
        cmocka_unit_test(discarding_keeps_to_its_range_and_to_the_stream),
        cmocka_unit_test(pageable_memory_takes_advice_where_gpus_reach_it),
        cmocka_unit_test(each_type_of_memory_has_a_current_pool),
        cmocka_unit_test(a_mipmap_needs_all_of_its_levels),
        cmocka_unit_test(a_device_is_readied_without_becoming_current),
        cmocka_unit_test(the_flags_choose_a_twin),
        cmocka_unit_test(a_debugger_is_shown_each_failure),
    };
    bundle = arguments[1];
    pretend.xnack = count > 2;
    return cmocka_run_group_tests(tests, prepare, NULL);
}
