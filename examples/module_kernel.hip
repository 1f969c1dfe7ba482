// The kernel that module.c loads. extern "C" keeps its name as it is written.
#include <hip/hip_runtime.h>

extern "C" __global__ void saxpy(float a, const float *x, float *y, unsigned count)
{
    unsigned i = (blockIdx.x * blockDim.x) + threadIdx.x;
    if (i < count)
        y[i] = fmaf(a, x[i], y[i]);
}
