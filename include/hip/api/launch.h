/* Launching kernels. A launch copies its arguments and returns without waiting, unless HIP_LAUNCH_BLOCKING is set. An
 * empty grid or block, or one beyond the limits of the device, gives hipErrorInvalidConfiguration, too much shared
 * memory hipErrorInvalidValue, and a program with no code for the device hipErrorNoBinaryForGpu. */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Launches a __global__ function. arguments[i] points at the value of its parameter i. */
hipError_t hipLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                           size_t shared_bytes LIBHIP_DEFAULT(0), hipStream_t stream LIBHIP_DEFAULT(nullptr));

/* What the compiler calls in place of hipLaunchKernel() when the default stream is the per-thread one. */
hipError_t hipLaunchKernel_spt(const void *kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared_bytes LIBHIP_DEFAULT(0), hipStream_t stream LIBHIP_DEFAULT(nullptr));

/* As hipLaunchKernel(), recording `start` and `stop` (either may be NULL) around the kernel. `flags` is 0 or
 * hipExtAnyOrderLaunch.
 */
hipError_t hipExtLaunchKernel(const void *kernel, dim3 grid, dim3 block, void **arguments, size_t shared_bytes,
                              hipStream_t stream, hipEvent_t start, hipEvent_t stop, int flags);

/* Launches a module's kernel. Give `arguments` or `extra` (see HIP_LAUNCH_PARAM_END); both is hipErrorInvalidValue. */
hipError_t hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                 unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                 hipStream_t stream, void **arguments, void **extra);

/*
 * The same with events, and with the grid counted in threads, so the last block may be partial.
 * hipHccModuleLaunchKernel() is the older form, with no flags.
 */
hipError_t hipExtModuleLaunchKernel(hipFunction_t function, uint32_t threads_x, uint32_t threads_y, uint32_t threads_z,
                                    uint32_t block_x, uint32_t block_y, uint32_t block_z, size_t shared_bytes,
                                    hipStream_t stream, void **arguments, void **extra,
                                    hipEvent_t start LIBHIP_DEFAULT(nullptr), hipEvent_t stop LIBHIP_DEFAULT(nullptr),
                                    uint32_t flags LIBHIP_DEFAULT(0));
hipError_t hipHccModuleLaunchKernel(hipFunction_t function, uint32_t threads_x, uint32_t threads_y, uint32_t threads_z,
                                    uint32_t block_x, uint32_t block_y, uint32_t block_z, size_t shared_bytes,
                                    hipStream_t stream, void **arguments, void **extra,
                                    hipEvent_t start LIBHIP_DEFAULT(nullptr), hipEvent_t stop LIBHIP_DEFAULT(nullptr));

/* Launch a grid whose blocks are all resident at once, so that they may wait for each other.
 * hipErrorCooperativeLaunchTooLarge if they do not fit. */
hipError_t hipLaunchCooperativeKernel(const void *kernel, dim3 grid, dim3 block, void **arguments,
                                      unsigned shared_bytes, hipStream_t stream);
hipError_t hipModuleLaunchCooperativeKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                            unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                            hipStream_t stream, void **arguments);

/* Launch one such grid, of any shape, on each of `count` different devices. The streams wait for each other before and
 * after, unless `flags` says not to. */
hipError_t hipLaunchCooperativeKernelMultiDevice(hipLaunchParams *launches, int count, unsigned flags);
hipError_t hipModuleLaunchCooperativeKernelMultiDevice(hipFunctionLaunchParams *launches, unsigned count,
                                                       unsigned flags);

/* The same for ordinary grids. */
hipError_t hipExtLaunchMultiKernelMultiDevice(hipLaunchParams *launches, int count, unsigned flags);

/* Launch with a list of attributes. hipLaunchAttributeCooperative has its effect, and hints have none. A cluster of
 * more than one block is hipErrorInvalidClusterSize. */
hipError_t hipLaunchKernelExC(const hipLaunchConfig_t *configuration, const void *kernel, void **arguments);
hipError_t hipDrvLaunchKernelEx(const HIP_LAUNCH_CONFIG *configuration, hipFunction_t function, void **arguments,
                                void **extra);

/* A launch in three steps: the shape, each argument at its offset, then the kernel. hipErrorMissingConfiguration if the
 * first is left out. */
hipError_t hipConfigureCall(dim3 grid, dim3 block, size_t shared_bytes LIBHIP_DEFAULT(0),
                            hipStream_t stream LIBHIP_DEFAULT(nullptr));
hipError_t hipSetupArgument(const void *argument, size_t size, size_t offset);
hipError_t hipLaunchByPtr(const void *kernel);

/* The compiler turns <<<>>> into a push, a pop and hipLaunchKernel(). Each thread has its own stack. */
hipError_t __hipPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes LIBHIP_DEFAULT(0),
                                      hipStream_t stream LIBHIP_DEFAULT(nullptr));
hipError_t __hipPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes, hipStream_t *stream);

/* How many blocks of this size one compute unit holds at once. */
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, const void *kernel, int block_size,
                                                        size_t shared_bytes);
hipError_t hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, const void *kernel, int block_size,
                                                                 size_t shared_bytes,
                                                                 unsigned flags LIBHIP_DEFAULT(hipOccupancyDefault));
hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, hipFunction_t function, int block_size,
                                                              size_t shared_bytes);
hipError_t hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int *blocks, hipFunction_t function,
                                                                       int block_size, size_t shared_bytes,
                                                                       unsigned flags);

/*
 * The block size that keeps most threads resident, and the smallest grid that then fills the device. A limit of 0 means
 * no limit.
 */
hipError_t hipOccupancyMaxPotentialBlockSize(int *grid_size, int *block_size, const void *kernel, size_t shared_bytes,
                                             int block_size_limit);
hipError_t hipModuleOccupancyMaxPotentialBlockSize(int *grid_size, int *block_size, hipFunction_t function,
                                                   size_t shared_bytes, int block_size_limit);
hipError_t hipModuleOccupancyMaxPotentialBlockSizeWithFlags(int *grid_size, int *block_size, hipFunction_t function,
                                                            size_t shared_bytes, int block_size_limit, unsigned flags);

/* The most dynamic shared memory that each block may have if `blocks` of them are to be resident together. */
hipError_t hipOccupancyAvailableDynamicSMemPerBlock(size_t *bytes, const void *kernel, int blocks, int block_size);

/* The occupancy of clusters of blocks. A device without `clusterLaunch` gives hipErrorInvalidClusterSize. */
hipError_t hipOccupancyMaxPotentialClusterSize(int *blocks, const void *kernel, const hipLaunchConfig_t *configuration);
hipError_t hipOccupancyMaxActiveClusters(int *clusters, const void *kernel, const hipLaunchConfig_t *configuration);

LIBHIP_END_DECLS
