/* Memory and events shared with another process. */
#include "kernels.h"
#include "suite.h"

enum {
    SMALL_WORDS = 16,
    LARGE_WORDS = 1 << 20
};

/* Reads each buffer's last word into the one before it, twice over, so that a second opening is tried too. */
CHILD(use_shared_memory)
{
    static const uint32_t counts[] = {SMALL_WORDS, LARGE_WORDS};
    hipIpcMemHandle_t handles[COUNT_OF(counts)];
    parent_receive(handles, sizeof(handles));
    for (uint32_t round = 0; round < 2; round++) {
        for (size_t i = 0; i < COUNT_OF(counts); i++) {
            uint32_t *shared = NULL;
            OK(hipIpcOpenMemHandle((void **)&shared, handles[i], hipIpcMemLazyEnablePeerAccess));
            CHECK_EQUAL(device_word(shared), 1000 + i);
            OK(launch_step(NULL, shared + counts[i] - 2, shared + counts[i] - 1, round, 1));
            OK(hipDeviceSynchronize());
            OK(hipIpcCloseMemHandle(shared));
        }
    }
}

CASE(memory_is_shared_with_another_process, "hipIpcGetMemHandle hipIpcOpenMemHandle hipIpcCloseMemHandle", ANYWHERE)
{
    static const uint32_t counts[] = {SMALL_WORDS, LARGE_WORDS};
    hipIpcMemHandle_t handles[COUNT_OF(counts)];
    uint32_t *buffers[COUNT_OF(counts)];
    struct child *child = child_start("use_shared_memory", NULL);

    /* With a neighbour first, a small buffer does not start the block that it is carved from. */
    device_buffer(256);
    for (uint32_t i = 0; i < COUNT_OF(counts); i++) {
        buffers[i] = device_buffer(counts[i] * sizeof(uint32_t));
        OK(launch_fill(NULL, buffers[i], 1000 + i, 1));
        OK(launch_fill(NULL, buffers[i] + counts[i] - 1, 9, 1));
        OK(hipIpcGetMemHandle(&handles[i], buffers[i]));
    }
    OK(hipDeviceSynchronize());
    child_send(child, handles, sizeof(handles));
    child_finish(child);
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        CHECK_EQUAL(device_word(buffers[i] + counts[i] - 2), STEP(STEP(0, 9, 0), 9, 1));
}

CHILD(read_from_second_device)
{
    hipIpcMemHandle_t handle;
    uint32_t *shared = NULL;
    uint32_t *seen = NULL;
    parent_receive(&handle, sizeof(handle));
    OK(hipSetDevice(1));
    seen = pinned_buffer(sizeof(uint32_t));
    /* As ranks of MPI do. The memory is then mapped for both GPUs. */
    OK(hipSetDevice(0));
    OK(hipDeviceEnablePeerAccess(1, 0));
    OK(hipSetDevice(1));
    OK(hipIpcOpenMemHandle((void **)&shared, handle, hipIpcMemLazyEnablePeerAccess));
    OK(launch_copy(NULL, seen, shared, 1));
    OK(hipDeviceSynchronize());
    CHECK_EQUAL(*seen, 808);
    FAILS(hipFree(shared), hipErrorInvalidValue);
    OK(hipIpcCloseMemHandle(shared));
    REFUSED(hipIpcCloseMemHandle(shared));
}

static void share_with_two_devices(const char *child_name)
{
    hipIpcMemHandle_t handle;
    int can = 0;
    OK(hipDeviceCanAccessPeer(&can, 1, 0));
    if (!can)
        case_skip("the GPUs cannot reach each other");
    uint32_t *words = device_buffer(2 * MIB);
    OK(launch_fill(NULL, words, 808, 1));
    OK(hipDeviceSynchronize());
    OK(hipIpcGetMemHandle(&handle, words));
    struct child *child = child_start(child_name, NULL);
    child_send(child, &handle, sizeof(handle));
    child_finish(child);
}

CASE(shared_memory_opens_on_another_device, "hipIpcOpenMemHandle hipIpcCloseMemHandle", TWO_GPUS)
{
    share_with_two_devices("read_from_second_device");
}

