/*
 * A translation unit, built with UNIT as 0 and as 1. Its kernel has the same name in both, so only the unit's index
 * tells their code objects apart.
 */
#include <hip/hip_runtime_api.h>

#define JOIN(first, second) first##second
#define NAMED(prefix, number) JOIN(prefix, number)

/* The test changes these bytes in a code object, to see which archive it came from. */
#define MARK 0x5eed1000

#if UNIT == 0
extern "C" __attribute__((section(".rocm_kpack_ref"), used)) const char room_for_the_reference[4096] = {};
#endif

#define ADDEND NAMED(addend_, UNIT)
__device__ int ADDEND;

/* With -fgpu-rdc, each unit takes its number through a function of the other. */
__device__ int unit_after_0();
__device__ int unit_before_1();
#if defined(__CLANG_RDC__) && UNIT == 0
__device__ int unit_before_1()
{
    return 0;
}
#define NUMBER (unit_after_0() - 1)
#elif defined(__CLANG_RDC__)
__device__ int unit_after_0()
{
    return 1;
}
#define NUMBER (unit_before_1() + 1)
#else
#define NUMBER UNIT
#endif

static __global__ void answer(int *out)
{
    volatile int mark = MARK;

    *out = mark + ADDEND + NUMBER;
}

extern "C" hipError_t NAMED(unit_, UNIT)(int *out)
{
    const int sixteen = 16;
    void *arguments[] = {(void *)&out};

    hipError_t error = hipMemcpyToSymbol((const void *)&ADDEND, &sixteen, sizeof(sixteen), 0, hipMemcpyHostToDevice);
    return error ? error : hipLaunchKernel((const void *)answer, dim3(1), dim3(1), arguments, 0, nullptr);
}
