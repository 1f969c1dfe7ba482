/* Faults on the GPU: the process lives, learns what happened, and keeps its other GPUs. */
#include <stdatomic.h>

#include "kernels.h"
#include "suite.h"

#define NOWHERE ((uint32_t *)0x7e5000)

static void check_fault_sticks(hipError_t fault)
{
    void *memory = NULL;
    FAILS(hipDeviceSynchronize(), fault);
    FAILS(hipGetLastError(), fault);
    FAILS(hipStreamQuery(NULL), fault);
    FAILS(hipCtxSynchronize(), fault);
    FAILS(hipMalloc(&memory, 64), fault);
}

CASE(bad_address_is_a_sticky_error, "hipDeviceSynchronize hipCtxSynchronize hipStreamSynchronize hipEventSynchronize",
     ALONE)
{
    hipStream_t stream = new_stream(hipStreamDefault);
    hipEvent_t event = new_event(hipEventDefault);
    struct gate *gate = gate_shut(stream);
    OK(launch_fill(stream, NOWHERE, 1, 1));
    OK(hipEventRecord(event, stream));
    gate_open(gate);
    FAILS(hipEventSynchronize(event), hipErrorIllegalAddress);
    FAILS(hipStreamSynchronize(stream), hipErrorIllegalAddress);
    check_fault_sticks(hipErrorIllegalAddress);
    CHECK_MESSAGE("not mapped for it, at or in the page of 0x7e5000");
}

CASE(trap_is_a_sticky_error, "hipDeviceSynchronize", ALONE)
{
    FAILS_EITHER(launch_trap(NULL), hipSuccess, hipErrorLaunchFailure);
    check_fault_sticks(hipErrorLaunchFailure);
}

CASE(failed_assert_is_a_sticky_error, "hipDeviceSynchronize", ALONE)
{
    if (!on_nvidia() && !device_attribute(hipDeviceAttributeHostNativeAtomicSupported))
        case_skip("without atomics on the link, a kernel cannot call the host");
    FAILS_EITHER(launch_assert(NULL, 0), hipSuccess, hipErrorAssert);
    check_fault_sticks(hipErrorAssert);
    CHECK_MESSAGE("value != 0");
}

static void check_cooperative_fault(uint32_t stop, hipError_t fault)
{
    hipModule_t module = NULL;
    hipFunction_t function = NULL;
    if (!device_attribute(hipDeviceAttributeCooperativeLaunch))
        case_skip("the device runs no cooperative grids");
    OK(hipModuleLoad(&module, built_file_path("features.bundle")));
    OK(hipModuleGetFunction(&function, module, "stop_in_a_grid"));
    FAILS_EITHER(hipModuleLaunchCooperativeKernel(function, 2, 1, 1, 1, 1, 1, 0, NULL, (void *[]){&stop}), hipSuccess,
                 fault);
    check_fault_sticks(fault);
    CHECK_MESSAGE("stop_in_a_grid");
}

CASE(trap_in_a_cooperative_kernel_is_a_sticky_error, "hipModuleLaunchCooperativeKernel", ALONE)
{
    check_cooperative_fault(1, hipErrorLaunchFailure);
}

CASE(failed_assert_in_a_cooperative_kernel_is_a_sticky_error, "hipModuleLaunchCooperativeKernel", ALONE)
{
    if (!on_nvidia() && !device_attribute(hipDeviceAttributeHostNativeAtomicSupported))
        case_skip("without atomics on the link, a kernel cannot call the host");
    check_cooperative_fault(2, hipErrorAssert);
}

CASE(illegal_instruction_is_a_sticky_error, "hipDeviceSynchronize", ALONE | LIBHIP_ONLY)
{
    FAILS_EITHER(launch_illegal_instruction(NULL), hipSuccess, hipErrorLaunchFailure);
    check_fault_sticks(hipErrorLaunchFailure);
    CHECK_MESSAGE("an illegal instruction");
}

CHILD(fault_among_other_kernels)
{
    uint32_t *words = device_buffer(TABLE_WORDS * sizeof(uint32_t));
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    OK(launch_warp_size(stream, words));
    OK(hipStreamSynchronize(stream));
    struct gate *gate = gate_shut(stream);
    OK(launch_copy(stream, words, NOWHERE, 1));
    OK(hipMemsetAsync(words, 0, sizeof(uint32_t), stream));
    gate_open(gate);
    FAILS(hipStreamSynchronize(stream), hipErrorIllegalAddress);
}

