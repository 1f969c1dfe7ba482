// Programs that hang, and with "fixed" their twins that do not. test_hangs.py finds lines by the names in comments.
#include <hip/hip_cooperative_groups.h>
#include <hip/hip_runtime.h>

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>
#include <thread>

// Longer than the checker takes to call a hang.
#define DELAY_MILLISECONDS 2000

// Enough turns of a short loop for the checker to try a proof on it.
#ifdef __OPTIMIZE__
#define MANY_TURNS 150000
#else
#define MANY_TURNS 20000
#endif

static bool fixed;
static int *words; // Zeroed device memory.
static int *host_flag;

#define OK(call) ((call) == hipSuccess ? (void)0 : (printf("line %d failed\n", __LINE__), exit(3)))

// ---- Kernels ----

__global__ void lock_in_wave(int *lock, bool fixed)
{
    if (fixed && threadIdx.x)
        return;
    while (atomicCAS(lock, 0, 1) != 0) { // lock
    }
    __threadfence();
    atomicExch(lock, 0);
}

__global__ void waits(int *flag)
{
    while (!__hip_atomic_load(flag, __ATOMIC_ACQUIRE, __HIP_MEMORY_SCOPE_SYSTEM)) // waits
        __builtin_amdgcn_s_sleep(8);
}

__global__ void sets(int *flag)
{
    __hip_atomic_store(flag, 1, __ATOMIC_RELEASE, __HIP_MEMORY_SCOPE_SYSTEM);
}

__global__ void counts_tries(volatile int *flag, int *tries, long long *own_tries, int limit)
{
    long long count = threadIdx.x;
    while (!*flag && ++count < limit) {
        atomicAdd(tries, 1);
        __builtin_amdgcn_s_sleep(8);
    }
    own_tries[threadIdx.x] = count;
}

__global__ void counts_without_limit(volatile int *flag, int *tries, long long *own_tries)
{
    long long count = threadIdx.x;
    while (!*flag) { // counts-on
        atomicAdd(tries, 1);
        count++;
    }
    own_tries[threadIdx.x] = count;
}

__global__ void backs_off(volatile int *flags)
{
    for (int pause = 1, sum = 0; sum < 3; pause = min(2 * pause, 8)) {
        for (int i = 0; i < pause; i++)
            __builtin_amdgcn_s_sleep(1);
        sum = 0;
        for (int i = 0; i < 3; i++)
            sum += flags[i]; // backs-off
    }
}

__global__ void flag_after_barrier(bool fixed)
{
    __shared__ int ready;
    if (threadIdx.x == 0)
        atomicExch(&ready, 0);
    __syncthreads();
    if (fixed && threadIdx.x == 64)
        atomicExch(&ready, 1);
    if (threadIdx.x < 64) {
        while (atomicCAS(&ready, 1, 2) == 0) { // shared-flag
        }
    }
    __syncthreads(); // barrier
    if (threadIdx.x == 64)
        atomicExch(&ready, 1);
}

__global__ void barrier_in_loop(int *done)
{
    __shared__ int seen;
    for (int stop = 0; !stop;) {
        if (threadIdx.x == 0)
            seen = atomicAdd(done, 0); // barrier-loop
        __syncthreads();
        stop = seen;
        __syncthreads();
    }
}

__global__ void all_blocks_meet(int *arrived)
{
    extern __shared__ int room[];
    if (threadIdx.x == 0) {
        atomicAdd(arrived, 1);
        while (atomicAdd(arrived, 0) < (int)gridDim.x) { // meet
        }
    }
}

__global__ void waits_before_grid_sync(int *flag)
{
    if (blockIdx.x == 1) {
        while (!atomicAdd(flag, 0)) { // before-grid
        }
    }
    cooperative_groups::this_grid().sync(); // grid
    atomicExch(flag, 1);
}

__global__ void never_leaves(int *out, int step)
{
    int i = 1;
    for (; i != 8; i = (i + step) % 16) // loops
        __builtin_amdgcn_s_sleep(0);
    *out = i;
}

__global__ void waits_by_clock(volatile int *flag, long long ticks)
{
    long long start = wall_clock64();
    while (!*flag && wall_clock64() - start < ticks)
        __builtin_amdgcn_s_sleep(8);
}

__global__ void counts_in_memory(int *count, int limit)
{
    while (atomicAdd(count, 1) < limit)
        __builtin_amdgcn_s_sleep(8);
}

