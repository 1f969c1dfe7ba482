/*
 * Checks an AMDGPU ELF before ROCr's loader sees it. That loader ignores the size that it is given, and follows every
 * offset, index and name without a test (libamdhsacode/amd_elf_image.cpp, loader/executable.cpp).
 */
#pragma once

#include "codeobj/input.h"

struct co_elf_summary {
    uint64_t size;
    unsigned version; /* of the code object format */
    uint32_t flags;
};

/* What a kernel's descriptor says. The symbol's name points into the image. */
struct co_descriptor {
    const char *symbol;
    uint32_t group_size;
    uint32_t private_size;
    uint32_t kernarg_size;
};

struct co_note {
    const char *data;
    size_t size;
};

/* The two arrays are the holder's to free, with co_elf_release(). */
struct co_elf {
    struct co_elf_summary summary;
    struct co_descriptor *descriptors; /* sorted by symbol */
    size_t descriptor_count, descriptor_capacity;
    struct co_note *metadata; /* an object that was linked from several has one note for each */
    size_t metadata_count, metadata_capacity;
    bool keeps_relocations;
    bool stripped; /* it has dynamic symbols only */
};

/* Checks the size that a bundle or an archive states for the code of `target`. */
enum co_status co_elf_check_size(const char *target, uint64_t size, struct co_error *error);
/* `data` holds at least an Elf64_Ehdr. */
enum co_status co_elf_check_header(const void *data, struct co_error *error);

/* Reads the headers alone, and makes sure that all the bytes that they describe are there. */
enum co_status co_elf_summarize(struct co_input *input, struct co_elf_summary *summary, struct co_error *error);

/* `elf` starts zeroed, and needs releasing after a failure too. */
enum co_status co_elf_check(const struct co_image *image, struct co_elf *elf, struct co_error *error);
void co_elf_release(struct co_elf *elf);

const struct co_descriptor *co_elf_find_descriptor(const struct co_elf *elf, const char *symbol);
