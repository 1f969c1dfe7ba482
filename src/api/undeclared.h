/* Exports of libamdhip64 that no public header declares. These prototypes are for the generator. */
#pragma once

#include "hip/hip_runtime_api.h"

/* Conversions to and from half precision, which older clang calls in host code and expects the runtime to have. */
uint16_t __gnu_f2h_ieee(float value);
float __gnu_h2f_ieee(uint16_t half);

/* The debugger calls these to tell which runtime it faces. */
size_t amd_dbgapi_get_build_id(void);
const char *amd_dbgapi_get_build_name(void);
const char *amd_dbgapi_get_git_hash(void);

/* Does nothing. It is called for each failure, and debuggers stop in it. */
void __hipOnError(const void *details);

/* These are not built. The generator needs their prototypes only because they do not return a hipError_t. */
const char *hipGetCmdName(unsigned operation);
void __hipGetPCH(const char **header, unsigned *size);
void hipRegisterTracerCallback(void *callback);
void hipInitActivityCallback(void *id_callback, void *operation_callback, void *argument);
_Bool hipEnableActivityCallback(unsigned operation, _Bool enable);