__global__ void looks_under_lock(int *lock, volatile int *flag, volatile int *tries, int setter)
{
    for (bool is_set = false; threadIdx.x % warpSize == 0 && !is_set;) {
        while (atomicCAS(lock, 0, 1) != 0) {
        }
        __threadfence();
        *tries = *tries + 1;
        if ((int)blockIdx.x == setter && *tries >= MANY_TURNS / 10)
            *flag = 1;
        is_set = *flag;
        __threadfence();
        atomicExch(lock, 0);
    }
}

// ---- What hosts do ----

static void delay()
{
    usleep(DELAY_MILLISECONDS * 1000);
}

static hipStream_t new_stream()
{
    hipStream_t stream;
    OK(hipStreamCreateWithFlags(&stream, hipStreamNonBlocking));
    return stream;
}

static pthread_t start(void *(*function)(void *), void *argument = nullptr)
{
    pthread_t thread;
    return pthread_create(&thread, nullptr, function, argument) ? (exit(3), thread) : thread;
}

static void set_host_flag(int = 0)
{
    __atomic_store_n(host_flag, 1, __ATOMIC_RELEASE);
}

static void fill(int *at, int count)
{
    OK(hipMemsetD32(at, 1, count));
}

static void *wait_for_device(void *)
{
    OK(hipDeviceSynchronize());
    return nullptr;
}

// ---- Hangs, which `fixed` mends ----

static void lock()
{
    // Python has such a handler too.
    signal(SIGINT, set_host_flag);
    lock_in_wave<<<2, 64>>>(words, fixed);
}

static void later_in_stream()
{
    hipStream_t stream = new_stream();
    waits<<<1, 1, 0, stream>>>(words);
    sets<<<1, 1, 0, fixed ? new_stream() : stream>>>(words);
}

static void counter()
{
    if (fixed)
        counts_tries<<<1, 2>>>(words, words + 1, (long long *)words + 1, MANY_TURNS);
    else
        counts_without_limit<<<1, 2>>>(words, words + 1, (long long *)words + 1);
}

static void backoff()
{
    fill(words, fixed ? 3 : 2);
    backs_off<<<3, 128>>>(words);
}

static void shared_flag()
{
    flag_after_barrier<<<1, 192>>>(fixed);
}

static void barriers()
{
    fill(words + !fixed, 1);
    barrier_in_loop<<<2, 128>>>(words);
}

static void too_many_blocks()
{
    int units = 0;
    OK(hipDeviceGetAttribute(&units, hipDeviceAttributeMultiprocessorCount, 0));
    all_blocks_meet<<<fixed ? units : 400, 64, 60000>>>(words);
}

static void grid_barrier()
{
    void *arguments[] = {&words};
    fill(words + !fixed, 1);
    OK(hipLaunchCooperativeKernel((void *)waits_before_grid_sync, 3, 64, arguments, 0, nullptr));
}

static void endless()
{
    never_leaves<<<1, 1>>>(words, fixed ? 1 : 2);
    // No thread can end this loop, so one that is awake makes no difference.
    while (hipStreamQuery(nullptr) == hipErrorNotReady)
        usleep(1000);
}

static void livelock()
{
    looks_under_lock<<<3, 128>>>(words, words + 1, words + 2, fixed ? 2 : -1);
}

static void crossed_streams()
{
    hipStream_t streams[] = {new_stream(), new_stream()};
    if (fixed)
        OK(hipStreamWriteValue32(streams[0], words + 1, 1, 0));
    for (int i = 0; i < 2; i++) {
        OK(hipStreamWaitValue32(streams[i], words + i, 1, hipStreamWaitValueEq, ~0U)); // wait-value
        OK(hipStreamWriteValue32(streams[i], words + 1 - i, 1, 0));
    }
}

static void flag_after_wait()
{
    waits<<<1, 1>>>(host_flag);
    pthread_t threads[] = {start(wait_for_device), start(wait_for_device)};
    if (fixed)
        set_host_flag();
    for (pthread_t thread : threads)
        pthread_join(thread, nullptr);
    set_host_flag();
}

static void host_function()
{
    static sem_t go;
    sem_init(&go, 0, fixed);
    sets<<<1, 1>>>(words);
    OK(hipLaunchHostFunc(nullptr, [](void *) { sem_wait(&go); }, nullptr));
    wait_for_device(nullptr);
    sem_post(&go);
}

