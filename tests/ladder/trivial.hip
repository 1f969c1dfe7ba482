// The least that a HIP program does: one kernel, whose work it checks.
#include <hip/hip_runtime.h>

__global__ void set(int *word)
{
    *word = 1;
}

int main()
{
    int *word = nullptr;
    if (hipHostMalloc(&word, sizeof(int)) != hipSuccess)
        return 1;
    *word = 0;
    set<<<1, 1>>>(word);
    return hipDeviceSynchronize() == hipSuccess && *word == 1 ? 0 : 1;
}