CHILD(read_through_handles_of_the_inside)
{
    hipIpcMemHandle_t handles[2];
    parent_receive(handles, sizeof(handles));
    for (size_t i = 0; i < COUNT_OF(handles); i++) {
        uint32_t *base = NULL;
        OK(hipIpcOpenMemHandle((void **)&base, handles[i], hipIpcMemLazyEnablePeerAccess));
        CHECK_EQUAL(device_word(base), 5);
        CHECK_EQUAL(device_word(base + LARGE_WORDS - 1), 6);
        OK(hipIpcCloseMemHandle(base));
    }
}

CASE(handle_from_inside_an_allocation_opens_at_its_start, "hipIpcGetMemHandle hipIpcOpenMemHandle", ANYWHERE)
{
    hipIpcMemHandle_t handles[2];
    uint32_t *words = device_buffer(LARGE_WORDS * sizeof(uint32_t));
    OK(launch_fill(NULL, words, 5, 1));
    OK(launch_fill(NULL, words + LARGE_WORDS - 1, 6, 1));
    OK(hipDeviceSynchronize());
    OK(hipIpcGetMemHandle(&handles[0], words + 3));
    OK(hipIpcGetMemHandle(&handles[1], words + LARGE_WORDS - 1));
    struct child *child = child_start("read_through_handles_of_the_inside", NULL);
    child_send(child, handles, sizeof(handles));
    child_finish(child);
}

CHILD(enable_a_peer_after_opening)
{
    hipIpcMemHandle_t handle;
    uint32_t *shared = NULL;
    uint32_t *seen = pinned_buffer(sizeof(uint32_t));
    parent_receive(&handle, sizeof(handle));
    OK(hipIpcOpenMemHandle((void **)&shared, handle, hipIpcMemLazyEnablePeerAccess));
    OK(hipSetDevice(1));
    OK(hipDeviceEnablePeerAccess(0, 0));
    OK(launch_copy(NULL, seen, shared, 1));
    OK(hipDeviceSynchronize());
    CHECK_EQUAL(*seen, 808);
}

CASE(shared_memory_is_open_to_a_peer_that_is_enabled_later, "hipIpcOpenMemHandle", TWO_GPUS | AMD_ONLY)
{
    share_with_two_devices("enable_a_peer_after_opening");
}

CASE(memory_handles_are_checked, "hipIpcGetMemHandle hipIpcOpenMemHandle hipIpcCloseMemHandle", ANYWHERE)
{
    hipIpcMemHandle_t handle;
    void *memory = device_buffer(4096);
    void *opened = NULL;
    FAILS(hipIpcGetMemHandle(&handle, NULL), hipErrorInvalidValue);
    REFUSED(hipIpcGetMemHandle(&handle, host_buffer(4096)));
    FAILS(hipIpcCloseMemHandle(NULL), hipErrorInvalidValue);
    OK(hipIpcGetMemHandle(&handle, memory));
    FAILS(hipIpcOpenMemHandle(&opened, handle, 0x80), hipErrorInvalidValue);
    memset(&handle, 0, sizeof(handle));
    REFUSED(hipIpcOpenMemHandle(&opened, handle, hipIpcMemLazyEnablePeerAccess));
}

CASE(own_memory_is_neither_opened_nor_closed, "hipIpcOpenMemHandle hipIpcCloseMemHandle", ANYWHERE)
{
    hipIpcMemHandle_t handle;
    uint32_t *memory = device_copy_of(&(uint32_t){3}, sizeof(uint32_t));
    void *opened = NULL;
    OK(hipIpcGetMemHandle(&handle, memory));
    FAILS(hipIpcOpenMemHandle(&opened, handle, hipIpcMemLazyEnablePeerAccess), hipErrorInvalidContext);
    REFUSED(hipIpcCloseMemHandle(memory));
    CHECK_EQUAL(device_word(memory), 3);
}

CASE(made_up_handles_are_refused, "hipIpcOpenMemHandle hipIpcOpenEventHandle", LIBHIP_ONLY)
{
    for (uint32_t seed = 0; seed < 8; seed++) {
        void *opened = NULL;
        hipEvent_t event = NULL;
        REFUSED(hipIpcOpenMemHandle(&opened, *(hipIpcMemHandle_t *)pattern_buffer(64, seed),
                                    hipIpcMemLazyEnablePeerAccess));
        REFUSED(hipIpcOpenEventHandle(&event, *(hipIpcEventHandle_t *)pattern_buffer(64, seed)));
    }
}

struct offer {
    hipIpcMemHandle_t memory;
    hipIpcEventHandle_t written, answered;
};

enum {
    ROUNDS = 3
};

