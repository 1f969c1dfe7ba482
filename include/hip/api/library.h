/* Libraries and their kernels. As in AMD's runtime they are modules and functions by other names, and so belong to the
 * device that was current at the load. A kernel may be cast to hipFunction_t, or given to hipLaunchKernel(). */
#pragma once

#include "types.h"

LIBHIP_BEGIN_DECLS

/* Load a code object as hipModuleLoadData() and hipModuleLoad() do, and unload it. The options change nothing. */
hipError_t hipLibraryLoadData(hipLibrary_t *library, const void *image, hipJitOption *jit_names, void **jit_values,
                              unsigned jit_count, hipLibraryOption *option_names, void **option_values,
                              unsigned option_count);
hipError_t hipLibraryLoadFromFile(hipLibrary_t *library, const char *path, hipJitOption *jit_names, void **jit_values,
                                  unsigned jit_count, hipLibraryOption *option_names, void **option_values,
                                  unsigned option_count);
hipError_t hipLibraryUnload(hipLibrary_t library);

/* The library as a module. It lives until hipLibraryUnload(). */
hipError_t hipLibraryGetModule(hipModule_t *module, hipLibrary_t library);

/* A kernel by its mangled name (hipErrorNotFound), how many there are, and the first `room` of them. */
hipError_t hipLibraryGetKernel(hipKernel_t *kernel, hipLibrary_t library, const char *name);
hipError_t hipLibraryGetKernelCount(unsigned *count, hipLibrary_t library);
hipError_t hipLibraryEnumerateKernels(hipKernel_t *kernels, unsigned room, hipLibrary_t library);

/*
 * Find a variable of any kind, and one that is __managed__. `pointer` or `size` may be NULL. hipErrorNotFound if there
 * is none.
 */
hipError_t hipLibraryGetGlobal(void **pointer, size_t *size, hipLibrary_t library, const char *name);
hipError_t hipLibraryGetManaged(void **pointer, size_t *size, hipLibrary_t library, const char *name);

/* A kernel's library, its mangled name, and its handle for the module functions. */
hipError_t hipKernelGetLibrary(hipLibrary_t *library, hipKernel_t kernel);
hipError_t hipKernelGetName(const char **name, hipKernel_t kernel);
hipError_t hipKernelGetFunction(hipFunction_t *function, hipKernel_t kernel);

/* Where parameter `index` lies among a kernel's packed arguments. `size` may be NULL. hipErrorInvalidValue past the
 * last.
 */
hipError_t hipKernelGetParamInfo(hipKernel_t kernel, size_t index, size_t *offset, size_t *size);

/* As hipFuncGetAttribute() and hipFuncSetAttribute(). hipErrorInvalidDevice for a device of another kind than the
 * kernel's. */
hipError_t hipKernelGetAttribute(int *value, hipFunction_attribute attribute, hipKernel_t kernel, hipDevice_t device);
hipError_t hipKernelSetAttribute(hipFunction_attribute attribute, int value, hipKernel_t kernel, hipDevice_t device);
hipError_t hipKernelSetAttributeForDevice(hipKernel_t kernel, hipFuncAttribute attribute, int value, int device);

LIBHIP_END_DECLS
