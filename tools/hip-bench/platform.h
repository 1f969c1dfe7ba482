/* What the HIP rows need from a platform: the kernels of tools/common/kernels.h, in the two forms that HIP launches. */
#pragma once

#include <hip/hip_runtime_api.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Called once, before any other call of HIP. */
void platform_start(void);
/* count_launch and wait_for_flag, for hipLaunchKernel. */
const void *platform_count_launch(void);
const void *platform_wait_for_flag(void);
/* An image that holds count_launch, for hipModuleLoadData. */
const void *platform_image(void);
/* hipGetDeviceProperties of device 0. Only `name` is read, which comes first in every layout. */
hipError_t platform_properties(hipDeviceProp_t *properties);

#ifdef __cplusplus
}
#endif
