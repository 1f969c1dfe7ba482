/* The checks of the self-test. Each covers one hand-over of data that needs a fence or a wait to be right. */
#include <string.h>
#include <unistd.h>

#include "trial.h"
#include "util/macros.h"

static void wait_and_compare(struct trial *trial, const uint32_t *buffer)
{
    CHECK(hipStreamSynchronize(trial->stream));
    trial_compare(trial, buffer);
}

static void start_in_vram(struct trial *trial)
{
    trial_fill(trial, trial->pinned[0]);
    trial_mix(trial, trial->stream, trial->vram[0], trial->pinned[0]);
}

static void finish_from(struct trial *trial, const uint32_t *source)
{
    trial_mix(trial, trial->stream, trial->pinned[1], source);
    wait_and_compare(trial, trial->pinned[1]);
}

static void kernel_after_kernel(struct trial *trial)
{
    start_in_vram(trial);
    for (int i = 0; i < 4; i++)
        trial_mix(trial, trial->stream, trial->vram[1 - i % 2], trial->vram[i % 2]);
    finish_from(trial, trial->vram[0]);
}

static void noncoherent_host_memory(struct trial *trial)
{
    trial_fill(trial, trial->coarse[0]);
    trial_mix(trial, trial->stream, trial->coarse[1], trial->coarse[0]);
    wait_and_compare(trial, trial->coarse[1]);
}

static void registered_host_memory(struct trial *trial)
{
    uint32_t *aliases[2];
    for (int i = 0; i < 2; i++) {
        CHECK(hipHostRegister(trial->pageable[i], trial_bytes(trial), hipHostRegisterMapped));
        CHECK(hipHostGetDevicePointer((void **)&aliases[i], trial->pageable[i], 0));
    }
    trial_fill(trial, trial->pageable[0]);
    trial_mix(trial, trial->stream, aliases[1], aliases[0]);
    wait_and_compare(trial, trial->pageable[1]);
    for (int i = 0; i < 2; i++)
        CHECK(hipHostUnregister(trial->pageable[i]));
}

static void copy_through(struct trial *trial, uint32_t *const host[2])
{
    trial_fill(trial, host[0]);
    trial_copy(trial, trial->stream, trial->vram[0], host[0]);
    /* A copy must have read all of a pageable source by the time it returns. */
    if (host == trial->pageable)
        memset(host[0], 0, trial_bytes(trial));
    trial_mix(trial, trial->stream, trial->vram[1], trial->vram[0]);
    trial_copy(trial, trial->stream, host[1], trial->vram[1]);
    wait_and_compare(trial, host[1]);
}

static void pinned_copies(struct trial *trial)
{
    copy_through(trial, trial->pinned);
}

static void pageable_copies(struct trial *trial)
{
    copy_through(trial, trial->pageable);
}

static void fill_and_device_copy(struct trial *trial)
{
    start_in_vram(trial);
    CHECK(hipMemsetAsync(trial->vram[0], (int)(trial->round & 0xff), trial_bytes(trial) / 2, trial->stream));
    memset(trial->expected, (int)(trial->round & 0xff), trial_bytes(trial) / 2);
    trial_copy(trial, trial->stream, trial->vram[1], trial->vram[0]);
    finish_from(trial, trial->vram[1]);
}

static void hand_over(struct trial *trial, hipStream_t from, hipStream_t to)
{
    CHECK(hipEventRecord(trial->event, from));
    CHECK(hipStreamWaitEvent(to, trial->event, 0));
}

static void events_between_streams(struct trial *trial)
{
    trial_fill(trial, trial->pinned[0]);
    trial_copy(trial, trial->other_stream, trial->vram[0], trial->pinned[0]);
    for (int i = 0; i < 2; i++) {
        hand_over(trial, trial->other_stream, trial->stream);
        trial_mix(trial, trial->stream, trial->vram[1], trial->vram[0]);
        hand_over(trial, trial->stream, trial->other_stream);
        trial_mix(trial, trial->other_stream, trial->vram[0], trial->vram[1]);
    }
    hand_over(trial, trial->other_stream, trial->stream);
    trial_copy(trial, trial->stream, trial->pinned[1], trial->vram[0]);
    wait_and_compare(trial, trial->pinned[1]);
}

static void null_stream(struct trial *trial)
{
    start_in_vram(trial);
    trial_mix(trial, NULL, trial->vram[1], trial->vram[0]);
    trial_mix(trial, trial->other_stream, trial->vram[0], trial->vram[1]);
    CHECK(hipMemcpy(trial->pageable[1], trial->vram[0], trial_bytes(trial), hipMemcpyDeviceToHost));
    trial_compare(trial, trial->pageable[1]);
}

