/* The host's names for what kernels.hip holds. */
#pragma once

#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum {
    VARIABLE_AT_FIRST = 1234
};

extern const void *const kernel_add;          /* (uint32_t *words, uint32_t amount): a word for each thread */
extern const void *const kernel_swap_blocks;  /* (uint32_t *words, uint32_t amount): two blocks, four words */
extern const void *const kernel_sample;       /* (uint32_t *word, hipTextureObject_t texture): element 1, 1 */
extern const void *const kernel_use_services; /* (uint32_t *word, uint32_t amount): adds, through malloc and printf */
extern const void *const symbol_variable;

#ifdef __cplusplus
}
#endif
