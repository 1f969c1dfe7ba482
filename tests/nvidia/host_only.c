/* Host code in the spellings of 2016, for a compiler that is not nvcc. It is built as C and as C++. */
#if __has_include(<cuda.h>) /* the lint also runs where there is no CUDA */

#include <hip/hip_runtime.h>
#include <hip/hip_texture.h>
#include <hip/nvcc_detail/hip_runtime_api.h>

#if !defined(__HIP_PLATFORM_NVCC__) || defined(__HIP_PLATFORM_HCC__)
#error "the wrong platform was chosen"
#endif

int main(void)
{
    const int bus = 3;
    int device = 0;
    void *memory = NULL;
    size_t heap = 0;
    hipCtx_t context = NULL;
    hipDeviceProp_t properties;
    enum hipLimit_t limit = hipLimitMallocHeapSize;
    enum hipTextureFilterMode filter = hipFilterModePoint;

    if (hipDeviceGetByPCIBusId(&device, &bus) || hipGetDeviceProperties(&properties, device) ||
        hipCtxCreate(&context, hipDeviceScheduleAuto, device) || hipFuncSetCacheConfig(hipFuncCachePreferL1) ||
        hipDeviceGetLimit(&heap, limit) || hipMallocHost(&memory, heap) == hipErrorMemoryAllocation)
        return 1;
    return hipFreeHost(memory) != hipSuccess || !properties.arch.hasDoubles || filter != hipFilterModePoint;
}

#endif
