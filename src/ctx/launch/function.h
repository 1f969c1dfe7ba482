/* A kernel on one device, and all that its launches can know beforehand. */
#pragma once

#include "ctx/core/device.h"
#include "hsa_backend/executable.h"
#include "util/handle.h"

/* The hidden arguments of code object version 5, which compiled code finds by fixed offsets. */
struct hidden_v5 {
    uint32_t blocks[3];
    uint16_t block[3];
    uint16_t remainder[3];
    char zeros[40];
    union {
        char constants[64];
        struct {
            uint16_t dimensions;
            char others[54];
            uint32_t shared_bytes;
        };
    };
    char rest[128]; /* mostly reserved, and written only where the kernel declares an argument */
};

/* An explicit argument: one that the program gives. */
struct argument_move {
    uint32_t index;
    uint32_t offset;
    uint32_t size;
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

    size_t kernarg_size; /* of a block for all arguments: a multiple of HB_KERNARG_ALIGN, and not 0 */
    size_t spare_offset; /* of a byte for hb_kernarg_flush(), which follows all that a launch writes */
    size_t misalignment; /* the bits of an address that must be 0 beyond those of HB_KERNARG_ALIGN */

    /* Grouped by size, so that a launch tests none: first those of 8 bytes, then those of 4, then the others. */
    struct argument_move *moves;
    const struct argument_move *moves_of_4, *other_moves, *moves_end;

    /* The hidden arguments: those that the compiler adds. Those that we have no value for must be zero. */
    enum {
        HIDDEN_NONE,
        HIDDEN_SHORT, /* as before version 5: `constants` covers them */
        HIDDEN_V5,
        HIDDEN_V5_SHAPE, /* the same, for a kernel that declares none after `dimensions`, as most do */
    } hidden_layout;
    size_t hidden_start, hidden_end; /* what that layout covers */
    char constants[64];              /* those that are the same for every launch, and zeros between them */
    uint32_t shared_bytes_mask;      /* all ones if the kernel reads `shared_bytes` of a struct hidden_v5, or else 0 */
    uint32_t other_hidden;           /* a bit for each enum co_hidden that the layout leaves out */
    void *hostcall_buffer, *heap;

    bool has_rare_needs; /* hidden arguments outside the layout, `misalignment`, or a stack of no fixed size */
    bool waits;          /* a launch waits for the stream: to print its printf buffer, or because an option says so */
    atomic_int preferred_shared_bytes, preferred_carveout; /* from hipFuncSetAttribute(), which no launch reads */
};

extern struct handle_table function_table;

/* Fills in the rest of a function that has its device and its kernel. */
hipError_t function_plan(struct function *function);
void function_destroy(struct function *function);

static inline bool function_buffers_printf(const struct function *function)
{
    return function->kernel->hidden_mask & 1U << CO_HIDDEN_PRINTF_BUFFER;
}

/* NULL, with a message, for a handle that is not alive. */
static inline struct function *function_from_handle(hipFunction_t handle)
{
    return found_or_report(handle_find(&function_table, handle), handle, "a function, or its module was unloaded");
}
