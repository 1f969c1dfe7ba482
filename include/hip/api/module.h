/* Code objects, and the kernels and variables in them. A `kernel` is the address of a __global__ function of the
 * program; any other address gives hipErrorInvalidDeviceFunction. */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Loads a bundle, a compressed bundle or a bare ELF code object for the current device. hipErrorFileNotFound,
 * hipErrorInvalidImage if it is damaged, hipErrorNoBinaryForGpu if it has no code for the device. */
hipError_t hipModuleLoad(hipModule_t *module, const char *path);

/* The same, from memory that the caller may free afterwards. The options change nothing. */
hipError_t hipModuleLoadData(hipModule_t *module, const void *image);
hipError_t hipModuleLoadDataEx(hipModule_t *module, const void *image, unsigned option_count,
                               hipJitOption *option_names, void **option_values);
hipError_t hipModuleLoadFatBinary(hipModule_t *module, const void *bundle);

/* Unloads a module with its functions and variables. Kernels of it that are queued still finish. */
hipError_t hipModuleUnload(hipModule_t module);

/* Finds a kernel by its mangled name. hipErrorNotFound if the module has none. */
hipError_t hipModuleGetFunction(hipFunction_t *function, hipModule_t module, const char *name);

/* How many kernels a module has, and the first `room` of them. */
hipError_t hipModuleGetFunctionCount(unsigned *count, hipModule_t module);
hipError_t hipModuleEnumerateFunctions(hipFunction_t *functions, unsigned room, hipModule_t module);

/* Finds a variable. `pointer` or `size` may be NULL. hipErrorNotFound if the module has none. */
hipError_t hipModuleGetGlobal(hipDeviceptr_t *pointer, size_t *size, hipModule_t module, const char *name);

/*
 * The address and the size, on the current device, of a variable of the program. hipErrorInvalidSymbol if `symbol`
 * names no variable.
 */
hipError_t hipGetSymbolAddress(void **pointer, const void *symbol);
hipError_t hipGetSymbolSize(size_t *size, const void *symbol);

/* The module-style handle of a kernel of the program, for the current device. */
hipError_t hipGetFuncBySymbol(hipFunction_t *function, const void *kernel);

/* The resources that a kernel uses: all of them, or one. */
hipError_t hipFuncGetAttributes(hipFuncAttributes *attributes, const void *kernel);
hipError_t hipFuncGetAttribute(int *value, hipFunction_attribute attribute, hipFunction_t function);

/* Preferences for one kernel. They are checked, the attributes can be read back, and no launch depends on them. */
hipError_t hipFuncSetAttribute(const void *kernel, hipFuncAttribute attribute, int value);
hipError_t hipFuncSetCacheConfig(const void *kernel, hipFuncCache_t config);
hipError_t hipFuncSetSharedMemConfig(const void *kernel, hipSharedMemConfig config);

/* A kernel's mangled name, valid while its code is loaded, or NULL if it is no kernel. */
const char *hipKernelNameRef(hipFunction_t function);
const char *hipKernelNameRefByPtr(const void *kernel, hipStream_t stream);

/* Starts linking device code at run time. hipLinkDestroy() frees the state and the linked image. */
hipError_t hipLinkCreate(unsigned option_count, hipJitOption *option_names, void **option_values,
                         hipLinkState_t *state);
hipError_t hipLinkDestroy(hipLinkState_t state);

/* Add an input, from memory or from a file. */
hipError_t hipLinkAddData(hipLinkState_t state, hipJitInputType type, void *data, size_t size, const char *name,
                          unsigned option_count, hipJitOption *option_names, void **option_values);
hipError_t hipLinkAddFile(hipLinkState_t state, hipJitInputType type, const char *path, unsigned option_count,
                          hipJitOption *option_names, void **option_values);

/* Links the inputs into an image for hipModuleLoadData(). */
hipError_t hipLinkComplete(hipLinkState_t state, void **image, size_t *size);

LIBHIP_END_DECLS
