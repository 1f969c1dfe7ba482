// Correct programs that `hip-run --check` must pass, and whose results it must leave as they are.
#include "host.h"

#include <aio.h>
#include <linux/io_uring.h>
#include <net/if.h>
#include <poll.h>
#include <semaphore.h>
#include <spawn.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/times.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <threads.h>

__global__ void put_and_tell(int *out, volatile int *flag)
{
    for (int i = 0; i < count; i++)
        out[i] = 7;
    __threadfence_system();
    *flag = 1;
}

__device__ static void pause_briefly()
{
#ifdef __HIP_PLATFORM_NVIDIA__
    __nanosleep(500);
#else
    __builtin_amdgcn_s_sleep(8);
#endif
}

__global__ void get_when_told(int *out, const int *in, volatile int *flag)
{
    while (!*flag)
        pause_briefly();
    __threadfence_system();
    out[threadIdx.x] = in[threadIdx.x];
}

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

// As the proxy thread of RCCL does.
CASE(host_logs_the_flag_that_it_polls)
{
    int *result = pinned(), *flag = pinned();
    put_and_tell<<<1, 1, 0, first>>>(result, flag);
    linger();
    show(*(volatile int *)flag);
    while (!*(volatile int *)flag)
        usleep(50);
    TRUE(result[count - 1] == 7);
}

