/* Contexts: the stack that each thread has, their settings, and each device's primary context. */
#include "kernels.h"
#include "suite.h"

static hipCtx_t current_context(void)
{
    hipCtx_t context = (hipCtx_t)&context;
    OK(hipCtxGetCurrent(&context));
    return context;
}

static hipCtx_t new_context(unsigned flags, hipDevice_t device)
{
    hipCtx_t context = NULL;
    OK(hipCtxCreate(&context, flags, device));
    REQUIRE(context != NULL);
    return context;
}

static hipCtx_t popped_context(void)
{
    hipCtx_t context = NULL;
    OK(hipCtxPopCurrent(&context));
    return context;
}

static void check_work_runs(void)
{
    uint32_t *word = NULL;
    OK(hipMalloc((void **)&word, sizeof(*word)));
    OK(launch_fill(NULL, word, 14, 1));
    CHECK_EQUAL(device_word(word), 14);
    OK(hipFree(word));
}

CASE(new_context_is_current_until_destroyed, "hipCtxCreate hipCtxGetCurrent hipCtxGetDevice hipCtxDestroy", ANYWHERE)
{
    hipDevice_t device = -1;
    OK(hipSetDevice(0));
    hipCtx_t primary = current_context();
    hipCtx_t context = new_context(0, 0);
    CHECK(context != primary);
    CHECK(current_context() == context);
    OK(hipCtxGetDevice(&device));
    CHECK_EQUAL(device, 0);
    check_work_runs();
    OK(hipCtxDestroy(context));
    CHECK(current_context() == primary);
    check_work_runs();
}

CASE(contexts_stack_up, "hipCtxPushCurrent hipCtxPopCurrent hipCtxSetCurrent", ANYWHERE)
{
    hipCtx_t first = new_context(0, 0);
    hipCtx_t second = new_context(0, 0);
    CHECK(first != second);
    OK(hipCtxPushCurrent(first));
    CHECK(current_context() == first);
    CHECK(popped_context() == first);
    CHECK(current_context() == second);

    /* Setting replaces the top, and setting NULL pops it. */
    OK(hipCtxPushCurrent(second));
    OK(hipCtxSetCurrent(first));
    CHECK(popped_context() == first);
    CHECK(current_context() == second);
    OK(hipCtxSetCurrent(NULL));
    CHECK(popped_context() == first);
    OK(hipCtxDestroy(first));
    OK(hipCtxDestroy(second));
}

static void borrow_context(int index, void *context)
{
    (void)index;
    CHECK(current_context() != context);
    OK(hipCtxPushCurrent(context));
    CHECK(current_context() == context);
    check_work_runs();
    CHECK(popped_context() == context);
}

CASE(context_stack_is_per_thread, "hipCtxPushCurrent hipCtxPopCurrent hipCtxGetCurrent", ANYWHERE)
{
    hipCtx_t context = new_context(0, 0);
    run_threads(borrow_context, 2, context);
    CHECK(current_context() == context);
    OK(hipCtxDestroy(context));
}

CASE(context_arguments_are_checked,
     "hipCtxCreate hipCtxDestroy hipCtxPushCurrent hipCtxPopCurrent hipCtxGetCurrent hipCtxGetDevice", ANYWHERE)
{
    hipCtx_t context = NULL;
    int count = 0;
    OK(hipInit(0));
    (void)hipCtxPopCurrent(&context); /* a new thread may start with the primary context */
    FAILS(hipCtxPopCurrent(&context), hipErrorInvalidContext);
    OK(hipGetDeviceCount(&count));
    FAILS_EITHER(hipCtxCreate(&context, 0, count), hipErrorInvalidDevice, hipErrorInvalidValue);
    FAILS(hipCtxCreate(&context, 1U << 20, 0), hipErrorInvalidValue);
    FAILS_EITHER(hipCtxDestroy(NULL), hipErrorInvalidValue, hipErrorInvalidContext);
    FAILS_EITHER(hipCtxPushCurrent(NULL), hipErrorInvalidValue, hipErrorInvalidContext);
}