CASE(fault_message_names_the_kernels_in_flight, "hipStreamSynchronize", LIBHIP_ONLY)
{
    const char *message = strstr(child_finish(child_start("fault_among_other_kernels", NULL)), "libhip: device 0");
    REQUIRE(message != NULL);
    CHECK(strstr(message, "_Z4copyPjPKjj") && strstr(message, "a copy or fill"));
    CHECK(!strstr(message, "warp_size"));
}

CASE(fault_message_names_the_freed_allocation, "hipDeviceSynchronize", ALONE | LIBHIP_ONLY)
{
    uint32_t *words = device_buffer(sizeof(uint32_t));
    uint32_t *freed = NULL;
    OK(launch_fill(NULL, words, 1, 1));
    OK(hipMalloc((void **)&freed, 8 * MIB));
    OK(hipFree(freed));
    FAILS_EITHER(launch_fill(NULL, freed + MIB, 1, 1), hipSuccess, hipErrorIllegalAddress);
    FAILS(hipDeviceSynchronize(), hipErrorIllegalAddress);
    CHECK_MESSAGE("4194304 bytes into the freed 8388608 bytes of device memory");
}

struct waiters {
    hipStream_t faulting, behind;
    hipEvent_t event;
    struct gate *gate;
    uint32_t *word;
    hipError_t fault;
    atomic_int told_callback;
};

static void note_status(hipStream_t stream, hipError_t status, void *waiters)
{
    (void)stream;
    ((struct waiters *)waiters)->told_callback = (int)status;
}

static void wait_in_some_way(int index, void *data)
{
    const struct waiters *waiters = data;
    uint32_t word = 0;
    hipError_t polled = hipErrorNotReady;
    switch (index) {
    case 0:
        pause_briefly();
        gate_open(waiters->gate);
        break;
    case 1:
        FAILS(hipStreamSynchronize(waiters->behind), waiters->fault);
        break;
    case 2:
        FAILS(hipEventSynchronize(waiters->event), waiters->fault);
        break;
    case 3:
        FAILS(hipMemcpyWithStream(&word, waiters->word, sizeof(word), hipMemcpyDefault, waiters->behind),
              waiters->fault);
        break;
    case 4:
        while (polled == hipErrorNotReady)
            polled = hipEventQuery(waiters->event);
        FAILS(polled, waiters->fault);
        break;
    case 5:
        /* It fills a ring, and waits for room. */
        while ((polled = launch_fill(waiters->faulting, waiters->word, 1, 1)) == hipSuccess)
            ;
        FAILS(polled, waiters->fault);
        break;
    default:
        FAILS(hipDeviceSynchronize(), waiters->fault);
    }
}

static void check_every_waiter_wakes(hipError_t fault)
{
    struct waiters *waiters = host_buffer(sizeof(*waiters));
    *waiters = (struct waiters){new_stream(hipStreamNonBlocking), new_stream(hipStreamNonBlocking),
                                new_event(hipEventBlockingSync), .word = device_buffer(4), .fault = fault};
    waiters->gate = gate_shut(waiters->faulting);
    OK(fault == hipErrorIllegalAddress ? launch_fill(waiters->faulting, NOWHERE, 1, 1)
                                       : launch_trap(waiters->faulting));
    OK(hipEventRecord(waiters->event, waiters->faulting));
    OK(hipStreamWaitEvent(waiters->behind, waiters->event, 0));
    OK(hipStreamAddCallback(waiters->behind, note_status, waiters, 0));
    run_threads(wait_in_some_way, 8, waiters);
    while (!waiters->told_callback)
        pause_briefly();
    CHECK_EQUAL(waiters->told_callback, fault);
}

CASE(bad_address_wakes_every_waiter, "hipStreamSynchronize hipEventSynchronize hipDeviceSynchronize",
     ALONE | LIBHIP_ONLY)
{
    check_every_waiter_wakes(hipErrorIllegalAddress);
}