/* Each round the parent's event guards word 0, and this side's record guards its answer in word 1. */
CHILD(answer_through_events)
{
    struct offer offer;
    uint32_t *words = NULL;
    hipEvent_t written = NULL;
    hipEvent_t answered = NULL;
    char token = 0;
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    parent_receive(&offer, sizeof(offer));
    OK(hipIpcOpenMemHandle((void **)&words, offer.memory, hipIpcMemLazyEnablePeerAccess));
    OK(hipIpcOpenEventHandle(&written, offer.written));
    OK(hipIpcOpenEventHandle(&answered, offer.answered));
    parent_send(&token, 1);

    for (int round = 0; round < ROUNDS; round++) {
        parent_receive(&token, 1);
        FAILS(hipEventQuery(written), hipErrorNotReady);
        if (round == 0) {
            parent_send(&token, 1);
            OK(hipEventSynchronize(written));
        } else {
            OK(hipStreamWaitEvent(stream, written, 0));
            parent_send(&token, 1);
        }
        OK(launch_copy(stream, words + 1, words, 1));
        OK(hipEventRecord(answered, stream));
        parent_send(&token, 1);
    }
    parent_receive(&token, 1);
    OK(hipStreamSynchronize(stream));
    OK(hipEventDestroy(written));
    OK(hipEventDestroy(answered));
    OK(hipIpcCloseMemHandle(words));
}

CASE(events_order_work_of_two_processes, "hipIpcGetEventHandle hipIpcOpenEventHandle", ANYWHERE)
{
    struct child *child = child_start("answer_through_events", NULL);
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    hipEvent_t written = new_event(hipEventInterprocess | hipEventDisableTiming);
    hipEvent_t answered = new_event(hipEventInterprocess | hipEventDisableTiming);
    uint32_t *words = device_buffer(2 * MIB);
    struct offer offer;
    char token = 0;
    OK(hipIpcGetMemHandle(&offer.memory, words));
    OK(hipIpcGetEventHandle(&offer.written, written));
    OK(hipIpcGetEventHandle(&offer.answered, answered));
    child_send(child, &offer, sizeof(offer));
    child_receive(child, &token, 1);

    for (uint32_t round = 0; round < ROUNDS; round++) {
        struct gate *gate = gate_shut(stream);
        OK(launch_fill(stream, words, 300 + round, 1));
        OK(hipEventRecord(written, stream));
        child_send(child, &token, 1);
        child_receive(child, &token, 1);
        gate_open_soon(gate);
        child_receive(child, &token, 1);
        OK(hipEventSynchronize(answered));
        CHECK_EQUAL(device_word(words + 1), 300 + round);
    }
    child_send(child, &token, 1);
    child_finish(child);
}

CASE(event_handles_are_checked, "hipIpcGetEventHandle hipIpcOpenEventHandle", ANYWHERE)
{
    hipIpcEventHandle_t handle;
    hipEvent_t shareable = new_event(hipEventInterprocess | hipEventDisableTiming);
    hipEvent_t opened = NULL;
    REFUSED(hipIpcGetEventHandle(&handle, new_event(hipEventDisableTiming)));
    REFUSED(hipIpcGetEventHandle(&handle, NULL));
    OK(hipIpcGetEventHandle(&handle, shareable));
    FAILS(hipIpcOpenEventHandle(&opened, handle), hipErrorInvalidContext);
}

CASE(ipc_outputs_are_checked, "hipIpcGetMemHandle hipIpcOpenMemHandle hipIpcGetEventHandle hipIpcOpenEventHandle",
     ANYWHERE)
{
    hipIpcMemHandle_t memory_handle;
    hipIpcEventHandle_t event_handle;
    void *memory = device_buffer(4096);
    hipEvent_t event = new_event(hipEventInterprocess | hipEventDisableTiming);
    OK(hipIpcGetMemHandle(&memory_handle, memory));
    OK(hipIpcGetEventHandle(&event_handle, event));
    FAILS(hipIpcGetMemHandle(NULL, memory), hipErrorInvalidValue);
    FAILS(hipIpcOpenMemHandle(NULL, memory_handle, hipIpcMemLazyEnablePeerAccess), hipErrorInvalidValue);
    FAILS(hipIpcGetEventHandle(NULL, event), hipErrorInvalidValue);
    FAILS(hipIpcOpenEventHandle(NULL, event_handle), hipErrorInvalidValue);
}
