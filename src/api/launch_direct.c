/*
 * The two commonest calls, from the program's call to the doorbell in one function. Each library's export is a bare
 * jump here, so these do a wrapper's work too. What launch_quickly() declines goes through the usual shim.
 */
#include "api/launch_direct.h"

#include "api/entry.h"
#include "api/shims.h"
#include "ctx/launch/fatbin.h"
#include "ctx/launch/launch_quick.h"

static ALWAYS_INLINE dim3 unpack(uint64_t xy, uint32_t z)
{
    return (dim3){(uint32_t)xy, (uint32_t)(xy >> 32), z};
}

static NEVER_INLINE hipError_t launch_kernel(const void *kernel, uint64_t grid_xy, uint32_t grid_z, uint64_t block_xy,
                                             uint32_t block_z, void **arguments, size_t shared_bytes,
                                             hipStream_t handle)
{
    return entry_record((entry_gate_open() ? api_hipLaunchKernel : slow_hipLaunchKernel)(
        kernel, unpack(grid_xy, grid_z), unpack(block_xy, block_z), arguments, shared_bytes, handle));
}

hipError_t direct_hipLaunchKernel(const void *kernel, uint64_t grid_xy, uint32_t grid_z, uint64_t block_xy,
                                  uint32_t block_z, void **arguments, size_t shared_bytes, hipStream_t handle)
{
    struct stream *stream = likely(entry_gate_open()) ? stream_find_recent(handle) : NULL;
    struct launch launch = {
        .function = likely(stream) ? fatbin_cached_function(kernel, stream->device) : NULL,
        .blocks = unpack(grid_xy, grid_z),
        .block = unpack(block_xy, block_z),
        .shared_bytes = shared_bytes,
        .arguments = arguments,
    };
    if (likely(launch.function && launch_quickly(stream, &launch)))
        return entry_record(hipSuccess);
    return launch_kernel(kernel, grid_xy, grid_z, block_xy, block_z, arguments, shared_bytes, handle);
}

static NEVER_INLINE hipError_t launch_function(hipFunction_t function, unsigned grid_x, unsigned grid_y,
                                               unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                                               unsigned shared_bytes, hipStream_t handle, void **arguments,
                                               void **extra)
{
    return entry_record((entry_gate_open() ? api_hipModuleLaunchKernel : slow_hipModuleLaunchKernel)(
        function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, handle, arguments, extra));
}

/* `launch` has all but its function. */
static ALWAYS_INLINE bool launch_function_quickly(hipFunction_t function, hipStream_t handle, struct launch *launch)
{
    if (unlikely(!entry_gate_open()))
        return false;
    struct stream *stream = stream_find_recent(handle);
    launch->function = likely(stream) ? function_find_recent(function) : NULL;
    return likely(launch->function && launch->function->device == stream->device) && launch_quickly(stream, launch);
}

hipError_t direct_hipModuleLaunchKernel(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                        unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                        hipStream_t handle, void **arguments, void **extra)
{
    struct launch launch = {NULL,
                            {grid_x, grid_y, grid_z},
                            {block_x, block_y, block_z},
                            .shared_bytes = shared_bytes,
                            .arguments = arguments};
    (void)extra;
    if (likely(launch_function_quickly(function, handle, &launch)))
        return entry_record(hipSuccess);
    return launch_function(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, handle, arguments,
                           NULL);
}

/* Quick for the order in which nearly everybody writes `extra`. */
hipError_t direct_packed_launch(hipFunction_t function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                                unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                                hipStream_t handle, void **arguments, void **extra)
{
    if (likely(!arguments && extra[0] == HIP_LAUNCH_PARAM_BUFFER_POINTER && extra[1] &&
               extra[2] == HIP_LAUNCH_PARAM_BUFFER_SIZE && extra[3])) {
        struct launch launch = {NULL,
                                {grid_x, grid_y, grid_z},
                                {block_x, block_y, block_z},
                                .shared_bytes = shared_bytes,
                                .packed = extra[1],
                                .packed_size = *(const size_t *)extra[3]};
        if (likely(launch_function_quickly(function, handle, &launch)))
            return entry_record(hipSuccess);
    }
    return launch_function(function, grid_x, grid_y, grid_z, block_x, block_y, block_z, shared_bytes, handle, arguments,
                           extra);
}
