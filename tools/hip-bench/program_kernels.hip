/* Built with no HIP header and no device library. program_kernels.h describes these kernels. */
#include "program_kernels.h"

#define KERNEL extern "C" __attribute__((global)) void
#define DEVICE static __attribute__((device, always_inline))

extern __attribute__((shared)) volatile unsigned shared_words[];

DEVICE void count_once(unsigned *counter, unsigned step)
{
    constexpr int block_width = 6; /* its index among the hidden arguments, in 16-bit words */
    auto hidden = (__attribute__((address_space(4))) const unsigned short *)__builtin_amdgcn_implicitarg_ptr();

    if (__builtin_amdgcn_workgroup_id_x() * hidden[block_width] + __builtin_amdgcn_workitem_id_x() == 0)
        *counter += step;
}

DEVICE unsigned through_shared_memory(unsigned step)
{
    shared_words[__builtin_amdgcn_workitem_id_x()] = step;
    return shared_words[__builtin_amdgcn_workitem_id_x()];
}

KERNEL few_pointers(unsigned *counter, const float *, float *, int, unsigned step)
{
    count_once(counter, step);
}

KERNEL by_value(operation operation)
{
    count_once(operation.counter, operation.step);
}

KERNEL dynamic_shared(unsigned *counter, const float *, float *, int, unsigned step)
{
    count_once(counter, through_shared_memory(step));
}

#define LAYER(number, ...)                                                                                             \
    KERNEL layer_##number(unsigned *counter, const void *, const void *, const int *, float *, strides, __VA_ARGS__,   \
                          unsigned, unsigned step)                                                                     \
    {                                                                                                                  \
        count_once(counter, through_shared_memory(step));                                                              \
    }
#define TWO unsigned, unsigned
#define SIX TWO, TWO, TWO

LAYER(0, SIX)
LAYER(1, SIX, TWO)
LAYER(2, SIX, TWO, TWO)
LAYER(3, SIX, SIX)
LAYER(4, SIX, SIX, TWO)
LAYER(5, SIX, SIX, TWO, TWO)
LAYER(6, SIX, SIX, SIX)
LAYER(7, SIX, SIX, SIX, TWO)
LAYER(8, SIX, SIX, SIX, TWO, TWO)
LAYER(9, SIX, SIX, SIX, SIX)
