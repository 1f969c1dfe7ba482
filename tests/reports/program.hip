// Makes the mistakes that its arguments name, in order. test_reports.py finds lines by their comments.
#include <hip/hip_runtime.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

extern "C" void launch_from_library(const void *kernel, void **arguments);

__device__ __forceinline__ void store(int *to, int index)
{
    to[index] = 1; // store
}

__device__ __forceinline__ void store_next(int *to)
{
    store(to, threadIdx.x + 1); // store_next
}

__global__ void overrun(int *to)
{
    store_next(to); // overrun
}

namespace space
{
template <class T> __global__ void stray(T *to)
{
    to[5] = 2; // stray
}
} // namespace space

extern "C" __global__ void name_to_be_replaced(int *to);

static int *allocate()
{
    int *memory = nullptr;
    (void)hipMalloc(&memory, 4 * sizeof(int)); // allocate
    return memory;
}

static void make_mistake(const char *word)
{
    int *memory = allocate(); // make_mistake
    void *arguments[] = {&memory};

    if (strcmp(word, "overrun") == 0) {
        overrun<<<1, 4>>>(memory); // launch
        (void)hipGetLastError();   // This keeps the optimizer from merging the launch with those below.
    }
    if (strcmp(word, "stray") == 0)
        space::stray<<<1, 1>>>(memory);
    else if (strcmp(word, "library") == 0)
        launch_from_library(reinterpret_cast<const void *>(overrun), arguments);
    else if (strcmp(word, "odd") == 0)
        name_to_be_replaced<<<1, 1>>>(memory);
    (void)hipDeviceSynchronize();
    if (strcmp(word, "leak") != 0)
        (void)hipFree(memory);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "die") == 0)
            raise(SIGKILL);
        else if (strcmp(argv[i], "fail") == 0)
            return 3;
        else if (strcmp(argv[i], "second-gpu") == 0)
            (void)hipSetDevice(1);
        else
            make_mistake(argv[i]); // main
    }
    return 0;
}

#line 7 "/src/path_to_be_replaced_by_the_test.hip"
extern "C" __global__ void name_to_be_replaced(int *to)
{
    to[4] = 3;
}
