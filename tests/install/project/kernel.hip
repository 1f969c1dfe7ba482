#include <hip/hip_runtime.h>
#include <vector>

#include "loaded.h"

#ifndef LIBHIP_HEADERS
#error "AMD's headers were found before ours"
#endif

/* The logarithm comes from the device's math library. */
__global__ void add(int *sum, float eight)
{
    atomicAdd(sum, static_cast<int>(lroundf(log2f(eight))));
}

int main()
{
    /* It makes the program need the C++ library. */
    static std::vector<int> results(1);
    int *sum, &result = results[0];

    if (hipMalloc(&sum, sizeof(result)) || hipMemset(sum, 0, sizeof(result)))
        return 1;
    add<<<2, 7>>>(sum, 8.0F);
    if (hipGetLastError() || hipMemcpy(&result, sum, sizeof(result), hipMemcpyDeviceToHost))
        return 1;
    print_libraries();
    printf("result %d\n", result);
    return 0;
}
