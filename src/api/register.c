/* The calls by which the constructors and destructors that the compiler writes register a program's device code. */
#include "api/shims.h"
#include "ctx/launch/fatbin.h"
#include "ctx/lifecycle/lifecycle.h"

void **api___hipRegisterFatBinary(const void *wrapper)
{
    return (void **)fatbin_register(wrapper);
}

void api___hipUnregisterFatBinary(void **binary)
{
    fatbin_unregister((struct fatbin *)binary);
}

#pragma GCC diagnostic ignored "-Wunused-parameter" /* these parameters are CUDA's, and mean nothing to HIP */

void api___hipRegisterFunction(void **binary, const void *kernel, char *stub_name, const char *name,
                               unsigned thread_limit, void *thread_index, void *block_index, dim3 *block, dim3 *grid,
                               int *warp_size)
{
    fatbin_add_symbol((struct fatbin *)binary, kernel, name, false, 0);
}

void api___hipRegisterVar(void **binary, void *shadow, char *host_name, char *name, int external, size_t size,
                          int constant, int global)
{
    fatbin_add_symbol((struct fatbin *)binary, shadow, name, true, 0);
}

void api___hipRegisterManagedVar(void *binary, void **slot, void *initial, const char *name, size_t size,
                                 unsigned alignment)
{
    /* With no GPU the variable stays in host memory, so that the program lives to see hipErrorNoDevice. */
    *slot = runtime_start() == hipSuccess ? fatbin_add_managed(binary, name, initial, size ? size : 1) : initial;
}

void api___hipRegisterTexture(void **binary, void *shadow, char *host_name, char *name, int type, int normalized,
                              int external)
{
    fatbin_add_symbol((struct fatbin *)binary, shadow, name, true, 0);
}

void api___hipRegisterSurface(void **binary, void *shadow, char *host_name, char *name, int type, int external)
{
    fatbin_add_symbol((struct fatbin *)binary, shadow, name, true, 0);
}
