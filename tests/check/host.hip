// Bugs of the host's side for `hip-run --check` to find, and correct programs that it must pass. `host NAME` has the
// bug, and `host NAME fixed` is its correct twin. test_host.py finds the line that a report must name by its comment.
#include <hip/hip_runtime.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <pthread.h>
#include <sys/uio.h>
#include <unistd.h>

#define OK(call) ((call) == hipSuccess ? (void)0 : fail(#call))
#define TRUE(condition) ((condition) ? (void)0 : fail(#condition))

static bool fixed;
static int size_argument;
static hipStream_t first, second;

[[noreturn]] static void fail(const char *what)
{
    fprintf(stderr, "failed: %s\n", what);
    exit(3);
}

struct Case {
    const char *name;
    void (*run)();
    Case *next;
    static inline Case *all;

    Case(const char *name, void (*run)()) : name(name), run(run), next(all)
    {
        all = this;
    }
};

#define CASE(name)                                                                                                     \
    static void name();                                                                                                \
    static Case case_##name(#name, name);                                                                              \
    static void name()

constexpr int count = 64;
constexpr size_t bytes = count * sizeof(int);

__managed__ int managed_total[count];
__device__ int table[count];

__global__ void put(int *out, int value)
{
    out[threadIdx.x] = value; // put
}

__global__ void get(int *out, const int *in)
{
    out[threadIdx.x] = in[threadIdx.x]; // get
}

__global__ void bump(int *words)
{
    words[threadIdx.x]++;
}

__global__ void count_threads(int *counter)
{
    atomicAdd(counter, 1);
}

__global__ void put_managed_variable()
{
    managed_total[threadIdx.x] = 7;
}

__global__ void put_through(int *const *pointer)
{
    (*pointer)[threadIdx.x] = 7;
}

__global__ void put_and_tell(int *out, volatile int *flag)
{
    for (int i = 0; i < count; i++)
        out[i] = 7;
    __threadfence_system();
    *flag = 1;
}

__global__ void get_when_told(int *out, const int *in, volatile int *flag)
{
    while (!*flag)
#ifdef __HIP_PLATFORM_NVIDIA__
        __nanosleep(500);
#else
        __builtin_amdgcn_s_sleep(8);
#endif
    __threadfence_system();
    out[threadIdx.x] = in[threadIdx.x];
}

static int *fresh(size_t size = bytes)
{
    int *memory;
    OK(hipMalloc(&memory, size)); // fresh
    return memory;
}

static int *zeros(size_t size = bytes)
{
    int *memory = fresh(size);
    OK(hipMemset(memory, 0, size));
    OK(hipDeviceSynchronize());
    return memory;
}

static int *pinned(size_t size = bytes)
{
    int *memory;
    OK(hipHostMalloc(&memory, size));
    return (int *)memset(memory, 0, size);
}

static int *managed(size_t size = bytes)
{
    int *memory;
    OK(hipMallocManaged((void **)&memory, size));
    return (int *)memset(memory, 0, size);
}

static hipEvent_t new_event()
{
    hipEvent_t event;
    OK(hipEventCreate(&event));
    return event;
}

[[gnu::noinline]] static void show(int value)
{
    printf("%d\n", value);
}

// It has a loop, as std::this_thread::sleep_for() does.
static void nap(void *)
{
    timespec left = {0, 20000000};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        ;
}

// Lets queued work finish, in a way that tells the program nothing.
static void linger()
{
    usleep(20000);
}

// ---- Graphs ----

struct Graph {
    hipGraph_t graph;

    Graph()
    {
        OK(hipGraphCreate(&graph, 0));
    }

    hipGraphNode_t kernel(const void *function, void **arguments, hipGraphNode_t after = nullptr)
    {
        hipKernelNodeParams parameters = {};
        parameters.func = (void *)function;
        parameters.gridDim = dim3(1);
        parameters.blockDim = dim3(count);
        parameters.kernelParams = arguments;
        hipGraphNode_t node;
        OK(hipGraphAddKernelNode(&node, graph, &after, after != nullptr, &parameters));
        return node;
    }

