/*
 * What differs between the libraries over the core. Each is compiled with LAYER_ABI (5, 6 or 7: its layouts),
 * LAYER_VERSION (the release of HIP that it reports) and LAYER_KEEPS_FAILURES (its rule for the last error).
 */
#pragma once

#include "api/entry.h"
#include "api/hip7.h"

/* An export that is one jump, and leaves the arguments where they are. A naked function does not, unless optimized. */
#define DIRECT_EXPORT(name)                                                                                            \
    __asm__(".pushsection .text\n.p2align 4\n.globl " #name "\n.type " #name ", @function\n" #name                     \
            ":\n" DIRECT_FIRST_##name "jmp *direct_" #name "@GOTPCREL(%rip)\n.size " #name ", . - " #name              \
                                      "\n.popsection")

#define DIRECT_FIRST_hipLaunchKernel ""
/* On the eleventh argument, `extra`. */
#define DIRECT_FIRST_hipModuleLaunchKernel "cmpq $0, 40(%rsp)\nje 1f\njmp *direct_packed_launch@GOTPCREL(%rip)\n1:\n"

hipError_t layer_get_last_error(void);
hipError_t layer_peek_at_last_error(void);
hipError_t layer_version(int *version);
hipError_t layer_get_proc_address(const char *name, void **function, int version, uint64_t flags,
                                  hipDriverProcAddressQueryResult *status);
hipError_t layer_get_entry_point(const char *name, void **function, unsigned long long flags,
                                 hipDriverEntryPointQueryResult *status);
hipError_t layer_get_per_thread_entry_point(const char *name, void **function, unsigned long long flags,
                                            hipDriverEntryPointQueryResult *status);

/* For the drop-ins. AMD's runtime writes 32 bits of a range's size, so a caller's variable may have no more. */
hipError_t layer_pointer_attribute(void *value, hipPointer_attribute attribute, hipDeviceptr_t pointer);
hipError_t layer_pointer_attribute_list(unsigned count, hipPointer_attribute *attributes, void **values,
                                        hipDeviceptr_t pointer);
