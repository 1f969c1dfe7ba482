// Bugs of the host's side for `hip-run --check` to find. `host NAME` has the bug, and `host NAME fixed` is its correct
// twin. test_host.py finds the line that a report must name by its comment.
#include "host.h"

__managed__ int managed_total[count];
__device__ int table[count];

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

__global__ void put_far(int *out, size_t offset)
{
    out[offset + threadIdx.x] = 7;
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

CASE(graph_copies_twice_to_pageable_memory)
{
    static int host[count];
    Graph graph;
    hipGraphNode_t one, other;
    OK(hipGraphAddMemcpyNode1D(&one, graph.graph, nullptr, 0, host, zeros(), bytes, hipMemcpyDeviceToHost));
    OK(hipGraphAddMemcpyNode1D(&other, graph.graph, &one, fixed, host, zeros(), bytes, hipMemcpyDeviceToHost));
    graph.launch(first);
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

CASE(race_after_a_host_function)
{
    static std::atomic<bool> has_run;
    int *data = zeros();
    put<<<1, count, 0, first>>>(data, 7);
    OK(hipLaunchHostFunc(first, [](void *) { has_run = true; }, nullptr));
    linger();
    while (fixed && !has_run)
        usleep(100);
    bump<<<1, count, 0, second>>>(data);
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

// ---- Host threads ----

// The twin's only order is an atomic's plain store and load, which leave no trace.
CASE(thread_relies_on_anothers_wait)
{
    std::atomic<bool> is_done{false};
    int *data = zeros();
    std::thread other([&] {
        linger();
        while (fixed && !is_done.load(std::memory_order_acquire))
            ;
        bump<<<1, count, 0, second>>>(data);
    });
    put<<<1, count, 0, first>>>(data, 7);
    OK(hipStreamSynchronize(first));
    is_done.store(true, std::memory_order_release);
    other.join();
}

CASE(threads_share_a_buffer)
{
    int *data = zeros();
    auto work = [data](bool is_late) {
        if (is_late)
            linger();
        bump<<<1, count, 0, hipStreamPerThread>>>(data);
        OK(hipStreamSynchronize(hipStreamPerThread));
    };
    std::thread one(work, false);
    if (fixed)
        one.join();
    std::thread(work, true).join();
    if (!fixed)
        one.join();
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

// It is large enough for a copy engine.
CASE(host_reads_registered_download)
{
    constexpr size_t size = 1 << 16;
    int *host = (int *)aligned_alloc(4096, size);
    OK(hipHostRegister(memset(host, 0, size), size, 0));
    OK(hipMemcpyAsync(host, zeros(size), size, hipMemcpyDeviceToHost, first));
    if (fixed)
        OK(hipStreamSynchronize(first));
    usleep(100000);
    show(host[5000]); // registered_read
}

// The copy engine reads these pages with a system call. In the twin it has written them first.
CASE(host_overwrites_large_registered_upload)
{
    constexpr size_t size = 1 << 20;
    int *host = (int *)aligned_alloc(4096, size), *data = zeros(size), *copy = fresh(size);
    OK(hipHostRegister(memset(host, 0, size), size, 0));
    if (fixed)
        OK(hipMemcpyAsync(host, data, size, hipMemcpyDeviceToHost, first));
    OK(hipMemcpyAsync(copy, host, size, hipMemcpyHostToDevice, first));
    usleep(100000);
    if (fixed)
        OK(hipStreamSynchronize(first));
    *(volatile int *)&host[7] = 1; // large_overwrite
}

CASE(host_reads_result_after_using_an_atomic)
{
    int *counter = managed(8192), *data = counter + 1024;
    for (int round = 0; round < 2; round++) {
        OK(hipStreamSynchronize(first));
        put<<<1, count, 0, first>>>(data, 7);
        if (round == 0)
            __atomic_fetch_add(counter, 1, __ATOMIC_RELAXED);
    }
    if (fixed)
        OK(hipStreamSynchronize(first));
    show(data[1]); // read_after_atomic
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

CASE(host_reads_far_from_kernel_argument)
{
    constexpr size_t far = 6 << 20;
    int *data;
    OK(hipMallocManaged((void **)&data, (far + count) * sizeof(int)));
    put_far<<<1, count, 0, first>>>(data, far);
    if (fixed)
        OK(hipStreamSynchronize(first));
    show(data[far + 1]); // far_read
}

// The two parts meet within a page, and the host comes there last.
CASE(host_fills_its_part_and_one_word_more)
{
    constexpr int own = 20000;
    volatile int *data = managed((own + count) * sizeof(int));
    OK(hipLaunchHostFunc(first, nap, nullptr));
    put_far<<<1, count, 0, first>>>((int *)data, own);
    for (int i = 0; i < own + !fixed; i++)
        data[i] = i; // one_more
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

__global__ void append_negative(int *list, int *length, const int *in)
{
    if (in[threadIdx.x] < 0)
        list[atomicAdd(length, 1)] = in[threadIdx.x];
}

__global__ void get_first(int *out, const int *in, unsigned length)
{
    if (threadIdx.x < length)
        out[threadIdx.x] = in[threadIdx.x];
}

__global__ void put_first(int *out, const unsigned *length)
{
    if (threadIdx.x < *length)
        out[threadIdx.x] = 7;
}

static void fetch_list(const int *list)
{
    int host[count];
    OK(hipMemcpy(host, list, bytes, hipMemcpyDeviceToHost)); // fetch_list
}

// Nothing is appended in either twin. With a length of 0 that is right, and otherwise the items are missing.
CASE(list_lacks_its_items)
{
    int *list = fresh(), *length = zeros(sizeof(int));
    OK(hipMemset(length, !fixed, 1));
    append_negative<<<1, count>>>(list, length, zeros());
    fetch_list(list);
}

CASE(list_with_header_is_not_given_to_kernel)
{
    int *list = fresh(), *other = fresh(), *given = fixed ? list : other;
    OK(hipMemset(list, 0, sizeof(int)));
    OK(hipMemset(other, 0, sizeof(int)));
    append_negative<<<1, count>>>(given + 1, given, zeros());
    fetch_list(list);
}

// In these two the zero counts no list: it starts an array, or the kernel reads it.
CASE(kernel_is_given_no_work)
{
    int *out = fresh();
    get_first<<<1, count>>>(out, zeros(), fixed ? count : 0);
    fetch_list(out);
}

CASE(kernel_reads_that_it_has_no_work)
{
    int *out = fresh(), *length = zeros(sizeof(int));
    OK(hipMemset(length, fixed ? count : 0, 1));
    put_first<<<1, count>>>(out, (unsigned *)length);
    fetch_list(out);
}

// ---- Accesses that the GPU refuses ----

[[gnu::noinline]] __device__ void count_one(int *counter)
{
    atomicAdd(counter, 1); // count_one
}

__global__ void count_in_function(int *counter)
{
    count_one(counter); // count_caller
}

__global__ void call_through(void (*function)(int *), int *data)
{
    if (function)
        function(data); // call_through
}

__global__ void index_local(int *out, int index)
{
    volatile int local[count];
    local[index] = 1; // index_local
    *out = local[index];
}

// The status is left to the checker.
static void end_after_fault()
{
    if (hipDeviceSynchronize() != hipSuccess && !fixed)
        exit(0);
}

CASE(kernel_lacks_peer_access)
{
    int *data = zeros();
    OK(hipSetDevice(1));
    if (fixed)
        OK(hipDeviceEnablePeerAccess(0, 0));
    put<<<1, count>>>(data, 7);
    end_after_fault();
}

CASE(kernel_lacks_access_to_pool)
{
    int *data;
    OK(hipMallocAsync((void **)&data, bytes, first));
    OK(hipStreamSynchronize(first));
    OK(hipSetDevice(fixed ? 0 : 1));
    put<<<1, count>>>(data, 7);
    end_after_fault();
}

CASE(atomic_is_not_aligned)
{
    count_in_function<<<1, 1>>>((int *)((char *)zeros() + (fixed ? 4 : 2)));
    end_after_fault();
}

CASE(kernel_calls_bad_pointer)
{
    call_through<<<1, 1>>>(fixed ? nullptr : (void (*)(int *))4096, zeros());
    end_after_fault();
}

CASE(kernel_leaves_its_stack)
{
    index_local<<<1, 1>>>(zeros(), fixed ? 5 : 1 << 14);
    end_after_fault();
}

// ---- Errors ----

CASE(launch_error_unread)
{
    put<<<1, 2048>>>(zeros(), 7); // bad_launch
    if (fixed)
        TRUE(hipGetLastError() != hipSuccess);
}

CASE(launch_error_unread_at_sudden_exit)
{
    put<<<1, 2048>>>(zeros(), 7); // last_launch
    if (fixed)
        TRUE(hipGetLastError() != hipSuccess);
    _exit(0);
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
