/* What only AMD's platform has: the HSA objects behind HIP's, and the calls that its compiler generates. */
#include <hip/api/hooks.h>

#include "kernels.h"
#include "rocr.h"

CASE(accelerator_is_the_hsa_agent_of_the_device, "hipHccGetAccelerator", LIBHIP_ONLY)
{
    int count = 0;
    hsa_agent_t agent = {0};
    OK(hipGetDeviceCount(&count));
    for (int device = 0; device < count; device++) {
        hipDeviceProp_t properties;
        hsa_device_type_t type = HSA_DEVICE_TYPE_CPU;
        uint32_t location = 0;
        OK(hipHccGetAccelerator(device, &agent));
        OK(hipGetDeviceProperties(&properties, device));
        CHECK_EQUAL(HSA(hsa_agent_get_info)(agent, HSA_AGENT_INFO_DEVICE, &type), HSA_STATUS_SUCCESS);
        CHECK_EQUAL(HSA(hsa_agent_get_info)(agent, (hsa_agent_info_t)HSA_AMD_AGENT_INFO_BDFID, &location),
                    HSA_STATUS_SUCCESS);
        CHECK_EQUAL(type, HSA_DEVICE_TYPE_GPU);
        CHECK_EQUAL(location >> 8, properties.pciBusID);
    }
    FAILS(hipHccGetAccelerator(count, &agent), hipErrorInvalidDevice);
    FAILS(hipHccGetAccelerator(0, NULL), hipErrorInvalidValue);
}

static void submit_barrier(hsa_queue_t *queue, hsa_signal_t dependency, hsa_signal_t completion)
{
    uint64_t index = HSA(hsa_queue_add_write_index_scacq_screl)(queue, 1);
    while (index - HSA(hsa_queue_load_read_index_scacquire)(queue) >= queue->size - 1)
        pause_briefly();

    hsa_barrier_and_packet_t *slot = (hsa_barrier_and_packet_t *)queue->base_address + index % queue->size;
    *slot = (hsa_barrier_and_packet_t){
        .header = HSA_PACKET_TYPE_INVALID, .dep_signal = {dependency}, .completion_signal = completion};
    uint16_t header = HSA_PACKET_TYPE_BARRIER_AND << HSA_PACKET_HEADER_TYPE | 1 << HSA_PACKET_HEADER_BARRIER |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCACQUIRE_FENCE_SCOPE |
                      HSA_FENCE_SCOPE_SYSTEM << HSA_PACKET_HEADER_SCRELEASE_FENCE_SCOPE;
    __atomic_store_n(&slot->header, header, __ATOMIC_RELEASE);
    HSA(hsa_signal_store_screlease)(queue->doorbell_signal, (hsa_signal_value_t)index);
}

static hsa_signal_t new_signal(void)
{
    hsa_signal_t signal = {0};
    REQUIRE(HSA(hsa_signal_create)(1, 0, NULL, &signal) == HSA_STATUS_SUCCESS);
    return signal;
}

CASE(own_packet_runs_in_order_with_the_stream, "hipHccGetAcceleratorView", LIBHIP_ONLY)
{
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    volatile uint32_t *words = pinned_buffer(2 * sizeof(uint32_t));
    hsa_signal_t reached = new_signal();
    hsa_signal_t go_on = new_signal();
    hsa_queue_t *queue = NULL;
    OK(hipHccGetAcceleratorView(stream, &queue));
    REQUIRE(queue);

    struct gate *gate = gate_shut(stream);
    OK(launch_fill(stream, (uint32_t *)&words[0], 1, 1));
    submit_barrier(queue, (hsa_signal_t){0}, reached);
    submit_barrier(queue, go_on, (hsa_signal_t){0});
    OK(launch_fill(stream, (uint32_t *)&words[1], 2, 1));
    CHECK_EQUAL(HSA(hsa_signal_load_scacquire)(reached), 1);

    gate_open(gate);
    while (HSA(hsa_signal_wait_scacquire)(reached, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED))
        ;
    CHECK_EQUAL(words[0], 1);
    pause_briefly();
    CHECK_EQUAL(words[1], 0);
    HSA(hsa_signal_store_screlease)(go_on, 0);
    OK(hipStreamSynchronize(stream));
    CHECK_EQUAL(words[1], 2);

    HSA(hsa_signal_destroy)(reached);
    HSA(hsa_signal_destroy)(go_on);
    FAILS(hipHccGetAcceleratorView(stream, NULL), hipErrorInvalidValue);
    REFUSED(hipHccGetAcceleratorView((hipStream_t)0x1230, &queue));
}

/* Registers the kernel as a program built for another GPU would. */
CASE(program_without_code_for_this_gpu_fails_only_its_launch, "hipLaunchKernel hipGetDeviceProperties", LIBHIP_ONLY)
{
    static char key;
    static char name[] = "double_table";
    static struct {
        uint32_t magic, version;
        const void *bundle, *unused;
    } wrapper = {0x48495046, 1, NULL, NULL};
    const dim3 one = {1, 1, 1};
    hipDeviceProp_t properties;
    size_t size = 0;
    wrapper.bundle = read_file(built_file_path("foreign.bundle"), &size);
    void **binary = __hipRegisterFatBinary(&wrapper);
    __hipRegisterFunction(binary, &key, name, name, -1, NULL, NULL, NULL, NULL, NULL);

    SUCCEEDS(hipGetDeviceProperties(&properties, 0));
    FAILS_EITHER(hipLaunchKernel(&key, one, one, NULL, 0, NULL), hipErrorNoBinaryForGpu, hipErrorInvalidDeviceFunction);
    properties.gcnArchName[strcspn(properties.gcnArchName, ":")] = '\0';
    CHECK_MESSAGE("gfx700");
    CHECK_MESSAGE(properties.gcnArchName);
    __hipUnregisterFatBinary(binary);

    uint32_t *word = device_buffer(sizeof(uint32_t));
    OK(launch_fill(NULL, word, 4, 1));
    CHECK_EQUAL(device_word(word), 4);
}