CASE(context_outputs_are_checked, "hipCtxCreate hipCtxGetCurrent hipCtxGetDevice", ANYWHERE)
{
    OK(hipSetDevice(0));
    FAILS(hipCtxGetDevice(NULL), hipErrorInvalidValue);
    FAILS(hipCtxGetCurrent(NULL), hipErrorInvalidValue);
    FAILS(hipCtxCreate(NULL, 0, 0), hipErrorInvalidValue);
}

CASE(destroyed_context_is_refused, "hipCtxDestroy hipCtxPushCurrent hipCtxSetCurrent", LIBHIP_ONLY)
{
    hipCtx_t context = new_context(0, 0);
    OK(hipCtxDestroy(context));
    FAILS_EITHER(hipCtxPushCurrent(context), hipErrorInvalidContext, hipErrorContextIsDestroyed);
    FAILS_EITHER(hipCtxSetCurrent(context), hipErrorInvalidContext, hipErrorContextIsDestroyed);
    FAILS_EITHER(hipCtxDestroy(context), hipErrorInvalidContext, hipErrorContextIsDestroyed);
    check_work_runs();
}

CASE(context_keeps_its_flags, "hipCtxCreate hipCtxGetFlags", ANYWHERE)
{
    unsigned flags = 0;
    hipCtx_t yielding = new_context(hipDeviceScheduleYield, 0);
    hipCtx_t blocking = new_context(hipDeviceScheduleBlockingSync, 0);
    SUCCEEDS(hipCtxGetFlags(&flags));
    CHECK_EQUAL(flags & hipDeviceScheduleMask, hipDeviceScheduleBlockingSync);
    OK(hipCtxDestroy(blocking));
    SUCCEEDS(hipCtxGetFlags(&flags));
    CHECK_EQUAL(flags & hipDeviceScheduleMask, hipDeviceScheduleYield);
    FAILS(hipCtxGetFlags(NULL), hipErrorInvalidValue);
    OK(hipCtxDestroy(yielding));
}

CASE(context_has_an_api_version, "hipCtxGetApiVersion", ANYWHERE)
{
    unsigned version = 0;
    OK(hipSetDevice(0));
    /* Through void, since the type of the version has been both int and unsigned. */
    OK(hipCtxGetApiVersion(current_context(), (void *)&version));
    CHECK(version > 0);
    FAILS(hipCtxGetApiVersion(current_context(), NULL), hipErrorInvalidValue);
}

CASE(context_keeps_its_cache_config, "hipCtxSetCacheConfig hipCtxGetCacheConfig", ANYWHERE)
{
    hipFuncCache_t config = hipFuncCachePreferNone;
    OK(hipSetDevice(0));
    OK(hipCtxSetCacheConfig(hipFuncCachePreferL1));
    OK(hipCtxGetCacheConfig(&config));
    CHECK_EQUAL(config, hipFuncCachePreferL1);
    OK(hipDeviceGetCacheConfig(&config));
    CHECK_EQUAL(config, hipFuncCachePreferL1);
    OK(hipCtxSetCacheConfig(hipFuncCachePreferNone));
    FAILS(hipCtxSetCacheConfig((hipFuncCache_t)99), hipErrorInvalidValue);
    FAILS(hipCtxGetCacheConfig(NULL), hipErrorInvalidValue);
}

CASE(context_keeps_its_shared_memory_config, "hipCtxSetSharedMemConfig hipCtxGetSharedMemConfig", ANYWHERE)
{
    hipSharedMemConfig config = hipSharedMemBankSizeDefault;
    OK(hipSetDevice(0));
    OK(hipCtxSetSharedMemConfig(hipSharedMemBankSizeEightByte));
    OK(hipCtxGetSharedMemConfig(&config));
    CHECK_EQUAL(config, hipSharedMemBankSizeEightByte);
    OK(hipCtxSetSharedMemConfig(hipSharedMemBankSizeFourByte));
    OK(hipCtxGetSharedMemConfig(&config));
    CHECK_EQUAL(config, hipSharedMemBankSizeFourByte);
    FAILS(hipCtxSetSharedMemConfig((hipSharedMemConfig)99), hipErrorInvalidValue);
    FAILS(hipCtxGetSharedMemConfig(NULL), hipErrorInvalidValue);
}

