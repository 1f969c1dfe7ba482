// Variables and calls that are easy to show wrongly. test_debugger.py finds lines by the names in their comments.
#include <hip/hip_runtime.h>

struct alignas(32) Wide {
    int words[8];
};

struct Holder {
    Wide wide;
};

struct Heir : Wide {
};

struct __attribute__((packed)) Packed {
    char before[16];
    Wide wide;
    char after[16];
};

using Vector = int __attribute__((ext_vector_type(8)));

struct VectorHolder {
    Vector vector;
};

// Clang describes this only where it compiles a constructor, so its size is not recorded.
struct Undescribed {
    __device__ Undescribed()
    {
    }
    int words[1];
};

template <class Element> __global__ void aligned(int *out)
{
    __shared__ int plain[64];
    __shared__ Element elements[2];
    plain[0] = 111;
    *reinterpret_cast<int *>(elements) = 222;
    *out = plain[0]; // aligned
}

__global__ void undescribed(int *out)
{
    __shared__ double first;
    __shared__ Undescribed second;
    __shared__ short third;
    first = 1;
    second.words[0] = 2;
    third = 3;
    *out = first + third; // undescribed
}

__shared__ int in_file;

__global__ void alone(int *out)
{
    in_file = 1;
    *out = in_file;
}

__global__ void after_array(int *out)
{
    __shared__ int three[3];
    three[0] = 111;
    in_file = 222;
    *out = in_file + three[0]; // after-array
}

__managed__ int managed = 5;
__device__ int unmanaged = 6;
namespace space
{
static __managed__ double several[3] = {1.5, 2.5, 3.5};
}

__global__ void manages(int *out)
{
    managed += unmanaged;
    space::several[1] = 7;
    *out = managed; // managed
}

__device__ int descend(int depth, int *target)
{
    int own = depth * 10;
    if (depth == 0)
        return *target = 1;                  // bottom
    return descend(depth - 1, target) + own; // descends
}

__global__ void deep(int *target)
{
    int top = 7;
    *target = descend(40, target) + top; // deep
}

__device__ int shadows(int warpSize, int gridDim)
{
    return warpSize + gridDim; // shadows
}

__global__ void names(int *out)
{
    *out = shadows(3, 4) + warpSize + gridDim.x;
}

int main(int argc, char **)
{
    int *out = nullptr;

    if (hipMalloc(&out, sizeof(*out)) || hipDeviceSetLimit(hipLimitStackSize, 8192))
        return 1;
    managed = 100;
    aligned<Wide><<<1, 1>>>(out);
    aligned<Holder><<<1, 1>>>(out);
    aligned<Heir><<<1, 1>>>(out);
    aligned<Packed><<<1, 1>>>(out);
    aligned<Vector><<<1, 1>>>(out);
    aligned<VectorHolder><<<1, 1>>>(out);
    undescribed<<<1, 1>>>(out);
    alone<<<1, 1>>>(out);
    after_array<<<1, 1>>>(out);
    manages<<<1, 1>>>(out);
    deep<<<1, 1>>>(argc > 1 ? out + 1 : out);
    names<<<2, 1>>>(out);
    return hipDeviceSynchronize() || hipFree(out);
}
