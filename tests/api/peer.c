/* Two GPUs: peer access, copies between them, and events across them. */
#include "kernels.h"
#include "suite.h"

enum {
    BYTES = 70001
};

static void require_peers(void)
{
    int can = -1;
    OK(hipDeviceCanAccessPeer(&can, 0, 1));
    REQUIRE(can == 0 || can == 1);
    if (!can)
        case_skip("the GPUs cannot reach each other");
}

/* Leaves device 0 current. */
static void *copy_on_device(int device, const void *source, size_t bytes)
{
    OK(hipSetDevice(device));
    void *memory = device_copy_of(source, bytes);
    OK(hipSetDevice(0));
    return memory;
}

static void check_kernels_reach(uint32_t *remote)
{
    OK(launch_step(NULL, remote, remote + 1, 3, 1));
    OK(hipDeviceSynchronize());
    CHECK_EQUAL(device_word(remote), STEP(1, 2, 3));
}

CASE(a_device_is_not_its_own_peer, "hipDeviceCanAccessPeer hipDeviceEnablePeerAccess hipDeviceDisablePeerAccess",
     ANYWHERE)
{
    int can = -1;
    int count = 0;
    OK(hipGetDeviceCount(&count));
    OK(hipDeviceCanAccessPeer(&can, 0, 0));
    CHECK_EQUAL(can, 0);
    FAILS(hipDeviceCanAccessPeer(&can, 0, count), hipErrorInvalidDevice);
    FAILS(hipDeviceCanAccessPeer(&can, -1, 0), hipErrorInvalidDevice);
    FAILS(hipDeviceCanAccessPeer(NULL, 0, 0), hipErrorInvalidValue);
    FAILS_EITHER(hipDeviceEnablePeerAccess(0, 0), hipErrorInvalidDevice, hipErrorPeerAccessUnsupported);
    FAILS(hipDeviceEnablePeerAccess(count, 0), hipErrorInvalidDevice);
    FAILS(hipDeviceDisablePeerAccess(count), hipErrorInvalidDevice);
}

CASE(peer_access_covers_old_and_new_allocations, "hipDeviceCanAccessPeer hipDeviceEnablePeerAccess", TWO_GPUS)
{
    static const uint32_t words[] = {1, 2};
    require_peers();
    uint32_t *before = copy_on_device(1, words, sizeof(words));
    OK(hipDeviceEnablePeerAccess(1, 0));
    /* At once: a new allocation may share its pages, and get them mapped. */
    check_kernels_reach(before);
    uint32_t *after = copy_on_device(1, words, sizeof(words));
    uint32_t *large = copy_on_device(1, memcpy(host_buffer(4 * MIB), words, sizeof(words)), 4 * MIB);
    check_kernels_reach(after);
    check_kernels_reach(large);
    OK(hipDeviceDisablePeerAccess(1));
}

CASE(peer_access_is_one_way_and_counted_once, "hipDeviceEnablePeerAccess hipDeviceDisablePeerAccess", TWO_GPUS)
{
    require_peers();
    FAILS(hipDeviceDisablePeerAccess(1), hipErrorPeerAccessNotEnabled);
    FAILS(hipDeviceEnablePeerAccess(1, 1), hipErrorInvalidValue);
    OK(hipDeviceEnablePeerAccess(1, 0));
    FAILS(hipDeviceEnablePeerAccess(1, 0), hipErrorPeerAccessAlreadyEnabled);
    OK(hipSetDevice(1));
    FAILS(hipDeviceDisablePeerAccess(0), hipErrorPeerAccessNotEnabled);
    OK(hipSetDevice(0));
    OK(hipDeviceDisablePeerAccess(1));
    FAILS(hipDeviceDisablePeerAccess(1), hipErrorPeerAccessNotEnabled);
}

