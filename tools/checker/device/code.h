/* The code objects that ROCr has loaded: the names of their kernels and their variables. */
#pragma once

#include "checker/base.h"

struct sites;

struct loaded_code {
    uint64_t executable; /* ROCr's handle */
    const void *image;
    uint64_t image_size;
    uint64_t delta; /* from an address in the ELF to one on the GPU */
    uint64_t base;
    uint64_t size;
};

/* The image is not used after this returns. */
void code_add(const struct loaded_code *loaded);
void code_remove(uint64_t executable);

/* The interned, mangled name. NULL for the copy and set-up kernels of ROCr and of the HIP runtime. */
const char *code_program_kernel(uint64_t descriptor_address);
/* For a kernel that has such a name. `entry` is the address of its first instruction. The caller gets a reference. */
struct sites *code_hold_sites(uint64_t descriptor_address, uint64_t entry);
/* The functions behind malloc() and free() in a kernel's code object. Each is 0 if it has none. */
void code_find_allocator(uint64_t descriptor_address, uint64_t *allocate, uint64_t *release);
