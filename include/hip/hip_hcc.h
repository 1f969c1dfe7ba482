/*
 * The C++ forms of hipHccGetAccelerator() and hipHccGetAcceleratorView(). The HCC compiler is gone, so its two classes
 * keep only the methods that give the HSA objects.
 */
#pragma once

#include "hip_runtime_api.h"

#if defined(__cplusplus) && defined(__HIP_PLATFORM_AMD__)

namespace hc
{

class accelerator
{
  public:
    /* Points at an hsa_agent_t. */
    void *get_hsa_agent() const
    {
        return &agent;
    }

  private:
    mutable uint64_t agent = 0;
};

/* Programs hold this class by pointer only. The pointer is valid while its stream lives. */
class accelerator_view
{
  public:
    accelerator_view() = delete;

    /* An hsa_queue_t *. */
    void *get_hsa_queue()
    {
        return this;
    }
};

} // namespace hc

/* These overloads are templates, so that a call with a null argument still chooses the C function. */
template <class = void> static inline hipError_t hipHccGetAccelerator(int device, hc::accelerator *accelerator)
{
    return hipHccGetAccelerator(device,
                                accelerator ? static_cast<hsa_agent_s *>(accelerator->get_hsa_agent()) : nullptr);
}

template <class = void>
static inline hipError_t hipHccGetAcceleratorView(hipStream_t stream, hc::accelerator_view **view)
{
    hsa_queue_s *queue = nullptr;
    hipError_t error = hipHccGetAcceleratorView(stream, view ? &queue : nullptr);

    if (view && error == hipSuccess)
        *view = reinterpret_cast<hc::accelerator_view *>(queue);
    return error;
}

#endif