CASE(contexts_enable_peer_access, "hipCtxEnablePeerAccess hipCtxDisablePeerAccess", TWO_GPUS)
{
    static const uint32_t words[] = {1, 2};
    hipCtx_t peer = NULL;
    require_peers();
    OK(hipSetDevice(1));
    OK(hipCtxGetCurrent(&peer));
    uint32_t *remote = copy_on_device(1, words, sizeof(words));
    FAILS(hipCtxDisablePeerAccess(peer), hipErrorPeerAccessNotEnabled);
    OK(hipCtxEnablePeerAccess(peer, 0));
    hipError_t again = hipCtxEnablePeerAccess(peer, 0);
    FAILS(again, hipErrorPeerAccessAlreadyEnabled);
    if (again != hipSuccess)
        check_kernels_reach(remote);
    OK(hipCtxDisablePeerAccess(peer));
    FAILS(hipDeviceDisablePeerAccess(1), hipErrorPeerAccessNotEnabled);
}

CASE(context_peers_are_checked, "hipCtxEnablePeerAccess hipCtxDisablePeerAccess", ANYWHERE)
{
    hipCtx_t own = NULL;
    OK(hipSetDevice(0));
    OK(hipCtxGetCurrent(&own));
    REFUSED(hipCtxEnablePeerAccess(own, 0));
    REFUSED(hipCtxEnablePeerAccess(NULL, 0));
    REFUSED(hipCtxDisablePeerAccess(own));
}

static void check_peer_copies(int to, int from)
{
    const uint8_t *pattern = pattern_buffer(BYTES, 1);
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    const uint8_t *source = copy_on_device(from, pattern, BYTES);
    uint8_t *destination = copy_on_device(to, host_buffer(BYTES), BYTES);
    OK(hipMemcpyPeer(destination, to, source, from, 3));
    OK(hipMemcpy(destination + 3, source + 3, 97, hipMemcpyDeviceToDevice));
    OK(hipMemcpyPeerAsync(destination + 100, to, source + 100, from, BYTES - 101, stream));
    OK(hipMemcpyAsync(destination + BYTES - 1, source + BYTES - 1, 1, hipMemcpyDefault, stream));
    OK(hipDeviceSynchronize());
    CHECK_DEVICE_BYTES(destination, pattern, BYTES);
}

CASE(peer_copy_within_one_device, "hipMemcpyPeer hipMemcpyPeerAsync", ANYWHERE)
{
    int count = 0;
    void *memory = device_buffer(64);
    check_peer_copies(0, 0);
    OK(hipGetDeviceCount(&count));
    FAILS(hipMemcpyPeer(memory, count, memory, 0, 16), hipErrorInvalidDevice);
    FAILS(hipMemcpyPeerAsync(memory, 0, memory, -1, 16, NULL), hipErrorInvalidDevice);
    FAILS(hipMemcpyPeer(NULL, 0, memory, 0, 16), hipErrorInvalidValue);
    SUCCEEDS(hipMemcpyPeer(memory, 0, memory, 0, 0));
}

CASE(peer_copies_need_no_peer_access, "hipMemcpyPeer hipMemcpyPeerAsync", TWO_GPUS)
{
    check_peer_copies(1, 0);
    check_peer_copies(0, 1);
    check_peer_copies(1, 1);
}

CASE(peer_copies_work_with_peer_access, "hipMemcpyPeer hipMemcpyPeerAsync", TWO_GPUS)
{
    require_peers();
    OK(hipDeviceEnablePeerAccess(1, 0));
    check_peer_copies(1, 0);
    check_peer_copies(0, 1);
    OK(hipDeviceDisablePeerAccess(1));
}

CASE(peer_copy_is_ordered_with_both_devices, "hipMemcpyPeer", TWO_GPUS)
{
    uint32_t *local = device_buffer(sizeof(uint32_t));
    uint32_t *remote = copy_on_device(1, host_buffer(sizeof(uint32_t)), sizeof(uint32_t));
    OK(hipSetDevice(1));
    struct gate *gate = gate_shut(NULL);
    OK(launch_fill(NULL, remote, 21, 1));
    OK(hipSetDevice(0));
    gate_open_soon(gate);
    OK(hipMemcpyPeer(local, 0, remote, 1, sizeof(uint32_t)));
    CHECK_EQUAL(device_word(local), 21);
}

