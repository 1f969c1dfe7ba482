/* Grids whose blocks wait for each other, and streams that wait for a word or write one. */
#include "kernels.h"
#include "suite.h"

enum {
    BLOCKS = 3
};

static void unload(void *module)
{
    (void)hipModuleUnload(module);
}

static hipFunction_t pass_on(void)
{
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    if (!device_attribute(hipDeviceAttributeCooperativeLaunch))
        case_skip("the device runs no cooperative grids");
    OK(hipModuleLoad(&module, built_file_path("features.bundle")));
    at_case_end(unload, module);
    OK(hipModuleGetFunction(&function, module, "pass_on"));
    return function;
}

static void check_passed_on(const uint32_t *words)
{
    CHECK_DEVICE_BYTES(words + BLOCKS, ((const uint32_t[]){101, 102, 100}), BLOCKS * sizeof(uint32_t));
}

CASE(blocks_of_a_cooperative_grid_wait_for_each_other, "hipModuleLaunchCooperativeKernel", ANYWHERE)
{
    hipFunction_t function = pass_on();
    hipStream_t stream = new_stream(hipStreamDefault);
    uint32_t *words = device_buffer(2 * BLOCKS * sizeof(uint32_t));
    gate_open_soon(gate_shut(stream));
    OK(launch_fill(stream, words, 9, 2 * BLOCKS));
    OK(hipModuleLaunchCooperativeKernel(function, BLOCKS, 1, 1, 1, 1, 1, 0, stream, (void *[]){(void *)&words}));
    check_passed_on(words);
}

CASE(cooperative_grid_must_fit_at_once, "hipLaunchCooperativeKernel", ANYWHERE)
{
    pass_on();
    uint32_t *counter = device_buffer(sizeof(uint32_t));
    int per_unit = 0;
    OK(hipOccupancyMaxActiveBlocksPerMultiprocessor(&per_unit, kernel_bounded, 64, 0));
    unsigned most = (unsigned)(per_unit * device_attribute(hipDeviceAttributeMultiprocessorCount));
    void *arguments[] = {(void *)&counter};
    FAILS(hipLaunchCooperativeKernel(kernel_bounded, (dim3){most + 1, 1, 1}, (dim3){64, 1, 1}, arguments, 0, NULL),
          hipErrorCooperativeLaunchTooLarge);
    OK(hipLaunchCooperativeKernel(kernel_bounded, (dim3){most / 2, 1, 1}, (dim3){64, 1, 1}, arguments, 0, NULL));
    CHECK_EQUAL(device_word(counter), most / 2 * 64);
}

CASE(launches_go_to_several_devices_at_once,
     "hipLaunchCooperativeKernelMultiDevice hipExtLaunchMultiKernelMultiDevice "
     "hipModuleLaunchCooperativeKernelMultiDevice",
     TWO_GPUS | AMD_ONLY)
{
    uint32_t *counters[2];
    uint32_t *words[2];
    void *counter_arguments[2];
    void *word_arguments[2];
    hipLaunchParams kernels[2];
    hipFunctionLaunchParams functions[2];
    for (int i = 0; i < 2; i++) {
        OK(hipSetDevice(i));
        hipStream_t stream = new_stream(hipStreamDefault);
        counters[i] = device_buffer(sizeof(uint32_t));
        words[i] = device_buffer(2 * BLOCKS * sizeof(uint32_t));
        counter_arguments[i] = (void *)&counters[i];
        word_arguments[i] = (void *)&words[i];
        kernels[i] = (hipLaunchParams){(void *)kernel_bounded, {2, 1, 1}, {8, 1, 1}, &counter_arguments[i], 0, stream};
        functions[i] = (hipFunctionLaunchParams){pass_on(), BLOCKS, 1, 1, 1, 1, 1, 0, stream, &word_arguments[i]};
    }
    OK(hipLaunchCooperativeKernelMultiDevice(kernels, 2, 0));
    OK(hipExtLaunchMultiKernelMultiDevice(kernels, 2, 0));
    OK(hipModuleLaunchCooperativeKernelMultiDevice(functions, 2, 0));
    for (int i = 0; i < 2; i++) {
        OK(hipSetDevice(i));
        CHECK_EQUAL(device_word(counters[i]), 32);
        check_passed_on(words[i]);
    }
    kernels[1] = kernels[0];
    FAILS(hipLaunchCooperativeKernelMultiDevice(kernels, 2, 0), hipErrorInvalidDevice);
}

