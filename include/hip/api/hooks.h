/*
 * The functions that register a program's device code. Only the constructors and destructors that the compiler writes
 * call them, so no other header includes this one. Only __hipRegisterManagedVar() starts the runtime. Each name must
 * outlive its registration.
 */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Announces the device code of one translation unit. Its bundle is not read until a kernel or variable is needed. */
void **__hipRegisterFatBinary(const void *wrapper);

/* Unloads that code and forgets what was registered with it. */
void __hipUnregisterFatBinary(void **binary);

/* Ties the address that launches will pass to a kernel's name. The parameters after `name` are unused. */
void __hipRegisterFunction(void **binary, const void *kernel, char *stub_name, const char *name, unsigned thread_limit,
                           void *thread_index, void *block_index, dim3 *block, dim3 *grid, int *warp_size);

/* Tie the host's stand-in for a variable, a texture reference or a surface reference to its name on the device. */
void __hipRegisterVar(void **binary, void *shadow, char *host_name, char *name, int external, size_t size, int constant,
                      int global);
void __hipRegisterTexture(void **binary, void *shadow, char *host_name, char *name, int type, int normalized,
                          int external);
void __hipRegisterSurface(void **binary, void *shadow, char *host_name, char *name, int type, int external);

/* Allocates a __managed__ variable, copies its initial value there and stores the address in `slot`. */
void __hipRegisterManagedVar(void *binary, void **slot, void *initial, const char *name, size_t size,
                             unsigned alignment);

LIBHIP_END_DECLS