    hipGraphNode_t put_node(int *out, hipGraphNode_t after = nullptr)
    {
        int value = 7;
        void *arguments[] = {&out, &value};
        return kernel((void *)put, arguments, after);
    }

    hipGraphNode_t get_node(int *out, int *in, hipGraphNode_t after = nullptr)
    {
        void *arguments[] = {&out, &in};
        return kernel((void *)get, arguments, after);
    }

    hipGraphExec_t launch(hipStream_t stream)
    {
        hipGraphExec_t executable;
        OK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
        OK(hipGraphLaunch(executable, stream)); // graph_launch
        return executable;
    }
};

CASE(graph_edge_missing)
{
    Graph graph;
    int *data = zeros();
    hipGraphNode_t writer = graph.put_node(data);
    graph.get_node(zeros(), data, fixed ? writer : nullptr);
    graph.launch(first);
}

CASE(graph_fill_beside_kernel)
{
    Graph graph;
    int *data = zeros();
    hipMemsetParams fill = {data, 4, 1, 0, 1, count};
    hipGraphNode_t node;
    OK(hipGraphAddMemsetNode(&node, graph.graph, nullptr, 0, &fill));
    graph.get_node(zeros(), data, fixed ? node : nullptr);
    graph.launch(first);
}

CASE(graph_copies_unwritten_bytes_to_host)
{
    Graph graph;
    int *data = fresh();
    hipGraphNode_t node, writer = fixed ? graph.put_node(data) : nullptr;
    OK(hipGraphAddMemcpyNode1D(&node, graph.graph, &writer, fixed, pinned(), data, bytes, hipMemcpyDefault));
    graph.launch(first);
}

static void capture_with_allocation(int threads, bool uses_after_free)
{
    Graph graph;
    int *data;
    OK(hipStreamBeginCapture(first, hipStreamCaptureModeGlobal));
    OK(hipMallocAsync((void **)&data, bytes - 4, first));
    put<<<1, threads, 0, first>>>(data, 7);
    OK(hipFreeAsync(data, first));
    if (uses_after_free)
        put<<<1, threads, 0, first>>>(data, 7);
    OK(hipStreamEndCapture(first, &graph.graph));
    OK(hipGraphLaunch(graph.launch(first), first));
}

CASE(graph_allocation_overflows)
{
    capture_with_allocation(fixed ? count - 1 : count, false);
}

CASE(graph_allocation_used_after_free)
{
    capture_with_allocation(count - 1, !fixed);
}

CASE(graph_records_event_too_early)
{
    Graph graph;
    int *data = zeros(), *out = zeros();
    hipEvent_t event = new_event();
    hipGraphNode_t node, writer = graph.put_node(data);
    OK(hipGraphAddEventRecordNode(&node, graph.graph, &writer, fixed, event));
    graph.launch(first);
    OK(hipStreamWaitEvent(second, event, 0));
    get<<<1, count, 0, second>>>(out, data);
}

CASE(two_graphs_on_two_streams)
{
    Graph graph;
    graph.put_node(zeros());
    hipGraphExec_t executable = graph.launch(first);
    if (fixed)
        OK(hipGraphLaunch(executable, second));
    else
        graph.launch(second);
}

// ---- Streams ----

CASE(null_stream_skips_non_blocking)
{
    hipStream_t stream;
    int *data = zeros();
    OK(hipStreamCreateWithFlags(&stream, fixed ? hipStreamDefault : hipStreamNonBlocking));
    put<<<1, count, 0, stream>>>(data, 7);
    bump<<<1, count>>>(data);
    bump<<<1, count, 0, hipStreamPerThread>>>(data);
}

CASE(elapsed_time_of_earlier_event)
{
    int *data = zeros();
    hipEvent_t start = new_event(), stop = new_event();
    float milliseconds;
    OK(hipEventRecord(start, first));
    put<<<1, count, 0, first>>>(data, 7);
    OK(hipEventRecord(stop, first));
    while (hipEventElapsedTime(&milliseconds, start, fixed ? stop : start) == hipErrorNotReady)
        usleep(100);
    bump<<<1, count, 0, second>>>(data);
}

