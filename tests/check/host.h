// What host.hip and host_correct.hip share: a few kernels and helpers, and a main() that runs one case by its name.
#pragma once

#include <hip/hip_runtime.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <fcntl.h>
#include <pthread.h>
#include <thread>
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

[[maybe_unused]] static hipEvent_t new_event()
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
[[maybe_unused]] static void nap(void *)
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
