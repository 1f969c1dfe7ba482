/* The kernels of common/kernels.h for CUDA. */
#include "../platform.h"

extern "C" const unsigned char tool_kernels[];

extern "C" __global__ void count_launch(unsigned *counter, unsigned step, unsigned long index)
{
    counter[index] += step;
}

extern "C" __global__ void wait_for_flag(volatile unsigned *flags)
{
    flags[1] = 1;
    __threadfence_system();
    while (!flags[0])
        __nanosleep(1000);
}

void platform_start(void)
{
}

const void *platform_count_launch(void)
{
    return reinterpret_cast<const void *>(count_launch);
}

const void *platform_wait_for_flag(void)
{
    return reinterpret_cast<const void *>(wait_for_flag);
}

const void *platform_image(void)
{
    return tool_kernels;
}

hipError_t platform_properties(hipDeviceProp_t *properties)
{
    return hipGetDeviceProperties(properties, 0);
}