static void spinning_host()
{
    OK(hipSetDeviceFlags(hipDeviceScheduleSpin));
    later_in_stream();
}

static void full_queue()
{
    fill(words + !fixed, 1);
    waits<<<1, 1>>>(words);
    for (int i = 0; i < 20000; i++)
        OK(hipMemsetAsync(words + 4, 0, 4));
}

// The twin gives up when it has counted enough tries, and then lets the kernel go.
static void endless_query()
{
    hipStream_t streams[] = {new_stream(), new_stream(), new_stream()};
    const int limit = fixed ? DELAY_MILLISECONDS : 0;
    int tries = 0;
    waits<<<1, 1, 0, streams[1]>>>(host_flag);
    for (bool is_busy = true; is_busy; usleep(1000)) {
        is_busy = false;
        for (hipStream_t stream : streams)
            is_busy |= hipStreamQuery(stream) == hipErrorNotReady; // queries
        tries++;
        if (limit && *(volatile int *)&tries == limit)
            set_host_flag();
    }
    if (tries < limit)
        exit(3);
}

// The twin has a deadline.
static void busy_query()
{
    auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(DELAY_MILLISECONDS);
    hipEvent_t event;
    OK(hipEventCreate(&event));
    waits<<<1, 1>>>(host_flag);
    OK(hipEventRecord(event));
    while (hipEventQuery(event) == hipErrorNotReady) {
        if (fixed && std::chrono::steady_clock::now() > deadline)
            set_host_flag();
    }
}

// The twin counts its turns, and gives up.
static void spinning_on_both_sides()
{
    waits<<<1, 1>>>(host_flag);
    sets<<<1, 1>>>(host_flag + 1);
    if (fixed) {
        for (long turns = 0; turns < 1000000000 && !__atomic_load_n(host_flag + 1, __ATOMIC_ACQUIRE); turns++)
            ;
        set_host_flag();
    }
    while (!__atomic_load_n(host_flag + 1, __ATOMIC_ACQUIRE)) // host-spins
        ;
}

// In the twin, one thread acts on the beats that another counts.
static void waking_threads()
{
    static std::atomic<int> beats;
    waits<<<1, 1>>>(host_flag);
    std::thread([] {
        for (;; beats++)
            std::this_thread::sleep_for(std::chrono::milliseconds(10)); // naps
    }).detach();
    std::thread([] {
        std::mutex mutex;
        std::condition_variable never;
        std::unique_lock<std::mutex> lock(mutex);
        while (!fixed || beats < DELAY_MILLISECONDS / 10)
            never.wait_for(lock, std::chrono::milliseconds(5));
        set_host_flag();
    }).detach();
}

// ---- Waits that end ----

static void sleeping_thread()
{
    waits<<<1, 1>>>(host_flag);
    pthread_detach(start([](void *) { return delay(), set_host_flag(), (void *)nullptr; }));
}

static void timed_wait()
{
    waits<<<1, 1>>>(words);
    pthread_detach(start([](void *) {
        sem_t never;
        timespec deadline;
        sem_init(&never, 0, 0);
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += DELAY_MILLISECONDS / 1000;
        sem_timedwait(&never, &deadline);
        sets<<<1, 1, 0, new_stream()>>>(words);
        return (void *)nullptr;
    }));
}

static void polling_host()
{
    hipStream_t stream = new_stream();
    waits<<<1, 1, 0, stream>>>(words);
    for (int i = 0; i < DELAY_MILLISECONDS && hipStreamQuery(stream) == hipErrorNotReady; i++)
        usleep(1000);
    sets<<<1, 1, 0, new_stream()>>>(words);
}

static void slow_host_function()
{
    waits<<<1, 1, 0, new_stream()>>>(host_flag);
    OK(hipLaunchHostFunc(new_stream(), [](void *) { delay(), set_host_flag(); }, nullptr));
}

static void alarm_signal()
{
    signal(SIGALRM, set_host_flag);
    alarm(DELAY_MILLISECONDS / 1000);
    waits<<<1, 1>>>(host_flag);
}

static void told_to_end()
{
    waits<<<1, 1>>>(host_flag);
}

static void shared_mapping()
{
    OK(hipHostRegister(host_flag, 4096, hipHostRegisterMapped));
    int *on_device = nullptr;
    OK(hipHostGetDevicePointer((void **)&on_device, host_flag, 0));
    waits<<<1, 1>>>(on_device);
}

