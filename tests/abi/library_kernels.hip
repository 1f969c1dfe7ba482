/* The code object that newest.c loads as a library. */
#include <hip/hip_runtime.h>

__device__ int plain[3] = {1, 2, 3};
__managed__ int shared_with_host = 7;

struct Triple {
    int values[3];
};

extern "C" __global__ void gather(char small, double *sum, Triple triple, short last)
{
    *sum = small + triple.values[2] + last + plain[1] + shared_with_host++;
}

extern "C" __global__ void store(unsigned *word)
{
    *word = 41;
}
