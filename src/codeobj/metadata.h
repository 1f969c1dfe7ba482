/* The kernels that a code object's MessagePack notes describe. */
#pragma once

#include "codeobj/elf_check.h"

/* Owns all that it points to. */
struct co_metadata {
    struct co_kernel *kernels;
    size_t kernel_count, kernel_capacity;
    struct co_argument *arguments; /* of all kernels, one after the other */
    size_t argument_count, argument_capacity;
    const char **formats;
    size_t format_count, format_capacity;
    const char *target; /* NULL before version 4 */
    char *strings;
};

/* `metadata` starts zeroed, and needs releasing after a failure too. */
enum co_status co_metadata_read(const struct co_elf *elf, struct co_metadata *metadata, struct co_error *error);
void co_metadata_release(struct co_metadata *metadata);