CASE(context_synchronize_waits_for_its_streams, "hipCtxSynchronize", ANYWHERE)
{
    struct gate *gate = gate_shut(new_stream(hipStreamNonBlocking));
    gate_open_soon(gate);
    OK(hipCtxSynchronize());
    CHECK(gate_is_open(gate));
}

CASE(context_chooses_the_device, "hipCtxCreate hipCtxGetDevice hipCtxPopCurrent hipGetDevice", TWO_GPUS)
{
    int device = -1;
    hipPointerAttribute_t attributes;
    void *memory = NULL;
    OK(hipSetDevice(0));
    hipCtx_t context = new_context(0, 1);
    OK(hipCtxGetDevice(&device));
    CHECK_EQUAL(device, 1);
    OK(hipMalloc(&memory, 64));
    OK(hipPointerGetAttributes(&attributes, memory));
    CHECK_EQUAL(attributes.device, 1);
    OK(hipFree(memory));
    CHECK(popped_context() == context);
    OK(hipGetDevice(&device));
    CHECK_EQUAL(device, 0);
    OK(hipCtxSetCurrent(context));
    OK(hipGetDevice(&device));
    CHECK_EQUAL(device, 1);
    OK(hipCtxDestroy(context));
}

CASE(primary_context_is_the_one_that_set_device_binds, "hipDevicePrimaryCtxRetain hipDevicePrimaryCtxRelease", ANYWHERE)
{
    hipCtx_t first = NULL;
    hipCtx_t second = NULL;
    uint32_t *word = device_copy_of(&(uint32_t){15}, sizeof(uint32_t));
    OK(hipDevicePrimaryCtxRetain(&first, 0));
    OK(hipDevicePrimaryCtxRetain(&second, 0));
    OK(hipSetDevice(0));
    CHECK(first != NULL && first == second && first == current_context());
    OK(hipDevicePrimaryCtxRelease(0));
    OK(hipDevicePrimaryCtxRelease(0));
    CHECK_EQUAL(device_word(word), 15);
    FAILS(hipDevicePrimaryCtxRetain(&first, -1), hipErrorInvalidDevice);
    FAILS(hipDevicePrimaryCtxRelease(-1), hipErrorInvalidDevice);
}

CASE(primary_context_has_flags_and_a_life,
     "hipDevicePrimaryCtxGetState hipDevicePrimaryCtxSetFlags hipDevicePrimaryCtxReset", ALONE)
{
    hipCtx_t primary = NULL;
    hipDeviceptr_t base = 0;
    void *memory = NULL;
    size_t size = 0;
    unsigned flags = 0;
    int active = -1;
    OK(hipInit(0));
    SUCCEEDS(hipDevicePrimaryCtxSetFlags(0, hipDeviceScheduleYield));
    OK(hipDevicePrimaryCtxGetState(0, &flags, &active));
    CHECK_EQUAL(active, 0);
    CHECK_EQUAL(flags & hipDeviceScheduleMask, hipDeviceScheduleYield);

    OK(hipDevicePrimaryCtxRetain(&primary, 0));
    OK(hipDevicePrimaryCtxGetState(0, &flags, &active));
    CHECK_EQUAL(active, 1);
    OK(hipCtxPushCurrent(primary));
    OK(hipMalloc(&memory, 64));
    OK(hipDevicePrimaryCtxReset(0));
    REFUSED(hipMemGetAddressRange(&base, &size, (hipDeviceptr_t)memory));
    FAILS(hipDevicePrimaryCtxGetState(-1, &flags, &active), hipErrorInvalidDevice);
    FAILS(hipDevicePrimaryCtxSetFlags(-1, 0), hipErrorInvalidDevice);
    FAILS(hipDevicePrimaryCtxReset(-1), hipErrorInvalidDevice);
}