static void polling(struct trial *trial)
{
    for (int by_event = 0; by_event < 2; by_event++) {
        trial_fill(trial, trial->coarse[0]);
        trial_mix(trial, trial->stream, trial->coarse[1], trial->coarse[0]);
        if (by_event)
            CHECK(hipEventRecord(trial->event, trial->stream));
        hipError_t query;
        while ((query = by_event ? hipEventQuery(trial->event) : hipStreamQuery(trial->stream)) == hipErrorNotReady)
            usleep(1);
        CHECK(query);
        trial_compare(trial, trial->coarse[1]);
    }
}

static void copy_on_host(hipStream_t stream, hipError_t status, void *argument)
{
    (void)stream;
    const struct trial *trial = argument;
    CHECK(status);
    memcpy(trial->coarse[0], trial->coarse[1], trial_bytes(trial));
}

static void callbacks(struct trial *trial)
{
    trial_fill(trial, trial->coarse[0]);
    trial_mix(trial, trial->stream, trial->coarse[1], trial->coarse[0]);
    CHECK(hipStreamAddCallback(trial->stream, copy_on_host, trial, 0));
    finish_from(trial, trial->coarse[0]);
}

/* Launches enough kernels that, over the rounds, the rings of packets and of arguments wrap many times. */
static void many_launches(struct trial *trial)
{
    enum {
        LAUNCHES = 2000
    };
    trial->words = 16;
    start_in_vram(trial);
    for (int i = 0; i < LAUNCHES; i++) {
        uint32_t step = ++trial->salt;
        uint64_t index = step % trial->words;
        void *arguments[] = {&trial->vram[0], &step, &index};
        CHECK(hipModuleLaunchKernel(trial->count_launch, 1, 1, 1, 1, 1, 1, 0, trial->stream, arguments, NULL));
        trial->expected[index] += step;
    }
    finish_from(trial, trial->vram[0]);
}

static void running_kernel(struct trial *trial)
{
    uint32_t *flags = trial->pinned[0];
    void *arguments[] = {&flags};
    flags[0] = flags[1] = 0;
    CHECK(hipModuleLaunchKernel(trial->wait_for_flag, 1, 1, 1, 1, 1, 1, 0, trial->stream, arguments, NULL));
    while (!__atomic_load_n(&flags[1], __ATOMIC_ACQUIRE) && hipStreamQuery(trial->stream) == hipErrorNotReady)
        usleep(50);
    if (hipStreamQuery(trial->stream) != hipErrorNotReady)
        trial_fail("device %d: a stream was done while its kernel still had to wait for the host", trial->device);
    __atomic_store_n(&flags[0], 1, __ATOMIC_RELEASE);
    CHECK(hipStreamSynchronize(trial->stream));
}

static void copies_between_gpus(struct trial *trial)
{
    int devices = 0;
    void *remote;
    CHECK(hipGetDeviceCount(&devices));
    if (devices < 2)
        trial_skip("needs two GPUs");
    int peer = (trial->device + 1) % devices;
    CHECK(hipSetDevice(peer));
    CHECK(hipMalloc(&remote, trial_bytes(trial)));
    CHECK(hipSetDevice(trial->device));

    start_in_vram(trial);
    CHECK(hipMemcpyPeerAsync(remote, peer, trial->vram[0], trial->device, trial_bytes(trial), trial->stream));
    CHECK(hipMemcpyPeerAsync(trial->vram[1], trial->device, remote, peer, trial_bytes(trial), trial->stream));
    finish_from(trial, trial->vram[1]);
    CHECK(hipFree(remote));
}

const struct check checks[] = {
    {"kernel_after_kernel", kernel_after_kernel},
    {"noncoherent_host_memory", noncoherent_host_memory},
    {"registered_host_memory", registered_host_memory},
    {"pinned_copies", pinned_copies},
    {"pageable_copies", pageable_copies},
    {"fill_and_device_copy", fill_and_device_copy},
    {"events_between_streams", events_between_streams},
    {"null_stream", null_stream},
    {"polling", polling},
    {"callbacks", callbacks},
    {"many_launches", many_launches},
    {"running_kernel", running_kernel},
    {"copies_between_gpus", copies_between_gpus},
};

const size_t check_count = ARRAY_SIZE(checks);
