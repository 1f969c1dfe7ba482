// What a first HIP program uses. The cases that print or stop run in a child, whose output is checked.
#include <assert.h>
#include <hip/hip_runtime.h>
#include <stdio.h>
#include <stdlib.h>
#include <string>
#include <vector>

constexpr int count = 1000;

__managed__ int total = 5;

__global__ void add(const int *a, const int *b, int *sum)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        sum[i] = a[i] + b[i];
}

__global__ void greet(int number)
{
    printf("%s %d and %.2f\n", "lane", number + threadIdx.x, 0.25 * number);
}

__global__ void check_lane(unsigned lanes)
{
    assert(threadIdx.x < lanes);
}

__global__ void allocate_squares(int **rows)
{
    int *row = static_cast<int *>(malloc(sizeof(int)));
    if (row)
        *row = threadIdx.x * threadIdx.x;
    rows[threadIdx.x] = row;
}

__global__ void add_and_free(int **rows, int *sum)
{
    if (rows[threadIdx.x])
        atomicAdd(sum, *rows[threadIdx.x]);
    free(rows[threadIdx.x]);
}

__global__ void add_lanes_to_total()
{
    atomicAdd(&total, threadIdx.x);
}

static void must(hipError_t error)
{
    if (error != hipSuccess) {
        printf("HIP gave %s\n", hipGetErrorName(error));
        exit(1);
    }
}

template <typename T> static T *upload(const std::vector<T> &values)
{
    T *memory = nullptr;
    must(hipMalloc(&memory, values.size() * sizeof(T)));
    must(hipMemcpy(memory, values.data(), values.size() * sizeof(T), hipMemcpyHostToDevice));
    return memory;
}

static bool vectors_add()
{
    std::vector<int> a, b, expected, sum(count);
    for (int i = 0; i < count; i++) {
        a.push_back(i * i);
        b.push_back(2 * i + 1);
        expected.push_back((i + 1) * (i + 1));
    }
    int *device_sum = upload(sum);
    add<<<(count + 255) / 256, 256>>>(upload(a), upload(b), device_sum);
    must(hipMemcpy(sum.data(), device_sum, count * sizeof(int), hipMemcpyDeviceToHost));
    return sum == expected;
}

static bool heap_keeps_values()
{
    int sum = 0;
    int *device_sum = upload(std::vector<int>{0});
    int **rows = upload(std::vector<int *>(10));
    allocate_squares<<<1, 10>>>(rows);
    add_and_free<<<1, 10>>>(rows, device_sum);
    must(hipMemcpy(&sum, device_sum, sizeof(sum), hipMemcpyDeviceToHost));
    return sum == 285;
}

static bool managed_variable_is_shared()
{
    total += 2;
    add_lanes_to_total<<<1, 100>>>();
    must(hipDeviceSynchronize());
    return total == 7 + 4950;
}

static bool child_prints(const char *mode, const char *text, bool succeeds)
{
    FILE *child = popen((std::string("exec /proc/$PPID/exe ") + mode + " 2>&1").c_str(), "r");
    if (!child)
        return false;
    std::string output;
    for (int letter; (letter = fgetc(child)) != EOF;)
        output += static_cast<char>(letter);
    return (pclose(child) == 0) == succeeds && output.find(text) != std::string::npos;
}

static bool report(const char *name, bool passed)
{
    printf("%s: %s\n", name, passed ? "OK" : "FAIL");
    fflush(stdout);
    return passed;
}

int main(int argc, char **argv)
{
    if (argc > 1) {
        if (std::string(argv[1]) == "printf")
            greet<<<1, 1>>>(42);
        else
            check_lane<<<1, 8>>>(7);
        must(hipDeviceSynchronize());
        return 0;
    }
    bool passed = report("printf", child_prints("printf", "lane 42 and 10.50\n", true));
    passed &= report("assert", child_prints("assert", "threadIdx.x < lanes", false));
    passed &= report("vector add", vectors_add());
    passed &= report("malloc", heap_keeps_values());
    passed &= report("managed variable", managed_variable_is_shared());
    return passed ? 0 : 1;
}