CASE(event_orders_streams_of_two_devices, "hipStreamWaitEvent hipMemcpyPeerAsync hipEventSynchronize", TWO_GPUS)
{
    hipStream_t consumer = new_stream(hipStreamNonBlocking);
    uint32_t *local = device_buffer(sizeof(uint32_t));
    uint32_t *seen = pinned_buffer(sizeof(uint32_t));
    OK(hipSetDevice(1));
    hipStream_t producer = new_stream(hipStreamNonBlocking);
    hipEvent_t event = new_event(hipEventDisableTiming);
    uint32_t *remote = device_buffer(sizeof(uint32_t));
    struct gate *gate = gate_shut(producer);
    OK(launch_fill(producer, remote, 22, 1));
    OK(hipEventRecord(event, producer));

    OK(hipSetDevice(0));
    FAILS(hipEventQuery(event), hipErrorNotReady);
    OK(hipStreamWaitEvent(consumer, event, 0));
    gate_open_soon(gate);
    OK(hipMemcpyPeerAsync(local, 0, remote, 1, sizeof(uint32_t), consumer));
    OK(launch_copy(consumer, seen, local, 1));
    OK(hipStreamSynchronize(consumer));
    CHECK_EQUAL(*seen, 22);
    SUCCEEDS(hipEventSynchronize(event));
}

CASE(event_is_recorded_on_its_own_device_only, "hipEventRecord hipEventElapsedTime", TWO_GPUS)
{
    float milliseconds = 0;
    hipEvent_t first = new_event(hipEventDefault);
    OK(hipEventRecord(first, NULL));
    OK(hipEventSynchronize(first));
    OK(hipSetDevice(1));
    hipEvent_t second = new_event(hipEventDefault);
    OK(hipEventRecord(second, NULL));
    OK(hipEventSynchronize(second));
    FAILS(hipEventElapsedTime(&milliseconds, first, second), hipErrorInvalidHandle);
    FAILS(hipEventRecord(first, new_stream(hipStreamDefault)), hipErrorInvalidHandle);
}

CASE(devices_work_and_wait_apart, "hipDeviceSynchronize hipSetDevice hipPointerGetAttributes hipFree", TWO_GPUS)
{
    hipPointerAttribute_t attributes;
    uint32_t *portable = pinned_buffer(sizeof(uint32_t));
    uint32_t *remote = NULL;
    OK(hipSetDevice(1));
    OK(hipMalloc((void **)&remote, sizeof(*remote)));
    OK(hipSetDevice(0));
    struct gate *gate = gate_shut(NULL);
    OK(hipSetDevice(1));
    OK(launch_fill(NULL, remote, 23, 1));
    OK(launch_copy(NULL, portable, remote, 1));
    OK(hipDeviceSynchronize());
    CHECK_EQUAL(*portable, 23);
    gate_open(gate);

    OK(hipSetDevice(0));
    OK(hipPointerGetAttributes(&attributes, remote));
    CHECK_EQUAL(attributes.device, 1);
    OK(hipMemset(remote, 1, sizeof(*remote)));
    CHECK_EQUAL(device_word(remote), 0x01010101);
    OK(hipFree(remote));
}

CASE(peer_copy_holds_up_the_peer_and_not_the_host, "hipMemcpyPeer", TWO_GPUS | CONCURRENT | LIBHIP_ONLY)
{
    const uint32_t *from = copy_on_device(0, &(uint32_t){7}, 4);
    uint32_t *to = copy_on_device(1, &(uint32_t){0}, 4);
    struct gate *gate = gate_shut(NULL);
    OK(hipMemcpyPeer(to, 1, from, 0, 4));
    OK(hipSetDevice(1));
    gate_open_soon(gate);
    CHECK_EQUAL(device_word(to), 7);
}

