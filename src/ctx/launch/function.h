/* A kernel on one device, and all that its launches can know beforehand. */
#pragma once

#include "ctx/core/device.h"
#include "hsa_backend/executable.h"
#include "util/handle.h"

enum {
    FUNCTION_CLEAR_STEP = 64 /* hidden arguments are cleared so many bytes at a time */
};

/* The hidden arguments that open the block of code object version 5, which compiled code finds by fixed offsets. */
struct hidden_geometry {
    uint32_t blocks[3];
    uint16_t block[3];
    uint16_t remainder[3];
    char others[40];
    uint16_t dimensions;
};

/* It is constant but for `key` and the preferences, and lives as long as its module. */
struct function {
    struct handle_slot slot;
    struct device *device;
    _Atomic(const void *) key; /* the kernel's address on the host, once a program has named it by that */
    const struct co_kernel *kernel;
    const struct co_object *object; /* that holds it */
    struct module *module;
    uint64_t kernel_object;
    uint32_t private_size;
    uint32_t group_size;

    uint32_t max_block_size; /* the lower of the kernel's limit and the device's */
    uint32_t max_blocks_yz;
    size_t max_shared_bytes; /* that a launch may add to `group_size` */

    const struct co_argument *arguments; /* the explicit ones: those that the program gives */
    size_t argument_count;
    size_t kernarg_size; /* of a block for all arguments: a multiple of HB_KERNARG_ALIGN, and not 0 */
    size_t misalignment; /* the bits of an address that must be 0 beyond those of HB_KERNARG_ALIGN */

    /* The hidden arguments: those that the compiler adds. An offset of -1 means that the kernel has no such. */
    size_t hidden_start, hidden_end; /* a multiple of FUNCTION_CLEAR_STEP apart; both 0 if there are none */
    ptrdiff_t geometry_offset;       /* of a struct hidden_geometry */
    ptrdiff_t shared_size_offset;
    ptrdiff_t grid_sync_offset; /* which stays 0 unless the launch is cooperative */
    size_t service_count;
    struct service {
        size_t offset;
        void *address;
    } services[2];         /* the same for every launch: the hostcall buffer and the heap */
    uint32_t other_hidden; /* a bit for each enum co_hidden that is none of those */

    bool has_rare_needs; /* `other_hidden`, or a stack whose size a limit of the device sets */
    bool waits;          /* a launch waits for the stream: to print its printf buffer, or because an option says so */
    atomic_int preferred_shared_bytes, preferred_carveout; /* from hipFuncSetAttribute(), which no launch reads */
};

extern struct handle_table function_table;

/* Fills in the rest of a function that has its device and its kernel. */
hipError_t function_plan(struct function *function);

static inline bool function_buffers_printf(const struct function *function)
{
    return function->kernel->hidden_mask & 1U << CO_HIDDEN_PRINTF_BUFFER;
}

/* NULL, with a message, for a handle that is not alive. */
static inline struct function *function_from_handle(hipFunction_t handle)
{
    struct function *function = handle_find(&function_table, handle);
    if (unlikely(!function))
        error_log("%p is not a function, or its module was unloaded", (void *)handle);
    return function;
}
