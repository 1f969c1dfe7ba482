#include "ctx/launch/function.h"

#include <inttypes.h>

#include "ctx/launch/heap.h"
#include "ctx/launch/hostcall.h"
#include "hsa_backend/queue.h"
#include "util/options.h"

#define GEOMETRY_MASK ((2U << CO_HIDDEN_GRID_DIMS) - 1)

HANDLE_TABLE(function_table, HANDLE_FUNCTION, struct function);

static bool has_usual_geometry(const struct co_kernel *kernel)
{
    static const uint32_t offsets[] = {0, 4, 8, 12, 14, 16, 18, 20, 22, offsetof(struct hidden_geometry, dimensions)};
    if ((kernel->hidden_mask & GEOMETRY_MASK) != GEOMETRY_MASK ||
        kernel->hidden_offset[0] % _Alignof(struct hidden_geometry))
        return false;
    for (size_t i = 0; i < ARRAY_SIZE(offsets); i++)
        if (kernel->hidden_offset[i] != kernel->hidden_offset[0] + offsets[i])
            return false;
    return true;
}

/* Takes a hidden argument out of `other_hidden`. Gives its offset, or -1 if the kernel does not have it. */
static ptrdiff_t take_hidden(struct function *function, enum co_hidden which)
{
    bool has = function->other_hidden & 1U << which;
    function->other_hidden &= ~(1U << which);
    return has ? (ptrdiff_t)function->kernel->hidden_offset[which] : -1;
}

static hipError_t plan_service(struct function *function, enum co_hidden which,
                               hipError_t (*find)(struct device *, void **))
{
    ptrdiff_t offset = take_hidden(function, which);
    if (offset < 0)
        return hipSuccess;
    struct service *service = &function->services[function->service_count++];
    service->offset = (size_t)offset;
    return find(function->device, &service->address);
}

static hipError_t plan_hidden(struct function *function)
{
    const struct co_kernel *kernel = function->kernel;
    bool usual = has_usual_geometry(kernel);
    function->geometry_offset = usual ? (ptrdiff_t)kernel->hidden_offset[0] : -1;
    function->other_hidden = kernel->hidden_mask & ~(usual ? GEOMETRY_MASK : 0);
    function->grid_sync_offset = take_hidden(function, CO_HIDDEN_MULTIGRID_SYNC);
    function->shared_size_offset = take_hidden(function, CO_HIDDEN_DYNAMIC_LDS_SIZE);
    hipError_t error = plan_service(function, CO_HIDDEN_HOSTCALL_BUFFER, hostcall_buffer);
    return error == hipSuccess ? plan_service(function, CO_HIDDEN_HEAP, heap_address) : error;
}

hipError_t function_plan(struct function *function)
{
    const struct co_kernel *kernel = function->kernel;
    const struct hb_agent *agent = function->device->agent;
    const struct hb_agent_info *info = &agent->info;

    /* A hidden argument that is always zero has no bit in the mask, and takes 8 bytes. */
    size_t start = align_up(kernel->explicit_size, sizeof(uint64_t));
    if (kernel->hidden_mask || kernel->kernarg_size > start) {
        function->hidden_start = start;
        function->hidden_end = start + align_up(max_u64(kernel->kernarg_size, start + 1) - start, FUNCTION_CLEAR_STEP);
    }
    function->misalignment = kernel->kernarg_align > HB_KERNARG_ALIGN ? kernel->kernarg_align - 1 : 0;
    uint64_t size = (uint64_t)kernel->kernarg_size + function->misalignment;
    if (size > HB_KERNARG_MAX)
        return error_report(hipErrorLaunchOutOfResources, "%s has %" PRIu64 " bytes of arguments, and the limit is %d",
                            kernel->name, size, HB_KERNARG_MAX);
    if (kernel->group_size > info->lds_size)
        return error_report(hipErrorLaunchOutOfResources, "%s has %u bytes of shared memory, and the device has %zu",
                            kernel->name, kernel->group_size, info->lds_size);

    function->kernarg_size = hb_kernarg_size(agent, max_u64(size, function->hidden_end + function->misalignment));
    function->arguments = kernel->arguments;
    function->argument_count = kernel->argument_count;
    function->max_block_size =
        kernel->max_block_size ? (uint32_t)min_u64(kernel->max_block_size, info->max_block_size) : info->max_block_size;
    function->max_blocks_yz = agent->quirks.max_blocks_yz;
    function->group_size = kernel->group_size;
    function->max_shared_bytes = info->lds_size - kernel->group_size;
    function->private_size = kernel->private_size;
    function->preferred_shared_bytes = (int)function->max_shared_bytes;
    hipError_t error = plan_hidden(function);
    function->has_rare_needs = function->other_hidden || kernel->dynamic_stack;
    function->waits = function_buffers_printf(function) || options.serialize_kernel;
    return error;
}
