// What test_trace.py traces. The first argument names a scene.
#include <hip/hip_runtime.h>
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <thread>

#include "../../examples/check.h"

template <typename T> __global__ void add(T *word, T amount)
{
    atomicAdd(word, amount);
}

extern "C" __global__ void hold(unsigned *flags)
{
    __hip_atomic_store(&flags[0], 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
    while (!__hip_atomic_load(&flags[1], __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM))
        __builtin_amdgcn_s_sleep(100);
}

extern "C" __global__ void stray(int *nowhere)
{
    *nowhere = 1;
}

extern "C" __global__ void trap()
{
    __builtin_trap();
}

extern "C" __global__ void name_to_be_replaced_in_the_file()
{
}

static const size_t LARGE = 1 << 20;

static int *on_device(size_t size)
{
    int *memory = nullptr;
    CHECK(hipMalloc(&memory, size));
    return memory;
}

static unsigned *pinned(size_t size)
{
    unsigned *memory = nullptr;
    CHECK(hipHostMalloc(&memory, size, hipHostMallocCoherent));
    return static_cast<unsigned *>(memset(memory, 0, size));
}

static hipStream_t new_stream()
{
    hipStream_t stream = nullptr;
    CHECK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    return stream;
}

static void each_kind_of_work()
{
    int *first = on_device(LARGE), *second = on_device(LARGE);
    unsigned *host = pinned(LARGE);
    hipStream_t stream = new_stream();
    int one = 1;
    void *arguments[] = {&first, &one};
    printf("%p %p %p\n", static_cast<void *>(stream), static_cast<void *>(first), static_cast<void *>(host));

    CHECK(hipMemcpyAsync(first, host, LARGE, hipMemcpyHostToDevice, stream));
    CHECK(hipMemsetAsync(second, 0, 4096, stream));
    add<<<dim3(3, 2), dim3(8, 4, 2), 256, stream>>>(first, 1);
    CHECK(hipMemcpyAsync(second, first, 100, hipMemcpyDeviceToDevice, stream));
    CHECK(hipMemcpy2DAsync(second, 512, first, 256, 40, 3, hipMemcpyDeviceToDevice, stream));
    CHECK(hipMemset2DAsync(second, 512, 0, 30, 5, stream));
    CHECK(hipStreamWriteValue32(stream, second, 7, 0));
    CHECK(hipStreamWaitValue32(stream, second, 7, hipStreamWaitValueEq));
    CHECK(hipMemcpyAsync(host, first, LARGE, hipMemcpyDeviceToHost, stream));
    CHECK(hipStreamSynchronize(stream));
    printf("%u\n", host[0]);

    CHECK(hipMemcpy(first, &one, sizeof(one), hipMemcpyHostToDevice));
    CHECK(hipLaunchCooperativeKernel(reinterpret_cast<const void *>(add<int>), 1, 1, arguments, 0, nullptr));
    CHECK(hipDeviceSynchronize());
}

static void graph()
{
    int *word = on_device(sizeof(int));
    hipStream_t stream = new_stream();
    hipGraph_t graph = nullptr;
    hipGraphExec_t executable = nullptr;
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    for (unsigned blocks = 1; blocks <= 3; blocks++)
        add<<<blocks, 1, 0, stream>>>(word, 1);
    CHECK(hipStreamEndCapture(stream, &graph));
    CHECK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    for (int i = 0; i < 2; i++)
        CHECK(hipGraphLaunch(executable, stream));
    CHECK(hipStreamSynchronize(stream));
}

// It exits with work in flight.
static void many(unsigned threads, unsigned launches)
{
    std::thread workers[8];
    for (unsigned i = 0; i < threads; i++)
        workers[i] = std::thread([=] {
            int *word = on_device(sizeof(int));
            hipStream_t stream = new_stream();
            for (unsigned launch = 0; launch < launches; launch++)
                add<<<1, i + 1, 0, stream>>>(word, 1);
        });
    for (unsigned i = 0; i < threads; i++)
        workers[i].join();
}

static unsigned *start_holding()
{
    unsigned *flags = pinned(8);
    hold<<<1, 1>>>(flags);
    while (!__atomic_load_n(&flags[0], __ATOMIC_ACQUIRE))
        usleep(100);
    return flags;
}

// A call that is further from what comes before and after it than two clocks can disagree.
static void landmark()
{
    int count = 0;
    usleep(20000);
    CHECK(hipGetDeviceCount(&count));
    usleep(20000);
}

static void landmarks()
{
    int *memory = on_device(LARGE);
    unsigned *host = pinned(LARGE);
    CHECK(hipMemcpy(memory, host, LARGE, hipMemcpyHostToDevice));
    landmark();
    unsigned *flags = start_holding();
    hipEvent_t held = nullptr;
    hipStream_t other = new_stream();
    CHECK(hipEventCreate(&held));
    CHECK(hipEventRecord(held));
    CHECK(hipStreamWaitEvent(other, held));
    CHECK(hipMemcpyAsync(host, memory, LARGE, hipMemcpyDeviceToHost, other));
    landmark();
    __atomic_store_n(&flags[1], 1, __ATOMIC_RELEASE);
    CHECK(hipDeviceSynchronize());
    landmark();
}

static void paused()
{
    int *word = on_device(sizeof(int));
    add<<<1, 1>>>(word, 1);
    CHECK(hipProfilerStop());
    add<<<2, 1>>>(reinterpret_cast<float *>(word), 1.0F);
    CHECK(hipProfilerStart());
    add<<<3, 1>>>(reinterpret_cast<float *>(word), 1.0F);
}

static void odd_names(const char *file, const char *name)
{
    char thread_name[16] = "";
    hipModule_t module = nullptr;
    hipFunction_t function = nullptr;
    pthread_setname_np(pthread_self(), strncpy(thread_name, name, sizeof(thread_name) - 1));
    CHECK(hipModuleLoad(&module, file));
    CHECK(hipModuleGetFunction(&function, module, name));
    CHECK(hipModuleLaunchKernel(function, 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, nullptr));
    CHECK(hipModuleUnload(module));
}

// Then it dies with no chance to write anything.
static void fault(bool by_trap)
{
    int *word = on_device(LARGE);
    unsigned *host = pinned(LARGE);
    CHECK(hipMemcpy(word, host, LARGE, hipMemcpyHostToDevice));
    unsigned *flags = start_holding();
    if (by_trap)
        trap<<<1, 1>>>();
    else
        stray<<<1, 1>>>(reinterpret_cast<int *>(4096));
    add<<<1, 1>>>(word, 1);
    if (!by_trap)
        CHECK(hipMemcpyAsync(host, word, LARGE, hipMemcpyDeviceToHost));
    __atomic_store_n(&flags[1], 1, __ATOMIC_RELEASE);
    if (hipDeviceSynchronize() != hipSuccess)
        raise(SIGKILL);
}

static void hang()
{
    add<<<1, 1>>>(on_device(sizeof(int)), 1);
    CHECK(hipDeviceSynchronize());
    start_holding();
    printf("%d\n", getpid());
    fflush(stdout);
    CHECK(hipDeviceSynchronize());
}

static void forks()
{
    int version = 0;
    CHECK(hipRuntimeGetVersion(&version));
    pid_t child = fork();
    add<<<child ? 1 : 2, 1>>>(on_device(sizeof(int)), 1);
    CHECK(hipDeviceSynchronize());
    if (child && waitpid(child, nullptr, 0) == child)
        printf("%d %d\n", getpid(), child);
}

static void peers()
{
    int *first = on_device(2 * LARGE);
    CHECK(hipDeviceEnablePeerAccess(1, 0));
    CHECK(hipSetDevice(1));
    CHECK(hipDeviceEnablePeerAccess(0, 0));
    CHECK(hipMemcpyPeer(on_device(2 * LARGE), 1, first, 0, 2 * LARGE));
}

int main(int count, char **words)
{
    auto is = [&](const char *scene, int arguments = 0) { return count == 2 + arguments && !strcmp(words[1], scene); };
    if (is("each-kind"))
        each_kind_of_work();
    else if (is("graph"))
        graph();
    else if (is("many", 2))
        many(strtoul(words[2], nullptr, 10), strtoul(words[3], nullptr, 10));
    else if (is("landmarks"))
        landmarks();
    else if (is("paused"))
        paused();
    else if (is("odd-names", 2))
        odd_names(words[2], words[3]);
    else if (is("stray") || is("trap"))
        fault(is("trap"));
    else if (is("hang"))
        hang();
    else if (is("forks"))
        forks();
    else if (is("peers"))
        peers();
    else
        return 2;
    return 0;
}
