/* The code objects that ROCr has loaded: the names of their kernels, their variables and their source lines. */
#pragma once

#include "checker/source.h"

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

bool code_source_line(uint64_t pc, char text[SOURCE_TEXT_SIZE]);
/* The same for the same instruction on each GPU, and after a module is loaded again. */
uint64_t code_offset(uint64_t pc);
