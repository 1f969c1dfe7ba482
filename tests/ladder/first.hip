// The first rung: what a first HIP program does. hipcc builds it against AMD's headers and device libraries.
#include <hip/hip_runtime.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cassert>
#include <cstdio>
#include <string>

#include "../../examples/check.h"

enum {
    COUNT = 1000,
    BLOCK = 128,
};

__managed__ int counter = 7;

__global__ void add(const int *a, const int *b, int *sum)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < COUNT)
        sum[i] = a[i] + b[i];
}

__global__ void greet(int number)
{
    printf("%s %d %.2f\n", "hello", 2 * number, number / 4.0);
}

__global__ void insist(int number)
{
    assert(number == 0);
}

__global__ void sum_on_heap(int *sums)
{
    volatile int *numbers = static_cast<int *>(malloc(10 * sizeof(int)));
    for (unsigned i = 0; numbers && i < 10; i++)
        numbers[i] = static_cast<int>(i * threadIdx.x);
    for (unsigned i = 0; numbers && i < 10; i++)
        atomicAdd(sums, numbers[i]);
    free(const_cast<int *>(numbers));
}

__global__ void count_threads()
{
    atomicAdd(&counter, 1);
}

static int *on_device(const int *values, size_t count)
{
    int *copy = nullptr;
    CHECK(hipMalloc(&copy, count * sizeof(int)));
    CHECK(hipMemcpy(copy, values, count * sizeof(int), hipMemcpyHostToDevice));
    return copy;
}

static void vector_add()
{
    int values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = i;
    int *a = on_device(values, COUNT), *sum = on_device(values, COUNT);
    add<<<(COUNT + BLOCK - 1) / BLOCK, BLOCK>>>(a, a, sum);
    CHECK(hipMemcpy(values, sum, sizeof(values), hipMemcpyDeviceToHost));
    int total = 0;
    for (int value : values)
        total += value;
    printf("total %d\n", total);
}

static void print()
{
    greet<<<1, 1>>>(21);
    CHECK(hipDeviceSynchronize());
}

static void fail_assertion()
{
    insist<<<1, 1>>>(1);
    CHECK(hipDeviceSynchronize());
}

static void use_heap()
{
    int total = 0;
    int *sums = on_device(&total, 1);
    sum_on_heap<<<1, 64>>>(sums);
    CHECK(hipMemcpy(&total, sums, sizeof(total), hipMemcpyDeviceToHost));
    printf("total %d\n", total);
}

static void use_managed_variable()
{
    counter += 1000;
    count_threads<<<2, BLOCK>>>();
    CHECK(hipDeviceSynchronize());
    printf("counter %d\n", counter);
}

static const struct {
    const char *name;
    void (*run)();
    const char *output;
    bool succeeds;
} cases[] = {
    {"vector_add", vector_add, "total 999000\n", true},
    {"printf", print, "hello 42 5.25\n", true},
    {"assert", fail_assertion, "Device-side assertion `number == 0' failed", false},
    {"malloc", use_heap, "total 90720\n", true},
    {"managed_variable", use_managed_variable, "counter 1263\n", true},
};

// Each case has a process of its own, since a failed assertion ends the GPU's work or the whole process.
int main(int argc, char **argv)
{
    int failures = 0;
    for (const auto &one : cases) {
        if (argc > 1) {
            if (one.name == std::string(argv[1]))
                one.run();
            continue;
        }
        std::string command = "exec /proc/" + std::to_string(getpid()) + "/exe " + one.name + " 2>&1", output;
        FILE *child = popen(command.c_str(), "r"); // NOLINT(cert-env33-c)
        for (int letter; child && (letter = fgetc(child)) != EOF;)
            output += static_cast<char>(letter);
        bool passed = child && (pclose(child) == 0) == one.succeeds && output.find(one.output) != std::string::npos;
        printf("%s[%s] first.%s\n", passed ? "" : output.c_str(), passed ? "       OK " : "  FAILED  ", one.name);
        failures += !passed;
    }
    return failures != 0;
}