CASE(cooperating_grids_differ_as_the_attributes_allow, "hipLaunchCooperativeKernelMultiDevice", TWO_GPUS | AMD_ONLY)
{
    pass_on();
    CHECK(device_attribute(hipDeviceAttributeCooperativeMultiDeviceUnmatchedGridDim));
    CHECK(device_attribute(hipDeviceAttributeCooperativeMultiDeviceUnmatchedBlockDim));
    CHECK(device_attribute(hipDeviceAttributeCooperativeMultiDeviceUnmatchedSharedMem));
    uint32_t *counters[2];
    void *arguments[] = {(void *)&counters[0], (void *)&counters[1]};
    hipLaunchParams kernels[] = {{(void *)kernel_bounded, {2, 1, 1}, {8, 1, 1}, &arguments[0], 0, NULL},
                                 {(void *)kernel_bounded, {3, 1, 1}, {4, 1, 1}, &arguments[1], 64, NULL}};
    for (int i = 0; i < 2; i++) {
        OK(hipSetDevice(i));
        kernels[i].stream = new_stream(hipStreamDefault);
        counters[i] = device_buffer(sizeof(uint32_t));
    }
    OK(hipLaunchCooperativeKernelMultiDevice(kernels, 2, 0));
    for (int i = 0; i < 2; i++) {
        OK(hipSetDevice(i));
        CHECK_EQUAL(device_word(counters[i]), i ? 12 : 16);
    }
}

CASE(stream_waits_for_a_word_of_the_host, "hipStreamWaitValue32 hipStreamWaitValue64", ANYWHERE)
{
    static const struct {
        unsigned condition;
        uint32_t value, unmet, met;
    } waits[] = {{hipStreamWaitValueGte, 5, 4, 6}, {hipStreamWaitValueEq, 5, 6, 5}, {hipStreamWaitValueAnd, 4, 3, 12}};
    uint64_t *word = pinned_buffer(sizeof(uint64_t));
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    for (size_t i = 0; i < 2 * COUNT_OF(waits); i++) {
        unsigned shift = i % 2 ? 32 : 0;
        __atomic_store_n(word, (uint64_t)waits[i / 2].unmet << shift, __ATOMIC_SEQ_CST);
        if (shift)
            OK(hipStreamWaitValue64(stream, word, (uint64_t)waits[i / 2].value << shift, waits[i / 2].condition,
                                    UINT64_MAX));
        else
            OK(hipStreamWaitValue32(stream, word, waits[i / 2].value, waits[i / 2].condition, UINT32_MAX));
        pause_briefly();
        FAILS(hipStreamQuery(stream), hipErrorNotReady);
        __atomic_store_n(word, (uint64_t)waits[i / 2].met << shift, __ATOMIC_SEQ_CST);
        OK(hipStreamSynchronize(stream));
    }
}

CASE(written_word_comes_after_the_work_before_it, "hipStreamWriteValue32 hipStreamWriteValue64", ANYWHERE)
{
    uint32_t *data = NULL;
    uint64_t *words = pinned_buffer(2 * sizeof(uint64_t));
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    OK(hipHostMalloc((void **)&data, sizeof(uint32_t), hipHostMallocNonCoherent));
    *data = 0;
    OK(launch_fill(stream, data, 7, 1));
    OK(hipStreamWriteValue64(stream, words + 1, 0x500000006, 0));
    OK(hipStreamWriteValue32(stream, words, 8, 0));
    for (int i = 0; i < 100 && !__atomic_load_n(words, __ATOMIC_ACQUIRE); i++)
        pause_briefly();
    CHECK(words[0] == 8 && words[1] == 0x500000006 && *data == 7);
    OK(hipHostFree(data));
}

/* HIP 7.16 has these flags. Before it the flags of a write were reserved, and ignored. */
CASE(written_word_is_incremented_or_decremented, "hipStreamWriteValue32 hipStreamWriteValue64", LIBHIP_ONLY)
{
    uint64_t *words = pinned_buffer(2 * sizeof(uint64_t));
    hipStream_t stream = new_stream(hipStreamDefault);
    words[0] = words[1] = 0x1fffffffe;
    OK(hipStreamWriteValue32(stream, words, 5, hipExtStreamWriteValueIncrement));
    OK(hipStreamWriteValue64(stream, words + 1, 5, hipExtStreamWriteValueIncrement));
    OK(hipStreamSynchronize(stream));
    if (soname_abi() == 5 || soname_abi() == 6) {
        CHECK(words[0] == 0x100000005 && words[1] == 5);
        return;
    }
    CHECK(words[0] == 0x100000003 && words[1] == 0x200000003);

    hipGraph_t graph = NULL;
    hipGraphExec_t executable = NULL;
    OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    OK(hipStreamWriteValue32(stream, words, 2, hipExtStreamWriteValueDecrement));
    OK(hipStreamWriteValue64(stream, words + 1, 2, hipExtStreamWriteValueDecrement));
    OK(hipStreamEndCapture(stream, &graph));
    OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
    for (int i = 0; i < 2; i++)
        OK(hipGraphLaunch(executable, stream));
    OK(hipStreamSynchronize(stream));
    CHECK(words[0] == 0x1ffffffff && words[1] == 0x1ffffffff);
    OK(hipGraphExecDestroy(executable));
    OK(hipGraphDestroy(graph));
    FAILS(hipStreamWriteValue32(stream, words, 1, 1), hipErrorInvalidValue);
}

