/* A kernel on one device. */
#pragma once

#include "ctx/core/device.h"
#include "hsa_backend/executable.h"
#include "util/handle.h"

/* What a launch needs, worked out once. It is constant but for the preferences, and lives as long as its module. */
struct function {
    struct handle_slot slot;
    struct device *device;
    const struct co_kernel *kernel;
    const struct co_argument *arguments;
    _Atomic(const void *) key; /* the host's address of it, if it has one and was asked for by that */
    /* These three are laid out as in a packet. */
    _Alignas(16) uint32_t private_size;
    uint32_t group_size;
    uint64_t kernel_object;
    /* These two are wide, so that a launch compares with them in place. */
    uint64_t explicit_size;    /* the kernel's */
    uint64_t quick_block_size; /* `max_block_size`, or 0 if its launches need more than launch_quickly() does */
    uint32_t argument_count;
    uint32_t hidden_start; /* what must be cleared, in multiples of LAUNCH_CLEAR_STEP; both 0 if nothing */
    uint32_t hidden_end;
    uint32_t kernarg_size;     /* a multiple of HB_KERNARG_ALIGN, and not 0 */
    uint32_t max_block_size;   /* the lower of the kernel's limit and the device's */
    uint32_t max_shared_bytes; /* that a launch may add */
    int32_t geometry_offset;   /* of the hidden grid and block sizes, where they are laid out as in version 5; or -1 */
    uint32_t other_hidden;     /* the mask of the other hidden arguments that are not zero */
    bool only_words;           /* it has explicit arguments, and each has 4 or 8 bytes */
    bool bare;                 /* that, and no hidden ones, and they need no flush */
    bool unusual;              /* has those, a dynamic stack, or arguments aligned beyond HB_KERNARG_ALIGN */
    bool buffers_printf;       /* each launch needs a printf buffer, and waits for the kernel to print it */
    uint8_t service_count;
    struct service {
        uint32_t offset;
        void *address;
    } services[2]; /* the hidden arguments that are the same for every launch: the hostcall buffer and the heap */
    struct module *module;
    const struct co_object *object;                        /* the module's */
    atomic_int preferred_shared_bytes, preferred_carveout; /* from hipFuncSetAttribute(), which no launch reads */
};

extern struct handle_table function_table;
extern struct handle_chunks function_table_chunks;

/* It may miss a live one. */
static ALWAYS_INLINE struct function *function_find_recent(hipFunction_t handle)
{
    return handle_find_recent(&function_table_chunks, handle);
}

static inline struct function *function_from_handle(hipFunction_t handle)
{
    struct function *function = handle_find(&function_table, handle);
    if (unlikely(!function))
        error_log("%p is not a function, or its module was unloaded", (void *)handle);
    return function;
}
