/* AMD's extensions to the launch. The C functions are declared in hip_runtime_api.h. */
#pragma once

#include "hip_runtime.h"

#if defined(__cplusplus) && defined(__HIP_PLATFORM_AMD__)
#include "device/base.h"

/* Launches `kernel`, and records `start` and `stop` (either may be null) around it. */
template <class... Parameters> inline void hipExtLaunchKernelGGL(void (*kernel)(Parameters...), dim3 grid, dim3 block,
                                                                 uint32_t shared_bytes, hipStream_t stream,
                                                                 hipEvent_t start, hipEvent_t stop, uint32_t flags,
                                                                 typename libhip::Given<Parameters>::type... arguments)
{
    const void *addresses[] = {&arguments..., nullptr};
    (void)hipExtLaunchKernel(reinterpret_cast<const void *>(kernel), grid, block, const_cast<void **>(addresses),
                             shared_bytes, stream, start, stop, static_cast<int>(flags));
}

namespace libhip
{
/* Passing a kernel as this type takes a conversion, so the form above is preferred wherever it fits. */
template <class... Parameters> struct KernelTaking {
    void (*kernel)(Parameters...);

    KernelTaking(void (*chosen)(Parameters...)) : kernel(chosen)
    {
    }
};
} // namespace libhip

/* For the name of a template or of several overloads: the types of the arguments choose the kernel. */
template <class... Arguments>
inline void hipExtLaunchKernelGGL(typename libhip::Given<libhip::KernelTaking<Arguments...>>::type chosen, dim3 grid,
                                  dim3 block, uint32_t shared_bytes, hipStream_t stream, hipEvent_t start,
                                  hipEvent_t stop, uint32_t flags, Arguments... arguments)
{
    hipExtLaunchKernelGGL(chosen.kernel, grid, block, shared_bytes, stream, start, stop, flags, arguments...);
}
#endif