CASE(link_between_devices_is_described, "hipDeviceGetP2PAttribute", TWO_GPUS)
{
    int can_access = -1;
    int value = -1;
    OK(hipDeviceCanAccessPeer(&can_access, 0, 1));
    OK(hipDeviceGetP2PAttribute(&value, hipDevP2PAttrAccessSupported, 0, 1));
    CHECK_EQUAL(value, can_access);
    OK(hipDeviceGetP2PAttribute(&value, hipDevP2PAttrNativeAtomicSupported, 0, 1));
    CHECK(value == 0 || value == 1);
    FAILS(hipDeviceGetP2PAttribute(&value, hipDevP2PAttrAccessSupported, 1, 1), hipErrorInvalidDevice);
    FAILS(hipDeviceGetP2PAttribute(&value, (hipDeviceP2PAttr)99, 0, 1), hipErrorInvalidValue);
}

CASE(link_between_devices_has_a_type_and_hops, "hipExtGetLinkTypeAndHopCount", TWO_GPUS | AMD_ONLY)
{
    enum {
        PCIE = 2,
        XGMI = 4
    };
    uint32_t type = 0;
    uint32_t hops = 0;
    require_peers();
    OK(hipExtGetLinkTypeAndHopCount(0, 1, &type, &hops));
    CHECK((type == PCIE || type == XGMI) && hops > 0);
    FAILS(hipExtGetLinkTypeAndHopCount(0, 0, &type, &hops), hipErrorInvalidValue);
}

CASE(stream_knows_its_device, "hipStreamGetDevice hipGetStreamDeviceId", TWO_GPUS)
{
    hipDevice_t device = -1;
    OK(hipSetDevice(1));
    hipStream_t stream = new_stream(hipStreamDefault);
    OK(hipSetDevice(0));
    OK(hipStreamGetDevice(stream, &device));
    CHECK(device == 1 && hipGetStreamDeviceId(stream) == 1);
}

CASE(first_valid_device_is_the_default, "hipSetValidDevices", TWO_GPUS | ALONE)
{
    int device = -1;
    FAILS(hipSetValidDevices((int[]){0, 99}, 2), hipErrorInvalidDevice);
    OK(hipSetValidDevices((int[]){1, 0}, 2));
    OK(hipGetDevice(&device));
    CHECK_EQUAL(device, 1);
}

CASE(graph_of_a_peer_copy_is_updated_after_it_has_run, "hipGraphExecUpdate", TWO_GPUS | LIBHIP_ONLY)
{
    const size_t size = 4096;
    void *pattern = pattern_buffer(size, 1);
    OK(hipSetDevice(1));
    void *from = device_copy_of(pattern, size);
    OK(hipSetDevice(0));
    void *to = device_buffer(size);
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    hipGraphExec_t executable = NULL;

    for (int round = 0; round < 2; round++) {
        hipGraph_t graph = NULL;
        OK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
        OK(hipMemcpyAsync(to, from, size, hipMemcpyDefault, stream));
        OK(hipStreamEndCapture(stream, &graph));
        if (executable)
            OK(hipGraphExecUpdate(executable, graph, &(hipGraphNode_t){0}, &(hipGraphExecUpdateResult){0}));
        else
            OK(hipGraphInstantiateWithFlags(&executable, graph, 0));
        OK(hipGraphDestroy(graph));
        OK(hipGraphLaunch(executable, stream));
        OK(hipStreamSynchronize(stream));
        CHECK_DEVICE_BYTES(to, pattern, size);
        /* A copy the other way makes the first device able to read the source too. */
        OK(hipMemcpy(from, device_copy_of(pattern, size), size, hipMemcpyDefault));
    }
    OK(hipGraphExecDestroy(executable));
}
