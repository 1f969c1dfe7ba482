/*
 * A wait on the host makes others' writes visible to a stream that nobody has waited for, whose GPU has cached the old
 * word. Each case has a process to itself, since some kinds of memory make libhip careful for good.
 */
#include "kernels.h"
#include "suite.h"

enum {
    OLD = 0x01010101,
    NEW = 0x02020202,
    DMA_BYTES = 256 * 1024
};

struct reader {
    hipStream_t stream;
    uint32_t *seen;
    const uint32_t *word;
};

static struct reader new_reader(const uint32_t *word)
{
    return (struct reader){new_stream(hipStreamNonBlocking), pinned_buffer(sizeof(uint32_t)), word};
}

/* It polls, as any wait of HIP's would end with a fence. */
static uint32_t read_word(const struct reader *reader)
{
    __atomic_store_n(reader->seen, 0, __ATOMIC_RELEASE);
    OK(launch_copy(reader->stream, reader->seen, reader->word, 1));
    while (!__atomic_load_n(reader->seen, __ATOMIC_ACQUIRE))
        pause_briefly();
    return *reader->seen;
}

static void *pinned_bytes(int value)
{
    return memset(pinned_buffer(DMA_BYTES), value, DMA_BYTES);
}

static void *old_words(void)
{
    void *words = device_copy_of(pinned_bytes(OLD & 0xff), DMA_BYTES);
    OK(hipDeviceSynchronize());
    return words;
}

static hipStream_t stream_of_second_gpu(void)
{
    OK(hipSetDevice(1));
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    OK(hipSetDevice(0));
    return stream;
}

CASE(wait_shows_the_hosts_write_to_every_stream, "hipEventSynchronize", LIBHIP_ONLY | ALONE)
{
    uint32_t *word = NULL;
    OK(hipHostMalloc((void **)&word, sizeof(uint32_t), hipHostMallocNonCoherent));
    *word = OLD;
    struct reader reader = new_reader(word);
    hipEvent_t event = new_event(0);
    OK(hipEventRecord(event, reader.stream));
    OK(hipEventSynchronize(event));

    CHECK_EQUAL(read_word(&reader), OLD);
    OK(hipEventSynchronize(event));
    *word = NEW;
    CHECK_EQUAL(read_word(&reader), NEW);
    OK(hipHostFree(word));
}

CASE(store_through_a_large_bar_reaches_the_next_kernel, "hipLaunchKernel", LIBHIP_ONLY | ALONE)
{
    if (!device_attribute(hipDeviceAttributeIsLargeBar))
        case_skip("the CPU cannot reach device memory");
    uint32_t *words = old_words();
    struct reader reader = new_reader(words);
    CHECK_EQUAL(read_word(&reader), OLD);
    __atomic_store_n(words, NEW, __ATOMIC_RELEASE);
    CHECK_EQUAL(read_word(&reader), NEW);
}

CASE(wait_shows_a_copy_to_every_stream, "hipStreamSynchronize", LIBHIP_ONLY | ALONE)
{
    void *words = old_words();
    void *source = pinned_bytes(NEW & 0xff);
    struct reader reader = new_reader(words);
    hipStream_t writer = new_stream(hipStreamNonBlocking);

    CHECK_EQUAL(read_word(&reader), OLD);
    OK(hipMemcpyAsync(words, source, DMA_BYTES, hipMemcpyHostToDevice, writer));
    OK(hipStreamSynchronize(writer));
    CHECK_EQUAL(read_word(&reader), NEW);
}

CASE(wait_for_another_gpu_shows_the_copy_that_it_followed, "hipStreamSynchronize", LIBHIP_ONLY | ALONE | TWO_GPUS)
{
    void *words = old_words();
    void *source = pinned_bytes(NEW & 0xff);
    uint32_t *scratch = pinned_buffer(sizeof(uint32_t));
    struct reader reader = new_reader(words);
    hipStream_t writer = stream_of_second_gpu();

    CHECK_EQUAL(read_word(&reader), OLD);
    struct gate *gate = gate_shut(writer);
    OK(hipMemcpyAsync(words, source, DMA_BYTES, hipMemcpyHostToDevice, writer));
    OK(launch_fill(writer, scratch, 1, 1));
    gate_open(gate);
    OK(hipStreamSynchronize(writer));
    CHECK_EQUAL(read_word(&reader), NEW);
}

CASE(wait_shows_a_peers_write_to_every_stream, "hipStreamSynchronize", LIBHIP_ONLY | ALONE | TWO_GPUS)
{
    int can = 0;
    OK(hipDeviceCanAccessPeer(&can, 1, 0));
    if (!can)
        case_skip("the GPUs cannot reach each other");
    uint32_t *words = old_words();
    struct reader reader = new_reader(words);
    hipStream_t writer = stream_of_second_gpu();
    OK(hipSetDevice(1));
    OK(hipDeviceEnablePeerAccess(0, 0));

    CHECK_EQUAL(read_word(&reader), OLD);
    OK(launch_fill(writer, words, NEW, 1));
    OK(hipStreamSynchronize(writer));
    CHECK_EQUAL(read_word(&reader), NEW);
}
