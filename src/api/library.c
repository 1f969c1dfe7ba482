/* HIP 7's libraries and kernels, which are modules and functions by other names. */
#include "api/shims.h"
#include "ctx/launch/managed_variable.h"
#include "ctx/launch/module.h"

/* The options are never read: they are for a compiler, or make promises that libhip does not rely on. */
static hipError_t check_options(const void *jit_names, const void *jit_values, unsigned jit_count,
                                const void *option_names, const void *option_values, unsigned option_count)
{
    if ((jit_count && (!jit_names || !jit_values)) || (option_count && (!option_names || !option_values)))
        return error_report(hipErrorInvalidValue, "a list of a library's options is NULL, and its count is not 0");
    return hipSuccess;
}

hipError_t api_hipLibraryLoadData(hipLibrary_t *library, const void *image, hipJitOption *jit_names, void **jit_values,
                                  unsigned jit_count, hipLibraryOption *option_names, void **option_values,
                                  unsigned option_count)
{
    hipError_t error = library
                           ? check_options(jit_names, jit_values, jit_count, option_names, option_values, option_count)
                           : error_null(library);
    return error == hipSuccess ? api_hipModuleLoadData((hipModule_t *)library, image) : error;
}

hipError_t api_hipLibraryLoadFromFile(hipLibrary_t *library, const char *path, hipJitOption *jit_names,
                                      void **jit_values, unsigned jit_count, hipLibraryOption *option_names,
                                      void **option_values, unsigned option_count)
{
    hipError_t error = library
                           ? check_options(jit_names, jit_values, jit_count, option_names, option_values, option_count)
                           : error_null(library);
    if (error == hipSuccess)
        error = api_hipModuleLoad((hipModule_t *)library, path);
    return error == hipErrorFileNotFound ? hipErrorInvalidValue : error;
}

hipError_t api_hipLibraryUnload(hipLibrary_t library)
{
    struct module *module = module_from_handle((hipModule_t)library);
    return module ? module_unload(module) : hipErrorInvalidHandle;
}

hipError_t api_hipLibraryGetKernel(hipKernel_t *kernel, hipLibrary_t library, const char *name)
{
    if (!kernel || !library)
        return kernel ? error_null(library) : error_null(kernel);
    return api_hipModuleGetFunction((hipFunction_t *)kernel, (hipModule_t)library, name);
}

hipError_t api_hipLibraryGetKernelCount(unsigned *count, hipLibrary_t library)
{
    return library ? api_hipModuleGetFunctionCount(count, (hipModule_t)library) : error_null(library);
}

hipError_t api_hipModuleEnumerateFunctions(hipFunction_t *functions, unsigned room, hipModule_t handle)
{
    const struct module *module = module_from_handle(handle);
    if (!module || !functions)
        return module ? error_null(functions) : hipErrorInvalidHandle;
    const struct co_object *object = module->executable->object;
    hipError_t error = hipSuccess;
    for (size_t i = 0; i < min_u64(room, co_object_kernel_count(object)) && error == hipSuccess; i++)
        error = api_hipModuleGetFunction(&functions[i], handle, co_object_kernel(object, i)->name);
    return error;
}

hipError_t api_hipLibraryEnumerateKernels(hipKernel_t *kernels, unsigned room, hipLibrary_t library)
{
    return library ? api_hipModuleEnumerateFunctions((hipFunction_t *)kernels, room, (hipModule_t)library)
                   : error_null(library);
}

hipError_t api_hipLibraryGetModule(hipModule_t *module, hipLibrary_t library)
{
    if (!module)
        return error_null(module);
    if (!module_from_handle((hipModule_t)library))
        return hipErrorInvalidHandle;
    *module = (hipModule_t)library;
    return hipSuccess;
}

hipError_t api_hipLibraryGetManaged(void **pointer, size_t *size, hipLibrary_t library, const char *name)
{
    const struct module *module = module_from_handle((hipModule_t)library);
    if (!module)
        return hipErrorInvalidHandle;
    if (name && *name && !managed_variable_find(module->managed, name, &(void *){NULL}, &(size_t){0}))
        return error_report(hipErrorNotFound, "the library has no managed variable \"%s\"", name);
    return api_hipLibraryGetGlobal(pointer, size, library, name);
}

static hipError_t find_kernel(hipKernel_t kernel, const struct function **function)
{
    *function = function_from_handle((hipFunction_t)kernel);
    if (*function)
        return hipSuccess;
    return kernel ? hipErrorInvalidHandle : hipErrorInvalidValue;
}

hipError_t api_hipKernelGetLibrary(hipLibrary_t *library, hipKernel_t kernel)
{
    const struct function *function = NULL;
    hipError_t error = library ? find_kernel(kernel, &function) : error_null(library);
    if (error != hipSuccess)
        return error;
    void *handle = handle_of(&function->module->slot);
    if (!handle_find(&module_table, handle))
        return error_report(hipErrorInvalidHandle, "%s is part of the program, not of a library",
                            function->kernel->name);
    *library = handle;
    return hipSuccess;
}

hipError_t api_hipKernelGetName(const char **name, hipKernel_t kernel)
{
    const struct function *function = NULL;
    hipError_t error = name ? find_kernel(kernel, &function) : error_null(name);
    if (error == hipSuccess)
        *name = function->kernel->name;
    return error;
}

hipError_t api_hipKernelGetFunction(hipFunction_t *handle, hipKernel_t kernel)
{
    const struct function *function = NULL;
    hipError_t error = handle ? find_kernel(kernel, &function) : error_null(handle);
    if (error == hipSuccess)
        *handle = (hipFunction_t)kernel;
    return error;
}

hipError_t api_hipKernelGetParamInfo(hipKernel_t kernel, size_t index, size_t *offset, size_t *size)
{
    const struct function *function = NULL;
    hipError_t error = offset ? find_kernel(kernel, &function) : error_null(offset);
    if (error != hipSuccess)
        return error;
    /* Programs count a kernel's parameters by asking until this fails, so it is not logged. */
    if (index >= function->kernel->argument_count)
        return hipErrorInvalidValue;
    *offset = function->kernel->arguments[index].offset;
    if (size)
        *size = function->kernel->arguments[index].size;
    return hipSuccess;
}