CASE(race_behind_a_nap)
{
    int *data = zeros();
    put<<<1, count, 0, second>>>(data, 7);
    if (fixed)
        OK(hipStreamSynchronize(second));
    OK(hipLaunchHostFunc(first, nap, nullptr));
    bump<<<1, count, 0, first>>>(data);
    OK(hipStreamSynchronize(second));
}

CASE(value_written_too_early)
{
    int *data = zeros(), *flag = zeros(), *out = zeros();
    OK(hipStreamWaitValue32(second, flag, 1, hipStreamWaitValueEq, ~0U));
    get<<<1, count, 0, second>>>(out, data);
    if (fixed)
        put<<<1, count, 0, first>>>(data, 7);
    OK(hipStreamWriteValue32(first, flag, 1, 0));
    if (!fixed)
        put<<<1, count, 0, first>>>(data, 7);
}

CASE(value_written_over_a_reader)
{
    int *data = zeros();
    get<<<1, count, 0, first>>>(zeros(), data);
    OK(hipStreamWriteValue32(fixed ? first : second, data + 5, 1, 0)); // write_value
}

CASE(described_copy_beside_kernel)
{
    int *data = zeros();
    hip_Memcpy2D copy = {};
    copy.srcMemoryType = copy.dstMemoryType = hipMemoryTypeDevice;
    copy.srcDevice = zeros();
    copy.dstDevice = data;
    copy.WidthInBytes = 16;
    copy.Height = 4;
    copy.srcPitch = copy.dstPitch = 64;
    put<<<1, count, 0, first>>>(data, 7);
    OK(hipMemcpyParam2DAsync(&copy, fixed ? first : second)); // described_copy
}

CASE(two_copies_to_an_array)
{
    hipChannelFormatDesc format = hipCreateChannelDesc<int>();
    hipArray_t array;
    int *data = zeros();
    OK(hipMallocArray(&array, &format, count, 2));
    OK(hipMemcpy2DToArrayAsync(array, 0, 0, data, bytes, bytes, 1, hipMemcpyDeviceToDevice, first));
    OK(hipMemcpy2DToArrayAsync(array, 0, fixed, data, bytes, bytes, 1, hipMemcpyDeviceToDevice, second));
}

CASE(symbol_copy_beside_fill)
{
    int *address, *data = zeros();
    OK(hipGetSymbolAddress((void **)&address, HIP_SYMBOL(table)));
    OK(hipMemset2DAsync(address, 32, 1, 16, 4, first));
    OK(hipMemcpyToSymbolAsync(HIP_SYMBOL(table), data, 16, fixed ? 48 : 32, hipMemcpyDeviceToDevice, second));
}

// ---- The host's own accesses ----

CASE(host_reads_before_download)
{
    int *host = pinned(), *data = zeros();
    put<<<1, count, 0, first>>>(data, 7);
    OK(hipMemcpyAsync(host, data, bytes, hipMemcpyDeviceToHost, first)); // download
    if (fixed)
        OK(hipStreamSynchronize(first));
    show(host[3]); // early_read
}

CASE(host_reads_after_unawaited_download)
{
    int *host = pinned(2 * bytes);
    OK(hipMemcpyAsync(host, zeros(), bytes, hipMemcpyDeviceToHost, first));
    linger();
    TRUE(host[fixed ? count : count - 1] == 0); // late_read
}

CASE(host_overwrites_upload)
{
    int *host = pinned(), *data = fresh();
    OK(hipLaunchHostFunc(first, nap, nullptr));
    OK(hipMemcpyAsync(data, host, bytes, hipMemcpyHostToDevice, first));
    show(host[0]);
    if (fixed)
        OK(hipStreamSynchronize(first));
    host[1] = 5; // overwrite
}

CASE(host_overwrites_registered_upload)
{
    int *host = (int *)aligned_alloc(4096, 4096), *data = fresh();
    OK(hipHostRegister(memset(host, 0, 4096), 4096, 0));
    OK(hipLaunchHostFunc(first, nap, nullptr));
    OK(hipMemcpyAsync(data, host, bytes, hipMemcpyHostToDevice, first));
    host[fixed ? count : 1] = 5; // overwrite_registered
}

