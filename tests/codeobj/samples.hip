/* Kernels whose metadata the tests know. They need no header and no device library. */
#define GLOBAL __attribute__((global))
#define DEVICE __attribute__((device))

struct wide {
    double value;
    char tag;
};

DEVICE int counter = 7;
DEVICE int *counter_address = &counter; /* needs a relocation */

extern "C" GLOBAL void empty()
{
}

extern "C" GLOBAL __attribute__((amdgpu_flat_work_group_size(1, 128))) void mixed(char first, int *out, wide by_value,
                                                                                  short last)
{
    __attribute__((shared)) int tile[100];
    unsigned thread = __builtin_amdgcn_workitem_id_x();

    tile[thread] = first + last + *counter_address;
    __builtin_amdgcn_s_barrier();
    out[thread] = tile[99 - thread] + by_value.tag +
                  static_cast<const int *>((const void *)__builtin_amdgcn_implicitarg_ptr())[thread];
}

namespace shapes
{
/* Inlined, for the debug information of such a call. */
static inline DEVICE int half(int index)
{
    return index / 2;
}

template <typename T> GLOBAL void spill(T *out, int index)
{
    volatile T local[64];

    local[index] = 1;
    *out = local[half(index)];
}
template GLOBAL void spill<float>(float *, int);
} // namespace shapes