CASE(trap_wakes_every_waiter, "hipStreamSynchronize hipEventSynchronize hipDeviceSynchronize", ALONE | LIBHIP_ONLY)
{
    check_every_waiter_wakes(hipErrorLaunchFailure);
}

CASE(copy_behind_a_trap_leaves_memory_alone_once_it_has_returned, "hipMemcpy", ALONE | LIBHIP_ONLY)
{
    size_t size = 24 * MIB;
    void *source = device_buffer(size);
    uint8_t *destination = host_buffer(size);
    struct gate *gate = gate_shut(NULL);
    OK(launch_trap(NULL));
    gate_open_soon(gate);
    FAILS(hipMemcpy(destination, source, size, hipMemcpyDeviceToHost), hipErrorLaunchFailure);
    destination[size - 1] = 1;
    pause_briefly();
    CHECK_EQUAL(destination[size - 1], 1);
}

static void check_device_works(int device)
{
    OK(hipSetDevice(device));
    uint32_t *word = device_buffer(sizeof(*word));
    OK(launch_fill(NULL, word, 8, 1));
    CHECK_EQUAL(device_word(word), 8);
    OK(hipDeviceSynchronize());
}

CASE(other_device_goes_on_after_a_fault, "hipStreamWaitEvent hipMemcpyAsync", ALONE | LIBHIP_ONLY | TWO_GPUS)
{
    uint32_t *saved = pinned_buffer(sizeof(*saved));
    void *lost_memory = device_buffer(4 * MIB);
    hipEvent_t event = new_event(hipEventDefault);
    int peers = 0;
    OK(hipDeviceCanAccessPeer(&peers, 0, 1));
    if (peers)
        OK(hipDeviceEnablePeerAccess(1, 0));
    OK(launch_fill(NULL, saved, 3, 1));
    OK(hipDeviceSynchronize());
    struct gate *gate = gate_shut(NULL);
    OK(launch_fill(NULL, NOWHERE, 1, 1));
    OK(hipEventRecord(event, NULL));

    OK(hipSetDevice(1));
    void *memory = NULL;
    OK(hipMalloc(&memory, 4 * MIB));
    OK(hipStreamWaitEvent(NULL, event, 0));
    gate_open(gate);
    OK(hipDeviceSynchronize());
    CHECK_EQUAL(*saved, 3);
    /* That would be a job for the lost GPU's engine. */
    FAILS(hipMemcpyAsync(memory, lost_memory, 4 * MIB, hipMemcpyDeviceToDevice, NULL), hipErrorIllegalAddress);
    check_device_works(1);
}

/* A grid that had started would wait at its barrier for the missing one. */
CASE(cooperative_launch_with_a_lost_device_starts_no_grid, "hipLaunchCooperativeKernelMultiDevice",
     ALONE | LIBHIP_ONLY | TWO_GPUS)
{
    uint32_t *counter = pinned_buffer(sizeof(*counter));
    void *arguments[] = {(void *)&counter};
    hipLaunchParams grids[2];
    for (int device = 0; device < 2; device++) {
        OK(hipSetDevice(device));
        if (!device_attribute(hipDeviceAttributeCooperativeMultiDeviceLaunch))
            case_skip("the GPUs cannot run cooperative grids together");
        grids[device] =
            (hipLaunchParams){(void *)kernel_bounded, {1, 1, 1}, {1, 1, 1}, arguments, 0, new_stream(hipStreamDefault)};
    }
    *counter = 0;
    OK(hipLaunchCooperativeKernelMultiDevice(grids, 2, 0));
    OK(hipStreamSynchronize(grids[0].stream));
    CHECK(*counter > 0);
    FAILS_EITHER(launch_trap(NULL), hipSuccess, hipErrorLaunchFailure);
    FAILS(hipDeviceSynchronize(), hipErrorLaunchFailure);

    *counter = 0;
    OK(hipSetDevice(0));
    FAILS(hipLaunchCooperativeKernelMultiDevice(grids, 2, hipCooperativeLaunchMultiDeviceNoPreSync),
          hipErrorLaunchFailure);
    OK(hipDeviceSynchronize());
    CHECK_EQUAL(*counter, 0);
}