CASE(host_reads_managed_result)
{
    int *data = managed();
    put<<<1, count>>>(data, 7); // managed_launch
    if (fixed)
        OK(hipDeviceSynchronize());
    show(data[9]); // managed_read
}

// An atomic's result, tested once, is no flag that the host polls.
CASE(host_tests_counter_once)
{
    int *counter = managed();
    count_threads<<<1, count>>>(counter);
    if (fixed)
        OK(hipDeviceSynchronize());
    linger();
    if (*counter != count) // counter_test
        show(0);
    show(1);
}

CASE(host_reads_managed_variable)
{
    put_managed_variable<<<1, count>>>();
    if (fixed)
        OK(hipDeviceSynchronize());
    show(managed_total[9]); // variable_read
}

CASE(host_writes_through_managed_pointer)
{
    int **pointer = (int **)managed(), *data = *pointer = managed(2 * bytes);
    OK(hipLaunchHostFunc(first, nap, nullptr));
    put_through<<<1, count, 0, first>>>(pointer);
    data[fixed ? count : 0] = 1; // through_write
}

CASE(host_reads_file_into_upload)
{
    int *host = pinned(2 * bytes), *data = fresh();
    OK(hipMemcpyAsync(data, host, bytes, hipMemcpyHostToDevice, first));
    TRUE(read(open("/dev/zero", O_RDONLY), host + (fixed ? count : 0), bytes) == bytes); // file_read
}

CASE(host_reads_device_memory)
{
    int *data = zeros(), value;
    if (fixed)
        OK(hipMemcpy(&value, data, sizeof(value), hipMemcpyDeviceToHost));
    show(fixed ? value : data[2]); // device_read
}

CASE(host_reads_file_into_device_memory)
{
    ssize_t length = read(open("/dev/zero", O_RDONLY), fixed ? pinned() : zeros(), bytes); // device_file_read
    TRUE(length == bytes || !fixed);
}

CASE(host_writes_pool_memory)
{
    int *data;
    OK(hipMallocAsync((void **)&data, bytes, first));
    OK(hipStreamSynchronize(first));
    if (!fixed)
        *(volatile int *)data = 1; // pool_write
}

// ---- Bounds and unwritten bytes ----

CASE(kernel_leaves_registered_range)
{
    int *host = (int *)aligned_alloc(4096, 4096), *data;
    OK(hipHostRegister(host, fixed ? bytes : bytes - 4, 0));
    OK(hipHostGetDevicePointer((void **)&data, host, 0));
    put<<<1, count>>>(data, 7);
}

CASE(half_written_buffer_reaches_host)
{
    int *data = fresh(), *copy = fresh(), host[count];
    put<<<1, fixed ? count : count / 2>>>(data, 7);
    OK(hipMemcpy(copy, data, bytes, hipMemcpyDeviceToDevice));
    OK(hipMemcpy(host, copy, bytes, hipMemcpyDeviceToHost)); // fetch
}

// ---- Errors ----

CASE(launch_error_unread)
{
    put<<<1, 2048>>>(zeros(), 7); // bad_launch
    if (fixed)
        TRUE(hipGetLastError() != hipSuccess);
}

// A compiler would merge a checked and an unchecked call that stood in one function.
[[gnu::noinline]] static void ignore_results(bool allocates)
{
    int *data;
    if (allocates)
        (void)hipMalloc(&data, size_t(1) << 50); // bad_allocation
    else
        (void)hipSetDevice(99); // bad_device
    show(0);
}

CASE(call_error_unread)
{
    if (fixed)
        TRUE(hipSetDevice(99) != hipSuccess);
    else
        ignore_results(false);
}

CASE(allocation_error_unread)
{
    int *data;
    if (fixed)
        TRUE(hipMalloc(&data, size_t(1) << 50) != hipSuccess);
    else
        ignore_results(true);
}

// ---- Correct programs ----

