// Bugs for `hip-run --check` to find. `planted NAME` has the bug, and `planted NAME fixed` is its correct twin.
// test_check.py finds the line that a report must name by the comment on it.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <unistd.h>

#define OK(call) ((call) == hipSuccess ? (void)0 : (fprintf(stderr, "failed: %s\n", #call), exit(3)))

static bool fixed;

template <class T> __global__ void fill(T *out, int count, T value)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        out[i] = value; // fill
}

__global__ void add_shifted(int *out, const int *in, int count, int shift)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        out[i] = in[i + shift] + 1; // add_shifted
}

__global__ void count_threads(unsigned *counter)
{
    atomicAdd(counter, 1U); // count_threads
}

__global__ void reverse_shared(int *out, bool barrier)
{
    __shared__ int tile[128];
    tile[threadIdx.x] = threadIdx.x; // reverse_write
    if (barrier)
        __syncthreads();
    out[threadIdx.x] = tile[127 - threadIdx.x]; // reverse_read
}

__global__ void elect_shared(int *out, unsigned writers)
{
    __shared__ volatile int winner;
    if (threadIdx.x % 64 == 0 && threadIdx.x < writers)
        winner = threadIdx.x; // elect
    __syncthreads();
    out[threadIdx.x] = winner;
}

__global__ void rotate_shared(int *out, bool second_barrier)
{
    __shared__ volatile int tile[128];
    int value = threadIdx.x;
    for (int round = 0; round < 2; round++) {
        tile[threadIdx.x] = value; // rotate_write
        __syncthreads();
        value = tile[(threadIdx.x + 64) % 128]; // rotate_read
        if (second_barrier)
            __syncthreads();
    }
    out[threadIdx.x] = value;
}

__global__ void through_shared(int *out, int read_shift)
{
    extern __shared__ volatile int words[];
    words[threadIdx.x] = 1; // through_write
    __syncthreads();
    out[threadIdx.x] = words[(int)threadIdx.x + read_shift]; // through_read
}

template <class T = int> static T *fresh(int count)
{
    T *memory = nullptr;
    OK(hipMalloc(&memory, count * sizeof(T))); // fresh
    return memory;
}

static int *zeroed(int count)
{
    int *memory = fresh(count);
    OK(hipMemset(memory, 0, count * sizeof(int)));
    OK(hipDeviceSynchronize());
    return memory;
}

static hipStream_t new_stream()
{
    hipStream_t stream = nullptr;
    OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    return stream;
}

static void order_if_fixed(hipStream_t first, hipStream_t second)
{
    hipEvent_t event = nullptr;
    if (!fixed)
        return;
    OK(hipEventCreate(&event));
    OK(hipEventRecord(event, first));
    OK(hipStreamWaitEvent(second, event, 0));
}

static void free_if_fixed(void *memory, hipError_t (*release)(void *))
{
    if (fixed)
        OK(release(memory));
}

// ---- Outside an allocation ----

static void one_byte_past()
{
    fill<char><<<2, 64>>>(fresh<char>(101), fixed ? 101 : 102, 7);
}

static void read_before()
{
    add_shifted<<<1, 64>>>(fresh(64), zeroed(64), 64, fixed ? 0 : -1);
}

static void past_pinned()
{
    int *pinned = nullptr;
    OK(hipHostMalloc(&pinned, 1000, 0));
    fill<int><<<4, 64>>>(pinned, fixed ? 250 : 256, 7);
}

// ---- After free ----

static void write_freed()
{
    int *memory = fresh(64);
    if (!fixed)
        OK(hipFree(memory));
    fill<int><<<1, 64>>>(memory, 64, 7);
}

static void read_freed_and_replaced()
{
    int *old = zeroed(64);
    OK(hipFree(old));
    int *replacement = zeroed(64);
    add_shifted<<<1, 64>>>(fresh(64), fixed ? replacement : old, 64, 0);
}

static void write_freed_pinned()
{
    int *pinned = nullptr;
    OK(hipHostMalloc(&pinned, 256, 0));
    if (!fixed)
        OK(hipHostFree(pinned));
    fill<int><<<1, 64>>>(pinned, 64, 7);
}

// The host has no room for this much poison or shadow, unless they are sparse.
static void write_past_most_of_the_card()
{
    size_t available = 0;
    size_t total = 0;
    int *memory = nullptr;
    OK(hipMemGetInfo(&available, &total));
    size_t count = (available / 4096 / 10 * 9 * 1024) + 1;
    OK(hipMalloc(&memory, count * sizeof(int)));
    fill<<<1, 64>>>(memory + count - 8, fixed ? 8 : 9, 1);
}

// ---- Never written ----

static void download(const int *memory, int count)
{
    static int results[64];
    OK(hipMemcpy(results, memory, count * sizeof(int), hipMemcpyDeviceToHost));
}