CASE(fault_on_a_second_device_is_reported_too, "hipDeviceSynchronize", ALONE | LIBHIP_ONLY | TWO_GPUS)
{
    for (int device = 1; device >= 0; device--) {
        check_device_works(device);
        FAILS_EITHER(launch_fill(NULL, NOWHERE + device * 0x4000, 1, 1), hipSuccess, hipErrorIllegalAddress);
        FAILS(hipDeviceSynchronize(), hipErrorIllegalAddress);
    }
    CHECK_MESSAGE("0x7e5000");
    CHECK_MESSAGE("0x7f5000");
}

/* The driver keeps one record of a fault for each listener, so each of these overwrites the one before. */
CHILD(fault_on_all_but_one_device_at_once)
{
    int count = 0;
    uint32_t *flag = pinned_buffer(sizeof(*flag));
    OK(hipGetDeviceCount(&count));
    *flag = 0;
    for (int device = 1; device < count; device++) {
        check_device_works(device);
        OK(launch_wait_for_flag(NULL, flag));
        OK(launch_fill(NULL, NOWHERE, 1, 1));
    }
    pause_briefly();
    __atomic_store_n(flag, 1, __ATOMIC_RELEASE);
    for (int device = 1; device < count; device++) {
        OK(hipSetDevice(device));
        FAILS(hipDeviceSynchronize(), hipErrorIllegalAddress);
    }
    check_device_works(0);
}

CASE(faults_at_the_same_moment_are_all_reported, "hipDeviceSynchronize", LIBHIP_ONLY | TWO_GPUS)
{
    child_finish(child_start("fault_on_all_but_one_device_at_once", "VGPU_GPUS=6", NULL));
}

CHILD(launch_until_the_device_is_lost)
{
    uint32_t *word = device_buffer(sizeof(*word));
    hipError_t error = hipSuccess;
    for (int i = 0; i < 20 && error == hipSuccess; i++) {
        error = launch_fill(NULL, word, 1, 1);
        error = error == hipSuccess ? hipDeviceSynchronize() : error;
    }
    CHECK_EQUAL(error, hipErrorLaunchFailure);
    check_fault_sticks(hipErrorLaunchFailure);
    CHECK_MESSAGE("a reset by the driver");
}

CHILD(lose_the_second_of_two_devices)
{
    check_device_works(0);
    OK(hipSetDevice(1));
    child_launch_until_the_device_is_lost();
    check_device_works(0);
}

CHILD(lose_a_hive_of_four_devices)
{
    for (int device = 3; device >= 0; device--)
        check_device_works(device);
    child_launch_until_the_device_is_lost();
    for (int device = 1; device < 4; device++) {
        OK(hipSetDevice(device));
        /* Any memory will do, since nothing runs any more. */
        FAILS_EITHER(launch_fill(NULL, NOWHERE, 1, 1), hipSuccess, hipErrorLaunchFailure);
        FAILS(hipDeviceSynchronize(), hipErrorLaunchFailure);
    }
}

CASE(reset_of_a_hive_is_reported_for_each_device, "hipDeviceSynchronize", LIBHIP_ONLY)
{
    if (!on_virtual_gpu())
        case_skip("only the virtual GPU is lost on request");
    child_finish(
        child_start("lose_a_hive_of_four_devices", "VGPU_LOSE_DEVICE=20", "VGPU_PROFILE=xgmi", "VGPU_GPUS=4", NULL));
}

CASE(lost_device_is_a_sticky_error, "hipDeviceSynchronize", LIBHIP_ONLY)
{
    if (!on_virtual_gpu())
        case_skip("only the virtual GPU is lost on request");
    child_finish(child_start("launch_until_the_device_is_lost", "VGPU_LOSE_DEVICE=10", NULL));
    /* A driver of that age does not say which GPU it was. */
    child_finish(child_start("launch_until_the_device_is_lost", "VGPU_LOSE_DEVICE=10", "VGPU_KFD_VERSION=1.11",
                             "VGPU_GPUS=1", NULL));
    child_finish(child_start("lose_the_second_of_two_devices", "VGPU_LOSE_DEVICE=10", "VGPU_KFD_VERSION=1.11",
                             "VGPU_GPUS=2", "VGPU_PROFILE=default", NULL));
}
