/* The overloads and macros of the headers do what they stand for. Built as C and as C++. The C is built for the
 * per-thread stream. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <unistd.h>

#include "hip/hip_hcc.h"
#include "hip/hip_runtime.h"

LIBHIP_BEGIN_DECLS
#include <cmocka.h>
LIBHIP_END_DECLS

#define OK(call) assert_int_equal(call, hipSuccess)

static void cache_config_takes_one_argument_or_two(void **state)
{
    hipFuncCache_t config = hipFuncCachePreferNone;

    (void)state;
    OK(hipFuncSetCacheConfig(hipFuncCachePreferL1));
    OK(hipDeviceGetCacheConfig(&config));
    assert_int_equal(config, hipFuncCachePreferL1);
    assert_int_equal(hipFuncSetCacheConfig(NULL, hipFuncCachePreferL1), hipErrorInvalidDeviceFunction);
}

static void a_pci_bus_is_a_number_or_a_string(void **state)
{
    char address[16];
    int bus = -1, device = -1;

    (void)state;
    OK(hipDeviceGetAttribute(&bus, hipDeviceAttributePciBusId, 0));
    OK(hipDeviceGetByPCIBusId(&device, &bus));
    assert_int_equal(device, 0);

    device = -1;
    OK(hipDeviceGetPCIBusId(address, sizeof(address), 0));
    OK(hipDeviceGetByPCIBusId(&device, address));
    assert_int_equal(device, 0);

    bus = 256;
    (void)hipGetLastError();
    assert_int_equal(hipDeviceGetByPCIBusId(&device, &bus), hipErrorInvalidValue);
    assert_int_equal(hipGetLastError(), hipErrorInvalidValue);
    assert_int_equal(hipDeviceGetByPCIBusId(&device, NULL), hipErrorInvalidValue);
}

static void a_contexts_version_is_signed_or_unsigned(void **state)
{
    int old_form = 0;
    unsigned new_form = 0;
    hipCtx_t context;

    (void)state;
    OK(hipDevicePrimaryCtxRetain(&context, 0));
    OK(hipCtxGetApiVersion(context, &old_form));
    OK(hipCtxGetApiVersion(context, &new_form));
    assert_true(new_form > 0 && (unsigned)old_form == new_form);
    assert_int_equal(hipCtxGetApiVersion(context, NULL), hipErrorInvalidValue);
}

/* The two structs order their members differently, and these initializers go by position. */
static void a_driver_style_fill_takes_either_struct(void **state)
{
    unsigned *words;
    hipGraph_t graph;
    hipGraphNode_t first, second;
    hipGraphExec_t executable;

    (void)state;
    OK(hipHostMalloc((void **)&words, 4 * sizeof(*words), 0));
    HIP_MEMSET_NODE_PARAMS old_form = {words, 8, 6, 4, 1, 2};
    hipMemsetParams new_form = {words + 1, 4, 2, 8, 7, 1};
    OK(hipGraphCreate(&graph, 0));
    OK(hipDrvGraphAddMemsetNode(&first, graph, NULL, 0, &old_form, NULL));
    OK(hipDrvGraphAddMemsetNode(&second, graph, NULL, 0, &new_form, NULL));
    assert_int_equal(hipDrvGraphAddMemsetNode(&second, graph, NULL, 0, NULL, NULL), hipErrorInvalidValue);
    OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
    for (unsigned added = 0; added <= 10; added += 10) {
        OK(hipGraphLaunch(executable, NULL));
        OK(hipDeviceSynchronize());
        for (unsigned i = 0; i < 4; i++)
            assert_int_equal(words[i], 6 + i % 2 + added);
        old_form.value = 16;
        new_form.value = 17;
        OK(hipDrvGraphExecMemsetNodeSetParams(executable, first, &old_form, NULL));
        OK(hipDrvGraphExecMemsetNodeSetParams(executable, second, &new_form, NULL));
    }
}