static void use_on_second_stream(int *data)
{
    int host[count];
    OK(hipMemcpyAsync(host, data, bytes, hipMemcpyDeviceToHost, second));
    TRUE(host[count - 1] == 7);
}

CASE(host_polls_kernel)
{
    for (int late = 0; late < 2; late++) {
        int *data = zeros(), *result = pinned(), *flag = pinned();
        put<<<1, count, 0, first>>>(data, 7);
        put_and_tell<<<1, 1, 0, first>>>(result, flag);
        if (late)
            linger();
        while (!*(volatile int *)flag)
            usleep(50);
        TRUE(result[count - 1] == 7);
        use_on_second_stream(data);
    }
}

CASE(host_polls_stream)
{
    for (int way = 0; way < 6; way++) {
        int *data = zeros(), *flag = pinned();
        put<<<1, count, 0, first>>>(data, 7);
        if (way % 3 == 0)
            OK(hipStreamWriteValue32(first, flag, 1, 0));
        else if (way % 3 == 1)
            OK(hipMemsetAsync(flag, 1, 4, first));
        else
            OK(hipMemcpyAsync(flag, data, 4, hipMemcpyDeviceToHost, first));
        if (way >= 3)
            linger();
        while (!((std::atomic<int> *)flag)->load(std::memory_order_acquire))
            ;
        use_on_second_stream(data);
    }
}

CASE(host_polls_registered_word)
{
    static int flag;
    int *data = zeros(), *result = zeros(), *device_flag;
    OK(hipHostRegister(&flag, sizeof(flag), 0));
    OK(hipHostGetDevicePointer((void **)&device_flag, &flag, 0));
    put<<<1, count, 0, first>>>(data, 7);
    put_and_tell<<<1, 1, 0, first>>>(result, device_flag);
    while (!*(volatile int *)&flag)
        usleep(50);
    use_on_second_stream(data);
}

CASE(kernel_polls_host)
{
    int *data = zeros(), *input = pinned(), *flag = pinned(), *out = zeros();
    get_when_told<<<1, count, 0, first>>>(out, input, flag);
    get<<<1, count, 0, first>>>(out, data);
    put<<<1, count, 0, second>>>(data, 7);
    OK(hipStreamSynchronize(second));
    input[0] = 1;
    *(volatile int *)flag = 1;
}

CASE(host_opens_gates)
{
    static std::atomic<bool> ready;
    int *host = pinned(2 * bytes), *flag = pinned(), *data = fresh();
    OK(hipLaunchHostFunc(
        first,
        [](void *) {
            while (!ready)
                usleep(100);
        },
        nullptr));
    OK(hipMemcpyAsync(data, host, bytes, hipMemcpyHostToDevice, first));
    OK(hipStreamWaitValue32(first, flag, 1, hipStreamWaitValueEq, ~0U));
    OK(hipMemcpyAsync(data, host + count, bytes, hipMemcpyHostToDevice, first));
    host[0] = 1;
    ready = true;
    linger();
    host[count] = 1;
    *(volatile int *)flag = 1;
}

CASE(host_functions_use_the_buffer)
{
    int *host = pinned(), *data = zeros();
    for (int round = 0; round < 8; round++) {
        OK(hipMemcpyAsync(host, data, bytes, hipMemcpyDeviceToHost, first));
        OK(hipLaunchHostFunc(first, [](void *words) { ++*(int *)words; }, host));
        OK(hipMemcpyAsync(data, host, bytes, hipMemcpyHostToDevice, first));
    }
    OK(hipStreamSynchronize(first));
    TRUE(host[0] == 8);
}

CASE(streams_take_turns_by_value)
{
    int *data = zeros(), *turn = zeros();
    for (int round = 0; round < 8; round++) {
        hipStream_t stream = round < 4 ? first : second;
        int own = 2 * (round % 4) + round / 4;
        OK(hipStreamWaitValue32(stream, turn, own, hipStreamWaitValueEq, ~0U));
        OK(hipMemsetAsync(data, round, bytes, stream));
        OK(hipStreamWriteValue32(stream, turn, own + 1, 0));
    }
}

