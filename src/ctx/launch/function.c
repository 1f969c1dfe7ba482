#include "ctx/launch/function.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "ctx/launch/heap.h"
#include "ctx/launch/hostcall.h"
#include "hsa_backend/queue.h"
#include "util/options.h"

#define GEOMETRY_MASK ((2U << CO_HIDDEN_GRID_DIMS) - 1)

HANDLE_TABLE(function_table, HANDLE_FUNCTION, struct function);

static bool has_v5_geometry(const struct co_kernel *kernel, size_t start)
{
    static const uint32_t offsets[] = {0, 4, 8, 12, 14, 16, 18, 20, 22, offsetof(struct hidden_v5, dimensions)};
    bool matches = (kernel->hidden_mask & GEOMETRY_MASK) == GEOMETRY_MASK;
    for (size_t i = 0; matches && i < ARRAY_SIZE(offsets); i++)
        matches = kernel->hidden_offset[i] == start + offsets[i];
    return matches;
}

static bool has_other_hidden(const struct function *function, enum co_hidden which)
{
    return function->other_hidden & 1U << which;
}

static void choose_layout(struct function *function)
{
    const struct co_kernel *kernel = function->kernel;
    size_t start = align_up(kernel->explicit_size, sizeof(uint64_t));
    /* Only cooperative.c gives the grid's barrier a value. */
    function->other_hidden = kernel->hidden_mask & ~(1U << CO_HIDDEN_MULTIGRID_SYNC);
    function->hidden_start = function->hidden_end = start;
    function->spare_offset = kernel->explicit_size;

    if (has_v5_geometry(kernel, start)) {
        size_t shape_end = start + offsetof(struct hidden_v5, others);
        bool shape_only = kernel->arguments_end <= shape_end;
        function->hidden_layout = shape_only ? HIDDEN_V5_SHAPE : HIDDEN_V5;
        function->spare_offset = shape_only ? shape_end : start + offsetof(struct hidden_v5, rest) - 1;
        function->hidden_end += sizeof(struct hidden_v5);
        function->other_hidden &= ~GEOMETRY_MASK;
        memcpy(function->constants, &(uint16_t){AQL_DIMENSIONS}, sizeof(uint16_t));
        if (has_other_hidden(function, CO_HIDDEN_DYNAMIC_LDS_SIZE) &&
            kernel->hidden_offset[CO_HIDDEN_DYNAMIC_LDS_SIZE] == start + offsetof(struct hidden_v5, shared_bytes)) {
            function->shared_bytes_mask = UINT32_MAX;
            function->other_hidden &= ~(1U << CO_HIDDEN_DYNAMIC_LDS_SIZE);
        }
    } else if (kernel->kernarg_size > start) {
        function->hidden_layout = HIDDEN_SHORT;
        function->hidden_end += sizeof(function->constants);
        function->spare_offset = function->hidden_end - (kernel->kernarg_size < function->hidden_end);
    }
}

/* Starts a service of the host if the kernel asks for it, and puts its address among the constants if it lies there. */
static hipError_t plan_service(struct function *function, enum co_hidden which,
                               hipError_t (*find)(struct device *, void **), void **address)
{
    if (!has_other_hidden(function, which))
        return hipSuccess;
    hipError_t error = find(function->device, address);
    bool v5 = function->hidden_layout == HIDDEN_V5;
    size_t offset = function->kernel->hidden_offset[which] - function->hidden_start -
                    (v5 ? offsetof(struct hidden_v5, constants) : 0);
    if (offset <= offsetof(struct hidden_v5, shared_bytes) - offsetof(struct hidden_v5, constants) - sizeof(*address)) {
        memcpy(function->constants + offset, (void *)address, sizeof(*address));
        function->other_hidden &= ~(1U << which);
    }
    return error;
}

/* Appends the arguments of `size` bytes or, if that is 0, of any size but 4 and 8. Gives the new end. */
static struct argument_move *add_moves(const struct co_kernel *kernel, uint32_t size, struct argument_move *end)
{
    for (uint32_t i = 0; i < kernel->argument_count; i++) {
        uint32_t own = kernel->arguments[i].size;
        if ((own == sizeof(uint64_t) || own == sizeof(uint32_t) ? own : 0) == size)
            *end++ = (struct argument_move){i, kernel->arguments[i].offset, own};
    }
    return end;
}

static hipError_t plan_moves(struct function *function)
{
    const struct co_kernel *kernel = function->kernel;
    struct argument_move *end = function->moves = calloc(kernel->argument_count + 1, sizeof(*end));
    if (!end)
        return hipErrorOutOfMemory;
    function->moves_of_4 = end = add_moves(kernel, sizeof(uint64_t), end);
    function->other_moves = end = add_moves(kernel, sizeof(uint32_t), end);
    function->moves_end = add_moves(kernel, 0, end);
    return hipSuccess;
}

hipError_t function_plan(struct function *function)
{
    const struct co_kernel *kernel = function->kernel;
    const struct hb_agent *agent = function->device->agent;
    const struct hb_agent_info *info = &agent->info;

    choose_layout(function);
    function->misalignment = kernel->kernarg_align > HB_KERNARG_ALIGN ? kernel->kernarg_align - 1 : 0;
    uint64_t size = (uint64_t)kernel->kernarg_size + function->misalignment;
    if (size > HB_KERNARG_MAX)
        return error_report(hipErrorLaunchOutOfResources, "%s has %" PRIu64 " bytes of arguments, and the limit is %d",
                            kernel->name, size, HB_KERNARG_MAX);
    if (kernel->group_size > info->lds_size)
        return error_report(hipErrorLaunchOutOfResources, "%s has %u bytes of shared memory, and the device has %zu",
                            kernel->name, kernel->group_size, info->lds_size);

    function->kernarg_size = hb_kernarg_size(agent, max_u64(size, function->hidden_end + function->misalignment));

    function->max_block_size =
        kernel->max_block_size ? (uint32_t)min_u64(kernel->max_block_size, info->max_block_size) : info->max_block_size;
    function->max_blocks_yz = agent->quirks.max_blocks_yz;
    function->group_size = kernel->group_size;
    function->max_shared_bytes = info->lds_size - kernel->group_size;
    function->private_size = kernel->private_size;
    function->preferred_shared_bytes = (int)function->max_shared_bytes;

    hipError_t error = plan_moves(function);
    if (error == hipSuccess)
        error = plan_service(function, CO_HIDDEN_HOSTCALL_BUFFER, hostcall_buffer, &function->hostcall_buffer);
    if (error == hipSuccess)
        error = plan_service(function, CO_HIDDEN_HEAP, heap_address, &function->heap);
    function->has_rare_needs = function->other_hidden || kernel->kernarg_size > function->hidden_end ||
                               function->misalignment || kernel->dynamic_stack;
    if (function->has_rare_needs)
        function->spare_offset = function->kernarg_size - 1;
    function->waits = function_buffers_printf(function) || options.serialize_kernel;
    return error;
}

void function_destroy(struct function *function)
{
    free(function->moves);
    handle_free(&function_table, &function->slot);
}