static void hold(void *released)
{
    while (!__atomic_load_n((int *)released, __ATOMIC_ACQUIRE))
        usleep(1000);
}

/* The null stream waits for a blocking stream, and the per-thread stream does not. */
static void the_default_stream_is_the_one_asked_for(void **state)
{
    hipStream_t other;
    void *memory;
    int released = 0, word = 0;

    (void)state;
    OK(hipMalloc(&memory, sizeof(word)));
    OK(hipStreamCreate(&other));
    OK(hipLaunchHostFunc(other, hold, &released));
    OK(hipMemsetAsync(memory, 1, sizeof(word), NULL));
#ifdef HIP_API_PER_THREAD_DEFAULT_STREAM
    OK(hipMemcpy(&word, memory, sizeof(word), hipMemcpyDeviceToHost));
    OK(hipStreamQuery(NULL));
    __atomic_store_n(&released, 1, __ATOMIC_RELEASE);
#else
    (void)hipGetLastError();
    assert_int_equal(hipStreamQuery(NULL), hipErrorNotReady);
    OK(hipGetLastError());
    __atomic_store_n(&released, 1, __ATOMIC_RELEASE);
    OK(hipMemcpy(&word, memory, sizeof(word), hipMemcpyDeviceToHost));
#endif
    assert_int_equal(word, 0x01010101);
    OK(hipStreamSynchronize(other));
    OK(hipStreamDestroy(other));
    OK(hipFree(memory));
}

#ifdef __cplusplus
static void types_give_formats_and_symbols(void **state)
{
    texture<uchar2, hipTextureType2D, hipReadModeNormalizedFloat> reference;
    hipChannelFormatDesc single = hipCreateChannelDesc<float>(), four = hipCreateChannelDesc<short4>();
    const char *name = "table", *device_pointer = nullptr;
    int table[4];

    (void)state;
    assert_true(single.x == 32 && single.y == 0 && single.f == hipChannelFormatKindFloat);
    assert_true(four.x == 16 && four.w == 16 && four.f == hipChannelFormatKindSigned);
    assert_true(reference.channelDesc.y == 8 && reference.channelDesc.z == 0);
    assert_true(reference.readMode == hipReadModeNormalizedFloat && reference.addressMode[2] == hipAddressModeClamp);
    assert_int_equal(hipCreateChannelDesc<double>().f, hipChannelFormatKindNone);

    assert_ptr_equal(libhip::symbol_key(table), table);
    assert_ptr_equal(libhip::symbol_key(name), name);
    assert_ptr_equal(libhip::symbol_key(device_pointer), &device_pointer);
    assert_string_equal(static_cast<const char *>(libhip::symbol_key("table")), "table");
}

static void the_classes_of_2016_hold_the_hsa_objects(void **state)
{
    hc::accelerator accelerator;
    hc::accelerator_view *view = nullptr;
    hsa_queue_s *queue = nullptr;
    uint64_t agent = 0;

    (void)state;
    OK(hipHccGetAccelerator(0, &accelerator));
    OK(hipHccGetAccelerator(0, reinterpret_cast<hsa_agent_s *>(&agent)));
    assert_int_equal(*static_cast<uint64_t *>(accelerator.get_hsa_agent()), agent);
    OK(hipHccGetAcceleratorView(nullptr, &view));
    OK(hipHccGetAcceleratorView(nullptr, &queue));
    assert_ptr_equal(view->get_hsa_queue(), queue);
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cache_config_takes_one_argument_or_two),
        cmocka_unit_test(a_pci_bus_is_a_number_or_a_string),
        cmocka_unit_test(a_contexts_version_is_signed_or_unsigned),
        cmocka_unit_test(a_driver_style_fill_takes_either_struct),
        cmocka_unit_test(the_default_stream_is_the_one_asked_for),
#ifdef __cplusplus
        cmocka_unit_test(types_give_formats_and_symbols),
        cmocka_unit_test(the_classes_of_2016_hold_the_hsa_objects),
#endif
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