static int to_child[2];

static void exported_memory()
{
    hipIpcMemHandle_t handle;
    OK(hipIpcGetMemHandle(&handle, words));
    waits<<<1, 1>>>(words);
    if (write(to_child[1], &handle, sizeof(handle)) != sizeof(handle))
        exit(3);
}

static void import_memory()
{
    hipIpcMemHandle_t handle;
    if (read(to_child[0], &handle, sizeof(handle)) != sizeof(handle))
        exit(3);
    OK(hipIpcOpenMemHandle((void **)&words, handle, hipIpcMemLazyEnablePeerAccess));
    delay();
    sets<<<1, 1>>>(words);
    wait_for_device(nullptr);
    OK(hipIpcCloseMemHandle(words));
}

static long long delay_in_ticks()
{
    int kilohertz = 0;
    OK(hipDeviceGetAttribute(&kilohertz, hipDeviceAttributeWallClockRate, 0));
    return (long long)kilohertz * DELAY_MILLISECONDS;
}

static void other_gpu()
{
    waits<<<1, 1>>>(host_flag);
    OK(hipSetDevice(1));
    waits_by_clock<<<1, 1>>>(host_flag + 1, delay_in_ticks());
    sets<<<1, 1>>>(host_flag);
    OK(hipSetDevice(0));
}

static void long_loop()
{
    counts_in_memory<<<1, 1>>>(words, MANY_TURNS);
}

static void more_than_shown()
{
    all_blocks_meet<<<40, 64, 60000>>>(words);
}

// The test interrupts these. A sleeping thread keeps them from being called hung.
static void interrupted()
{
    waits<<<2, 64>>>(host_flag);
    delay();
    if (fixed)
        signal(SIGINT, set_host_flag);
    puts("running");
    fflush(stdout);
    pthread_detach(start([](void *) { return sleep(1000), (void *)nullptr; }));
}

#define CASE(function) {#function, function}

static const struct {
    const char *name;
    void (*run)();
} cases[] = {
    CASE(lock),
    CASE(later_in_stream),
    CASE(counter),
    CASE(backoff),
    CASE(shared_flag),
    CASE(barriers),
    CASE(too_many_blocks),
    CASE(grid_barrier),
    CASE(endless),
    CASE(livelock),
    CASE(endless_query),
    CASE(busy_query),
    CASE(spinning_on_both_sides),
    CASE(waking_threads),
    CASE(crossed_streams),
    CASE(flag_after_wait),
    CASE(host_function),
    CASE(spinning_host),
    CASE(full_queue),
    CASE(sleeping_thread),
    CASE(timed_wait),
    CASE(polling_host),
    CASE(slow_host_function),
    CASE(alarm_signal),
    CASE(shared_mapping),
    CASE(exported_memory),
    CASE(other_gpu),
    CASE(long_loop),
    CASE(more_than_shown),
    CASE(interrupted),
    CASE(told_to_end),
};

// The other process starts before this one uses HIP.
static void start_other_process(void (*run)())
{
    if (run == shared_mapping)
        host_flag = (int *)mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (run == told_to_end)
        signal(SIGTERM, set_host_flag);
    if ((run != shared_mapping && run != exported_memory && run != told_to_end) || pipe(to_child) || fork())
        return;
    if (run == shared_mapping)
        delay(), delay(), set_host_flag();
    else if (run == told_to_end)
        delay(), delay(), kill(getppid(), SIGTERM);
    else
        import_memory();
    exit(0);
}

int main(int argc, char **argv)
{
    fixed = argc > 2;
    for (const auto &one : cases) {
        if (argc < 2 || strcmp(argv[1], one.name) != 0)
            continue;
        start_other_process(one.run);
        int *pinned = nullptr;
        OK(hipHostMalloc(&pinned, 8, hipHostMallocCoherent | hipHostMallocPortable));
        pinned[0] = pinned[1] = 0;
        host_flag = host_flag ? host_flag : pinned;
        OK(hipMalloc(&words, 64));
        OK(hipMemset(words, 0, 64));
        OK(hipDeviceSynchronize());
        puts("started");
        one.run();
        OK(hipGetLastError());
        OK(hipDeviceSynchronize());
        wait(nullptr);
        if (host_flag != pinned)
            OK(hipHostUnregister(host_flag));
        OK(hipHostFree(pinned));
        OK(hipFree(words));
        puts("ended");
        return 0;
    }
    return 2;
}