static void read_fresh()
{
    int *out = fresh(64);
    add_shifted<<<1, 64>>>(out, fixed ? zeroed(64) : fresh(64), 64, 0);
    download(out, 64);
}

static void upload_too_short()
{
    static const int source[64] = {};
    int *memory = fresh(64);
    OK(hipMemcpy(memory, source, fixed ? sizeof(source) : 64, hipMemcpyHostToDevice));
    int *out = fresh(64);
    add_shifted<<<1, 64>>>(out, memory, 64, 0);
    download(out, 64);
}

static void counter_not_cleared()
{
    int *counter = fixed ? zeroed(1) : fresh(1);
    count_threads<<<1, 64>>>(reinterpret_cast<unsigned *>(counter));
    download(counter, 1);
}

// ---- Shared memory ----

static void barrier_missing()
{
    reverse_shared<<<1, 128>>>(fresh(128), fixed);
}

static void two_waves_write()
{
    elect_shared<<<1, 128>>>(fresh(128), fixed ? 1 : 65);
}

static void second_barrier_missing()
{
    rotate_shared<<<1, 128>>>(fresh(128), fixed);
}

static void shared_size_in_words()
{
    through_shared<<<1, 64, fixed ? 256 : 64>>>(fresh(64), 0);
}

static void shared_read_past()
{
    through_shared<<<1, 64, fixed ? 260 : 256>>>(fresh(64), 1);
}

static void shared_read_before()
{
    through_shared<<<1, 64, 256>>>(fresh(64), fixed ? 0 : -1);
}

// ---- Between streams ----

static void consumer_does_not_wait()
{
    hipStream_t producer = new_stream();
    hipStream_t consumer = new_stream();
    int *memory = zeroed(64);
    int *out = fresh(64);
    fill<int><<<1, 64, 0, producer>>>(memory, 64, 7);
    order_if_fixed(producer, consumer);
    add_shifted<<<1, 64, 0, consumer>>>(out, memory, 64, 0);
}

static void upload_over_a_reader()
{
    hipStream_t compute = new_stream();
    hipStream_t upload = new_stream();
    int *memory = zeroed(64);
    int *pinned = nullptr;
    OK(hipHostMalloc(&pinned, 256, 0));
    add_shifted<<<1, 64, 0, compute>>>(fresh(64), memory, 64, 0);
    order_if_fixed(compute, upload);
    OK(hipMemcpyAsync(memory, pinned, 256, hipMemcpyHostToDevice, upload)); // upload
}

// The host sees the first writer end, by a flag that HIP knows nothing of, before it launches the second.
static void writers_never_overlap()
{
    hipStream_t first = new_stream();
    hipStream_t second = new_stream();
    int *memory = fresh(64);
    int *flag = nullptr;
    OK(hipHostMalloc(&flag, sizeof(int), 0));
    *flag = 0;
    fill<int><<<1, 64, 0, first>>>(memory, 64, 1);
    fill<int><<<1, 1, 0, first>>>(flag, 1, 1);
    while (!__atomic_load_n(flag, __ATOMIC_ACQUIRE))
        usleep(1000);
    order_if_fixed(first, second);
    fill<int><<<1, 64, 0, second>>>(memory, 64, 2);
}

// ---- Leaks ----

static void leak_device()
{
    free_if_fixed(fresh(250), hipFree);
}

static void leak_pinned()
{
    void *pinned = nullptr;
    OK(hipHostMalloc(&pinned, 300, 0)); // leak_pinned
    free_if_fixed(pinned, hipHostFree);
}

static void leak_pitched()
{
    void *rows = nullptr;
    size_t pitch = 0;
    OK(hipMallocPitch(&rows, &pitch, 512, 3)); // leak_pitched
    free_if_fixed(rows, hipFree);
}

int main(int argc, char **argv)
{
#define BUG(name) {#name, name}
    static const struct {
        const char *name;
        void (*run)();
    } bugs[] = {
        BUG(one_byte_past),
        BUG(read_before),
        BUG(past_pinned),
        BUG(write_freed),
        BUG(read_freed_and_replaced),
        BUG(write_freed_pinned),
        BUG(write_past_most_of_the_card),
        BUG(read_fresh),
        BUG(upload_too_short),
        BUG(counter_not_cleared),
        BUG(barrier_missing),
        BUG(two_waves_write),
        BUG(second_barrier_missing),
        BUG(shared_size_in_words),
        BUG(shared_read_past),
        BUG(shared_read_before),
        BUG(consumer_does_not_wait),
        BUG(upload_over_a_reader),
        BUG(writers_never_overlap),
        BUG(leak_device),
        BUG(leak_pinned),
        BUG(leak_pitched),
    };
    fixed = argc > 2;
    for (const auto &bug : bugs) {
        if (argc < 2 || strcmp(bug.name, argv[1]) != 0)
            continue;
        bug.run();
        // The status is left to the checker, also after a fault.
        (void)hipDeviceSynchronize();
        return 0;
    }
    return 2;
}