CASE(system_calls_beside_queued_work)
{
    constexpr size_t half = 3 << 12;
    char *host = (char *)managed(2 * half + 100), *own = host + half + 100;
    int zero = open("/dev/zero", O_RDWR);
    FILE *file = fdopen(zero, "r+");
    iovec part = {own, half};
    for (int way = 0; way < 6; way++) {
        put<<<1, count, 0, first>>>((int *)host, 7);
        TRUE(way != 0 || read(zero, own, half) == half);
        TRUE(way != 1 || pwrite(zero, own, half, 0) == half);
        TRUE(way != 2 || readv(zero, &part, 1) == half);
        TRUE(way != 3 || fread(own, 1, half, file) == half);
        TRUE(way != 4 || fwrite(own, 1, half, file) == half);
        TRUE(way != 5 || syscall(0 /* read */, zero, own, half) == half);
    }
}

// The program's own handler, on a small stack, and a thread that blocks every signal.
CASE(program_handles_signals)
{
    static char stack[16384];
    static volatile sig_atomic_t raised;
    int *host = pinned(2 * bytes);
    stack_t alternate = {stack, 0, sizeof(stack)};
    struct sigaction action = {}, old;
    sigset_t all;
    action.sa_handler = [](int) { raised = 1; };
    action.sa_flags = SA_ONSTACK;
    TRUE(sigaltstack(&alternate, nullptr) == 0 && sigaction(SIGSEGV, &action, &old) == 0 && old.sa_handler == SIG_DFL);
    put<<<1, count, 0, first>>>(host, 7);
    host[count] = 1;
    TRUE(!raised && raise(SIGSEGV) == 0 && raised);
    TRUE(sigfillset(&all) == 0 && pthread_sigmask(SIG_BLOCK, &all, nullptr) == 0);
    show(host[count]);
}

// Each thread's calls can reach the checker and the runtime in different orders.
CASE(threads_share_the_null_stream)
{
    static int *shared = zeros();
    pthread_t threads[4];
    for (pthread_t &thread : threads) {
        auto work = [](void *) -> void * {
            for (int round = 0; round < 25; round++) {
                int *data = fresh(), host[count];
                put<<<1, count>>>(data, 7);
                bump<<<1, count>>>(shared);
                OK(hipMemcpy(host, data, bytes, hipMemcpyDeviceToHost));
                OK(hipFree(data));
            }
            return nullptr;
        };
        TRUE(pthread_create(&thread, nullptr, work, nullptr) == 0);
    }
    for (pthread_t thread : threads)
        TRUE(pthread_join(thread, nullptr) == 0);
}

CASE(rows_copied_with_their_gaps)
{
    int *data;
    size_t pitch;
    OK(hipMallocPitch(&data, &pitch, 100, 1));
    OK(hipMemset2D(data, pitch, 0, 100, 1));
    OK(hipMemcpy(malloc(pitch), data, pitch, hipMemcpyDeviceToHost));
}

// `host many_streams COUNT`: each stream reads one buffer and writes its own words of another, twice, with a wait of
// all for all in between.
CASE(many_streams)
{
    int *in = zeros(), *out = zeros(size_argument * bytes);
    hipStream_t *streams = new hipStream_t[size_argument];
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < size_argument; i++) {
            if (round == 0)
                OK(hipStreamCreate(&streams[i]));
            get<<<1, 1, 0, streams[i]>>>(out + i * count, in);
        }
        bump<<<1, count>>>(in);
    }
}

int main(int argc, char **argv)
{
    fixed = argc > 2;
    size_argument = fixed ? (int)strtol(argv[2], nullptr, 10) : 0;
    for (Case *known = Case::all; known; known = known->next) {
        if (argc < 2 || strcmp(known->name, argv[1]) != 0)
            continue;
        OK(hipStreamCreateWithFlags(&first, hipStreamNonBlocking));
        OK(hipStreamCreateWithFlags(&second, hipStreamNonBlocking));
        known->run();
        OK(hipDeviceSynchronize());
        return 0;
    }
    return 2;
}