// The second flag is set already, and is tested only after a call.
CASE(thread_serves_two_flags)
{
    int *result = pinned(), *early = pinned(), *late = pinned();
    put_and_tell<<<1, 1, 0, first>>>(result, early);
    OK(hipLaunchHostFunc(second, nap, nullptr));
    OK(hipStreamWriteValue32(second, late, 1, 0));
    std::thread([=] {
        while (!*(volatile int *)late)
            usleep(50);
        for (int seen = 0; !seen;)
            show(seen = *(volatile int *)early);
        TRUE(result[count - 1] == 7);
    }).join();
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

// The kernel uses the start of this memory, and the host the rest.
static char *beside_queued_work(size_t size = 4096)
{
    char *host = (char *)pinned(bytes + size);
    put<<<1, count, 0, first>>>((int *)host, 7);
    return host + bytes;
}

// As liburing makes them.
static long raw_call(long number, long a, long b, long c = 0, long d = 0)
{
    register long fourth asm("r10") = d, fifth asm("r8") = 0;
    asm volatile("syscall" : "+a"(number) : "D"(a), "S"(b), "d"(c), "r"(fourth), "r"(fifth) : "rcx", "r11", "memory");
    return number;
}

CASE(other_system_calls_beside_queued_work)
{
    int ends[2], zero = open("/dev/zero", O_RDWR);
    TRUE(socketpair(AF_UNIX, SOCK_DGRAM, 0, ends) == 0);
    iovec part = {beside_queued_work(), 100};
    mmsghdr message = {};
    message.msg_hdr.msg_iov = &part;
    message.msg_hdr.msg_iovlen = 1;
    TRUE(sendmmsg(ends[0], &message, 1, 0) == 1 && message.msg_len == 100);
    int *waiting = (int *)beside_queued_work();
    TRUE(ioctl(ends[1], FIONREAD, waiting) == 0 && *waiting == 100);
    TRUE(fstat(zero, (struct stat *)beside_queued_work()) == 0);
    TRUE(getcwd(beside_queued_work(), 4096) != nullptr);
    TRUE(mlock(beside_queued_work(), 100) == 0 || errno == EPERM);

    // The request's argument holds a pointer.
    ifconf interfaces = {4096, {beside_queued_work()}};
    TRUE(ioctl(ends[0], SIOCGIFCONF, &interfaces) == 0);

    aiocb request = {};
    const aiocb *requests[] = {&request};
    request.aio_fildes = zero;
    request.aio_buf = beside_queued_work();
    request.aio_nbytes = 100;
    TRUE(aio_read(&request) == 0 && aio_suspend(requests, 1, nullptr) == 0 && aio_return(&request) == 100);

    char *text = (char *)pinned(bytes + 20000);
    memset(text + bytes, 'x', 19999);
    put<<<1, count, 0, first>>>((int *)text, 7);
    FILE *file = fdopen(zero, "w");
    TRUE(fprintf(file, "[%s]", text + bytes) == 20001 && fflush(file) == 0);

    for (int round = 0; round < 2; round++) {
        TRUE(raw_call(SYS_read, zero, (long)beside_queued_work(), 100) == 100);
        std::thread([=] { TRUE(raw_call(SYS_fstat, zero, (long)beside_queued_work()) == 0); }).join();
    }

    // This clock's system call comes from code that Linux maps into the process.
    thrd_t thread;
    int result = -1;
    auto read_clock = [](void *time) { return clock_gettime(CLOCK_PROCESS_CPUTIME_ID, (timespec *)time); };
    TRUE(thrd_create(&thread, read_clock, beside_queued_work()) == thrd_success);
    TRUE(thrd_join(thread, &result) == thrd_success && result == 0);
}

// A copy of the value, beside queued work.
template <typename Value> static Value *placed(const Value &value)
{
    char *host = (char *)pinned(bytes + sizeof(value));
    memcpy(host + bytes, &value, sizeof(value));
    put<<<1, count, 0, first>>>((int *)host, 7);
    return (Value *)(host + bytes);
}

CASE(library_functions_beside_queued_work)
{
    sigset_t none;
    sem_t semaphore;
    TRUE(sigemptyset(&none) == 0 && sem_init(&semaphore, 0, 0) == 0);
    TRUE(sched_getaffinity(0, 1024, (cpu_set_t *)beside_queued_work()) == 0);
    TRUE(pthread_getname_np(pthread_self(), beside_queued_work(), 16) == 0);
    TRUE(prlimit(0, RLIMIT_NOFILE, nullptr, placed(rlimit{})) == 0);
    TRUE(getitimer(ITIMER_REAL, placed(itimerval{})) == 0);
    TRUE(times(placed(tms{})) != -1);
    TRUE(sigprocmask(SIG_UNBLOCK, placed(none), placed(none)) == 0);
    TRUE(sem_timedwait(&semaphore, placed(timespec{1, 0})) == -1 && errno == ETIMEDOUT);
    TRUE(faccessat(AT_FDCWD, *placed("/"), F_OK, 0) == 0);
    TRUE(close(memfd_create(*placed("name"), 0)) == 0);
    TRUE(syscall(SYS_futex, &size_argument, 0 /* wait */, size_argument, placed(timespec{})) < 0 && errno == ETIMEDOUT);

    pid_t child;
    int *status = placed(-1);
    char *arguments[] = {*placed("sh"), *placed("-c"), *placed("exit 5"), nullptr};
    char *no_variables[] = {nullptr};
    TRUE(posix_spawn(&child, *placed("/bin/sh"), nullptr, nullptr, arguments, no_variables) == 0);
    TRUE(wait(status) == child && WIFEXITED(*status) && WEXITSTATUS(*status) == 5);
}

CASE(program_replaces_itself_beside_queued_work)
{
    char *variables[] = {*placed("WORD=set"), nullptr};
    execle(*placed("/bin/sh"), "sh", "-c", *placed("test $WORD$6 = setsix"), "0", "1", "2", "3", "4", "5", "six",
           nullptr, variables);
    fail("execle");
}

// The test runs this with XNACK, under which the GPU asks Linux for the pages.
CASE(kernel_uses_hosts_address_of_registered_memory)
{
    int *host = (int *)aligned_alloc(4096, 4096);
    OK(hipHostRegister(memset(host, 0, 4096), 4096, 0));
    put<<<1, count, 0, first>>>(host, 7);
    OK(hipStreamSynchronize(first));
    TRUE(host[count - 1] == 7);
}

// As an MPI library does it. Where a sandbox allows no such copy, there is nothing to try.
CASE(other_process_copies_beside_queued_work)
{
    char *theirs = beside_queued_work(20000);
    int status = -1;
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (fork() == 0) {
        static char own[20000];
        iovec local = {own, sizeof(own)}, remote = {theirs, sizeof(own)};
        own[sizeof(own) - 1] = 5;
        ssize_t copied = process_vm_writev(getppid(), &local, 1, &remote, 1, 0);
        _exit(copied == sizeof(own) ? 0 : errno == EPERM ? 1 : 2);
    }
    TRUE(wait(&status) > 0 && WIFEXITED(status) && WEXITSTATUS(status) < 2);
    TRUE(WEXITSTATUS(status) == 1 || theirs[19999] == 5);
}

CASE(child_writes_its_copy_of_an_upload)
{
    int *host = (int *)aligned_alloc(4096, 4096), status = -1;
    OK(hipHostRegister(memset(host, 0, 4096), 4096, 0));
    OK(hipMemcpyAsync(fresh(), host, bytes, hipMemcpyHostToDevice, first));
    linger();
    // A runtime may keep registered pages from a child.
    if (fork() == 0)
        _exit(msync(host, 4096, MS_ASYNC) == 0 && !memset(host, 1, 4));
    TRUE(wait(&status) > 0 && status == 0);
}

// Where a sandbox allows no ring, there is nothing to try.
CASE(ring_beside_queued_work)
{
    char *buffer = beside_queued_work();
    io_uring_params shape = {};
    int ring = raw_call(SYS_io_uring_setup, 1, (long)&shape);
    if (ring < 0)
        return;
    auto map = [=](off_t part) { return (char *)mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, part); };
    char *submissions = map(IORING_OFF_SQ_RING), *completions = map(IORING_OFF_CQ_RING);
    io_uring_sqe *request = (io_uring_sqe *)map(IORING_OFF_SQES);
    request->opcode = IORING_OP_READ;
    request->fd = open("/dev/zero", O_RDONLY);
    request->len = 100;
    for (unsigned round = 0; round < 2; round++, buffer = beside_queued_work()) {
        request->addr = (uintptr_t)buffer;
        *(unsigned *)(submissions + shape.sq_off.tail) = round + 1;
        TRUE(raw_call(SYS_io_uring_enter, ring, 1, round + 1, IORING_ENTER_GETEVENTS) == 1);
        TRUE(((io_uring_cqe *)(completions + shape.cq_off.cqes))[round].res == 100);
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

static volatile int *beside;

static void write_beside(int)
{
    *beside = 1;
}

CASE(handler_is_set_as_in_iso_c)
{
    beside = placed(0);
    TRUE(sysv_signal(SIGSEGV, [](int) { _exit(3); }) == SIG_DFL);
    *beside = 1;
}

CASE(handler_runs_while_other_signals_are_blocked)
{
    sigset_t others;
    TRUE(signal(SIGUSR1, write_beside) != SIG_ERR && sigfillset(&others) == 0);
    TRUE(pthread_sigmask(SIG_BLOCK, &others, nullptr) == 0 && sigdelset(&others, SIGUSR1) == 0);
    for (int way = 0; way < 3; way++) {
        beside = placed(0);
        TRUE(raise(SIGUSR1) == 0);
        TRUE(way != 0 || sigsuspend(&others) == -1);
        TRUE(way != 1 || ppoll(nullptr, 0, nullptr, &others) == -1);
        TRUE(way != 2 || pselect(0, nullptr, nullptr, nullptr, nullptr, &others) == -1);
        TRUE(*beside == 1);
    }
}

CASE(timer_calls_function)
{
    static std::atomic<int> given;
    sigevent notice = {};
    timer_t timer;
    itimerspec soon = {{}, {0, 1}};
    notice.sigev_notify = SIGEV_THREAD;
    notice.sigev_value.sival_int = 5;
    notice.sigev_notify_function = [](sigval value) {
        *beside = 1;
        given = value.sival_int;
    };
    beside = placed(0);
    TRUE(timer_create(CLOCK_MONOTONIC, &notice, &timer) == 0 && timer_settime(timer, 0, &soon, nullptr) == 0);
    while (!given)
        usleep(100);
    TRUE(given == 5 && *beside == 1);
}

// The signals come while the checker is judging an access, and while it follows a call.
CASE(handler_interrupts_the_checker)
{
    volatile int *host = pinned(8192);
    itimerval often = {{0, 300}, {0, 300}}, never = {};
    beside = host + 1500;
    TRUE(signal(SIGALRM, write_beside) != SIG_ERR && setitimer(ITIMER_REAL, &often, nullptr) == 0);
    for (int round = 0; round < 1000; round++) {
        put<<<1, count, 0, first>>>((int *)host, 7);
        for (int i = 0; i < 8; i++)
            host[count + i] = i;
        OK(hipStreamSynchronize(first));
    }
    TRUE(setitimer(ITIMER_REAL, &never, nullptr) == 0);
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

// Together they are larger than a process's 128 TiB of addresses, on a card of more than 32 GiB.
CASE(huge_allocations_come_and_go)
{
    size_t unused, total;
    OK(hipMemGetInfo(&unused, &total));
    for (int round = 0; round < 4096 && unused > size_t{33} << 30; round++)
        OK(hipFree(fresh(size_t{33} << 30)));
}

// As a language model's weights are.
CASE(kernel_reads_read_only_file)
{
    int *file = (int *)mmap(nullptr, 8192, PROT_READ, MAP_SHARED, open("/proc/self/exe", O_RDONLY), 0), *data;
    OK(hipHostRegister(file, 8192, hipHostRegisterReadOnly));
    OK(hipHostGetDevicePointer((void **)&data, file, 0));
    get<<<1, count, 0, first>>>(zeros(), data);
    OK(hipStreamSynchronize(first));
    TRUE(memcmp(file, "\177ELF", 4) == 0);
}

CASE(rows_copied_with_their_gaps)
{
    int *data;
    size_t pitch;
    OK(hipMallocPitch(&data, &pitch, 100, 1));
    OK(hipMemset2D(data, pitch, 0, 100, 1));
    OK(hipMemcpy(malloc(pitch), data, pitch, hipMemcpyDeviceToHost));
}

// The larger the grid, the fewer steps of a block the checker can tell apart: here 65,536.
__global__ void hand_on_after_many_steps(volatile int *words, int way)
{
    int *flag = (int *)words, *message = flag + 16, *counters = flag + 32;
    if (blockIdx.x == 0) {
        message[0] = 5;
        for (int i = 0; i < 70000; i++)
            atomicAdd(&counters[i % 2], 1);
        message[1] = 6;
        __threadfence();
        if (way == 0)
            atomicExch(flag, 1);
        else
            words[0] = 1;
    } else if (blockIdx.x == 1) {
        while (!words[0])
            pause_briefly();
        __threadfence();
        message[2] = message[0] + message[1];
    }
}

CASE(block_of_large_grid_runs_long)
{
    for (int way = 0; way < 2; way++)
        hand_on_after_many_steps<<<33000, 1>>>(zeros(), way);
}

__global__ void add_in_turn(int *words)
{
    while (atomicCAS(&words[0], 0, 1) != 0)
        pause_briefly();
    __threadfence();
    words[1]++;
    __threadfence();
    atomicExch(&words[0], 0);
}

// `host-correct streams_share_a_lock COUNT`: each stream comes after all the others, through the lock alone.
CASE(streams_share_a_lock)
{
    int *words = zeros();
    for (int i = 0; i < size_argument; i++) {
        hipStream_t stream;
        OK(hipStreamCreate(&stream));
        add_in_turn<<<1, 1, 0, stream>>>(words);
    }
}

// `host-correct many_streams COUNT`: each stream reads one buffer and writes its own words of another, twice, with a
// wait of all for all in between.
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
