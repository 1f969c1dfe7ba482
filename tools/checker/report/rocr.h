/* Asks ROCr about the code that it has loaded, from a library that is preloaded in front of it. No lock may be held. */
#pragma once

#include <hsa/hsa.h>
#include <stdbool.h>

/* The definition of one of ROCr's functions that comes after this library's own. ROCr must be loaded. */
#define ROCR(function) ((__typeof__(function) *)rocr_function(#function))
void *rocr_function(const char *name);

struct loaded_object {
    const void *image; /* the ELF file, which lasts only as long as the executable */
    uint64_t image_size;
    uint64_t delta; /* from an address in the ELF file to one on the GPU */
    uint64_t base;
    uint64_t size;
};

typedef void loaded_object_visitor(hsa_executable_t executable, const struct loaded_object *object);

/* Calls `visitor` for each code object of a frozen executable. False if ROCr does not describe them all. */
bool rocr_visit_loaded_objects(hsa_executable_t executable, loaded_object_visitor *visitor);
