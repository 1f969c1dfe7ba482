/* The device properties in HIP 5's layout, which later releases still export under names that end in R0000. */
#include <string.h>

#include "api/shims.h"
#include "ctx/core/device.h"
#include "ctx/core/error.h"

/* Copies the fields that both layouts have, from `from` to `to`. */
#define COPY(field) memcpy(&to->field, &from->field, sizeof(to->field))
#define COPY_SHARED_FIELDS()                                                                                           \
    (COPY(name), COPY(totalGlobalMem), COPY(sharedMemPerBlock), COPY(regsPerBlock), COPY(warpSize),                    \
     COPY(maxThreadsPerBlock), COPY(maxThreadsDim), COPY(maxGridSize), COPY(clockRate), COPY(memoryClockRate),         \
     COPY(memoryBusWidth), COPY(totalConstMem), COPY(major), COPY(minor), COPY(multiProcessorCount),                   \
     COPY(l2CacheSize), COPY(maxThreadsPerMultiProcessor), COPY(computeMode), COPY(clockInstructionRate), COPY(arch),  \
     COPY(concurrentKernels), COPY(pciDomainID), COPY(pciBusID), COPY(pciDeviceID),                                    \
     COPY(maxSharedMemoryPerMultiProcessor), COPY(isMultiGpuBoard), COPY(canMapHostMemory), COPY(gcnArchName),         \
     COPY(integrated), COPY(cooperativeLaunch), COPY(cooperativeMultiDeviceLaunch), COPY(maxTexture1DLinear),          \
     COPY(maxTexture1D), COPY(maxTexture2D), COPY(maxTexture3D), COPY(hdpMemFlushCntl), COPY(hdpRegFlushCntl),         \
     COPY(memPitch), COPY(textureAlignment), COPY(texturePitchAlignment), COPY(kernelExecTimeoutEnabled),              \
     COPY(ECCEnabled), COPY(tccDriver), COPY(cooperativeMultiDeviceUnmatchedFunc),                                     \
     COPY(cooperativeMultiDeviceUnmatchedGridDim), COPY(cooperativeMultiDeviceUnmatchedBlockDim),                      \
     COPY(cooperativeMultiDeviceUnmatchedSharedMem), COPY(isLargeBar), COPY(asicRevision), COPY(managedMemory),        \
     COPY(directManagedMemAccessFromHost), COPY(concurrentManagedAccess), COPY(pageableMemoryAccess),                  \
     COPY(pageableMemoryAccessUsesHostPageTables))

hipError_t api_hipGetDevicePropertiesR0000(hipDeviceProp_tR0000 *properties, int device)
{
    hipDeviceProp_t current;
    const hipDeviceProp_t *from = &current;
    hipDeviceProp_tR0000 *to = properties;

    if (!properties)
        return error_null(properties);
    hipError_t error = api_hipGetDevicePropertiesR0600(&current, device);
    if (error != hipSuccess)
        return error;
    memset(to, 0, sizeof(*to));
    COPY_SHARED_FIELDS();
    to->gcnArch = from->major * 100 + from->minor * 10 + (int)devices[device].agent->info.stepping;
    return hipSuccess;
}

hipError_t api_hipChooseDeviceR0000(int *device, const hipDeviceProp_tR0000 *wanted)
{
    hipDeviceProp_t current = {0};
    hipDeviceProp_t *to = &current;
    const hipDeviceProp_tR0000 *from = wanted;

    if (!wanted)
        return error_null(wanted);
    COPY_SHARED_FIELDS();
    return api_hipChooseDeviceR0600(device, &current);
}