CASE(one_stream_releases_another_by_a_word, "hipStreamBatchMemOp", CONCURRENT)
{
    uint32_t *flags = pinned_buffer(2 * sizeof(uint32_t));
    hipStream_t waiter = new_stream(hipStreamNonBlocking);
    hipStreamBatchMemOpParams steps[] = {
        {.waitValue =
             {.operation = hipStreamMemOpWaitValue32, .address = flags, .value = 1, .flags = hipStreamWaitValueEq}},
        {.writeValue = {.operation = hipStreamMemOpWriteValue32, .address = flags + 1, .value = 2}},
    };
    OK(hipStreamBatchMemOp(waiter, COUNT_OF(steps), steps, 0));
    pause_briefly();
    CHECK_EQUAL(flags[1], 0);
    OK(hipStreamWriteValue32(new_stream(hipStreamNonBlocking), flags, 1, 0));
    OK(hipStreamSynchronize(waiter));
    CHECK_EQUAL(flags[1], 2);
}

CASE(work_behind_a_waiting_stream_still_gets_a_queue, "hipStreamWaitValue32", LIBHIP_ONLY)
{
    uint32_t *flag = pinned_buffer(sizeof(uint32_t));
    hipStream_t waiters[6];
    for (size_t i = 0; i < COUNT_OF(waiters); i++)
        OK(hipStreamWaitValue32(waiters[i] = new_stream(hipStreamNonBlocking), flag, 1, hipStreamWaitValueEq,
                                UINT32_MAX));
    FAILS(hipStreamQuery(waiters[0]), hipErrorNotReady);
    OK(launch_fill(new_stream(hipStreamNonBlocking), flag, 1, 1));
    OK(hipDeviceSynchronize());
}

static void do_nothing(void *unused)
{
    (void)unused;
}

CASE(one_waiting_stream_never_takes_every_queue, "hipStreamWaitValue32", LIBHIP_ONLY)
{
    uint32_t *flag = pinned_buffer(sizeof(uint32_t));
    uint32_t *word = device_buffer(sizeof(uint32_t));
    hipStream_t waiter = new_stream(hipStreamNonBlocking);
    OK(hipStreamWaitValue32(waiter, flag, 1, hipStreamWaitValueEq, UINT32_MAX));
    for (uint32_t i = 1; i <= 16; i++) {
        OK(hipLaunchHostFunc(waiter, do_nothing, NULL));
        OK(launch_fill(waiter, word, i, 1));
    }
    OK(launch_fill(new_stream(hipStreamNonBlocking), flag, 1, 1));
    OK(hipDeviceSynchronize());
    CHECK_EQUAL(device_word(word), 16);
}

CASE(stream_keeps_to_its_compute_units, "hipExtStreamCreateWithCUMask hipExtStreamGetCUMask", AMD_ONLY)
{
    uint32_t *word = device_buffer(sizeof(uint32_t));
    uint32_t mask[32] = {0};
    hipStream_t stream = NULL;
    FAILS(hipExtStreamCreateWithCUMask(&stream, 0, mask), hipErrorInvalidValue);
    OK(hipExtStreamCreateWithCUMask(&stream, 1, &(uint32_t){2}));
    OK(hipExtStreamGetCUMask(stream, COUNT_OF(mask), mask));
    CHECK_EQUAL(mask[0], 2);
    OK(launch_fill(stream, word, 7, 1));
    CHECK_EQUAL(device_word(word), 7);
    OK(hipStreamDestroy(stream));
    OK(hipExtStreamGetCUMask(NULL, COUNT_OF(mask), mask));
    CHECK_EQUAL(mask[0] & 3, 3);
}
