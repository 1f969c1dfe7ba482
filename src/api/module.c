/* Loading code objects, and finding kernels and variables in them and in the program. */
#include "ctx/launch/module.h"

#include "api/check.h"
#include "api/shims.h"
#include "ctx/core/thread.h"
#include "ctx/launch/fatbin.h"

hipError_t api_hipModuleLoad(hipModule_t *handle, const char *path)
{
    if (!handle || !path)
        return handle ? error_null(path) : error_null(handle);
    if (!*path)
        return error_report(hipErrorInvalidValue, "the path of a module is empty");
    return module_load_file(thread_device(), path, handle);
}

hipError_t api_hipModuleLoadData(hipModule_t *handle, const void *image)
{
    if (!handle || !image)
        return handle ? error_null(image) : error_null(handle);
    return module_load(thread_device(), image, CO_SIZE_UNKNOWN, "the image", handle);
}

/* The options are for a compiler, and a code object is compiled already. */
hipError_t api_hipModuleLoadDataEx(hipModule_t *handle, const void *image, unsigned option_count,
                                   hipJitOption *option_names, void **option_values)
{
    if (option_count && (!option_names || !option_values))
        return option_names ? error_null(option_values) : error_null(option_names);
    return api_hipModuleLoadData(handle, image);
}

hipError_t api_hipModuleGetFunctionCount(unsigned *count, hipModule_t handle)
{
    const struct module *module = module_from_handle(handle);
    return module ? answer(count, (unsigned)co_object_kernel_count(module->executable->object)) : hipErrorInvalidHandle;
}

hipError_t api_hipModuleUnload(hipModule_t handle)
{
    struct module *module = module_from_handle(handle);
    return module ? module_unload(module) : handle ? hipErrorNotFound : hipErrorInvalidHandle;
}

/* Libraries look for a kernel in one module after another, so a missing name is not logged. */
hipError_t api_hipModuleGetFunction(hipFunction_t *function_handle, hipModule_t handle, const char *name)
{
    if (!function_handle || !name)
        return name ? error_null(function_handle) : error_null(name);
    struct module *module = module_from_handle(handle);
    struct function *function = NULL;
    hipError_t error = module ? module_function(module, name, &function) : hipErrorInvalidHandle;
    if (error == hipSuccess)
        *function_handle = handle_of(&function->slot);
    return error;
}

hipError_t api_hipModuleGetGlobal(hipDeviceptr_t *pointer, size_t *size, hipModule_t handle, const char *name)
{
    if (!name || !*name || (!pointer && !size))
        return error_report(hipErrorInvalidValue, "hipModuleGetGlobal takes a name, and at least one of its outputs");
    const struct module *module = module_from_handle(handle);
    if (!module)
        return hipErrorInvalidHandle;
    void *address = NULL;
    size_t bytes = 0;
    if (module_variable(module, name, &address, &bytes) != hipSuccess)
        return error_report(hipErrorNotFound, "the module has no variable \"%s\"", name);
    if (pointer)
        *pointer = address;
    if (size)
        *size = bytes;
    return hipSuccess;
}

hipError_t api_hipGetSymbolAddress(void **pointer, const void *symbol)
{
    size_t size = 0;
    return pointer ? fatbin_variable(symbol, thread_device(), pointer, &size) : error_null(pointer);
}

hipError_t api_hipGetSymbolSize(size_t *size, const void *symbol)
{
    void *address = NULL;
    return size ? fatbin_variable(symbol, thread_device(), &address, size) : error_null(size);
}

hipError_t api_hipGetFuncBySymbol(hipFunction_t *handle, const void *kernel)
{
    struct function *function = NULL;
    hipError_t error = handle ? fatbin_function(kernel, thread_device(), &function) : error_null(handle);
    if (error == hipSuccess)
        *handle = handle_of(&function->slot);
    return error;
}
